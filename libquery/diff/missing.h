/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two profiles can be compared, and how much of each is missing from its rows. */
#pragma once

#include "libquery/profile.h"

/* One side of a comparison. */
struct run {
	const struct profile *profile;
	const struct profile_event *event;
};

/* In periods of the run's event. */
struct missing {
	double samples;	 /* taken or due, and in no row; each may have been of any selected code */
	double certain;	 /* of those, the ones that are surely part of the selected total */
	double likely;	 /* and the ones that probably are */
	double unplaced; /* DB_NOT_SAMPLED: time in any code, which also has a row ... */
	double unlisted; /* ... unlike this, which the total lacks too */
	double kernel;	 /* time in the kernel that cannot be compared, and so is left out */
	const char *cause; /* of most of what no row has; NULL if there is none */
};

/* Fails with -EINVAL, naming the cause, if their costs do not mean the same. */
int runs_check(const struct run runs[2], struct error *error);

/* The part of that which holds for shares too: both must have sampled the same modes. */
int runs_check_modes(const struct run runs[2], struct error *error);

/* False for unseen time of a kind that one of the recorders did not look for. */
bool runs_compare_symbol(const struct profile *before, const struct profile *after,
			 const struct profile_symbol *symbol);

/* Whether each sample that was taken would have been selected, had it not been lost. */
bool run_selects_all(const struct run *run);

struct missing missing_from(const struct run runs[2], size_t side);

/* What the total may lack. */
static inline double missing_from_total(const struct missing *missing)
{
	return missing->samples + missing->unlisted + missing->kernel;
}

/* What the row of any function may lack. */
static inline double missing_from_row(const struct missing *missing)
{
	return missing->samples + missing->unlisted + missing->unplaced;
}

/* Of all that the run selects or may have, the share that neither a row nor the total shows. */
double missing_share(const struct run *run, const struct missing *missing);

/* The original's timer has a count of 0. */
static inline double run_period(const struct run *run)
{
	return (double)MAX(run->event->count, 1);
}
