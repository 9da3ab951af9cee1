/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording does not cover, in figures and in sentences for any report or export. */
#pragma once

#include "libquery/profile.h"

/* One sample in this many may be lost without a warning. */
#define TOLERATED_LOSS 1000

/* Sentences without a full stop. The names in them are raw. A zeroed list is empty. */
typedef VEC(char *) note_list;

void notes_free(note_list *notes);

/* Adds the modes that were not sampled, and the CPU time. Returns 0 or -ENOMEM. */
int coverage_note_scope(note_list *notes, const struct profile *profile);

/* Likewise for dropped epochs, and counters that were multiplexed or throttled. */
int coverage_note_gaps(note_list *notes, const struct profile *profile);

/* "only user space" and the like; NULL if both modes were sampled throughout. */
const char *coverage_modes(const struct profile_event *event);

/* The sum of the tally whose name is these two, or 0. */
u64 coverage_tally(const struct profile *profile, const char *prefix, const char *name);

/* Of the time that a counter was enabled, the share in which it counted; 1 if that is nearly so. */
double coverage_running_share(const struct profile *profile, const char *event);

/* CPU time that was not sampled for this cause, such as DB_UNSEEN_KERNEL. */
u64 coverage_unseen_ns(const struct profile *profile, const char *tally);

/* All the CPU time of the chosen epochs, sampled or not; 0 if no event tells. */
double coverage_cpu_ns(const struct profile *profile);
