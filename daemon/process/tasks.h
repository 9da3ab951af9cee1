/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads and processes under observation, as they were at the current point of the stream. */
#pragma once

#include <sys/queue.h>

#include "daemon/process/address_space.h"

struct thread;

struct tracked_process {
	struct process id;
	u32 uid;
	u64 exec_ns;
	struct space space;
	bool stale;	 /* records of it may have been missed */
	bool introduced; /* /proc was asked for its id and uid since its last exec */
	u64 read_ns;	 /* when /proc was last asked for its mappings, ... */
	u64 reread_ns;	 /* ... and the earliest time to ask again */
	LIST_HEAD(, thread) threads;
};

struct thread {
	struct task task;
	struct tracked_process *process;
	u32 attachment; /* the latest whose events have sampled it */
	u64 gone_ns;	/* 0 while it lives; then its exit, or its last sample after that */
	LIST_ENTRY(thread) sibling;
	TAILQ_ENTRY(thread) exited;
};

struct tasks {
	struct map threads, processes; /* by tid and by tgid */
	TAILQ_HEAD(, thread) exited;   /* by gone_ns */
	u64 blind_ns;		       /* records from before this may be incomplete */
	bool recovering;	       /* some processes are stale */
};

/*
 * Of a thread that has an exit record: the kernel only ended its events, as it does in the exec of
 * a program that changes its privileges or cannot be read.
 */
static inline bool thread_is_hidden(const struct thread *thread)
{
	return thread->process->space.loading;
}

void tasks_init(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

/* NULL if it is not known, or ended long ago. */
struct thread *tasks_find_thread(const struct tasks *tasks, u32 tid);
struct tracked_process *tasks_find_process(const struct tasks *tasks, u32 pid);

/* Its pid has gone to a process that is not followed. */
void tasks_drop(struct tasks *tasks, u32 pid);

/* Its exit was only the end of its events. It is read from /proc when the round ends. */
void tasks_revive(struct tasks *tasks, u32 pid);

/* Learns a process that is already running. Its records must be on their way by now. */
void tasks_adopt(struct tasks *tasks, u32 pid);

/*
 * Follows an mmap, comm, fork or exit; getting a record twice in a row does no harm. Returns the
 * thread that it is about, as tasks_sampled() does.
 */
struct thread *tasks_apply(struct tasks *tasks, const struct perf_record *record);

/* Records are being missed from here on: no mapping is trusted until it is confirmed. */
void tasks_lose_track(struct tasks *tasks);

/* Records are complete from now on. Forgets threads that have long exited, and recovers a little.
 */
void tasks_end_round(struct tasks *tasks, u64 time_ns);

/* The thread of a sample. It lasts until the next of the calls above. NULL when out of memory. */
struct thread *tasks_sampled(struct tasks *tasks, const struct perf_record *sample);

/* A sample lay in no known mapping, as after mremap(), which has no record. Helps later ones. */
void tasks_note_miss(struct tasks *tasks, struct tracked_process *process);

/* Completes the id and uid in the process's tasks, which only anonymous code needs. */
void tasks_introduce(struct tracked_process *process);
