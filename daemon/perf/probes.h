/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is opened for the chosen events: a probe for each counter, and one for each unit of IBS. */
#pragma once

#include "daemon/perf/record.h"
#include "daemon/perf/source.h"
#include "daemon/process/procfs.h"

#define PERF_MAX_PROBES 16

/* What a probe's events have done so far, on all CPUs. */
struct probe_counts {
	u64 events;	     /* as of samplers_read_counters() */
	u64 samples;	     /* of the tasks that are wanted */
	u64 lost[NR_LOSSES]; /* of no known task, and not yet passed to the pipeline */
	u64 lost_and_passed;
};

struct probe {
	struct event event; /* of a unit of IBS: the first that was chosen, under the unit's name */
	struct counter counter;
	struct probe_counts counts;
	u64 fields;			 /* its sample_type */
	struct ids cpus[EVENT_MAX_PMUS]; /* of each encoding that names a PMU */
};

/* It points into itself, so it stays where it is. */
struct probes {
	struct probe items[PERF_MAX_PROBES];
	size_t count;
};

static inline bool probe_is_ibs(const struct probe *probe)
{
	return probe->event.unit == EVENT_IBS_FETCH || probe->event.unit == EVENT_IBS_OP;
}

static inline bool probe_is_software(const struct probe *probe)
{
	return probe->event.encodings[0].type == PERF_TYPE_SOFTWARE;
}

/* Whether its count is in nanoseconds of CPU time. */
static inline bool probe_counts_time(const struct probe *probe)
{
	u64 config = probe->event.encodings[0].config;

	return probe_is_software(probe) &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

/*
 * @probes is zeroed; free it even after a failure. @fields are those of an ordinary sample. @pmus
 * is the kernel's folder of PMUs.
 */
#define PMU_FOLDER "/sys/bus/event_source/devices"
int probes_init(struct probes *probes, const struct perf_request *request, u64 fields,
		const char *pmus, struct error *error);
void probes_free(struct probes *probes);

/* NULL if that is a kind of core that does not have the event. */
const struct event_encoding *probe_encoding(const struct probe *probe, u32 cpu);

/* A disabled event with our clock. With no @probe and no @encoding, one that takes no samples. */
struct perf_event_attr probe_describe(const struct probe *probe,
				      const struct event_encoding *encoding);
