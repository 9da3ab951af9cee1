/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "opexport --format=oprofile", and what its two halves share. */
#pragma once

#include "libquery/legacy/name.h"
#include "libquery/profile.h"

/* Writes the session folder @path, and returns the exit status. */
int write_oprofile(const char *path, struct profile_query *query);

/* What the original's format has no place for. */
enum omission {
	OMIT_STACKS,
	OMIT_JIT_NAMES,
	OMIT_VDSO_NAMES,
	OMIT_KERNEL_NAMES,
	OMIT_VERSIONS,
	OMIT_NAMES,
	OMIT_LARGE_COUNT,
	OMIT_FAR_ARCS,
	OMIT_BRANCHES,
	OMIT_UNSEEN,
	OMIT_EVENT_TYPE,
	NR_OMISSIONS
};

/* An image as the original knows it. There is one for each version. */
struct old_image {
	struct legacy_image named;
	bool kernel;
	u64 mtime;
	u64 origin; /* the offset that has the key 0 */
};

/* A zeroed one is ready. */
struct old_images {
	struct map versions; /* -> struct old_image */
	struct map names;    /* those that a version has taken */
	bool omitted[NR_OMISSIONS];
};

/* Also puts the kernel's symbols into the output folder. */
const struct old_image *old_image_of(struct old_images *images, const struct sym_search *search,
				     const struct db_image *recorded);
void old_images_clear(struct old_images *images);
