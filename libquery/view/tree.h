/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile's stacks merged into one tree, outermost frames first, under labels that the view
 * chooses. Time and memory follow the number of nodes, however deep the stacks are.
 */
#pragma once

#include "libquery/profile.h"

/* The longest path: a task, a mark and the frames. */
#define TREE_MAX_DEPTH (PROFILE_MAX_FRAMES + 2)

struct tree_view {
	void *context;
	size_t nr_columns;
	bool mark_flat; /* samples that have no stack go under profile_no_stack */

	/*
	 * Frames with the same path of labels become one node. NULL means out of memory.
	 * @task is optional, and labels a level above all frames. Of the stack, @function may
	 * depend only on what profile_application() does.
	 */
	const void *(*task)(void *context, const char *comm);
	const void *(*function)(void *context, const struct profile_stack *stack,
				const struct profile_symbol *symbol);
	/* Optional, with one column. */
	size_t (*column)(void *context, const struct profile_stack *stack);
	/* Optional: learns the node in which each stack ends. */
	void (*placed)(void *context, const struct profile_stack *stack, u32 node);
};

struct tree_links {
	u32 child, sibling;
};

struct tree {
	struct trie paths;
	size_t nr_columns;
	VEC(u64) totals;
	struct tree_links *links;
};

/*
 * Puts truncated stacks under profile_cut_off. The profile must have samples.
 * Returns 0 or -ENOMEM; clear @tree either way.
 */
int tree_build(struct tree *tree, const struct profile *profile, const struct tree_view *view);
void tree_clear(struct tree *tree);

/* For each column, the samples in @node and below it. */
static inline u64 *tree_totals(const struct tree *tree, u32 node)
{
	return &tree->totals.items[node * tree->nr_columns];
}

/* The samples in @node itself. It looks at each child. */
u64 tree_self(const struct tree *tree, u32 node, size_t column);

/* Depth first from TRIE_ROOT, whose depth is 0, and back to it at the end. Updates @depth. */
u32 tree_next(const struct tree *tree, u32 node, size_t *depth);

/* In no useful order. */
#define tree_for_each_child(each, tree, node) \
	for (u32 each = (tree)->links[node].child; each; each = (tree)->links[each].sibling)
