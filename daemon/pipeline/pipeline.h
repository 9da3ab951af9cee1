/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes every source's samples into the store. It also does what involves the store, the images and
 * their upkeep together, such as ending a round. Their state is their own.
 */
#pragma once

#include <linux/types.h>

#include "daemon/sample.h"
#include "libutil/error.h"

struct pipeline;

/* samples.c */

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

/* A row of a DB_IMAGE_UNSEEN, whose weight is in periods. It is no sample, and changes no total. */
void pipeline_add_unseen(struct pipeline *pipeline, const struct sample *row);

/* For @ns that were used since @time_ns, with or without such rows. */
void pipeline_tally_unseen(struct pipeline *pipeline, enum unseen_cause cause, u64 ns, u64 time_ns);

/* pipeline.c */

int pipeline_open_store(struct pipeline *pipeline, struct error *error);

/* Seals. If that fails, the store is closed all the same, and stays readable. */
int pipeline_close_store(struct pipeline *pipeline, struct error *error);

/* The same at the end of a recording: then brings the store within its limits. */
int pipeline_finish_store(struct pipeline *pipeline, struct error *error);

/*
 * For a store that is not intact: goes on in samples/current. One that was moved is sealed; else
 * the open epoch is written again, and with @counts_loss the samples of the sealed ones count as
 * lost.
 */
int pipeline_repair_store(struct pipeline *pipeline, bool counts_loss, struct error *error);

/* Describes the recording, in this store and any later one. */
void pipeline_set_property(struct pipeline *pipeline, const char *key, const char *value);

/* All samples from before this moment, given by both clocks, have been added. May seal. */
void pipeline_end_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* From a source with its own clock: the times with which the next round will end. May seal. */
void pipeline_foresee_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* Between rounds: seals the open epoch now. Waits for its images only if the source can wait. */
void pipeline_seal(struct pipeline *pipeline);

/* Between rounds, and also when there are none: sees to --max-size and --max-age. */
void pipeline_enforce_retention(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns);

/* Between rounds: seals an epoch that was only waiting for the worker. */
void pipeline_seal_if_due(struct pipeline *pipeline);

/* Makes what was added survive a power cut. Fails as store_sync() and upkeep_check_cache() do. */
int pipeline_sync(struct pipeline *pipeline, struct error *error);
