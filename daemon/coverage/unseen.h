/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the samples of chosen processes against their CPU time, and stores what is missing. */
#pragma once

#include "daemon/coverage/runs.h"
#include "daemon/perf/samplers.h"

struct unseen {
	struct pipeline *pipeline;
	struct probes *probes;
	struct runs runs;
	struct perf_coverage coverage;

	struct probe *measure; /* whose samples are counted: one of time if there is one */
	u64 period_ns;	       /* its period, or 0 if it does not count time */
	u64 cpus;
	bool active;	/* it is, for as long as tasks have their own events */
	u64 settled_ns; /* the last unseen_settle() */
	u64 due_ns;	/* the next */
	u64 lost;	/* of the measure's losses, those that have been set against time */
	u64 lost_ns;	/* what is left of them */
	s64 carried_ns[NR_UNSEEN];		 /* too little for a row */
	s64 owed_ns[PERF_MAX_PROBES][NR_UNSEEN]; /* what each probe's rows still lack */
	struct image *images[2];		 /* for the kernel, and for the other causes */
	struct task last_hidden;

	/* When the events moved to whole CPUs: the tasks' clocks, and each probe's samples. */
	u64 base_ns, base_samples[PERF_MAX_PROBES];
	bool clocks_miss; /* they do not count a hidden program */
};

/* @unseen is zeroed. It does nothing for the whole system. Close even after a failure. */
int unseen_open(struct unseen *unseen, struct samplers *samplers, const struct tasks *tasks,
		struct error *error);
void unseen_close(struct unseen *unseen);

/* For each sample that the kernel wrote of a wanted task, whatever becomes of it. @pid may be 0. */
void unseen_note_sample(struct unseen *unseen, struct probe *probe, u32 pid);

/* As runs_follow(). */
void unseen_follow(struct unseen *unseen, const struct perf_record *record);

void unseen_enable(struct unseen *unseen, bool enable);

static inline bool unseen_is_due(const struct unseen *unseen, u64 now)
{
	return unseen->active && now >= unseen->due_ns;
}

/*
 * A round must be read between these two, so that no time is taken for unseen whose samples are
 * still in a ring. With @everything, the periods that living threads have begun are included.
 */
void unseen_read_clocks(struct unseen *unseen);
void unseen_settle(struct unseen *unseen, bool everything);

/* As perf_source_note_usage(), after a settlement. */
void unseen_note_usage(struct unseen *unseen, const struct perf_usage *usage);

/* After a last settlement: the events are on whole CPUs from here on, and miss nothing. True if a
 * program was hidden until now. */
bool unseen_stop(struct unseen *unseen);

/* Passes the probes' losses to the pipeline, as far as they can be of the wanted tasks. */
void unseen_pass_losses(struct unseen *unseen);
