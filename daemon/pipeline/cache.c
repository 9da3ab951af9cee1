// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices that the image cache, or a part of it, has been removed, and has it made again. */
#include <poll.h>

#include "daemon/messages.h"
#include "daemon/pipeline/upkeep.h"

#define LOOK_INTERVAL_NS (90 * NSEC_PER_MSEC)

/* For each step of mending that is waited for. */
#define PATIENCE_MS 30000
#define MAX_ATTEMPTS 3

/* A failure is kept, and not logged: the session folder may be about to be made again. */
static void reopen(struct pipeline *pipeline)
{
	struct cache_watch *watch = &pipeline->retention.watch;
	struct host *host = &pipeline->host;

	watch->failure = image_cache_reopen(host->cache, pipeline->session->dirfd, &watch->error);
	if (watch->failure)
		return;
	host->cache_generation++;
	backup_note_removal(host->backup);
	jobs_change_session(&pipeline->jobs);
}

static bool is_gone(const struct pipeline *pipeline)
{
	return image_cache_is_gone(pipeline->host.cache, pipeline->session->dirfd);
}

static void on_fetched(struct pipeline *pipeline, void *context, const struct worker_result *result)
{
	AUTO_FREE struct digest *digest = context;

	pipeline->retention.watch.fetching--;
	if (result && (result->identity.state != DB_IDENTIFIED ||
		       !digest_equal(&result->identity.digest, digest)))
		backup_note_loss(pipeline->host.backup, digest);
}

static void on_symbols_fetched(struct pipeline *pipeline, void *context,
			       const struct worker_result *result)
{
	AUTO_FREE struct digest *digest = context;

	pipeline->retention.watch.fetching--;
	if (result)
		backup_hold_image(pipeline->host.backup, digest);
}

static void fetch(void *context, const struct digest *digest, struct worker_job job)
{
	struct digest *wanted = malloc(sizeof(*wanted));
	struct pipeline *pipeline = context;

	if (!wanted)
		return;
	*wanted = *digest;
	pipeline->retention.watch.fetching++;
	jobs_submit(&pipeline->jobs, &job, job.kernel_symbols ? on_symbols_fetched : on_fetched,
		    wanted);
}

static void restore(struct pipeline *pipeline)
{
	struct cache_watch *watch = &pipeline->retention.watch;

	if (!TAKE_AND_SET(watch->has_said, true))
		log_line("files were removed from the image cache, and are being saved again");
	watch->restoring = true;
	pipeline_begin_restoring(pipeline);
}

/* No pass may be running. Returns whether files are missing. */
static bool take_stock(struct pipeline *pipeline, bool all)
{
	struct backup *backup = pipeline->host.backup;

	if (TAKE_AND_SET(pipeline->retention.watch.restoring, false))
		backup_settle(backup);
	backup_fetch(backup, fetch, pipeline);
	return backup_check(backup, all);
}

/* It acts at the second look, since "rm -r" fails if a file appears where it is at work. */
void pipeline_watch_cache(struct pipeline *pipeline)
{
	struct cache_watch *watch = &pipeline->retention.watch;
	u64 now = clock_ns(CLOCK_MONOTONIC);
	bool acts = watch->seems_damaged;

	if (now < watch->look_ns)
		return;
	watch->look_ns = now + LOOK_INTERVAL_NS;
	if (acts && is_gone(pipeline))
		reopen(pipeline);
	watch->seems_damaged = is_gone(pipeline);
	if (watch->seems_damaged || !retention_collect(&pipeline->retention, 0))
		return;
	watch->failure = 0;
	watch->seems_damaged = take_stock(pipeline, false) && !acts;
	if (acts && backup_check(pipeline->host.backup, false))
		restore(pipeline);
}

bool pipeline_cache_is_damaged(const struct pipeline *pipeline)
{
	const struct cache_watch *watch = &pipeline->retention.watch;

	return watch->seems_damaged || watch->restoring || watch->failure;
}

static void await_fetches(struct pipeline *pipeline)
{
	struct pollfd worker = { pipeline->jobs.fd, POLLIN, 0 };

	while (pipeline->retention.watch.fetching &&
	       TEMP_FAILURE_RETRY(poll(&worker, 1, PATIENCE_MS)) > 0)
		jobs_collect(&pipeline->jobs);
}

/* A pass that is merging is not waited for, unless it is in the way. */
static bool make_way(struct pipeline *pipeline)
{
	struct retention *retention = &pipeline->retention;

	if (!retention_collect(retention, 0) && !retention->watch.restoring &&
	    !backup_check(pipeline->host.backup, true))
		return false;
	if (!retention_collect(retention, retention->watch.restoring ? PATIENCE_MS : 0))
		retention_stop(retention);
	return true;
}

void pipeline_mend_cache(struct pipeline *pipeline)
{
	struct cache_watch *watch = &pipeline->retention.watch;

	for (int attempt = 0; attempt <= MAX_ATTEMPTS; attempt++) {
		bool missing;

		watch->failure = 0;
		if (is_gone(pipeline))
			reopen(pipeline);
		if (watch->failure || !make_way(pipeline))
			return;
		missing = take_stock(pipeline, true);
		watch->seems_damaged = false;
		await_fetches(pipeline);
		if (!missing)
			return;
		if (attempt < MAX_ATTEMPTS)
			restore(pipeline);
	}
	watch->failure = error_set(&watch->error, EAGAIN, "its files keep being removed");
}

int pipeline_check_cache(struct pipeline *pipeline, struct error *error)
{
	struct cache_watch *watch = &pipeline->retention.watch;
	size_t losses = backup_losses(pipeline->host.backup);

	watch->has_failed = watch->failure;
	if (watch->failure)
		return error_set(
			error, watch->failure,
			"%s/images was removed while recording, and cannot be made again, so samples will lack names: %s",
			pipeline->session->path, watch->error.text);
	if (losses > TAKE_AND_SET(watch->told_losses, losses))
		return error_set(
			error, ENOENT,
			"files were removed from %s/images while recording, and %zu cannot be saved again, so their samples may lack names; record again",
			pipeline->session->path, losses);
	return 0;
}
