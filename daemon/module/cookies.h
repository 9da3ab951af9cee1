/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the driver's cookies stand for. */
#pragma once

#include "daemon/module/unwind_upload.h"
#include "daemon/module/versions.h"
#include "daemon/services.h"

struct cookie {
	struct image *image; /* NULL for anonymous memory, which has one for each process */
	const char *name;
	u64 start, end;
	struct op_table_key key; /* of its unwind table */
};

/* A prime, since one CPU's cookies are as far apart as there are CPUs. */
#define NR_RECENT_COOKIES 251

struct recent_cookie {
	u64 value;
	const struct cookie *cookie; /* NULL if this entry is free */
};

struct cookies {
	struct host *host;
	struct images *images;

	struct map by_value;
	struct recent_cookie recent[NR_RECENT_COOKIES];
	struct map files; /* images by version, so that all CPUs' cookies share one */
	struct versions versions;
	struct cookie unknown;
	struct uploader *uploader; /* NULL in a replay */
	const struct task *task;   /* the one that the stream is telling of */
};

int cookies_init(struct cookies *cookies, const struct services *services,
		 struct uploader *uploader, const struct task *task);
void cookies_free(struct cookies *cookies);

/* Without memory, the cookie just stays unknown. */
void cookies_define(struct cookies *cookies, const struct op_cookie *definition, const char *path);

/* The driver has no unwind table for this one. */
void cookies_want_table(struct cookies *cookies, u64 value);

const struct cookie *cookies_search(struct cookies *cookies, u64 value);

/* Never NULL: an undefined cookie stands for "[unknown]". It lasts until the next definition. */
static inline const struct cookie *cookies_find(struct cookies *cookies, u64 value)
{
	struct recent_cookie *recent = &cookies->recent[value % NR_RECENT_COOKIES];

	if (recent->value != value || !recent->cookie)
		*recent = (struct recent_cookie){ value, cookies_search(cookies, value) };
	return recent->cookie;
}

/* Offsets in unknown code mean nothing, so they all count as 0. */
static inline u64 cookies_offset_mask(const struct cookies *cookies, const struct cookie *cookie)
{
	return cookie == &cookies->unknown ? 0 : UINT64_MAX;
}

/* The image is NULL when out of memory. */
static inline struct frame cookies_frame(struct cookies *cookies, const struct cookie *cookie,
					 u64 pc, const struct task *task, u64 time_ns)
{
	if (cookie->image)
		return (struct frame){ cookie->image, pc & cookies_offset_mask(cookies, cookie) };
	return (struct frame){ images_anonymous(cookies->images, task, cookie->name, cookie->start,
						cookie->end, time_ns),
			       pc };
}
