// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the wanted tasks from others by the records of their forks. */
#include "daemon/coverage/family.h"

#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"

/* A task's end leaves half a period unsampled, on average. That may be a hundredth of the time. */
#define DEBT_PER_EXIT 50
#define MAX_DEBT (8 * DEBT_PER_EXIT)

/* Where each event is a sample, a task's own events miss nothing. */
static bool samples_every_event(const struct perf_request *request)
{
	for (size_t i = 0; i < request->nr_events; i++)
		if (request->events[i].count > 1)
			return false;
	return true;
}

void family_init(struct family *family, const struct perf_request *request, struct tasks *tasks)
{
	*family = (struct family){
		.request = request,
		.tasks = tasks,
		.began_ns = perf_time_by(CLOCK_BOOTTIME, perf_now()),
		.may_use_cpus = request->nr_pids && access_allows_cpus(),
	};
}

static bool is_recorder(const struct family *family, u32 tid)
{
	const struct thread *thread = tasks_find_thread(family->tasks, tid);

	return thread && !strcmp(thread->task.comm, family->request->own_threads);
}

static bool admits_process(struct family *family, const struct perf_record *fork)
{
	if (tasks_find_process(family->tasks, fork->parent.pid))
		return true;
	tasks_drop(family->tasks, fork->pid);
	return false;
}

bool family_admits(struct family *family, const struct perf_record *record)
{
	if (!family->request->nr_pids)
		return true;
	if (record->type == PERF_RECORD_FORK && record->pid == record->tid)
		return admits_process(family, record);
	if (!tasks_find_process(family->tasks, record->pid))
		return false;
	return record->type != PERF_RECORD_SAMPLE || !family->request->own_threads ||
	       !is_recorder(family, record->tid);
}

void family_note_exit(struct family *family)
{
	family->debt = MIN(family->debt + DEBT_PER_EXIT, MAX_DEBT);
	if (family->debt == MAX_DEBT && !samples_every_event(family->request))
		family->needs_cpus = true;
}

void family_note_hidden(struct family *family, u32 pid)
{
	family->needs_cpus = true;
	if (family->may_use_cpus)
		tasks_revive(family->tasks, pid);
}

bool family_takes_cpus(struct family *family)
{
	return family->needs_cpus && TAKE_AND_SET(family->may_use_cpus, false);
}

int family_list(const struct family *family, struct ids *pids)
{
	map_for_each(entry, &family->tasks->processes)
		if (vec_push(&pids->all, ((struct tracked_process *)entry->value)->id.tgid))
			return -ENOMEM;
	return 0;
}

/* /proc gives a start in whole clock ticks. */
static bool is_missed_child(const struct family *family, u32 pid)
{
	struct proc_status status;

	return pid != (u32)getpid() && !tasks_find_process(family->tasks, pid) &&
	       tasks_find_process(family->tasks, proc_read_parent(pid)) &&
	       !proc_read_status(pid, pid, &status) &&
	       status.start_ns + NSEC_PER_SEC / sysconf(_SC_CLK_TCK) > family->began_ns;
}

void family_find_children(struct family *family)
{
	CLEANUP(ids_free) struct ids pids = { 0 };
	size_t known;

	if (!family->request->nr_pids || family->request->own_threads || proc_list_processes(&pids))
		return;
	/* Once pids have wrapped, a child can come before its parent. */
	do {
		known = family->tasks->processes.count;
		vec_for_each(pid, &pids.all)
			if (is_missed_child(family, *pid))
				tasks_adopt(family->tasks, *pid);
	} while (family->tasks->processes.count > known);
}
