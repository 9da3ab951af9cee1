/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that were asked for, and all that they start.
 *
 * Their events are first their own, and inherited, which disturbs nobody else. But each task then
 * counts from its own start, so one that ends within a period is never sampled, and the kernel ends
 * the events of one that runs a set-user-ID program. Where we may, either makes us sample whole
 * CPUs from then on, and leave out the records of other tasks.
 */
#pragma once

#include "daemon/perf/source.h"
#include "daemon/process/tasks.h"

struct family {
	const struct perf_request *request;
	struct tasks *tasks; /* which holds the family and nobody else */
	u64 began_ns;	     /* CLOCK_BOOTTIME */
	bool may_use_cpus;
	bool needs_cpus;
	u32 debt; /* grows with each task that ends, and shrinks with each sample */
};

void family_init(struct family *family, const struct perf_request *request, struct tasks *tasks);

/* Whether a record of a whole CPU is to be used. */
bool family_admits(struct family *family, const struct perf_record *record);

/* These three decide when the tasks' own events no longer do. */
static inline void family_note_sample(struct family *family)
{
	family->debt -= !!family->debt;
}

void family_note_exit(struct family *family);
void family_note_hidden(struct family *family, u32 pid);

/* True once at most: when the events are to move to whole CPUs. */
bool family_takes_cpus(struct family *family);

/* Adds the processes that are known. */
int family_list(const struct family *family, struct ids *pids);

/* Finds, in /proc, the children whose forks were missed. */
void family_find_children(struct family *family);
