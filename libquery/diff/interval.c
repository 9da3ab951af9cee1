// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Given their sum, two Poisson counts are a binomial draw, whose odds are the ratio of their means.
 * By Chernoff's bound a draw is at least as lopsided as one with the divergence D, to a given side,
 * with a chance of at most exp(-D). That holds for the smallest counts and the farthest tails,
 * where a normal approximation does not. The allowed error is shared among both sides of every
 * interval.
 */
#include "libquery/diff/interval.h"

#include <math.h>

#define FAMILY_ERROR 0.05

/* The logarithm of the odds is searched within this much of 0, to about ten digits. */
#define LOG_ODDS_RANGE 64
#define HALVINGS 40

static double term(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

static double divergence(double before, double after, double odds)
{
	double sum = before + after;

	return term(before, sum / (1 + odds)) + term(after, sum / (1 + 1 / odds));
}

static double upper_bound(double before, double after, double limit)
{
	double inside = -LOG_ODDS_RANGE, outside = LOG_ODDS_RANGE;

	if (before == 0)
		return INFINITY;
	for (int i = 0; i < HALVINGS; i++) {
		double middle = (inside + outside) / 2, odds = exp(middle);

		if (odds > after / before && divergence(before, after, odds) > limit)
			outside = middle;
		else
			inside = middle;
	}
	return exp(outside);
}

double ratio_at_most(double before, double after, size_t nr_ratios)
{
	return upper_bound(before, after, log(2 * (double)nr_ratios / FAMILY_ERROR));
}

double ratio_at_least(double before, double after, size_t nr_ratios)
{
	/* NOLINTNEXTLINE(readability-suspicious-call-argument): the inverse ratio */
	return 1 / ratio_at_most(after, before, nr_ratios);
}
