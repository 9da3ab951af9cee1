/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work for the image worker, and what to do with each result. Unwind tables have a worker of their
 * own: stacks are truncated until one is done, so it must not wait behind the copying of images.
 */
#pragma once

#include "daemon/settings.h"
#include "daemon/worker/client.h"
#include "libutil/map.h"

/* While this many are unfinished, a new one fails at once. */
#define JOBS_MAX 16384

struct backup;

/* Called once for each job. With a NULL @result the recorder is ending: only release @context. */
typedef void job_done_fn(void *context, const struct worker_result *result);

struct jobs {
	struct backup *backup; /* set by the owner, before the first job */
	int session_dirfd;
	struct worker_limits limits;
	int fd;			   /* polls readable when jobs_collect() has something to do */
	struct worker *workers[2]; /* for images; for tables, from its first job on */
	struct map awaited;	   /* by ticket */
	u64 last_ticket;
	u64 saved_bytes; /* in the image cache, by all jobs so far */
};

/* Forks, unless @settings has in_process. Free even after a failure. */
int jobs_init(struct jobs *jobs, int session_dirfd, const struct settings *settings,
	      struct error *error);
void jobs_free(struct jobs *jobs);

/* Sets the ticket and takes the descriptor. If the job cannot be queued, @done is called at once.
 */
void jobs_submit(struct jobs *jobs, struct worker_job *job, job_done_fn *done, void *context);
void jobs_collect(struct jobs *jobs);

/* Waits as poll() does for a result, and collects. False if none came. */
bool jobs_wait(struct jobs *jobs, int timeout_ms);

/* For when the session's descriptor has come to refer to a new folder. */
void jobs_change_session(struct jobs *jobs);

/* Ends every unfinished job as DB_TIMED_OUT. */
void jobs_abandon(struct jobs *jobs);

/* How many of the jobs up to that ticket are unfinished. */
size_t jobs_left_up_to(const struct jobs *jobs, u64 ticket);
