/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets a recording outlive the removal of its image cache. It keeps the cache's files that it uses
 * mapped, which costs neither memory nor descriptors, and so can write them again even if the
 * originals are gone too.
 */
#pragma once

#include "daemon/worker/client.h"
#include "libsym/cache/cache.h"

struct backup;

/* NULL when out of memory. */
struct backup *backup_create(struct image_cache *cache);
void backup_destroy(struct backup *backup);

/* Holds what the cache has of an image. */
void backup_hold_image(struct backup *backup, const struct digest *digest);

/* The same for symbols that host_save_kernel_symbols() could save again. */
void backup_hold_symbols(struct backup *backup, const struct digest *digest);

/* The same after a job, with the debug file. The job is kept, in case it must be done again. */
void backup_hold_file(struct backup *backup, const struct worker_job *job,
		      const struct worker_result *result, u64 removals);

/* Keeps a copy of its own, of an image that is small or that could not be saved. */
void backup_hold_data(struct backup *backup, const struct digest *digest, const void *data,
		      size_t size);

/* Holds the JIT logs of a process. */
void backup_hold_process(struct backup *backup, const struct digest *digest, bool growing);

/* For a digest that we pruned ourselves: holds only what is left of it. */
void backup_release(struct backup *backup, const struct digest *digest);

/* How often something has been found removed. A job passes on the number from its start. */
u64 backup_removals(const struct backup *backup);
void backup_note_removal(struct backup *backup);

/* Looks for files that have left the cache: at all of them, or for a moment. True if any has. */
bool backup_check(struct backup *backup, bool all);

/* Writes those again. It changes nothing in memory, so another process may do it. */
int backup_restore(const struct backup *backup);

/* After that: holds the new files, and gives up on those that did not come back. */
void backup_end_restore(struct backup *backup);

/* Passes to @fetch the jobs that could save what was removed and is not held, or found no room. */
typedef void backup_fetch_fn(void *context, const struct digest *digest, struct worker_job job);
void backup_fetch(struct backup *backup, backup_fetch_fn *fetch, void *context);

/* Whether the process in which the image was first seen still lives. */
bool backup_is_running(const struct backup *backup, const struct digest *digest);

/* Marks the logs of live processes, for image_cache_prune(). */
int backup_mark_growing(const struct backup *backup, struct map *needed);

/* How many digests have left the cache for good. */
size_t backup_losses(const struct backup *backup);
void backup_note_loss(struct backup *backup, const struct digest *digest);
