// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds the call tree. */
#include "libquery/view/tree.h"

#include "libquery/intern.h"
#include "libutil/sort.h"

/*
 * Stacks share frames, but a frame is another node under another task or mark. So the stacks are
 * taken in groups that agree in those, and each frame is placed once for a group.
 */
struct place {
	u32 group, node;
};

struct group_key {
	u64 comm, executable, charged, mark;
};

struct member {
	u32 group, stack;
};

/* The label that a symbol last had. */
struct memo {
	const struct profile_symbol *symbol;
	const void *label;
	u32 group;
};

#define NR_MEMOS 16381 /* a prime, since pointers are aligned */
#define BATCH 64       /* stacks that are prefetched together */

struct builder {
	struct tree *tree;
	const struct tree_view *view;
	const struct profile *profile;
	struct place *places; /* by frame */
	struct memo *memos;
	u32 group;
};

static const struct profile_symbol *mark_of(const struct tree_view *view,
					    const struct profile_stack *stack)
{
	if (profile_truncated(stack))
		return &profile_cut_off;
	return view->mark_flat && stack->end == DB_END_FLAT ? &profile_no_stack : NULL;
}

static struct group_key key_of(const struct tree_view *view, const struct profile_stack *stack)
{
	return (struct group_key){ view->task ? KEY_PTR(stack->comm) : 0,
				   KEY_PTR(stack->executable), stack->charged,
				   KEY_PTR(mark_of(view, stack)) };
}

static u64 group_of(const void *member)
{
	return ((const struct member *)member)->group;
}

/* Groups are numbered as they first appear, and keep the order of their stacks. */
static int sort_by_group(struct member *members, const struct profile *profile,
			 const struct tree_view *view)
{
	struct map groups = { 0 };

	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct group_key key = key_of(view, profile->stacks.items[i]);
		struct map_entry *group = map_intern(&groups, &key, sizeof(key));

		if (!group) {
			map_clear(&groups, NULL);
			return -ENOMEM;
		}
		group->value = group->value ?: (void *)(uintptr_t)groups.count;
		members[i] = (struct member){ (uintptr_t)group->value, i };
	}
	map_clear(&groups, NULL);
	return sort_by_key(members, profile->stacks.count, sizeof(*members), group_of);
}

static int add_totals(struct tree *tree)
{
	size_t more = tree->paths.nodes.count * tree->nr_columns - tree->totals.count;

	if (vec_reserve(&tree->totals, more))
		return -ENOMEM;
	while (more--)
		tree->totals.items[tree->totals.count++] = 0;
	return 0;
}

/* Moves @node to its child with that label. */
static int descend(struct tree *tree, u32 *node, const void *label)
{
	*node = label ? trie_intern(&tree->paths, *node, label) : TRIE_ROOT;
	return *node ? add_totals(tree) : -ENOMEM;
}

/* Places what lies above the outermost frames of @stack's group. */
static int begin_group(struct builder *builder, const struct profile_stack *stack)
{
	const struct tree_view *view = builder->view;
	const struct profile_symbol *mark = mark_of(view, stack);
	u32 node = TRIE_ROOT;

	if (view->task && descend(builder->tree, &node, view->task(view->context, stack->comm)))
		return -ENOMEM;
	if (mark && descend(builder->tree, &node, view->function(view->context, stack, mark)))
		return -ENOMEM;
	builder->places[TRIE_ROOT] = (struct place){ ++builder->group, node };
	return 0;
}

static const void *label_of(struct builder *builder, const struct profile_stack *stack, u32 frame)
{
	const struct profile_symbol *symbol = profile_frame_symbol(builder->profile, frame);
	struct memo *memo = &builder->memos[(uintptr_t)symbol % NR_MEMOS];
	const struct tree_view *view = builder->view;

	if (memo->symbol != symbol || memo->group != builder->group)
		*memo = (struct memo){ symbol, view->function(view->context, stack, symbol),
				       builder->group };
	return memo->label;
}

/* Climbs to the first frame that has a place, then places the others on the way back down. */
static int add_stack(struct builder *builder, const struct profile_stack *stack)
{
	const struct tree_view *view = builder->view;
	u32 unplaced[PROFILE_MAX_FRAMES], frame = stack->frame, node;
	size_t count = 0, column = view->column ? view->column(view->context, stack) : 0;

	while (builder->places[frame].group != builder->group) {
		unplaced[count++] = frame;
		frame = trie_parent(&builder->profile->frames, frame);
	}
	node = builder->places[frame].node;
	while (count--) {
		if (descend(builder->tree, &node, label_of(builder, stack, unplaced[count])))
			return -ENOMEM;
		builder->places[unplaced[count]] = (struct place){ builder->group, node };
	}
	tree_totals(builder->tree, node)[column] += stack->count;
	if (view->placed)
		view->placed(view->context, stack, node);
	return 0;
}

static void prefetch(const struct builder *builder, const struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct profile_stack *stack =
			builder->profile->stacks.items[members[i].stack];

		__builtin_prefetch(&stack->count);
		__builtin_prefetch(&builder->places[stack->frame]);
		__builtin_prefetch(&builder->profile->frames.nodes.items[stack->frame]);
	}
}

static int add_stacks(struct tree *tree, const struct profile *profile,
		      const struct tree_view *view)
{
	AUTO_FREE struct member *members = calloc(profile->stacks.count, sizeof(*members));
	AUTO_FREE struct place *places = calloc(profile->frames.nodes.count, sizeof(*places));
	AUTO_FREE struct memo *memos = calloc(NR_MEMOS, sizeof(*memos));
	struct builder builder = { tree, view, profile, places, memos, 0 };

	if (!members || !places || !memos || sort_by_group(members, profile, view))
		return -ENOMEM;
	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = profile->stacks.items[members[i].stack];
		bool first = !i || members[i].group != members[i - 1].group;

		if (i % BATCH == 0)
			prefetch(&builder, &members[i], MIN(BATCH, profile->stacks.count - i));
		if ((first && begin_group(&builder, stack)) || add_stack(&builder, stack))
			return -ENOMEM;
	}
	return 0;
}

int tree_build(struct tree *tree, const struct profile *profile, const struct tree_view *view)
{
	*tree = (struct tree){ .nr_columns = view->nr_columns };
	if (add_stacks(tree, profile, view))
		return -ENOMEM;
	tree->links = calloc(tree->paths.nodes.count, sizeof(*tree->links));
	if (!tree->links)
		return -ENOMEM;

	/* Children come after their parents, so each is complete before it is handed up. */
	for (u32 node = tree->paths.nodes.count - 1; node; node--) {
		u32 parent = trie_parent(&tree->paths, node);

		tree->links[node].sibling = tree->links[parent].child;
		tree->links[parent].child = node;
		for (size_t i = 0; i < tree->nr_columns; i++)
			tree_totals(tree, parent)[i] += tree_totals(tree, node)[i];
	}
	return 0;
}

void tree_clear(struct tree *tree)
{
	trie_clear(&tree->paths);
	vec_free(&tree->totals);
	free(TAKE_PTR(tree->links));
}

u64 tree_self(const struct tree *tree, u32 node, size_t column)
{
	u64 self = tree_totals(tree, node)[column];

	tree_for_each_child(child, tree, node)
		self -= tree_totals(tree, child)[column];
	return self;
}

u32 tree_next(const struct tree *tree, u32 node, size_t *depth)
{
	if (tree->links[node].child) {
		++*depth;
		return tree->links[node].child;
	}
	for (; node && !tree->links[node].sibling; --*depth)
		node = trie_parent(&tree->paths, node);
	return tree->links[node].sibling;
}
