/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the cost of each function changed between two profiles of one event. Cost is samples times
 * the event's count, and not a share: a function does not get worse because another got better.
 */
#pragma once

#include "libquery/diff/interval.h"
#include "libquery/diff/match.h"
#include "libquery/diff/missing.h"

enum verdict {
	VERDICT_NONE,
	VERDICT_BETTER,
	VERDICT_WORSE,
	VERDICT_MOVED, /* it would be one of those, but its cost may be that of other rows */
};

struct change {
	const struct match *match; /* NULL for the total */
	u64 samples[2];		   /* before and after, as the next */
	double costs[2];	   /* the total's include what is missing */
	struct ratio ratio;
	enum verdict verdict;
	/* Of a row that is worse: the ratio that it surely reaches, net of what may have moved. */
	double least;
	double least_as_seen; /* the same if nothing were missing, whatever the verdict; or 0 */
};

struct changes {
	struct change total;
	VEC(struct change *) functions; /* those with a verdict by difference, then by cost */
	struct matcher matcher;
	struct run runs[2];
	struct missing missing[2];
	double min_effect;
	double slack[2]; /* samples that any row may lack, in the judgement under way */
};

/*
 * Each profile must have samples, of one event. A verdict needs the whole interval to be more than
 * @min_effect (0.1 for 10%) away from no change. Returns 0 or -ENOMEM; clear @changes either way.
 */
int changes_build(struct changes *changes, const struct profile *before,
		  const struct profile *after, double min_effect);
void changes_clear(struct changes *changes);

/*
 * The same interval for CPU time in the kernel that was not sampled, which an event that is not
 * time has no row for. From 0 to INFINITY if there is no such time to compare.
 */
struct ratio changes_kernel_time(const struct changes *changes);

/* The rest is shared with moves.c. */

/* The interval for a row, or a sum of rows, with these samples. */
struct ratio changes_ratio(const struct changes *changes, const double samples[2]);

/* Makes each verdict VERDICT_MOVED that does not hold once cost may pass between rows. */
void changes_allow_for_moves(struct changes *changes);
