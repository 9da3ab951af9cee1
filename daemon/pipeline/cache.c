// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices that the image cache, or a part of it, has been removed, and has it made again. */
#include "daemon/messages.h"
#include "daemon/pipeline/upkeep.h"

#define LOOK_INTERVAL_NS (90 * NSEC_PER_MSEC)

/* For each step of a repair that is waited for. */
#define TIMEOUT_MS 30000
#define MAX_ATTEMPTS 3

/* A job that saves again what was removed and is not held. */
struct fetch {
	struct upkeep *upkeep;
	struct digest digest;
	bool of_symbols;
};

/* A failure is kept, and not logged: the session folder may be about to be made again. */
static void reopen(struct upkeep *upkeep)
{
	struct cache_watch *watch = &upkeep->watch;
	struct host *host = upkeep->host;

	watch->failure =
		image_cache_reopen(host->cache, upkeep->store->session->dirfd, &watch->error);
	if (watch->failure)
		return;
	host->cache_generation++;
	backup_note_removal(host->backup);
	jobs_change_session(upkeep->jobs);
}

static bool is_gone(const struct upkeep *upkeep)
{
	return image_cache_is_gone(upkeep->host->cache, upkeep->store->session->dirfd);
}

static void on_fetched(void *context, const struct worker_result *result)
{
	AUTO_FREE struct fetch *fetch = context;
	struct backup *backup = fetch->upkeep->host->backup;

	fetch->upkeep->watch.fetching--;
	if (!result)
		return;
	if (fetch->of_symbols)
		backup_hold_image(backup, &fetch->digest);
	else if (result->identity.state != DB_IDENTIFIED ||
		 !digest_equal(&result->identity.digest, &fetch->digest))
		backup_note_loss(backup, &fetch->digest);
}

static void begin_fetch(void *context, const struct digest *digest, struct worker_job job)
{
	struct fetch *fetch = malloc(sizeof(*fetch));
	struct upkeep *upkeep = context;

	if (!fetch)
		return;
	*fetch = (struct fetch){ upkeep, *digest, job.kernel_symbols };
	upkeep->watch.fetching++;
	jobs_submit(upkeep->jobs, &job, on_fetched, fetch);
}

static void restore(struct upkeep *upkeep)
{
	struct cache_watch *watch = &upkeep->watch;

	if (!TAKE_AND_SET(watch->has_logged, true))
		log_line("files were removed from the image cache, and are being saved again");
	watch->restoring = true;
	upkeep_begin_restoring(upkeep);
}

/* No pass may be running. Returns whether files are missing. */
static bool find_missing(struct upkeep *upkeep, bool all)
{
	struct backup *backup = upkeep->host->backup;

	if (TAKE_AND_SET(upkeep->watch.restoring, false))
		backup_end_restore(backup);
	backup_fetch(backup, begin_fetch, upkeep);
	return backup_check(backup, all);
}

/* It acts at the second look, since "rm -r" fails if a file appears where it is at work. */
void upkeep_watch_cache(struct upkeep *upkeep)
{
	struct cache_watch *watch = &upkeep->watch;
	u64 now = clock_ns(CLOCK_MONOTONIC);
	bool acts = watch->seems_damaged;

	if (now < watch->look_ns)
		return;
	watch->look_ns = now + LOOK_INTERVAL_NS;
	if (acts && is_gone(upkeep))
		reopen(upkeep);
	watch->seems_damaged = is_gone(upkeep);
	if (watch->seems_damaged || !retention_collect(&upkeep->retention, 0))
		return;
	watch->failure = 0;
	watch->seems_damaged = find_missing(upkeep, false) && !acts;
	if (acts && backup_check(upkeep->host->backup, false))
		restore(upkeep);
}

bool upkeep_cache_is_damaged(const struct upkeep *upkeep)
{
	const struct cache_watch *watch = &upkeep->watch;

	return watch->seems_damaged || watch->restoring || watch->failure;
}

static void await_fetches(struct upkeep *upkeep)
{
	while (upkeep->watch.fetching && jobs_wait(upkeep->jobs, TIMEOUT_MS))
		continue;
}

/* A pass that is merging is not waited for, unless it is in the way. */
static bool end_blocking_pass(struct upkeep *upkeep)
{
	struct retention *retention = &upkeep->retention;

	if (!retention_collect(retention, 0) && !upkeep->watch.restoring &&
	    !backup_check(upkeep->host->backup, true))
		return false;
	if (!retention_collect(retention, upkeep->watch.restoring ? TIMEOUT_MS : 0))
		retention_stop(retention);
	return true;
}

void upkeep_repair_cache(struct upkeep *upkeep)
{
	struct cache_watch *watch = &upkeep->watch;

	for (int attempt = 0; attempt <= MAX_ATTEMPTS; attempt++) {
		bool missing;

		watch->failure = 0;
		if (is_gone(upkeep))
			reopen(upkeep);
		if (watch->failure || !end_blocking_pass(upkeep))
			return;
		missing = find_missing(upkeep, true);
		watch->seems_damaged = false;
		await_fetches(upkeep);
		if (!missing)
			return;
		if (attempt < MAX_ATTEMPTS)
			restore(upkeep);
	}
	watch->failure = error_set(&watch->error, EAGAIN, "its files keep being removed");
}

int upkeep_check_cache(struct upkeep *upkeep, struct error *error)
{
	struct cache_watch *watch = &upkeep->watch;
	size_t losses = backup_losses(upkeep->host->backup);

	watch->has_failed = watch->failure;
	if (watch->failure)
		return error_set(
			error, watch->failure,
			"%s/images was removed while recording, and cannot be made again, so samples will lack names: %s",
			upkeep->store->session->path, watch->error.text);
	if (losses > TAKE_AND_SET(watch->reported_losses, losses))
		return error_set(
			error, ENOENT,
			"files were removed from %s/images while recording, and %zu cannot be saved again, so their samples may lack names; record again",
			upkeep->store->session->path, losses);
	return 0;
}
