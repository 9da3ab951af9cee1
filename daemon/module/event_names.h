/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names for the events of a stream that has none, such as the original's. They may be another
 * machine's, so no list is consulted, and only the names of IBS events mean anything.
 */
#pragma once

#include "events/event.h"
#include "libutil/vec.h"

struct given_event {
	struct event event;
	u64 counter; /* its number in the stream; unused for IBS */
};

struct given_events {
	VEC(struct given_event) events;
	u64 next_counter;
};

/*
 * A list of "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]", which take the counters in order, or of the
 * original's "NAME:NUMBER:COUNTER:COUNT:UNITMASK:KERNEL:USER".
 */
int given_events_add(struct given_events *given, const char *list, struct error *error);

/* The original's "ibs:fetch:NAME,...:COUNT:UNITMASK|op:NAME,...:COUNT:UNITMASK", or one half. */
int given_events_add_ibs(struct given_events *given, const char *text, struct error *error);
