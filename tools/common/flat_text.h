/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text layouts of opreport. Scripts parse them, so every space counts. */
#pragma once

#include "libquery/view/flat.h"
#include "tools/common/rows.h"

#define TOO_MANY_COLUMNS "out of memory; fewer columns need less, see --merge"

#define COUNT_TITLES "samples  %        "
#define ACCUMULATED_TITLES "samples  cum. samples  %        cum. %     "

struct layout {
	FILE *out;
	const struct profile *profile;
	const struct table_options *shape;
	const struct table *table; /* empty unless the report is based on one */
	const struct tree *tree;   /* likewise */
	bool header, long_filenames;
	bool has_heading;			 /* it is text, with its header */
	bool addresses, accumulated, debug_info; /* by symbol only */
	const struct versus *versus;		 /* of a differential profile */

	/* For XML: the command line, its profile specification, and --merge. */
	const char **argv, **words;
	unsigned int merge;
};

/* The lines that say what was counted, and what each column is. */
void print_heading(const struct layout *layout);

/*
 * Its parts. The timer's count is told only @in_full. A span that is not known has no line; after
 * it comes what was not sampled.
 */
void print_cpu(const struct layout *layout);
void print_event(const struct layout *layout, const struct profile_event *event, bool in_full);
void print_span(const struct layout *layout);

/* A path, or its base name. */
const char *shown_name(const struct layout *layout, const char *name);

/* Says so on standard error if the threshold left no row; dies if no symbol matched. */
void note_if_empty(const struct layout *layout, size_t nr_rows);

void print_images(const struct layout *layout);
void print_symbols(const struct layout *layout);

/* Which of the optional columns a report by symbol has. */
struct symbol_columns {
	int vma_digits; /* 0 for none */
	bool image, application;
};

struct symbol_columns choose_columns(const struct layout *layout);

/* @counts is the title over each column of the table. */
void print_symbol_titles(const struct layout *layout, const struct symbol_columns *shown,
			 const char *counts);

/* The optional cells of a row: the one before its counts, and those between them and its name. */
void print_address(const struct layout *layout, const struct symbol_columns *shown,
		   const struct table_row *row);
void print_owners(const struct layout *layout, const struct symbol_columns *shown,
		  const struct table_row *row);
void print_function(const struct layout *layout, const struct table_row *row);

/* The cells of one column, with the running total @so_far if asked for. @more cells follow. */
void print_shares(const struct layout *layout, u64 count, u64 so_far, u64 total, bool more);
