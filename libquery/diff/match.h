/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions of two profiles are the same one, though the code was rebuilt or renamed. */
#pragma once

#include "libquery/profile.h"

/* Where there are two of something, the earlier profile's comes first. */
struct match {
	const char *image, *function;
	const struct match *former;		 /* what it was in the earlier one, if not this */
	const struct profile_symbol *symbols[2]; /* the largest; NULL where there is none */
	bool movable; /* the runs had different code in its image, or different names for it */
	void *data;   /* the caller's; NULL at first, and released with free() */

	const char *pattern;  /* its name without positions */
	struct match *joined; /* what stands for it, once it was found to be renamed */
};

struct matcher {
	const struct profile *profiles[2];
	const char *renamed[2]; /* a program that only one has, and its counterpart; or NULL */
	VEC(struct match *) all;
	struct map strings, matches, symbols, images;
};

/* Matches by name. Returns 0 or -ENOMEM; clear @matcher either way. */
int matcher_init(struct matcher *matcher, const struct profile *before,
		 const struct profile *after);
void matcher_clear(struct matcher *matcher);

/* Also matches functions that are gone with the new ones that they have become. 0 or -ENOMEM. */
int matcher_join_renamed(struct matcher *matcher);

/* For the symbol of any frame of either profile. Symbols that match get one pointer. */
struct match *matcher_find(const struct matcher *matcher, const struct profile_symbol *symbol);

/* The name by which the later profile knows an image or a program; not terminated at @length. */
const char *matcher_image(const struct matcher *matcher, const char *name, size_t *length);

static inline bool match_is_kernel(const struct match *match)
{
	return (match->symbols[0] ?: match->symbols[1])->image->space == SPACE_KERNEL;
}
