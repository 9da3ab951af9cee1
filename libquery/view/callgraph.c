// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up the calls in a tree, and groups them by function. */
#include "libquery/view/callgraph.h"

struct counter {
	struct callgraph *graph;
	const struct table *table;
	/* Node N + 1 is the function of block N, and its children are the calls that it makes. */
	struct trie calls;
	VEC(u32) counted_at; /* by call: the depth at which it was last counted */
};

static void counter_clear(struct counter *counter)
{
	trie_clear(&counter->calls);
	vec_free(&counter->counted_at);
}

static u64 *counts_of(const struct counter *counter, u32 call)
{
	return &counter->graph->counts.items[call * counter->table->columns.count];
}

/* TRIE_ROOT when out of memory. */
static u32 intern(struct counter *counter, u32 parent, const struct table_row *function)
{
	u32 node = trie_intern(&counter->calls, parent, function);

	while (counter->counted_at.count <= node) {
		if (vec_push(&counter->counted_at, 0))
			return TRIE_ROOT;
		for (size_t i = 0; i < counter->table->columns.count; i++)
			if (vec_push(&counter->graph->counts, 0))
				return TRIE_ROOT;
	}
	return node;
}

static int add_call(struct call_group *group, struct call call, size_t nr_columns)
{
	for (size_t i = 0; i < nr_columns; i++)
		group->totals[i] += call.counts[i];
	return vec_push(&group->calls, call);
}

static int add_blocks(struct counter *counter)
{
	const struct table_row *root = counter->table->root;
	size_t nr_columns = counter->table->columns.count;
	struct callgraph *graph = counter->graph;

	graph->totals = calloc(2 * root->parts.count, nr_columns * sizeof(u64));
	if (!graph->totals)
		return -ENOMEM;
	for (size_t i = 0; i < root->parts.count; i++) {
		const struct table_row *function = root->parts.items[i];
		struct call_block block = {
			.function = function,
			.callers.totals = &graph->totals[2 * i * nr_columns],
			.callees.totals = &graph->totals[(2 * i + 1) * nr_columns],
		};

		if (!intern(counter, TRIE_ROOT, function) || vec_push(&graph->blocks, block) ||
		    add_call(&graph->blocks.items[i].callees,
			     (struct call){ function, function->counts, true }, nr_columns))
			return -ENOMEM;
	}
	return 0;
}

/* Where a call repeats on a path, the total of its outermost node already holds the others. */
static int count_calls(struct counter *counter, const struct tree *tree)
{
	struct {
		u32 function, call;
	} path[TREE_MAX_DEPTH + 1] = { 0 };
	size_t depth = 0;

	for (u32 node = TRIE_ROOT; (node = tree_next(tree, node, &depth));) {
		const struct table_row *function = trie_label(&tree->paths, node);
		u32 call, *counted_at;

		path[depth].function = intern(counter, TRIE_ROOT, function);
		if (!path[depth].function)
			return -ENOMEM;
		if (depth == 1)
			continue;
		call = path[depth].call = intern(counter, path[depth - 1].function, function);
		if (!call)
			return -ENOMEM;
		counted_at = &counter->counted_at.items[call];
		if (*counted_at < depth && path[*counted_at].call == call)
			continue;
		*counted_at = depth;
		for (size_t i = 0; i < tree->nr_columns; i++)
			counts_of(counter, call)[i] += tree_totals(tree, node)[i];
	}
	return 0;
}

static int count_arcs(struct counter *counter)
{
	const struct table *table = counter->table;

	vec_for_each(item, table->arcs) {
		const struct profile_stack *arc = *item;
		u32 caller, call;

		if (!table_is_call(table, arc))
			continue;
		caller = intern(counter, TRIE_ROOT, table_function(table, arc, arc->from->symbol));
		call = caller ? intern(counter, caller, table_function(table, arc, arc->symbol))
			      : 0;
		if (!call)
			return -ENOMEM;
		counts_of(counter, call)[table_column_of(table, arc)] += arc->count;
	}
	return 0;
}

static int group_calls(struct counter *counter)
{
	struct call_block *blocks = counter->graph->blocks.items;
	size_t nr_columns = counter->table->columns.count;
	struct trie *calls = &counter->calls;

	for (u32 call = counter->graph->blocks.count + 1; call < calls->nodes.count; call++) {
		u32 from = trie_parent(calls, call);
		u32 to = trie_intern(calls, TRIE_ROOT, trie_label(calls, call));
		struct call caller = { trie_label(calls, from), counts_of(counter, call), false };
		struct call callee = { trie_label(calls, call), caller.counts, false };

		if (!to || add_call(&blocks[from - 1].callees, callee, nr_columns) ||
		    add_call(&blocks[to - 1].callers, caller, nr_columns))
			return -ENOMEM;
	}
	return 0;
}

static int compare_calls(const void *first, const void *second, void *table)
{
	const struct call *a = first, *b = second;

	return table_order(table, a->function, a->counts, b->function, b->counts)
		       ?: a->self - b->self;
}

void call_group_prefetch(const struct call_group *group)
{
	vec_for_each(call, &group->calls) {
		__builtin_prefetch(call->counts);
		table_prefetch(call->function);
	}
}

static void trim_and_sort(const struct table *table, struct call_group *group, double threshold)
{
	const u64 *whole = table_whole(table, group->totals);
	size_t kept = 0;

	call_group_prefetch(group);
	vec_for_each(call, &group->calls)
		if (call->self || table_reaches(table, call->counts, whole, threshold))
			group->calls.items[kept++] = *call;
	group->calls.count = kept;
	if (kept)
		qsort_r(group->calls.items, kept, sizeof(struct call), compare_calls,
			(void *)table);
}

static void block_clear(struct call_block *block)
{
	vec_free(&block->callers.calls);
	vec_free(&block->callees.calls);
}

int callgraph_build(struct callgraph *graph, const struct table *table, const struct tree *tree,
		    const struct table_options *options)
{
	CLEANUP(counter_clear) struct counter counter = { .graph = graph, .table = table };
	double threshold = options->threshold;
	size_t kept = 0;

	*graph = (struct callgraph){ 0 };
	if (add_blocks(&counter) || count_calls(&counter, tree) || count_arcs(&counter) ||
	    group_calls(&counter))
		return -ENOMEM;
	vec_for_each(block, &graph->blocks) {
		if (table_reaches(table, block->function->counts, table->root->counts, threshold) &&
		    table_shows(table, block->function)) {
			trim_and_sort(table, &block->callers, threshold);
			trim_and_sort(table, &block->callees, threshold);
			graph->blocks.items[kept++] = *block;
		} else {
			block_clear(block);
		}
	}
	graph->blocks.count = kept;
	return 0;
}

void callgraph_clear(struct callgraph *graph)
{
	vec_for_each(block, &graph->blocks)
		block_clear(block);
	vec_free(&graph->blocks);
	vec_free(&graph->counts);
	free(TAKE_PTR(graph->totals));
}
