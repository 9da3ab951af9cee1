// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes back the verdicts that code which only moved could explain. Splitting, merging, inlining
 * or renaming a function passes its cost to other rows, and leaves their sum as it was. So a row
 * that gained is added up with the rows that it may have gained from, and its verdict stands only
 * if that sum surely grew. Which rows those are depends on the one that gained:
 *
 *   a new name		any that is gone, lost cost, or has other code than before
 *   an old name	those that are gone, and those that the compiler inlined into it
 *   [not sampled]	all others
 *
 * A row that got better is one that gained if the runs change places, and is treated so.
 */
#include <math.h>

#include "libquery/diff/change.h"
#include "libsym/dwarf/lines.h"

/* Of one function, the addresses at which debug information is asked what was inlined. */
#define MAX_PROBES 512

struct sum {
	double samples[2];
};

/* The rows of the kernel, or of user space, as cost passes from one run to the other. */
struct flow {
	struct changes *changes;
	size_t from, to;
	bool kernel;
	struct sum new_gainers, old_gainers;
	struct sum gone;    /* names of one run, which surely changed */
	struct sum rare;    /* names of one run, perhaps by chance */
	struct sum changed; /* names of both, which lost cost or have other code */
};

static struct sum sum_of(const struct change *change)
{
	return (struct sum){ { (double)change->samples[0], (double)change->samples[1] } };
}

static struct sum add(struct sum a, struct sum b)
{
	return (struct sum){ { a.samples[0] + b.samples[0], a.samples[1] + b.samples[1] } };
}

static double cost_of(const struct flow *flow, struct sum sum, size_t side)
{
	return sum.samples[side] * run_period(&flow->changes->runs[side]);
}

/* The least that the ratio can be, and its most, in the direction of the flow. */
static double least_of(const struct flow *flow, struct ratio ratio)
{
	return flow->to ? ratio.low : 1 / ratio.high;
}

static double most_of(const struct flow *flow, struct ratio ratio)
{
	return flow->to ? ratio.high : 1 / ratio.low;
}

/* Samples that are missing cannot show that a row did not lose. */
static bool has_lost(const struct flow *flow, struct sum sum)
{
	struct changes as_seen = *flow->changes;

	as_seen.slack[0] = as_seen.slack[1] = 0;
	return cost_of(flow, sum, flow->to) < cost_of(flow, sum, flow->from) &&
	       most_of(flow, changes_ratio(&as_seen, sum.samples)) < 1;
}

/* What the sum surely gained, as a ratio to what the gainers had or may have taken over. */
static double least_net_of(const struct flow *flow, struct sum gainers, struct sum givers)
{
	struct sum both = add(gainers, givers);
	double least = least_of(flow, changes_ratio(flow->changes, both.samples));
	double given = cost_of(flow, givers, flow->from) - cost_of(flow, givers, flow->to);
	double base = cost_of(flow, gainers, flow->from) + MAX(given, 0);

	if (least <= 1)
		return least;
	return base > 0 ? 1 + (least - 1) * cost_of(flow, both, flow->from) / base : INFINITY;
}

static bool has_gained(const struct flow *flow, const struct change *change)
{
	return change->verdict == (flow->to ? VERDICT_WORSE : VERDICT_BETTER);
}

static bool is_in(const struct flow *flow, const struct change *change)
{
	return change->match->movable && match_is_kernel(change->match) == flow->kernel;
}

/* Two names were joined by their looks, which can deceive. */
static bool is_of_one_run(const struct change *change)
{
	return !change->samples[0] || !change->samples[1] || change->match->former;
}

static bool has_other_code(const struct match *match)
{
	return !match->symbols[0]->size || match->symbols[0]->size != match->symbols[1]->size;
}

static struct sum *group_of(struct flow *flow, const struct change *change)
{
	if (has_gained(flow, change))
		return is_of_one_run(change) ? &flow->new_gainers : &flow->old_gainers;
	if (has_lost(flow, sum_of(change)))
		return is_of_one_run(change) ? &flow->gone : &flow->changed;
	if (!change->samples[0] || !change->samples[1])
		return &flow->rare;
	return has_other_code(change->match) ? &flow->changed : NULL;
}

/* About how many bytes of @outer were inlined from the function @name. */
static u64 inlined_bytes(const struct profile_symbol *outer, const char *name)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	u64 step = outer->size / MAX_PROBES + 1, bytes = 0;

	for (u64 at = 0; at < outer->size; at += step) {
		size_t count = sym_image_inlined(outer->contents, outer->offset + at, chain);

		while (count && strcmp(chain[count - 1].name, name) != 0)
			count--;
		bytes += count ? step : 0;
	}
	return bytes;
}

/* A JIT compiler decides anew in each run what to inline, and does not tell. Python has none. */
static bool is_compiled_at_run_time(const struct profile_symbol *symbol)
{
	return symbol->image->space == SPACE_JIT && strncmp(symbol->name, "py::", 4) != 0;
}

static bool has_lines(const struct profile_symbol *symbol)
{
	return sym_image_line(symbol->contents, symbol->offset).file;
}

/* Whether @outer may hold more of @inner's code on that side than on the other. */
static bool inlines_more(const struct match *outer, const struct match *inner, size_t side)
{
	const struct profile_symbol *more = outer->symbols[side], *less = outer->symbols[!side];

	if (is_compiled_at_run_time(more))
		return is_compiled_at_run_time(inner->symbols[side]);
	if (more->size <= less->size || more->image->space != SPACE_USER || !more->contents ||
	    !less->contents || outer->image != inner->image)
		return false;
	if (!has_lines(more) || !has_lines(less))
		return 2 * (more->size - less->size) >= inner->symbols[!side]->size;
	return inlined_bytes(more, inner->function) > inlined_bytes(less, inner->function);
}

/* A function that is inlined at only some of its calls keeps its row. */
static struct sum inlined_givers(const struct flow *flow, const struct match *gainer)
{
	struct sum givers = { 0 };

	vec_for_each(item, &flow->changes->functions) {
		const struct change *other = *item;

		if (!is_in(flow, other) || is_of_one_run(other) || !has_lost(flow, sum_of(other)))
			continue;
		if (inlines_more(gainer, other->match, flow->to) ||
		    inlines_more(other->match, gainer, flow->from))
			givers = add(givers, sum_of(other));
	}
	return givers;
}

/* What one row could explain cannot explain another too, so the gainers are also taken together. */
static double least_of_gainer(const struct flow *flow, const struct change *change)
{
	struct sum all = add(add(flow->gone, flow->rare), flow->changed), givers = flow->gone;
	struct sum own = sum_of(change), gainers = add(flow->new_gainers, flow->old_gainers);

	if (is_of_one_run(change))
		return MAX(least_net_of(flow, own, all),
			   least_net_of(flow, flow->new_gainers, all));
	if (has_lost(flow, flow->rare))
		givers = add(givers, flow->rare);
	givers = add(givers, inlined_givers(flow, change->match));
	return MAX(least_net_of(flow, own, givers), least_net_of(flow, gainers, all));
}

static void revise(const struct flow *flow, struct change *change, double least)
{
	double effect = flow->changes->min_effect;

	if (flow->to)
		change->least = MIN(change->least, least);
	if (flow->to ? least <= 1 + effect : 1 / least >= 1 - effect)
		change->verdict = VERDICT_MOVED;
}

static void follow(struct flow *flow)
{
	vec_for_each(change, &flow->changes->functions) {
		struct sum *group = is_in(flow, *change) ? group_of(flow, *change) : NULL;

		if (group)
			*group = add(*group, sum_of(*change));
	}
	vec_for_each(change, &flow->changes->functions)
		if (is_in(flow, *change) && has_gained(flow, *change))
			revise(flow, *change, least_of_gainer(flow, *change));
}

/* Whether a task is sampled or not can be chance, which says nothing of its cost. */
static void follow_unplaced(const struct flow *flow)
{
	struct changes whole = *flow->changes;
	struct flow within = { .changes = &whole, .from = flow->from, .to = flow->to };
	struct sum others = sum_of(&whole.total);

	vec_for_each(item, &whole.functions) {
		struct change *change = *item;

		if (!has_gained(flow, change) || strcmp(change->match->image, DB_NOT_SAMPLED) != 0)
			continue;
		for (size_t side = 0; side < 2; side++) {
			others.samples[side] -= (double)change->samples[side];
			whole.slack[side] =
				MAX(whole.slack[side] - whole.missing[side].unplaced, 0);
		}
		revise(flow, change, least_net_of(&within, sum_of(change), others));
	}
}

void changes_allow_for_moves(struct changes *changes)
{
	for (size_t to = 0; to < 2; to++) {
		struct flow user = { .changes = changes, .from = !to, .to = to }, kernel = user;

		kernel.kernel = true;
		follow(&user);
		follow(&kernel);
		follow_unplaced(&user);
	}
}
