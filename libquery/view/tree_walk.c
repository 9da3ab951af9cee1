// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks a call tree in order. An inverted tree can be as large as all stacks written out, so it is
 * never built: a branch is a range of climbers, which move up the tree and part where its
 * functions differ.
 */
#include "libquery/view/tree_walk.h"

#include "libquery/intern.h"
#include "libutil/sort.h"

/* The samples that one node has in one column. */
struct climber {
	const struct table_row *function; /* of @node; NULL once it is past the outermost */
	u32 node, column;
	u64 count;
};

struct branch {
	const struct table_row *function;
	size_t level;
	size_t first, end; /* its climbers; when not inverted, @first is its node */
	size_t totals;	   /* where they are in the walk's */
	size_t totals_end; /* where those of its siblings end */
};

struct walk {
	const struct table *table;
	const struct tree *tree;
	const struct table_options *options;
	VEC(struct branch) pending; /* the next is last */
	VEC(u64) totals;
	VEC(struct climber) climbers;
};

static void walk_clear(struct walk *walk)
{
	vec_free(&walk->pending);
	vec_free(&walk->totals);
	vec_free(&walk->climbers);
}

static u64 *totals_of(const struct walk *walk, const struct branch *branch)
{
	return &walk->totals.items[branch->totals];
}

/* Returns its totals, which are zero, or NULL. */
static u64 *add_branch(struct walk *walk, struct branch branch)
{
	branch.totals = walk->totals.count;
	for (size_t i = 0; i < walk->tree->nr_columns; i++)
		if (vec_push(&walk->totals, 0))
			return NULL;
	return vec_push(&walk->pending, branch) ? NULL : totals_of(walk, &branch);
}

static int add_callees(struct walk *walk, const struct branch *parent)
{
	const struct tree *tree = walk->tree;

	tree_for_each_child(child, tree, parent->first) {
		struct branch callee = { trie_label(&tree->paths, child), .first = child };
		u64 *totals = add_branch(walk, callee);

		if (!totals)
			return -ENOMEM;
		memcpy(totals, tree_totals(tree, child), tree->nr_columns * sizeof(u64));
	}
	return 0;
}

static int add_climbers(struct walk *walk)
{
	const struct tree *tree = walk->tree;

	for (u32 node = TRIE_ROOT + 1; node < tree->paths.nodes.count; node++) {
		for (size_t i = 0; i < tree->nr_columns; i++) {
			struct climber climber = { NULL, node, i, tree_self(tree, node, i) };

			if (climber.count && vec_push(&walk->climbers, climber))
				return -ENOMEM;
		}
	}
	return 0;
}

static int by_function(const void *first, const void *second)
{
	const struct climber *a = first, *b = second;

	return COMPARE(KEY_PTR(a->function), KEY_PTR(b->function));
}

/* Moves the climbers of @parent up by one frame, and puts those in one function together. */
static void climb(struct walk *walk, const struct branch *parent)
{
	const struct trie *paths = &walk->tree->paths;
	struct climber *climbers = &walk->climbers.items[parent->first];
	size_t count = parent->end - parent->first;
	bool parted = false;

	for (size_t i = 0; i < count; i++) {
		/* Above the top level they have not yet been seen where they start. */
		if (parent->function)
			climbers[i].node = trie_parent(paths, climbers[i].node);
		climbers[i].function = trie_label(paths, climbers[i].node);
		parted |= climbers[i].function != climbers[0].function;
	}
	if (parted)
		qsort(climbers, count, sizeof(*climbers), by_function);
}

static int add_callers(struct walk *walk, const struct branch *parent)
{
	const struct climber *climbers = walk->climbers.items;

	climb(walk, parent);
	for (size_t first = parent->first, end = first; first < parent->end; first = end) {
		const struct table_row *function = climbers[first].function;
		u64 *totals;

		while (end < parent->end && climbers[end].function == function)
			end++;
		if (!function)
			continue;
		totals = add_branch(walk, (struct branch){ function, .first = first, .end = end });
		if (!totals)
			return -ENOMEM;
		for (size_t i = first; i < end; i++)
			totals[climbers[i].column] += climbers[i].count;
	}
	return 0;
}

static int by_falling_turn(const void *first, const void *second, void *argument)
{
	const struct walk *walk = argument;
	const struct branch *a = walk->options->reverse ? first : second;
	const struct branch *b = walk->options->reverse ? second : first;

	return table_order(walk->table, a->function, totals_of(walk, a), b->function,
			   totals_of(walk, b));
}

/* Makes the branches of @parent the next to be visited, at @level. */
static int expand(struct walk *walk, const struct branch *parent, size_t level)
{
	const struct table *table = walk->table;
	size_t first = walk->pending.count, kept = first;

	walk->totals.count = parent->totals_end;
	if (walk->options->inverted ? add_callers(walk, parent) : add_callees(walk, parent))
		return -ENOMEM;
	for (size_t i = first; i < walk->pending.count; i++) {
		struct branch branch = walk->pending.items[i];

		branch.level = level;
		branch.totals_end = walk->totals.count;
		if (table_reaches(table, totals_of(walk, &branch), table->root->counts,
				  walk->options->threshold))
			walk->pending.items[kept++] = branch;
	}
	walk->pending.count = kept;
	if (kept > first + 1)
		qsort_r(&walk->pending.items[first], kept - first, sizeof(struct branch),
			by_falling_turn, walk);
	return 0;
}

/* Whether all samples of @branch, which was just expanded, go on into its function again. */
static bool recurs(const struct walk *walk, const struct branch *branch)
{
	const struct branch *next;

	if (!walk->pending.count)
		return false;
	next = &walk->pending.items[walk->pending.count - 1];
	return next->level > branch->level && next->function == branch->function &&
	       !memcmp(totals_of(walk, next), totals_of(walk, branch),
		       walk->tree->nr_columns * sizeof(u64));
}

static u64 self_of(const struct walk *walk, const struct branch *branch, size_t column)
{
	if (!walk->options->inverted)
		return tree_self(walk->tree, branch->first, column);
	return branch->level ? 0 : totals_of(walk, branch)[column];
}

int outline_walk(const struct table *table, const struct tree *tree,
		 const struct table_options *options, outline_visitor *visit, void *context)
{
	CLEANUP(walk_clear) struct walk walk = { .table = table, .tree = tree, .options = options };
	AUTO_FREE u64 *self = calloc(tree->nr_columns, sizeof(*self));
	struct outline_line line = { .self = self };

	if (!self || (options->inverted && add_climbers(&walk)) ||
	    expand(&walk, &(struct branch){ .end = walk.climbers.count }, 0))
		return -ENOMEM;
	while (walk.pending.count) {
		struct branch branch;

		line.level = walk.pending.items[walk.pending.count - 1].level;
		line.repeats = 0;
		do {
			branch = walk.pending.items[--walk.pending.count];
			branch.level = line.level;
			line.repeats++;
			if (expand(&walk, &branch, line.level + 1))
				return -ENOMEM;
		} while (recurs(&walk, &branch));

		line.function = branch.function;
		line.total = totals_of(&walk, &branch);
		for (size_t i = 0; i < tree->nr_columns; i++)
			self[i] = self_of(&walk, &branch, i);
		visit(context, &line);
	}
	return 0;
}
