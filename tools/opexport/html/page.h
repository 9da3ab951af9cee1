/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the HTML page knows of a profile and its baseline: one call tree for both, and counts that
 * the page adds up for whatever is selected. page/data.js reads what page_pack() writes.
 */
#pragma once

#include "libdb/buffer.h"
#include "libquery/diff/match.h"
#include "tools/opexport/export.h"
#include "tools/opexport/json.h"

/* The first five are those of enum profile_space. */
enum page_kind {
	KIND_TASK = SPACE_UNSEEN + 1,
	KIND_MARK
};

/* Each of these is a key, and has no padding. A name is a number among the page's texts. */
struct page_function {
	u32 name, image, kind;
	u32 build; /* 0, unless the name is only an offset, which another build gives another
		      meaning */
};

struct page_task {
	u32 comm, tgid;
};

struct page_line {
	u32 function, file, line;
};

struct page_count {
	u32 node;
	u32 line; /* 1 more than its number; 0 if not known */
	u32 series, task;
	u32 slice;
	u64 count;
};

/* A stretch of the timeline: one epoch, or several in a long session. */
struct page_slice {
	struct span span;
	u64 duration_ns; /* without the gaps between its epochs */
	u64 lost;
};

struct page {
	const struct export_job *job;
	struct matcher matcher;	  /* with a baseline */
	const char *renamed_task; /* the later name of the matcher's renamed program; or NULL */
	struct numbering texts, functions, tasks, lines;
	struct numbering series; /* events as pointers: the profile's, then the baseline's */
	size_t own_series;	 /* how many are the profile's */
	VEC(const struct profile_place *) places; /* one for each line */
	VEC(struct page_slice) slices;		  /* none, if the epochs have no times */
	struct trie nodes;			  /* labelled with keys of @functions */
	VEC(struct page_count) counts;
};

void page_gather(struct page *page, const struct export_job *job);
void page_clear(struct page *page);

/* Reorders the counts. */
void page_pack(struct page *page, struct buffer *packed);

/* For each file with hot lines: its name, and the text around them or why there is none. */
struct json_object *page_sources(const struct page *page);
