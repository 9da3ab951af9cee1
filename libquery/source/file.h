/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the source file of a place, wherever it is now. Its text is raw: escape it to print it. */
#pragma once

#include "libquery/profile.h"
#include "libquery/source/text.h"

#define SOURCE_MAX_SIZE (64 << 20)

/* Set any of the first three, which must outlive it, and zero the rest. */
struct source_search {
	const char *const *search_dirs; /* NULL-terminated, or NULL */
	const char *const *base_dirs;	/* prefixes to take off a path before those are tried */
	const char *root;		/* a prefix to try first, or NULL */
	struct map by_name, by_inode, by_image;
};

/* The function that holds the code of @place. */
static inline const struct profile_symbol *place_function(const struct profile_place *place)
{
	while (place->inlined_into)
		place = place->inlined_into;
	return place->symbol;
}

/*
 * For a place that has a file. Lasts as long as @search. NULL only when out of memory. A file that
 * fails the checks of check.h has no text, unless it is in one of the search's folders.
 */
const struct source_file *source_file_find(struct source_search *search,
					   const struct profile_place *place);

/* The same for a file that the debug information of the function @symbol names. */
const struct source_file *source_file_of(struct source_search *search, const char *name,
					 const struct profile_symbol *symbol);

void source_search_clear(struct source_search *search);

/* Whether it was written after the binary that holds @place, so that its lines may have moved. */
bool source_file_is_newer(const struct source_file *file, const struct profile_place *place);
