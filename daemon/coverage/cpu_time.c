// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads CPU time from perf's clocks of tasks, and from the clocks of processes. */
#include "daemon/coverage/cpu_time.h"

#include "daemon/perf/access.h"
#include "libutil/clock.h"

/* The low bits of a CPU-time clock's id say which of a process's three it is. */
#define CLOCK_KIND_MASK 3
#define CLOCK_KIND_TICKED 0
#define CLOCK_KIND_TICKED_USER 1

/*
 * The event has a CPU only so that it can have a ring: it counts as enabled wherever its task runs.
 * When the kernel switches between related tasks it swaps their events, and then their clocks back,
 * pairing events by their place in two lists. Being opened first and inherited first, as a pinned
 * event is, gives ours the same place in both.
 */
static int open_clock(const struct perf_request *request, u32 tid, u32 cpu)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.disabled = false;
	attr.pinned = attr.inherit = attr.inherit_stat = true;
	attr.inherit_thread = request->own_threads != NULL;
	return access_open_sparingly(&attr, (pid_t)tid, cpu);
}

/* In one pass, so that no thread both inherits a clock and gets its own. */
static int open_on_process(struct task_clocks *clocks, const struct perf_request *request, u32 pid,
			   u32 cpu)
{
	CLEANUP(ids_free) struct ids tids = { 0 };

	if (perf_list_threads(request, pid, &tids) == -EMFILE)
		return -EMFILE;
	if (vec_reserve(&clocks->fds, tids.all.count))
		return -ENOMEM;
	vec_for_each(tid, &tids.all) {
		int fd = open_clock(request, *tid, cpu);

		if (fd >= 0)
			clocks->fds.items[clocks->fds.count++] = fd;
		else if (fd != -ESRCH)
			return fd;
	}
	return 0;
}

int task_clocks_open(struct task_clocks *clocks, const struct perf_request *request,
		     struct buffers *buffers, struct error *error)
{
	u32 cpu = buffers->cpus.items->cpu;
	int owner;

	for (size_t i = 0; i < request->nr_pids; i++) {
		int ret = open_on_process(clocks, request, request->pids[i], cpu);

		if (ret)
			return access_explain(request, request->pids[i], ret, error);
	}
	/* A ring of their own, since they write from any CPU. The samples' rings come first. */
	owner = clocks->fds.count ? buffers_add_cpu_times(buffers, cpu) : -1;
	for (size_t i = 0; owner >= 0 && i < clocks->fds.count; i++)
		buffers_connect(clocks->fds.items[i], owner);
	return 0;
}

void task_clocks_close(struct task_clocks *clocks)
{
	vec_for_each(fd, &clocks->fds)
		closep(fd);
	vec_free(&clocks->fds);
}

u64 task_clocks_read(const struct task_clocks *clocks)
{
	u64 total = 0;

	vec_for_each(fd, &clocks->fds) {
		struct {
			u64 count, enabled_ns;
		} reading;

		if (read(*fd, &reading, sizeof(reading)) == sizeof(reading))
			total += reading.enabled_ns;
	}
	return total;
}

static int read_clock(clockid_t clock, u64 *ns)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		return -errno;
	*ns = timespec_ns(time);
	return 0;
}

int process_time_read(u32 pid, struct process_time *time)
{
	u64 before = time->ran_ns;
	clockid_t clock;

	if (clock_getcpuclockid((pid_t)pid, &clock) || read_clock(clock, &time->ran_ns))
		return -ESRCH;
	if (time->ran_ns == before)
		return 0;
	clock &= ~CLOCK_KIND_MASK;
	read_clock(clock | CLOCK_KIND_TICKED_USER, &time->ticked_user_ns);
	read_clock(clock | CLOCK_KIND_TICKED, &time->ticked_ns);
	return 0;
}
