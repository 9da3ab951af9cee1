/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What optop shows, as lines of escaped text, whether a screen or a pipe gets them. */
#pragma once

#include "tools/optop/history.h"

enum view_kind {
	VIEW_FUNCTIONS,
	VIEW_IMAGES,
	VIEW_PROCESSES,
	VIEW_EVENTS,
	VIEW_CALLERS, /* these two are of one function */
	VIEW_LINES,
	NR_VIEWS
};

#define NR_GROUPINGS (VIEW_EVENTS + 1)

/* Names a function, image, process or event for longer than its profile lasts. */
struct subject {
	bool chosen;
	struct digest key;
	char title[128];
};

struct view {
	enum view_kind kind;
	u64 window_ns;
	bool paused;
	char filter[128]; /* part of a function's, an image's or a command's name */
	struct subject only[NR_GROUPINGS]; /* by kind: what samples must be of */
};

struct row {
	u64 count;	    /* 0 for a line that has none */
	char *where, *name; /* @where may be NULL */
	struct subject subject;
};

struct sheet {
	char *header[3]; /* the recorder, the samples, and any notice or NULL */
	const char *where_title;
	char *name_title;
	u64 total; /* what percentages are of; 0 where rows do not add up */
	VEC(struct row) rows;
	size_t hottest;
};

extern const char *const view_names[NR_VIEWS];

/* Dies when out of memory. */
void sheet_build(struct sheet *sheet, const struct history *history, const struct view *view,
		 const struct profile_query *query);
void sheet_clear(struct sheet *sheet);

/* The rest is for the builders of sheets. */

struct hit {
	const struct slice *slice;
	const struct profile_stack *stack;
};

typedef VEC(struct hit) hit_list;

/* A new string, escaped. */
PRINTF(1, 2) char *sheet_text(const char *format, ...);

/* Takes both texts. */
struct row *sheet_add(struct sheet *sheet, u64 count, char *where, char *name);

/* For the samples of one function. */
void sheet_add_callers(struct sheet *sheet, const hit_list *hits);
void sheet_add_lines(struct sheet *sheet, const hit_list *hits, const struct profile_query *query);
