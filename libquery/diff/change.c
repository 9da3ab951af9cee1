// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up two profiles by matching function, and judges each difference. */
#include "libquery/diff/change.h"

#include <math.h>
#include <string.h>

#include "libquery/coverage.h"
#include "libutil/clock.h"
#include "libutil/sort.h"

/* Linux tells kernel time from user time at its tick, so that is how fine its samples are. */
#define TICK_NS (4.0 * NSEC_PER_MSEC)

static struct change *change_for(struct changes *changes, struct match *match)
{
	struct change *change = match->data;

	if (change)
		return change;
	change = match->data = calloc(1, sizeof(*change));
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	if (!change || vec_push(&changes->functions, change))
		return NULL;
	change->match = match;
	return change;
}

static void add_samples(struct change *change, const struct run *run, size_t side, u64 count)
{
	change->samples[side] = db_sum(change->samples[side], count);
	change->costs[side] = (double)change->samples[side] * run_period(run);
}

static int add_profile(struct changes *changes, size_t side)
{
	const struct run *runs = changes->runs, *run = &runs[side];

	vec_for_each(item, &run->profile->stacks) {
		const struct profile_stack *stack = *item;
		struct change *change;

		if (!runs_compare_symbol(runs[0].profile, runs[1].profile, stack->symbol))
			continue;
		change = change_for(changes, matcher_find(&changes->matcher, stack->symbol));
		if (!change)
			return -ENOMEM;
		add_samples(change, run, side, stack->count);
		add_samples(&changes->total, run, side, stack->count);
	}
	changes->missing[side] = missing_from(runs, side);
	changes->total.costs[side] += changes->missing[side].likely * run_period(run);
	return 0;
}

/* What is known of one side's cost: it was sampled so often, at least and at most. */
struct extent {
	double least, most, period;
};

static struct ratio ratio_of_extents(const struct changes *changes, struct extent before,
				     struct extent after)
{
	size_t count = changes->functions.count + 1;
	double scale = after.period / before.period;

	return (struct ratio){
		.low = scale * ratio_at_least(before.most, after.least, count),
		.estimate = before.least > 0 ? scale * after.least / before.least : INFINITY,
		.high = scale * ratio_at_most(before.least, after.most, count),
	};
}

static struct extent row_extent(const struct changes *changes, size_t side, double samples)
{
	return (struct extent){ samples, samples + changes->slack[side],
				run_period(&changes->runs[side]) };
}

struct ratio changes_ratio(const struct changes *changes, const double samples[2])
{
	return ratio_of_extents(changes, row_extent(changes, 0, samples[0]),
				row_extent(changes, 1, samples[1]));
}

static struct extent in_ticks(struct extent extent)
{
	double scale = MIN(extent.period / TICK_NS, 1);

	return (struct extent){ extent.least * scale, extent.most * scale, extent.period / scale };
}

/* Periods of unseen time are in no function's row, and nothing else is missing from their own. */
static struct extent extent_of(const struct changes *changes, const struct change *change,
			       size_t side)
{
	const struct missing *missing = &changes->missing[side];
	struct extent extent = row_extent(changes, side, (double)change->samples[side]);

	if (!change->match) {
		extent.most = extent.least + missing_from_total(missing);
		extent.least += missing->certain;
	} else if (!strcmp(change->match->image, DB_KERNEL_NOT_SAMPLED)) {
		extent = in_ticks(extent);
	} else if (!strcmp(change->match->image, DB_NOT_SAMPLED)) {
		extent.most = MAX(extent.most - missing->unplaced, extent.least);
	}
	return extent;
}

static void judge(const struct changes *changes, struct change *change)
{
	struct ratio *ratio = &change->ratio;

	*ratio = ratio_of_extents(changes, extent_of(changes, change, 0),
				  extent_of(changes, change, 1));
	ratio->estimate = change->costs[0] > 0 ? change->costs[1] / change->costs[0] : INFINITY;
	change->least = ratio->low;
	change->verdict = VERDICT_NONE;
	if (ratio->low > 1 + changes->min_effect)
		change->verdict = VERDICT_WORSE;
	else if (ratio->high < 1 - changes->min_effect)
		change->verdict = VERDICT_BETTER;
}

static void judge_functions(struct changes *changes)
{
	vec_for_each(change, &changes->functions)
		judge(changes, *change);
	changes_allow_for_moves(changes);
}

/* First as if nothing were missing, which tells what the missing samples leave in doubt. */
static void judge_all(struct changes *changes)
{
	judge_functions(changes);
	vec_for_each(change, &changes->functions)
		if ((*change)->verdict == VERDICT_WORSE)
			(*change)->least_as_seen = (*change)->least;
	for (size_t side = 0; side < 2; side++)
		changes->slack[side] = missing_from_row(&changes->missing[side]);
	if (changes->slack[0] > 0 || changes->slack[1] > 0)
		judge_functions(changes);
	judge(changes, &changes->total);
}

struct ratio changes_kernel_time(const struct changes *changes)
{
	struct extent extents[2];

	for (size_t side = 0; side < 2; side++) {
		const struct run *run = &changes->runs[side];
		double ticks = (double)coverage_unseen_ns(run->profile, DB_UNSEEN_KERNEL) / TICK_NS;

		if (profile_counts_time(run->event) || !run->profile->accounts.measures_kernel)
			return (struct ratio){ 0, 1, INFINITY };
		extents[side] = (struct extent){ ticks, ticks, TICK_NS };
	}
	return ratio_of_extents(changes, extents[0], extents[1]);
}

static bool is_marked(const struct change *change)
{
	return change->verdict == VERDICT_BETTER || change->verdict == VERDICT_WORSE;
}

/* Without a verdict, the difference may be noise. */
static double weight_of(const struct change *change)
{
	const double *costs = change->costs;

	return is_marked(change) ? fabs(costs[1] - costs[0]) : costs[0] + costs[1];
}

static int by_interest(const void *first, const void *second)
{
	const struct change *a = *(struct change *const *)first;
	const struct change *b = *(struct change *const *)second;
	int order = COMPARE(is_marked(b), is_marked(a)) ?: COMPARE(weight_of(b), weight_of(a));

	order = order ?: strcmp(a->match->image, b->match->image);
	return order ?: strcmp(a->match->function, b->match->function);
}

int changes_build(struct changes *changes, const struct profile *before,
		  const struct profile *after, double min_effect)
{
	*changes = (struct changes){
		.runs = { { before, before->stacks.items[0]->event },
			  { after, after->stacks.items[0]->event } },
		.min_effect = min_effect,
	};
	if (matcher_init(&changes->matcher, before, after) ||
	    matcher_join_renamed(&changes->matcher))
		return -ENOMEM;
	if (add_profile(changes, 0) || add_profile(changes, 1))
		return -ENOMEM;
	judge_all(changes);
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	vec_sort(&changes->functions, by_interest);
	return 0;
}

void changes_clear(struct changes *changes)
{
	vec_free(&changes->functions);
	matcher_clear(&changes->matcher);
}
