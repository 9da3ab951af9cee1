// SPDX-License-Identifier: GPL-2.0-or-later
/* The sheet of a function's callers: a tree that leads outwards from it. */
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/optop/view.h"

#define MAX_DEPTH 32
#define LEAST_SHARE 200 /* a caller with less than one sample in this many is left out */

/* A stack on its way outwards. */
struct walker {
	const struct hit *hit;
	u32 frame;
	const struct profile_symbol *symbol; /* NULL beyond the root */
};

struct branch {
	struct walker *first;
	size_t nr_walkers;
	u64 count;
};

static void step_out(struct walker *walker)
{
	const struct trie *frames = &walker->hit->slice->frames;
	const struct profile_stack *stack = walker->hit->stack;

	walker->frame = trie_parent(frames, walker->frame);
	if (walker->frame != TRIE_ROOT)
		walker->symbol = trie_label(frames, walker->frame);
	else if (stack->end == DB_END_FLAT)
		walker->symbol = &profile_no_stack;
	else
		walker->symbol = profile_truncated(stack) ? &profile_cut_off : NULL;
}

static int by_symbol(const void *first, const void *second)
{
	const struct profile_symbol *a = ((const struct walker *)first)->symbol;
	const struct profile_symbol *b = ((const struct walker *)second)->symbol;

	if (!a || !b || a == b)
		return COMPARE(!a, !b);
	return strcmp(a->name, b->name) ?: strcmp(a->image->name, b->image->name);
}

static int by_count(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: by_symbol(a->first, b->first);
}

static void add_branch(struct sheet *sheet, const struct branch *branch, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void add_callers(struct sheet *sheet, const struct branch *callee, int depth)
{
	struct walker *walkers = callee->first;
	VEC(struct branch) branches = { 0 };

	for (size_t i = 0; i < callee->nr_walkers; i++)
		step_out(&walkers[i]);
	qsort(walkers, callee->nr_walkers, sizeof(*walkers), by_symbol);
	for (size_t i = 0; i < callee->nr_walkers && walkers[i].symbol; i++) {
		struct branch *branch;

		if ((!i || by_symbol(&walkers[i - 1], &walkers[i])) &&
		    vec_push(&branches, (struct branch){ .first = &walkers[i] }))
			die("out of memory");
		branch = &branches.items[branches.count - 1];
		branch->nr_walkers++;
		branch->count = db_sum(branch->count, walkers[i].hit->stack->count);
	}
	vec_sort(&branches, by_count);
	vec_for_each(branch, &branches)
		if (branch->count >= sheet->total / LEAST_SHARE)
			add_branch(sheet, branch, depth);
	vec_free(&branches);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void add_branch(struct sheet *sheet, const struct branch *branch, int depth)
{
	const struct profile_symbol *symbol = branch->first->symbol;

	sheet_add(sheet, branch->count, sheet_text("%s", profile_short_name(symbol->image->name)),
		  sheet_text("%*s%s%s%s", depth, "", symbol->name,
			     symbol == &profile_no_stack ? ": record with --callgraph" : "",
			     depth == MAX_DEPTH ? " ..." : ""));
	if (depth < MAX_DEPTH && !profile_is_mark(symbol))
		add_callers(sheet, branch, depth + 1);
}

void sheet_add_callers(struct sheet *sheet, const hit_list *hits)
{
	AUTO_FREE struct walker *walkers = or_die(calloc(hits->count, sizeof(*walkers)));

	for (size_t i = 0; i < hits->count; i++) {
		const struct hit *hit = &hits->items[i];

		walkers[i] = (struct walker){ hit, hit->stack->frame, hit->stack->symbol };
	}
	add_branch(sheet, &(struct branch){ walkers, hits->count, sheet->total }, 0);
}
