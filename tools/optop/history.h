/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples of the last minute or so, in a slice for each refresh. */
#pragma once

#include "libquery/live/follow.h"

/* Slices may come from different profiles, so their symbols and events compare by name. */
struct slice {
	u64 began_ns, ended_ns; /* CLOCK_MONOTONIC */
	u64 taken, lost, unseen_ns;
	VEC(struct profile_stack) stacks;
	struct trie frames;	 /* only its nodes, whose labels are symbols */
	struct profile *retired; /* what earlier slices point into; it goes with this one */
};

struct history {
	struct follow *follow;
	VEC(struct slice) slices; /* oldest first */
	u64 keep_ns, read_ns;
	bool saw_recorder;   /* at any time */
	struct error notice; /* what went wrong in the last read, or "" */
};

/* Begins at the present, or dies. */
void history_open(struct history *history, const struct profile_query *query, u64 keep_ns);
void history_close(struct history *history);

/* Adds a slice. While there is no recorder it does not, so the last samples stay in view. */
int history_read(struct history *history);

/* Forgets all, and what was recorded since the last read too. */
void history_restart(struct history *history);

/* The newest slices, which come closest to lasting @length_ns. */
struct window {
	const struct slice *first, *end;
	u64 length_ns;
};

struct window history_window(const struct history *history, u64 length_ns);

/* "continue" works in it, and "break" does not. */
#define window_for_each(slice_, stack, window)                                                  \
	for (const struct slice *slice_ = (window)->first; slice_ != (window)->end; (slice_)++) \
		vec_for_each(stack, &(slice_)->stacks)
