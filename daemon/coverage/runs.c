// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A process's clock tells its time for as long as it exists. What it used after the last reading is
 * in the reports of its threads. If one of those is missing, it is what the clocks of all tasks
 * together have counted and no other run has claimed.
 */
#include "daemon/coverage/runs.h"

#include "daemon/perf/clocks.h"

static void free_run(void *run)
{
	if (run)
		free((char *)((struct run *)run)->task.executable);
	free(run);
}

static void rename_run(struct run *run, const char *executable, const char *comm)
{
	char *copy = strcmp(run->task.executable, executable) ? strdup(executable) : NULL;

	if (copy)
		free((char *)TAKE_AND_SET(run->task.executable, copy));
	snprintf(run->task.comm, COMM_SIZE, "%s", comm);
	task_changed(&run->task);
}

/* After its main thread. Only samples tell of a cgroup, so until then it has its parent's. */
static void describe(const struct runs *runs, struct run *run)
{
	const struct thread *thread = tasks_find_thread(runs->tasks, run->task.process.tgid);

	if (!thread || run->hidden)
		return;
	run->task.cgroup = thread->task.cgroup ?: run->task.cgroup;
	rename_run(run, thread->task.executable, thread->task.comm);
}

static struct run *begin_run(struct runs *runs, u32 pid, u64 time_ns)
{
	struct run *run = malloc(sizeof(*run));

	if (!run)
		return NULL;
	*run = (struct run){
		.task = { .process.tgid = pid, .tid = DB_MERGED, .executable = strdup("") },
		.threads = 1,
		.read_ns = time_ns,
		.paused = runs->enabled == (time_ns < runs->switched_ns),
	};
	if (!run->task.executable || map_put(&runs->living, &pid, sizeof(pid), run))
		free_run(TAKE_PTR(run));
	return run;
}

static struct run *find_run(const struct runs *runs, u32 pid)
{
	return map_get(&runs->living, &pid, sizeof(pid));
}

static void end_run(struct runs *runs, struct run *run)
{
	map_remove(&runs->living, &run->task.process.tgid, sizeof(u32));
	SLIST_INSERT_HEAD(&runs->ended, run, link);
}

/* A process that was there before us, or whose fork was missed, counts from now. */
struct run *runs_get(struct runs *runs, u32 pid)
{
	CLEANUP(ids_free) struct ids tids = { 0 };
	struct run *run = find_run(runs, pid);

	if (run)
		return run;
	run = begin_run(runs, pid, perf_now());
	if (!run)
		return NULL;
	process_time_read(pid, &run->clock);
	proc_list_threads(pid, &tids);
	run->threads = MAX(tids.all.count, 1);
	describe(runs, run);
	return run;
}

int runs_open(struct runs *runs, struct buffers *buffers, struct error *error)
{
	const struct perf_request *request = runs->request;

	runs->enabled = request->at_exec;
	for (size_t i = 0; i < request->nr_pids; i++)
		if (!runs_get(runs, request->pids[i]))
			return error_set(error, ENOMEM, "out of memory");
	return task_clocks_open(&runs->clocks, request, buffers, error);
}

void runs_forget_ended(struct runs *runs)
{
	for (struct run *run; (run = SLIST_FIRST(&runs->ended));) {
		SLIST_REMOVE_HEAD(&runs->ended, link);
		free_run(run);
	}
}

void runs_close(struct runs *runs)
{
	runs_forget_ended(runs);
	map_clear(&runs->living, free_run);
	task_clocks_close(&runs->clocks);
}

static void add_time(struct runs *runs, struct run *run, u64 more_ns)
{
	run->ran_ns += more_ns;
	runs->ran_ns += more_ns;
	if (!run->hidden)
		runs->claimed_ns += more_ns;
}

/* Takes the process's clock, but for its last @later_ns, and for no more than @most_ns. */
static int read_run(struct runs *runs, struct run *run, u64 later_ns, u64 most_ns)
{
	const struct process_time before = run->clock;
	int ret = process_time_read(run->task.process.tgid, &run->clock);

	if (ret)
		return ret;
	run->clock.ran_ns = MAX(before.ran_ns, excess(run->clock.ran_ns, later_ns));
	run->read_ns = perf_now() - later_ns;
	run->paused |= !runs->enabled;
	if (!runs->enabled || run->clock.ran_ns == before.ran_ns)
		return 0;
	add_time(runs, run, MIN(run->clock.ran_ns - before.ran_ns, most_ns));
	run->ticked_ns += excess(run->clock.ticked_ns, before.ticked_ns);
	run->ticked_user_ns += excess(run->clock.ticked_user_ns, before.ticked_user_ns);
	describe(runs, run);
	return 0;
}

static void on_fork(struct runs *runs, const struct perf_record *record)
{
	struct run *run = find_run(runs, record->pid), *parent;

	if (record->pid != record->tid) {
		if (run)
			run->threads++;
		return;
	}
	if (run)
		end_run(runs, run);
	run = begin_run(runs, record->pid, record->time_ns);
	parent = find_run(runs, record->parent.pid);
	if (run && parent)
		run->task.cgroup = parent->task.cgroup;
}

/* The few microseconds between a fork and its exec go with the new program. */
static void on_exec(struct runs *runs, struct run *old, const struct perf_record *record)
{
	struct run *run;

	if (!old->ran_ns && !old->explained_ns)
		return;
	describe(runs, old);
	read_run(runs, old, excess(perf_now(), record->time_ns), UINT64_MAX);
	end_run(runs, old);
	run = begin_run(runs, record->pid, old->read_ns);
	if (run) {
		run->task.cgroup = old->task.cgroup;
		run->clock = old->clock;
		run->paused = old->paused;
		run->gone = old->gone;
		run->reported_ns = old->reported_ns - (s64)old->ran_ns;
		run->explained_ns = excess(old->explained_ns, old->ran_ns);
		old->explained_ns -= run->explained_ns;
	}
	old->complete = true;
}

static void on_exit_record(struct runs *runs, struct run *run, const struct perf_record *record)
{
	const struct thread *thread = tasks_find_thread(runs->tasks, record->tid);

	run->exits++;
	run->exit_ns = record->time_ns;
	describe(runs, run);
	if (thread && thread_is_hidden(thread)) {
		run->hidden = true;
		rename_run(run, thread->task.comm, thread->task.comm);
	}
}

void runs_follow(struct runs *runs, const struct perf_record *record)
{
	struct run *run;

	if (record->type == PERF_RECORD_FORK) {
		on_fork(runs, record);
		return;
	}
	run = runs_get(runs, record->pid);
	if (!run)
		return;
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		on_exec(runs, run, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		on_exit_record(runs, run, record);
	} else if (record->type == PERF_RECORD_READ) {
		run->reports++;
		run->reported_ns += (s64)record->ran_ns;
	}
}

void runs_read(struct runs *runs)
{
	u64 clocks_ns = task_clocks_read(&runs->clocks);
	u64 grown_ns = excess(clocks_ns, TAKE_AND_SET(runs->clocks_ns, clocks_ns));
	/* The clock of a process that profiles itself includes the recorder. */
	u64 most_ns = runs->request->own_threads ? grown_ns : UINT64_MAX;

	if (runs->enabled)
		runs->unclaimed_ns += grown_ns;
	map_for_each(entry, &runs->living) {
		struct run *run = entry->value;

		run->gone = run->gone || read_run(runs, run, 0, most_ns);
	}
}

void runs_enable(struct runs *runs, bool enable)
{
	runs_read(runs);
	if (TAKE_AND_SET(runs->enabled, enable) != enable)
		runs->switched_ns = perf_now();
}

/* The most that it can have used since its clock was read. */
static u64 room_of(const struct run *run, u64 now)
{
	if (run->complete || run->hidden)
		return 0;
	return excess(run->exits < run->threads ? now : run->exit_ns, run->read_ns) * run->threads;
}

static bool has_reports(const struct run *run)
{
	return !run->complete && !run->paused && run->reported_ns >= 0;
}

static u64 only_reported(const struct run *run)
{
	return has_reports(run) ? excess(run->reported_ns, run->ran_ns) : 0;
}

/*
 * When the kernel swaps the clocks of related tasks, time that one has used on another CPU than
 * its clock's can pass to the other. So reports get no more than is left of all the tasks' time.
 */
static void take_reports(struct runs *runs)
{
	u64 left_ns = excess(runs->spare_ns + runs->unclaimed_ns, runs->claimed_ns), total_ns = 0;
	struct run *run;
	double share;

	SLIST_FOREACH(run, &runs->ended, link)
		total_ns += only_reported(run);
	share = MIN((double)left_ns / (double)MAX(total_ns, 1), 1);
	SLIST_FOREACH(run, &runs->ended, link) {
		add_time(runs, run, (u64)(share * (double)only_reported(run)));
		run->complete |= has_reports(run) && run->reports >= run->threads;
	}
}

void runs_complete(struct runs *runs, u64 traded_ns)
{
	double room_ns = 0, share;
	u64 now = perf_now();
	struct run *run;

	map_for_each(entry, &runs->living)
		if (((struct run *)entry->value)->gone)
			end_run(runs, entry->value);
	SLIST_FOREACH(run, &runs->ended, link)
		add_time(runs, run, excess(run->explained_ns, run->ran_ns + traded_ns));
	take_reports(runs);
	SLIST_FOREACH(run, &runs->ended, link)
		room_ns += (double)room_of(run, now);
	share = MIN((double)excess(runs->unclaimed_ns, runs->claimed_ns) / MAX(room_ns, 1), 1);
	SLIST_FOREACH(run, &runs->ended, link)
		add_time(runs, run, (u64)(share * (double)room_of(run, now)));
	runs->spare_ns = excess(runs->spare_ns + runs->unclaimed_ns, runs->claimed_ns);
	runs->unclaimed_ns = runs->claimed_ns = 0;
}
