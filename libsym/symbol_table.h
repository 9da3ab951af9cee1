/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address ranges with names, sorted for look-up. */
#pragma once

#include "libutil/vec.h"

/* Of several names for one range, the one whose traits make the smallest number is shown. */
enum sym_trait {
	TRAIT_WEAK = 1 << 0, /* decides only between names with as many leading underscores */
	TRAIT_LOCAL = 1 << 1,
	TRAIT_OLD_VERSION = 1 << 2, /* kept for programs that were linked long ago */
	TRAIT_UNTYPED = 1 << 3,
	TRAIT_IFUNC = 1 << 4,	 /* the code is the resolver, not the function of that name */
	TRAIT_SIZELESS = 1 << 5, /* the size is only an upper bound */
	TRAIT_HIDDEN = 1 << 6,	 /* local, but global until it was linked; it decides nothing */
};

struct sym_entry {
	u64 start, size;
	const char *name; /* not owned */
	u32 traits;
	u32 outer; /* 1 + the index of the entry that covers this one's start, or 0 */
};

typedef VEC(struct sym_entry) sym_table;

/* Names that linker scripts give to the edges of regions. kallsyms lists them as functions. */
bool sym_is_marker(const char *name);

/* Negative if @a is the better name for code that has both. */
int sym_compare_aliases(const char *a, u32 a_traits, const char *b, u32 b_traits);

/* Call after the last entry was pushed. Sorts, settles aliases, and bounds sizeless entries. */
void sym_table_finish(sym_table *table);

/* The same, and lists in @shared all the names of each range that has several, best first. */
int sym_table_finish_sharing(sym_table *table, sym_table *shared);

/* Appends to @names the entries of @from that have exactly those bounds. */
int sym_table_add_names(sym_table *names, const sym_table *from, u64 start, u64 size);

/* The innermost entry that covers @address, or NULL. */
const struct sym_entry *sym_table_find(const sym_table *table, u64 address);

/* The first entry that starts above @address, or NULL. */
const struct sym_entry *sym_table_next(const sym_table *table, u64 address);
