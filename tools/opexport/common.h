/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the formats have in common: numbers for things, printable names, and the cost of a sample.
 */
#pragma once

#include "libquery/profile.h"

/* Dies unless @ret, which can only tell of a lack of memory, is 0. */
void check_memory(int ret);

/* Gives keys the numbers 0, 1, ... in the order of their first use. A zeroed one is empty. */
struct numbering {
	struct map numbers;
	VEC(const void *) keys; /* lasting copies, by number */
	bool fresh;		/* the last key was new */
};

size_t number_of(struct numbering *numbering, const void *key, size_t size);
void numbering_clear(struct numbering *numbering);

static inline size_t number_of_text(struct numbering *numbering, const char *text)
{
	return number_of(numbering, text, strlen(text));
}

static inline size_t number_of_pointer(struct numbering *numbering, const void *pointer)
{
	return number_of(numbering, &pointer, sizeof(pointer));
}

static inline const void *numbered_pointer(const struct numbering *numbering, size_t number)
{
	return *(const void *const *)numbering->keys.items[number];
}

/* A new string: valid UTF-8 without control characters, and never empty. */
char *printable(const char *name);

/* Numbers the events that have samples, as pointers. */
void number_events(struct numbering *events, const struct profile *profile);

/* The one of @profile that has samples, and the name and unit mask of @event; or NULL. */
const struct profile_event *same_event(const struct profile *profile,
				       const struct profile_event *event);

/* A new string, one word: the event's name, and what tells it from the others that have samples. */
char *event_label(const struct profile *profile, const struct profile_event *event);

/* What the samples stand for: their count times the period, at most INT64_MAX. */
s64 cost_of(const struct profile_event *event, u64 count);

/* The executable with the most samples; "" if only kernel threads have any. */
const char *busiest_program(const struct profile *profile);
