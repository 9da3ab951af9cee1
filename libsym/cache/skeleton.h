/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the image cache keeps in place of a copy that it has no room for: the stretches of the file
 * that names come from, compressed. The rest reads as zeros, so the same code finds the same names.
 */
#pragma once

#include "libsym/symbolizer.h"
#include "libutil/vec.h"

#define SKELETON_MAX_EXTENTS (1U << 20)
#define SKELETON_MAX_THUNK 16 /* the code of a function is kept up to this size */
#define SKELETON_MAX_DWARF (16U << 20)
#define SKELETON_MAX_BYTES (512U << 20) /* of all extents together */

struct skeleton_extent {
	u64 offset, size;
};

typedef VEC(struct skeleton_extent) skeleton_plan;

/* Parses the file, and takes @content over. -ENOEXEC if it has no names to give. */
int skeleton_choose(skeleton_plan *plan, struct blob *content);

/* Interprets none of the file's bytes, and does not trust the plan. */
int skeleton_pack(struct blob *packed, const struct digest *digest, int fd,
		  const struct skeleton_extent *extents, size_t count);

/* Yields content of the file's size. -EBADMSG if it is damaged, or of another digest. */
int skeleton_unpack(struct blob *content, const struct digest *digest, const struct blob *packed);

int skeleton_load(struct blob *content, const struct image_cache *cache,
		  const struct digest *digest);
bool skeleton_is_cached(const struct image_cache *cache, const struct digest *digest);

/* For when the image itself cannot be had. */
int skeleton_image_open(struct sym_image **image, const struct sym_search *search,
			const struct sym_wanted *wanted);

/* For a new cache that only its maker can read. -ENOENT if @from has none. */
int skeleton_copy(struct image_cache *to, const struct image_cache *from,
		  const struct digest *digest);
