/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes every source's samples into samples/current, and decides when an epoch ends. */
#pragma once

#include <linux/types.h>

#include "daemon/host/host.h"
#include "daemon/jit/jit.h"
#include "daemon/session/session.h"
#include "daemon/worker/jobs.h"

struct pipeline;

struct totals {
	u64 stored, filtered;
	u64 lost[NR_LOSSES];
};

static inline u64 totals_lost(const struct totals *totals)
{
	u64 lost = 0;

	for (size_t i = 0; i < NR_LOSSES; i++)
		lost += totals->lost[i];
	return lost;
}

/* Forks the worker. It leaves samples/current alone, and takes no samples, until it is opened. */
int pipeline_create(struct pipeline **result, const struct settings *settings,
		    const struct session *session, struct error *error);
void pipeline_destroy(struct pipeline *pipeline);

int pipeline_open_store(struct pipeline *pipeline, struct error *error);

/* Seals. If that fails, the store is closed all the same, and stays readable. */
int pipeline_close_store(struct pipeline *pipeline, struct error *error);

/* The same at the end of a recording: then brings the store within its limits. */
int pipeline_finish_store(struct pipeline *pipeline, struct error *error);

/* False once the open epoch is no longer in samples/current. */
bool pipeline_store_is_intact(const struct pipeline *pipeline);

/* Whether it is still in its folder, which may have been moved. */
bool pipeline_store_has_file(const struct pipeline *pipeline);

/*
 * For a store that is not intact: goes on in samples/current. One that was moved is sealed; else
 * the open epoch is written again, and with @counts_loss the samples of the sealed ones count as
 * lost.
 */
int pipeline_repair_store(struct pipeline *pipeline, bool counts_loss, struct error *error);

/* Describes the recording, in this store and any later one. */
void pipeline_set_property(struct pipeline *pipeline, const char *key, const char *value);

struct host *pipeline_host(struct pipeline *pipeline);
struct jobs *pipeline_jobs(struct pipeline *pipeline);
struct jit *pipeline_jit(struct pipeline *pipeline);
const struct totals *pipeline_totals(const struct pipeline *pipeline);

/* Every sample that a source was given goes to one of these two. */
void pipeline_add(struct pipeline *pipeline, const struct sample *sample);
void pipeline_lose(struct pipeline *pipeline, enum loss cause, u64 count);

/*
 * Straight after pipeline_add(): @count more samples, which differ from that one only in their
 * innermost offset. Those are every @stride'th word from @offsets. Returns how many it took; the
 * others are still to be given one by one.
 */
size_t pipeline_add_alike(struct pipeline *pipeline, const __u64 *offsets, size_t count,
			  size_t stride);

/*
 * In place of pipeline_add(), for a sample that counts under DB_DERIVED and DB_SUMMED events and
 * not under its own counter. With a @count of 0 it is filtered.
 */
void pipeline_add_derived(struct pipeline *pipeline, const struct sample *sample,
			  const struct amount *amounts, size_t count);

/* For branches_add(). It is no sample, and changes no total. */
void pipeline_add_branch(struct pipeline *pipeline, const struct sample *ends,
			 const struct amount *amounts, size_t count);

/* Summed over CPUs. A counter that was enabled for longer than it ran was multiplexed. */
struct counter_usage {
	u64 enabled_ns, running_ns;
	u64 throttles; /* the samples that these cost still go to pipeline_lose() */
};

/* Adds what has accrued since the last call for the event of this name. */
void pipeline_note_counter(struct pipeline *pipeline, const char *event,
			   const struct counter_usage *more);

/* Has the worker identify a DB_PENDING image. */
void pipeline_identify(struct pipeline *pipeline, struct image *image, struct worker_job *job);

/* The second half of that, for a caller that submits the job itself and judges its result. */
void pipeline_set_identity(struct pipeline *pipeline, struct image *image,
			   const struct worker_result *result);

/*
 * The image for a range of a task's anonymous memory, in which a frame's offset is its address.
 * It lasts until pipeline_end_round(). NULL when out of memory.
 */
struct image *pipeline_anonymous(struct pipeline *pipeline, const struct task *task,
				 const char *name, u64 start, u64 end, u64 time_ns);

/* All samples from before this moment, given by both clocks, have been added. May seal. */
void pipeline_end_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* Between rounds: a reading of both clocks, for a source that ends no round while it is idle. */
void pipeline_note_clock(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* From a source with its own clock: the times with which the next round will end. May seal. */
void pipeline_foresee_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* Whether the wall clock has jumped, so that the epoch must be sealed before the next round. */
bool pipeline_clock_has_stepped(const struct pipeline *pipeline);

/* Between rounds: seals the open epoch now. Waits for its images only if the source can wait. */
void pipeline_seal(struct pipeline *pipeline);

/* Between rounds, and also when there are none: sees to --max-size and --max-age. */
void pipeline_tend(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* Between rounds: seals an epoch that was only waiting for the worker. */
void pipeline_seal_if_due(struct pipeline *pipeline);

/* Makes what was added survive a power cut. Fails if samples were lost to the disk since last time.
 */
int pipeline_sync(struct pipeline *pipeline, struct error *error);
