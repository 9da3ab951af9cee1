// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes when each process began its program, of which the kernel keeps no time. */
#include "kernel/sample/exec.h"

#include <linux/binfmts.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

/* By pid; a process that collides takes the place. */
#define NR_EXECS 1024

/*
 * Any CPU may write an entry while another reads it. The check is made of the process and the time,
 * so it fits neither another's entry nor halves of two.
 */
static struct exec {
	u64 time_ns, check;
} execs[NR_EXECS];

static struct tracepoint *tracepoint;

static u64 check_of(u64 time_ns)
{
	const u64 process = current->group_leader->start_time + current->self_exec_id;

	return (process * GOLDEN_RATIO_64 + current->tgid) * GOLDEN_RATIO_64 + time_ns;
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	struct exec *exec = &execs[current->tgid % NR_EXECS];
	u64 now = ktime_get_ns();

	WRITE_ONCE(exec->time_ns, now);
	WRITE_ONCE(exec->check, check_of(now));
}

u64 op_exec_time(void)
{
	const struct exec *exec = &execs[current->tgid % NR_EXECS];
	u64 time_ns = READ_ONCE(exec->time_ns);

	return READ_ONCE(exec->check) == check_of(time_ns) ? time_ns : 0;
}

static void find_tracepoint(struct tracepoint *each, void *unused)
{
	if (!strcmp(each->name, "sched_process_exec"))
		tracepoint = each;
}

void op_exec_init(void)
{
	for_each_kernel_tracepoint(find_tracepoint, NULL);
	if (tracepoint && tracepoint_probe_register(tracepoint, on_exec, NULL))
		tracepoint = NULL;
}

void op_exec_exit(void)
{
	if (!tracepoint)
		return;
	tracepoint_probe_unregister(tracepoint, on_exec, NULL);
	tracepoint_synchronize_unregister();
}
