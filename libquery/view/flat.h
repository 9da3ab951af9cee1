/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's samples as sorted rows and side-by-side columns, whatever layout prints them. */
#pragma once

#include "libquery/view/tree.h"

/* What columns can differ in. Where a profile varies in several, the first of them is used. */
enum table_axis {
	AXIS_EVENT,
	AXIS_TID,
	AXIS_TGID,
	AXIS_CPU,
	NR_AXES
};

struct table_column {
	const struct profile_event *event;
	u32 id; /* of the thread, process or CPU; DB_MERGED for samples recorded without one */
};

struct table_row {
	const char *application;
	const struct profile_image *image;   /* NULL in an application's row */
	const struct profile_symbol *symbol; /* NULL in a table by image */
	const struct profile_place *place;   /* of a part of a symbol's row */
	const char *file;		     /* where the symbol or place begins; NULL if unknown */
	u32 line;
	VEC(struct table_row *) parts;
	u64 counts[]; /* one for each column */
};

/* In the order that breaks ties. */
enum table_key {
	BY_SAMPLES, /* falling, column by column */
	BY_IMAGE,
	BY_APPLICATION,
	BY_SYMBOL,
	BY_LINE,
	BY_ADDRESS,
	NR_TABLE_KEYS
};

struct table_options {
	bool by_symbol;
	bool details; /* a symbol's parts are its addresses, rising; the profile must have places */
	bool lines;   /* look up where each symbol begins */
	bool by_event_and_cpu; /* both at once make the columns, and threads are added up */
	bool global_percent;   /* every share is of the whole table, and not of the row's parent */
	const struct spec *shown; /* if set, rows of other symbols count only in the totals */
	enum table_key keys[NR_TABLE_KEYS]; /* to sort by first */
	size_t nr_keys;
	bool reverse;
	bool inverted;	  /* of a call tree: start from the leaves */
	double threshold; /* percent of its parent that a row must reach in some column */
};

struct table {
	struct table_options options;
	enum table_axis axis;
	unsigned int added_up; /* bit 1 << axis: the profile varies in it, and the columns do not */
	VEC(struct table_column) columns;
	/* The totals. Its parts are symbols, or applications whose parts are their images. */
	struct table_row *root;
	struct map rows;
	const profile_stacks *arcs;
};

/* Returns 0 or -ENOMEM; clear @table either way. It points into @profile. */
int table_build(struct table *table, const struct profile *profile,
		const struct table_options *options);
void table_clear(struct table *table);

/*
 * A table by symbol that leaves out no function of any stack or arc, and the call tree whose labels
 * are its rows. Returns 0 or -ENOMEM; clear both either way.
 */
int table_build_tree(struct table *table, struct tree *tree, const struct profile *profile,
		     const struct table_options *options);

/* Whether what table_build_tree() made has a place for @arc, and then the row of one of its ends.
 */
bool table_is_call(const struct table *table, const struct profile_stack *arc);
const struct table_row *table_function(const struct table *table, const struct profile_stack *arc,
				       const struct profile_symbol *symbol);

/* The number of columns if @stack is an arc that has none. */
size_t table_column_of(const struct table *table, const struct profile_stack *stack);

/* The order of rows: by the options' keys, then by the others. */
int table_order(const struct table *table, const struct table_row *a, const u64 *a_counts,
		const struct table_row *b, const u64 *b_counts);

/* Whether @counts are at least @percent of @totals in some column. */
bool table_reaches(const struct table *table, const u64 *counts, const u64 *totals, double percent);

/* What the share of a row is of, if that of its parent or group is @local. */
static inline const u64 *table_whole(const struct table *table, const u64 *local)
{
	return table->options.global_percent ? table->root->counts : local;
}

static inline bool table_shows(const struct table *table, const struct table_row *row)
{
	return !table->options.shown || !row->symbol ||
	       spec_selects_symbol(table->options.shown, row->symbol->name);
}

/*
 * Fetches what sorting or printing @row will read. In a short loop over many rows the cache misses
 * overlap, which otherwise come one after another.
 */
static inline void table_prefetch(const struct table_row *row)
{
	__builtin_prefetch(row->counts);
	if (row->symbol)
		__builtin_prefetch(row->symbol->name);
}

/* Whether a row is in an image other than its application itself. */
static inline bool table_row_depends(const struct table_row *row)
{
	return row->image->name != row->application || row->image->rebuilt;
}
