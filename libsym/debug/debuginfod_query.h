/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request to debuginfod servers, made in a child process that can be abandoned. */
#pragma once

#include <limits.h>

#include "libutil/base.h"

/* A download is alive while it gains this much within the time allowed. */
#define QUERY_STEP (100 << 10)

/* Small enough for a pipe to pass it whole. */
struct query_news {
	bool finished;
	int result;	 /* then 0, -ENOENT if the servers lack the file, or why they did not say */
	char text[2048]; /* the file's path once finished; before, the URL that is being read */
};

struct query {
	pid_t child;
	int fd; /* readable when there is news; negative once it has ended */
	struct query_news news;
};

struct query_request {
	const char *urls, *build_id;
	const char *cache; /* a folder in place of the user's cache, or NULL */
};

/* Loads libdebuginfod. Call it before the others. */
int query_prepare(void);

/* A query that cannot be started has finished with an error. */
void query_start(struct query *query, const struct query_request *request);
void query_read_news(struct query *query);
void query_end(struct query *query);

/*
 * In place of those three, where no child may be started: asks all of DEBUGINFOD_URLS. Returns a
 * descriptor, or -ETIME if no answer came in that time. One thread at a time may call it.
 */
int query_here(const char *build_id, u64 timeout_ns);
