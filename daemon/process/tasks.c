// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows forks, execs and exits, and turns to /proc for what no record told. */
#include "daemon/process/tasks.h"

#include "daemon/perf/clocks.h"

/* A thread is still sampled after its exit record, while it gives back its memory. */
#define LINGER_NS NSEC_PER_SEC

/* A process is read from /proc no more often than this, nor for more than a small part of the time.
 */
#define REREAD_NS (10 * NSEC_PER_MSEC)
#define REREAD_PAUSE_FACTOR 50
#define RECOVERY_NS_PER_ROUND (5 * NSEC_PER_MSEC)

/* /proc rounds a start time down, and the fork's record comes a little after it. */
#define START_SLACK_NS NSEC_PER_MSEC

void tasks_init(struct tasks *tasks)
{
	*tasks = (struct tasks){ .exited = TAILQ_HEAD_INITIALIZER(tasks->exited) };
}

struct thread *tasks_find_thread(const struct tasks *tasks, u32 tid)
{
	return map_get(&tasks->threads, &tid, sizeof(tid));
}

struct tracked_process *tasks_find_process(const struct tasks *tasks, u32 pid)
{
	return map_get(&tasks->processes, &pid, sizeof(pid));
}

static void describe(struct thread *thread)
{
	const struct tracked_process *process = thread->process;

	thread->task.process = process->id;
	thread->task.uid = process->uid;
	thread->task.exec_ns = process->exec_ns;
	thread->task.executable = process->space.program ? process->space.program->path : "";
	task_changed(&thread->task);
}

static void describe_all(struct tracked_process *process)
{
	struct thread *thread;

	LIST_FOREACH(thread, &process->threads, sibling)
		describe(thread);
}

static void set_comm(struct thread *thread, const char *comm)
{
	snprintf(thread->task.comm, sizeof(thread->task.comm), "%s", comm);
	task_changed(&thread->task);
}

/* With @time_ns of 0, it lives. */
static void set_gone(struct tasks *tasks, struct thread *thread, u64 time_ns)
{
	if (thread->gone_ns)
		TAILQ_REMOVE(&tasks->exited, thread, exited);
	thread->gone_ns = time_ns;
	if (time_ns)
		TAILQ_INSERT_TAIL(&tasks->exited, thread, exited);
}

static void remove_process_if_empty(struct tasks *tasks, struct tracked_process *process)
{
	if (!LIST_EMPTY(&process->threads))
		return;
	map_remove(&tasks->processes, &process->id.tgid, sizeof(u32));
	space_free(&process->space);
	free(process);
}

static void free_thread(struct tasks *tasks, struct thread *thread)
{
	set_gone(tasks, thread, 0);
	LIST_REMOVE(thread, sibling);
	map_remove(&tasks->threads, &thread->task.tid, sizeof(u32));
	free(thread);
}

static void remove_thread(struct tasks *tasks, struct thread *thread)
{
	struct tracked_process *process = thread->process;

	free_thread(tasks, thread);
	remove_process_if_empty(tasks, process);
}

/* With no @survivor, the process goes too. */
static void remove_threads(struct tasks *tasks, struct tracked_process *process,
			   const struct thread *survivor)
{
	for (struct thread *thread = LIST_FIRST(&process->threads), *next; thread; thread = next) {
		next = LIST_NEXT(thread, sibling);
		if (thread != survivor)
			free_thread(tasks, thread);
	}
	remove_process_if_empty(tasks, process);
}

void tasks_drop(struct tasks *tasks, u32 pid)
{
	struct tracked_process *process = tasks_find_process(tasks, pid);

	if (process)
		remove_threads(tasks, process, NULL);
}

void tasks_free(struct tasks *tasks)
{
	map_for_each(entry, &tasks->processes)
		remove_threads(tasks, entry->value, NULL);
	map_clear(&tasks->processes, NULL);
	map_clear(&tasks->threads, NULL);
}

static struct tracked_process *add_process(struct tasks *tasks, u32 pid)
{
	struct tracked_process *process = malloc(sizeof(*process));

	if (!process || map_put(&tasks->processes, &pid, sizeof(pid), process)) {
		free(process);
		return NULL;
	}
	*process = (struct tracked_process){ .id = { .tgid = pid, .inner_tgid = pid },
					     .uid = UINT32_MAX,
					     .stale = true };
	return process;
}

/* Finds or adds the thread, and its process, which is stale if it is new. */
static struct thread *get_thread(struct tasks *tasks, u32 pid, u32 tid)
{
	struct thread *thread = tasks_find_thread(tasks, tid);
	struct tracked_process *process;

	if (thread && thread->process->id.tgid == pid)
		return thread;
	if (thread)
		remove_thread(tasks, thread);
	process = tasks_find_process(tasks, pid) ?: add_process(tasks, pid);
	if (!process)
		return NULL;
	thread = calloc(1, sizeof(*thread));
	if (!thread || map_put(&tasks->threads, &tid, sizeof(tid), thread)) {
		free(thread);
		remove_process_if_empty(tasks, process);
		return NULL;
	}
	thread->task.tid = tid;
	thread->process = process;
	LIST_INSERT_HEAD(&process->threads, thread, sibling);
	describe(thread);
	return thread;
}

static void take_status(struct tracked_process *process, const struct proc_status *status)
{
	process->id.inner_tgid = status->inner_tgid;
	process->id.start_ns = status->start_ns;
	process->uid = status->uid;
}

void tasks_introduce(struct tracked_process *process)
{
	struct proc_status status;

	if (TAKE_AND_SET(process->introduced, true) ||
	    proc_read_status(process->id.tgid, process->id.tgid, &status))
		return;
	/* One that started later only has its pid. */
	if (process->id.start_ns && status.start_ns > process->id.start_ns + START_SLACK_NS)
		return;
	take_status(process, &status);
	describe_all(process);
}

/* Reads who the process is, and leaves those of its threads alive that are among @tids. */
static void read_threads(struct tasks *tasks, struct tracked_process *process,
			 const struct ids *tids)
{
	u32 pid = process->id.tgid;
	struct proc_status leader = { .exited = true };
	u64 now = perf_now();
	struct thread *thread;

	process->introduced = !proc_read_status(pid, pid, &leader);
	if (process->introduced)
		take_status(process, &leader);
	LIST_FOREACH(thread, &process->threads, sibling)
		set_gone(tasks, thread, now);
	vec_for_each(tid, &tids->all) {
		thread = get_thread(tasks, pid, *tid);
		if (!thread)
			continue;
		proc_read_comm(pid, *tid, thread->task.comm);
		set_gone(tasks, thread, *tid == pid && leader.exited ? now : 0);
	}
}

/* Through any thread that still has it: the main one may have exited. */
static void read_space(struct tracked_process *process, const struct ids *tids)
{
	vec_for_each(tid, &tids->all) {
		CLEANUP(proc_maps_free) struct proc_maps maps = { 0 };
		struct proc_status status;

		if (proc_read_maps(*tid, &maps) ||
		    proc_read_status(process->id.tgid, *tid, &status))
			continue;
		if (process->stale && space_read_program(&process->space, &maps, &status, *tid))
			process->id.exec_count++;
		space_read(&process->space, &maps, &status, *tid);
		return;
	}
}

/*
 * What /proc says is from later than the stream has come. So its mappings hold only from now on,
 * and the records in between are still applied over them, which leads to the same end.
 */
static void read_process(struct tasks *tasks, struct tracked_process *process)
{
	CLEANUP(ids_free) struct ids tids = { 0 };
	u64 began = perf_now();

	proc_list_threads(process->id.tgid, &tids);
	if (process->stale)
		read_threads(tasks, process, &tids);
	read_space(process, &tids);
	describe_all(process);
	process->stale = false;
	process->read_ns = perf_now();
	process->reread_ns =
		process->read_ns + MAX(REREAD_NS, REREAD_PAUSE_FACTOR * (process->read_ns - began));
}

static void read_if_stale(struct tasks *tasks, struct tracked_process *process)
{
	if (process->stale && tasks->blind_ns != FOREVER)
		read_process(tasks, process);
}

void tasks_adopt(struct tasks *tasks, u32 pid)
{
	struct thread *leader = get_thread(tasks, pid, pid);

	if (leader)
		read_if_stale(tasks, leader->process);
}

void tasks_note_miss(struct tasks *tasks, struct tracked_process *process)
{
	if (tasks->blind_ns != FOREVER && perf_now() >= process->reread_ns)
		read_process(tasks, process);
}

static void inherit(struct tasks *tasks, struct tracked_process *child,
		    struct tracked_process *parent, u64 time_ns)
{
	child->id.start_ns = perf_time_by(CLOCK_BOOTTIME, time_ns);
	/* What was read of the parent after the fork need not be true of the child. */
	if (!parent || parent->stale || parent->read_ns > time_ns || time_ns < tasks->blind_ns) {
		tasks->recovering = true;
		return;
	}
	child->stale = false;
	child->uid = parent->uid;
	space_fork(&child->space, &parent->space);
}

static struct thread *on_fork(struct tasks *tasks, const struct perf_record *record)
{
	bool new_process = record->pid == record->tid;
	struct thread *child, *parent;

	if (new_process)
		tasks_drop(tasks, record->pid);
	child = get_thread(tasks, record->pid, record->tid);
	if (!child)
		return NULL;
	set_gone(tasks, child, 0);
	child->attachment = 0;
	parent = tasks_find_thread(tasks, record->parent.tid);
	if (parent && parent != child)
		set_comm(child, parent->task.comm);
	if (new_process)
		inherit(tasks, child->process, tasks_find_process(tasks, record->parent.pid),
			record->time_ns);
	describe(child);
	return child;
}

/* The thread that called exec has taken the pid for its tid, and its old tid gets no exit record.
 */
static void on_exec(struct tasks *tasks, struct thread *thread, u64 time_ns)
{
	struct tracked_process *process = thread->process;

	set_gone(tasks, thread, 0);
	remove_threads(tasks, process, thread);
	if (process->space.loading)
		return;
	thread->attachment = 0;
	process->id.exec_count++;
	process->exec_ns = time_ns;
	process->introduced = false;
	process->stale = time_ns < tasks->blind_ns;
	if (process->stale)
		space_forget(&process->space);
	else
		space_exec(&process->space);
	describe(thread);
}

static void forget_process(struct tasks *tasks, struct tracked_process *process)
{
	process->stale = true;
	space_forget(&process->space);
	tasks->recovering = true;
}

void tasks_revive(struct tasks *tasks, u32 pid)
{
	struct tracked_process *process = tasks_find_process(tasks, pid);

	if (process)
		forget_process(tasks, process);
}

static struct thread *follow(struct tasks *tasks, const struct perf_record *record)
{
	struct thread *thread = get_thread(tasks, record->pid, record->tid);
	const struct mapped_file *program;

	if (!thread)
		return NULL;
	switch (record->type) {
	case PERF_RECORD_COMM:
		set_comm(thread, record->comm);
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			on_exec(tasks, thread, record->time_ns);
		break;
	case PERF_RECORD_MMAP2:
		/* One that was missed may have replaced it. */
		if (record->time_ns < tasks->blind_ns)
			break;
		if (space_is_overgrown(&thread->process->space))
			forget_process(tasks, thread->process);
		program = thread->process->space.program;
		space_map(&thread->process->space, &record->mapping, record->tid, record->time_ns);
		if (program != thread->process->space.program)
			describe(thread);
		break;
	case PERF_RECORD_EXIT:
		set_gone(tasks, thread, record->time_ns);
		break;
	}
	return thread;
}

struct thread *tasks_apply(struct tasks *tasks, const struct perf_record *record)
{
	struct thread *thread =
		record->type == PERF_RECORD_FORK ? on_fork(tasks, record) : follow(tasks, record);

	if (!thread)
		tasks_lose_track(tasks);
	return thread;
}

struct thread *tasks_sampled(struct tasks *tasks, const struct perf_record *sample)
{
	struct thread *thread = get_thread(tasks, sample->pid, sample->tid);

	if (!thread)
		return NULL;
	read_if_stale(tasks, thread->process);
	if (thread->gone_ns)
		set_gone(tasks, thread, MAX(thread->gone_ns, sample->time_ns));
	return thread;
}

void tasks_lose_track(struct tasks *tasks)
{
	if (TAKE_AND_SET(tasks->blind_ns, FOREVER) == FOREVER)
		return;
	map_for_each(entry, &tasks->processes)
		forget_process(tasks, entry->value);
}

/* Before they are sampled, since /proc cannot speak for a sample that was already taken. */
static void recover(struct tasks *tasks)
{
	CLEANUP(ids_free) struct ids stale = { 0 };
	u64 deadline = perf_now() + RECOVERY_NS_PER_ROUND;

	/* Reading one process can remove another, whose tid it has taken. */
	map_for_each(entry, &tasks->processes) {
		const struct tracked_process *process = entry->value;

		if (process->stale && vec_push(&stale.all, process->id.tgid))
			return;
	}
	vec_for_each(pid, &stale.all) {
		struct tracked_process *process = tasks_find_process(tasks, *pid);

		if (perf_now() > deadline)
			return;
		if (process)
			read_if_stale(tasks, process);
	}
	tasks->recovering = false;
}

void tasks_end_round(struct tasks *tasks, u64 time_ns)
{
	struct thread *thread;

	if (tasks->blind_ns == FOREVER)
		tasks->blind_ns = perf_now();
	while ((thread = TAILQ_FIRST(&tasks->exited)) && thread->gone_ns + LINGER_NS < time_ns)
		remove_thread(tasks, thread);
	if (tasks->recovering)
		recover(tasks);
}
