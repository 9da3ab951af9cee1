/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open(2) as a source, for where no module can be loaded. */
#pragma once

#include "daemon/source.h"
#include "events/event.h"

#define PERF_MAX_EVENTS 80 /* every derived event of IBS by name, and counters beside them */
#define PERF_MAX_DEPTH 1024
#define PERF_MIN_STACK_BYTES 64
#define PERF_MAX_STACK_BYTES 65536

struct perf_request {
	struct event events[PERF_MAX_EVENTS];
	size_t nr_events;
	u32 depth;	 /* the most callers in a stack; 0 for a flat profile */
	u32 stack_bytes; /* of the user stack, to copy with a sample; 0 for what the rings allow */
	u32 kernel_frames; /* set here: the most that the kernel gives of its own */
	u32 pid;	   /* with its threads and what they start; 0 for the whole system */
	bool branches;	   /* also record taken branches */
	bool at_exec;	   /* sampling begins when @pid calls exec, and not with enable() */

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
int perf_source_open(struct source **source, struct pipeline *pipeline,
		     struct perf_request *request, struct error *error);
