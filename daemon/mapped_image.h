/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An image as the recorder holds it: shared by whatever maps it, and freed with the last of those.
 */
#pragma once

#include <sys/queue.h>

#include "libdb/model.h"
#include "libutil/clock.h"
#include "libutil/map.h"

/* Where something lies in the open epoch. A zeroed one is in no epoch. */
struct stored_id {
	u64 epoch;
	u32 id;
};

/* Whether --image names something. */
enum selection {
	UNDECIDED,
	SELECTED,
	NOT_SELECTED
};

/* How long a failure that may pass, such as a timeout or a full disk, is taken to hold. */
#define IMAGE_RETRY_NS (60 * NSEC_PER_SEC)

struct image {
	struct db_image db;
	struct stored_id stored;
	enum selection selection;
	u64 retry_ns; /* CLOCK_MONOTONIC; 0 unless reading it failed in a way that may pass */
	bool synced;  /* its copy in the cache is on the disk, or about to be */
	unsigned int references;
	LIST_ENTRY(image) link; /* in an image_chain, without a reference; or zero */
	struct map *index;	/* lists it under @entry, without a reference; or NULL */
	const struct map_entry *entry;
	char strings[];
};

LIST_HEAD(image_chain, image);

/* Copies @description and its strings; build_id may be NULL. NULL when out of memory. */
struct image *image_create(const struct db_image *description);

/* Whether a new mapping of the file should get a new image, and so another try. */
static inline bool image_has_expired(const struct image *image)
{
	return image->retry_ns && clock_ns(CLOCK_MONOTONIC) >= image->retry_ns;
}

/* Lists the image in @index for as long as it lives, in place of any other under @key. */
int image_list(struct image *image, struct map *index, const void *key, size_t size);

/* Empties an index whose images may outlive it. */
void image_unlist_all(struct map *index);

/* Keeps the image in @chain for as long as it lives, unless it is in one. */
void image_chain_add(struct image_chain *chain, struct image *image);

/* Empties a chain whose images may outlive it. */
void image_chain_clear(struct image_chain *chain);

/* Both accept NULL. */
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
DEFINE_CLEANUP(struct image *, image_unref)

/* For map_clear(). */
void image_release(void *image);
