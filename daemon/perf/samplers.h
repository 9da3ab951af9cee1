/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The open perf events: for each thread, or the system, and each CPU, a side band and the samplers.
 */
#pragma once

#include "daemon/perf/buffers.h"
#include "daemon/perf/probes.h"

struct sampler {
	int fd;		     /* -1 once it is retired, until its last records have been read */
	struct probe *probe; /* NULL for a side band */
	u32 cpu;
	/*
	 * Counts up with each thread that is attached. One that starts meanwhile may both inherit
	 * events and get its own; only those of its latest attachment are sure to be complete.
	 */
	u32 attachment;
	/* A thread's events are enabled wherever it runs, so only one CPU's tells for how long. */
	bool keeps_time;
	u64 count, lost, enabled_ns, running_ns; /* as far as they have been counted */
	u64 sampled_ns, interval_ns, throttled_ns;
};

struct samplers {
	struct perf_request request;
	u64 fields;
	struct probes probes;
	struct buffers *buffers;
	struct pipeline *pipeline;

	struct map by_id;
	u32 attachments;
	bool whole_cpus; /* the events are on CPUs, and not on tasks */
	bool at_exec;	 /* those being opened are to begin at an exec */
	bool enabled;
	bool has_retired;
	bool forked;		    /* its user sets it when a task may have started */
	u64 switched_ns, settle_ns; /* the last samplers_enable(), and when it may be repeated */
};

/* Takes the first five fields. Side bands run from now on. Close even after a failure. */
int samplers_open(struct samplers *samplers, struct error *error);
void samplers_close(struct samplers *samplers);

/*
 * Replaces all events by new ones on the processes @pids or, with NULL, on whole CPUs. Neither
 * samples nor side band have a gap. After a failure the old events go on.
 */
int samplers_reopen(struct samplers *samplers, const struct ids *pids, struct error *error);

/* Replaces the events of one whole CPU, if it had any. */
int samplers_reopen_cpu(struct samplers *samplers, const struct cpu_rings *cpu,
			struct error *error);

/* Whether events of the whole of @cpu are running. */
bool samplers_observe_cpu(const struct samplers *samplers, u32 cpu);

int samplers_enable(struct samplers *samplers, bool enable, struct error *error);

/* After a round: reaches the tasks that samplers_enable() missed because they were starting. */
void samplers_enable_missed(struct samplers *samplers, u64 now, bool at_once);

static inline struct sampler *samplers_find(const struct samplers *samplers, u64 id)
{
	return map_get(&samplers->by_id, &id, sizeof(id));
}

/* Brings the probes' counts up to date, and tells the pipeline how long counters ran. */
void samplers_read_counters(struct samplers *samplers);

/* Follows the samples and throttling of @sampler, and adds what that cost to its probe's losses. */
void samplers_note(struct samplers *samplers, struct sampler *sampler,
		   const struct perf_record *record);
