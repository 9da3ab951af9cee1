/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the pipeline's files share. */
#pragma once

#include "daemon/pipeline/pipeline.h"
#include "daemon/retention/retention.h"
#include "libdb/writer.h"

/* What has to be synced of the image cache. */
struct unsynced {
	struct image_cache *cache; /* NULL if nothing has */
	VEC(struct digest) digests;
};

/* By how much CLOCK_REALTIME is ahead of the samples' clock, modulo 2^64. */
struct wall_clock {
	u64 ahead_ns;
	u64 read_ns;	    /* when that was, by the samples' clock; 0 if never */
	u64 epoch_ahead_ns; /* for the samples of the open epoch */
};

struct pipeline {
	const struct settings *settings;
	const struct session *session;
	struct host host;
	struct map properties;
	struct totals totals;
	struct totals tallied; /* as they were when a store was last closed */
	struct totals sealed;  /* and when the open epoch began */

	struct jobs jobs;
	struct jit *jit;

	struct db_writer *writer;
	int store_fd;
	u64 epoch;	    /* changes whenever the writer's ids become void */
	u64 first_began_ns; /* the recording's first sample; 0 until there is one */
	u64 began_ns;	    /* the epoch's first sample; FOREVER until there is one */
	u64 round_ns;	    /* the end of the last round */
	u64 retry_ns;	    /* no sealing before this, after a failure */
	u64 earliest_ns;    /* of this round's samples */
	bool stored_last;   /* the sample of the last pipeline_add() */
	int store_error;    /* why samples were dropped since the last sync */
	struct map anonymous;
	struct wall_clock clock;

	struct retention retention;
	struct image_chain files; /* all that the worker was asked to identify */
	struct unsynced unsynced; /* images that the store refers to, and that we saved */
	struct unsynced syncing;  /* the writer's, while it seals */
	u64 synced_bytes;	  /* what the worker had saved when the cache was last synced */

	struct db_frame frames[DB_MAX_FRAMES];
};

/* After the writer has begun one. */
void pipeline_begin_epoch(struct pipeline *pipeline);

/* Widens the open epoch's span, for a round whose first sample was at @earliest_ns. */
void pipeline_date_round(struct pipeline *pipeline, u64 earliest_ns, u64 time_ns, u64 real_time_ns);

/* Gives a new store its tallies, so that losses can be counted on a full disk. */
int pipeline_open_tallies(struct pipeline *pipeline);

/* Adds what was lost or filtered while there was no store. */
void pipeline_tally_arrears(struct pipeline *pipeline);

/* For each image as it enters an epoch. */
void pipeline_note_image(struct pipeline *pipeline, struct image *image);

/* Before the store is synced or closed, so that no sample outlasts its names in a power cut. */
void pipeline_sync_images(struct pipeline *pipeline);

/* As db_writer_begin_seal(), which syncs them first. The seal before must have ended. */
int pipeline_begin_seal(struct pipeline *pipeline, struct error *error);

/* Before the store is closed. */
void pipeline_stop_tending(struct pipeline *pipeline);
