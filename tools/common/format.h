/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cells that text reports are made of. */
#pragma once

#include "libquery/profile.h"

#define PERCENT_WIDTH 7
#define SAMPLES_WIDTH 9
#define TITLE_WIDTH 17

/* Returned by value, so that it can be formatted within an argument list. */
struct cell {
	char text[32];
};

/* @part of @whole in exactly PERCENT_WIDTH characters. */
struct cell format_percent(u64 part, u64 whole);

/* Right-aligned in TITLE_WIDTH characters, or cut to end in "...". */
struct cell format_title(const char *title);

/* Escaped and left-aligned in @width, with at least one space after it; with 0, no padding. */
void print_cell(FILE *out, const char *text, int width);

/* Escaped likewise, and as XML. The second prints ' NAME="VALUE"'. */
void print_xml_text(FILE *out, const char *raw);
void print_xml_attribute(FILE *out, const char *name, const char *raw);

/* Padded like a cell, at a fraction of the cost of printf(). */
void print_number(FILE *out, u64 number, int width);

/* From now on, large shares are coloured if @out is a terminal and NO_COLOR is not set. */
void choose_colour(FILE *out);

/* format_percent(), in colour if that was chosen. */
void print_percent(FILE *out, u64 part, u64 whole);

/* The two cells of a count and its percentage. */
void print_count(FILE *out, u64 count, u64 total);

/* Whether the profile has another event that only the unit mask tells from this one. */
bool needs_unit_mask(const struct profile *profile, const struct profile_event *event);

static inline bool is_timer(const struct profile_event *event)
{
	return !strcmp(event->name, "TIMER");
}

/* The executable, or the name of a kernel thread. */
static inline const char *program_of(const struct profile_stack *stack)
{
	return stack->executable[0] ? stack->executable : stack->comm;
}

/* Returns @allocated, or dies if that is NULL. */
__attribute__((returns_nonnull)) void *or_die(void *allocated);
