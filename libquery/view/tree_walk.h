/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of a call tree in reading order: from the roots down, or from the leaves up. */
#pragma once

#include "libquery/view/flat.h"

struct outline_line {
	const struct table_row *function;
	size_t level; /* 0 at the top */
	/* More than 1 where the function called itself, and no sample tells those frames apart. */
	size_t repeats;
	/* For each column. In an inverted tree, only the top level has samples of its own. */
	const u64 *total, *self;
};

/* @line lasts only for the call. */
typedef void outline_visitor(void *context, const struct outline_line *line);

/*
 * Walks what table_build_tree() made, largest branch first. The threshold judges a branch by its
 * share of all samples. Returns 0 or -ENOMEM.
 */
int outline_walk(const struct table *table, const struct tree *tree,
		 const struct table_options *options, outline_visitor *visit, void *context);
