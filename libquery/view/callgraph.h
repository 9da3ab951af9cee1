/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The callers and callees of each function. A sample counts once for each distinct call in its
 * stack, however often recursion repeats that call. The arcs of the original's sessions count as
 * they were recorded.
 */
#pragma once

#include "libquery/view/flat.h"

struct call {
	const struct table_row *function; /* at the other end */
	const u64 *counts;
	bool self; /* among callees: the function's own samples */
};

struct call_group {
	VEC(struct call) calls; /* largest first */
	u64 *totals;		/* with the calls that the threshold left out */
};

struct call_block {
	const struct table_row *function;
	struct call_group callers, callees;
};

struct callgraph {
	VEC(struct call_block) blocks; /* by their own samples */
	VEC(u64) counts;
	u64 *totals;
};

/*
 * From what table_build_tree() made. The threshold judges a block by its own samples, and a call
 * within its group. Returns 0 or -ENOMEM; clear @graph either way. It points into @table.
 */
int callgraph_build(struct callgraph *graph, const struct table *table, const struct tree *tree,
		    const struct table_options *options);
void callgraph_clear(struct callgraph *graph);

/* See table_prefetch(). */
void call_group_prefetch(const struct call_group *group);
