/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What two counts of samples say about the ratio of the costs behind them. */
#pragma once

#include "libutil/base.h"

struct ratio {
	double low, estimate, high; /* INFINITY where the earlier count is 0 */
};

/*
 * The ends of an interval for the ratio of @after to @before. Of @nr_ratios such intervals, all
 * hold their true ratio in at least 95% of comparisons. Both rise with @after and fall with
 * @before.
 */
double ratio_at_least(double before, double after, size_t nr_ratios);
double ratio_at_most(double before, double after, size_t nr_ratios);
