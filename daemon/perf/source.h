/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open(2) as a source, for where no module can be loaded. */
#pragma once

#include "daemon/source.h"
#include "events/event.h"

#define PERF_MAX_EVENTS 80 /* every derived event of IBS by name, and counters beside them */
#define PERF_MAX_PIDS 1024
#define PERF_MAX_DEPTH 1024
#define PERF_MIN_STACK_BYTES 64
#define PERF_MAX_STACK_BYTES 65536

struct perf_request {
	struct event events[PERF_MAX_EVENTS];
	size_t nr_events;
	u32 depth;	 /* the most callers in a stack; 0 for a flat profile */
	u32 stack_bytes; /* of the user stack, to copy with a sample; 0 for what the rings allow */
	u32 kernel_frames;  /* set here: the most that the kernel gives of its own */
	bool kernel_denied; /* set here: the kernel was asked for, and may not be sampled */
	bool branches;	    /* also record taken branches */

	u32 pids[PERF_MAX_PIDS]; /* each with its threads and what they start */
	size_t nr_pids;		 /* 0 for the whole system */
	bool at_exec; /* sampling begins when the one process calls exec, and not with enable() */

	/* With settings.in_process: threads of this name are the recorder's, and are left out. */
	const char *own_threads;
};

/* Adds a comma-separated list of event specifications. */
int perf_request_events(struct perf_request *request, const char *list, struct error *error);

/* Whether every CPU can sample @event in user space. */
bool perf_can_sample(const struct event *event);

/*
 * Lowers @request to what is allowed: an event's kernel flag. It raises the
 * process's limit of open files, unless the process is another's.
 */
int perf_source_open(struct source **source, const struct services *services,
		     struct perf_request *request, struct error *error);

/* The CPU time of the request's processes, as far as it is known, and what was not sampled. */
struct perf_coverage {
	u64 ran_ns;
	u64 unseen_ns[NR_UNSEEN];
	char hidden[COMM_SIZE]; /* the first program that the kernel kept from us, or "" */
};

/* The CPU time of the command and of all that it waited for. */
struct perf_usage {
	u64 ran_ns, kernel_ns;
};

/* After the last drain. Nothing else tells of a hidden program's children, or of its last moments.
 */
void perf_source_note_usage(struct source *source, const struct perf_usage *usage);

const struct perf_coverage *perf_source_coverage(const struct source *source);
