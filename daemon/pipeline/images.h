/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The images that samples fall in: has them identified, and their saved copies synced. */
#pragma once

#include "daemon/jit/jit.h"
#include "daemon/pipeline/store.h"
#include "daemon/worker/jobs.h"

/* What has to be synced of the image cache. */
struct unsynced {
	struct image_cache *cache; /* NULL if nothing has */
	VEC(struct digest) digests;
};

/* Its owner sets the pointers, and zeroes the rest. */
struct images {
	struct image_cache *cache;
	struct jobs *jobs;
	struct jit *jit;
	struct store *store;

	struct map anonymous;
	struct image_chain files; /* all that the worker was asked to identify */
	struct unsynced unsynced; /* images that the store refers to, and that we saved */
	struct unsynced syncing;  /* the writer's, while it seals */
	u64 synced_bytes;	  /* what the worker had saved when the cache was last synced */
};

void images_free(struct images *images);

/* Has the worker identify a DB_PENDING image. */
void images_identify(struct images *images, struct image *image, struct worker_job *job);

/* The second half of that, for a caller that submits the job itself and judges its result. */
void images_set_identity(struct images *images, struct image *image,
			 const struct worker_result *result);

/*
 * The image for a range of a task's anonymous memory, in which a frame's offset is its address.
 * It lasts until pipeline_end_round(). NULL when out of memory.
 */
struct image *images_anonymous(struct images *images, const struct task *task, const char *name,
			       u64 start, u64 end, u64 time_ns);

/* Gives an image its id in the open epoch, where it has none yet. */
int images_add_to_epoch(struct images *images, struct image *image);

void images_begin_epoch(struct images *images);
void images_end_round(struct images *images);

/* Before the store is synced or closed, so that no sample outlasts its names in a power cut. */
void images_sync(struct images *images);

/* The same, for the writer to do as it seals. The seal before must have ended. */
struct db_prelude images_begin_sync(struct images *images);

/* For when that seal could not begin. */
void images_cancel_sync(struct images *images);
