/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the images and offsets of any number of epochs into a profile's images and symbols. */
#pragma once

#include "libquery/symbol_cache.h"

/* One way to count offsets in an image: a file and its text copy are two sources of one image. */
struct source {
	struct profile_image *image;
	struct sym_image *symbols; /* NULL until it is opened, and if that failed */
	bool opened;
	struct addresses addresses;
	const struct profile_symbol *opaque; /* for all offsets, where it is not looked into */
};

/* Set the first three and zero the rest. The search may change between sessions. */
struct resolver {
	struct profile *profile;
	struct sym_search search;
	bool images_only;
	struct map sources;
	struct map contents; /* digest -> opened symbols, shared by every path that has them */
	struct map builds;   /* name -> an identified image that has it */
};

/* For when the profile's frames are cleared. */
void resolver_forget_frames(struct resolver *resolver);

/* The profile stays valid. */
void resolver_clear(struct resolver *resolver);

/* What to ask libsym for. It points into @recorded. */
struct sym_wanted resolver_wanted(const struct db_image *recorded);

/* Both return NULL only when out of memory. No file is opened until a symbol is asked for. */
struct source *resolver_source(struct resolver *resolver, const struct db_image *recorded);
const struct profile_symbol *resolver_symbol(struct resolver *resolver, struct source *source,
					     const struct db_image *recorded, u64 offset);

/* The name of a function as the query wants it, interned. NULL when out of memory. */
const char *resolver_function_name(struct profile *profile, const char *name);

/* Has the names of that anonymous image's process read again when they are next needed. */
void resolver_forget_generated(struct resolver *resolver, const struct db_image *recorded);

/* The innermost place at that address. It is inlined into others only if the query asks for them.
 */
const struct profile_place *resolver_place(struct resolver *resolver, struct source *source,
					   const struct db_image *recorded, u64 offset);
