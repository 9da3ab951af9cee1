// SPDX-License-Identifier: GPL-2.0-or-later
/* Orders the work of the store, the images and the upkeep at a round's end, a seal and a close. */
#include <fcntl.h>

#include "daemon/messages.h"
#include "daemon/pipeline/state.h"
#include "libutil/clock.h"

/* The longest that a source holds a sample back after the round in which it was taken. */
#define MAX_DELAY_NS NSEC_PER_SEC

void pipeline_set_property(struct pipeline *pipeline, const char *key, const char *value)
{
	store_set_property(pipeline->store, key, value);
}

int pipeline_open_store(struct pipeline *pipeline, struct error *error)
{
	int ret = store_open(pipeline->store, error);

	if (!ret)
		images_begin_epoch(pipeline->images);
	return ret;
}

/* What a report needs beside the rows reaches the disk before them. */
static void prepare_sync(struct pipeline *pipeline)
{
	upkeep_date_epoch(pipeline->upkeep);
	upkeep_repair_cache(pipeline->upkeep);
	images_sync(pipeline->images);
}

int pipeline_sync(struct pipeline *pipeline, struct error *error)
{
	prepare_sync(pipeline);
	return store_sync(pipeline->store, error) ?: upkeep_check_cache(pipeline->upkeep, error);
}

int pipeline_close_store(struct pipeline *pipeline, struct error *error)
{
	if (!pipeline->store->writer)
		return 0;
	upkeep_leave_store(pipeline->upkeep);
	prepare_sync(pipeline);
	return store_close(pipeline->store, error);
}

int pipeline_finish_store(struct pipeline *pipeline, struct error *error)
{
	const struct store *store = pipeline->store;
	AUTO_CLOSE int store_fd = store->writer ? fcntl(store->fd, F_DUPFD_CLOEXEC, 0) : -1;
	int ret;

	upkeep_await_pass(pipeline->upkeep);
	ret = pipeline_close_store(pipeline, error);
	if (!ret && !pipeline->upkeep->watch.has_failed)
		ret = upkeep_check_cache(pipeline->upkeep, error);
	upkeep_finish(pipeline->upkeep, store_fd);
	return ret;
}

static int leave_overwritten_epoch(struct pipeline *pipeline, struct error *error)
{
	struct totals began = pipeline->store->at_epoch;
	int ret;

	log_line("the file of the open epoch was overwritten");
	pipeline_close_store(pipeline, NULL);
	ret = pipeline_open_store(pipeline, error);
	store_count_removed(pipeline->store, began, pipeline->store->totals, true);
	return ret;
}

/* What was moved keeps its samples. */
static int leave_moved_store(struct pipeline *pipeline, struct error *error)
{
	struct error sealing;

	if (pipeline_close_store(pipeline, &sealing))
		log_line("%s", sealing.text);
	log_info("samples/" SESSION_CURRENT " was moved; recording goes on in a new one");
	return pipeline_open_store(pipeline, error);
}

int pipeline_repair_store(struct pipeline *pipeline, bool counts_loss, struct error *error)
{
	AUTO_CLOSE int store_fd = session_open_current(pipeline->store->session, error);

	if (store_fd < 0)
		return store_fd;
	if (db_writer_is_ruined(pipeline->store->writer))
		return leave_overwritten_epoch(pipeline, error);
	if (db_writer_has_file(pipeline->store->writer))
		return leave_moved_store(pipeline, error);
	upkeep_leave_store(pipeline->upkeep);
	return store_restore(pipeline->store, &store_fd, counts_loss, error);
}

void pipeline_seal(struct pipeline *pipeline)
{
	bool can_wait = pipeline->settings->source.can_wait;

	/* Where the source can wait, epochs do not depend on the worker's speed. */
	while (can_wait && pipeline->jobs->awaited.count && jobs_wait(pipeline->jobs, -1))
		continue;
	store_end_seal(pipeline->store);
	upkeep_date_epoch(pipeline->upkeep);
	if (!store_begin_seal(pipeline->store, images_begin_sync(pipeline->images))) {
		images_cancel_sync(pipeline->images);
		return;
	}
	images_begin_epoch(pipeline->images);
	if (can_wait)
		store_end_seal(pipeline->store);
}

void pipeline_seal_if_due(struct pipeline *pipeline)
{
	if (store_seal_is_due(pipeline->store, pipeline->jobs->awaited.count))
		pipeline_seal(pipeline);
}

void pipeline_enforce_retention(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns)
{
	store_note_idle(pipeline->store, time_ns);
	/* It may also have been waiting for the disk. */
	pipeline_seal_if_due(pipeline);
	upkeep_run(pipeline->upkeep, time_ns, real_time_ns);
}

void pipeline_foresee_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns)
{
	if (store_foresee_clock(pipeline->store, time_ns, real_time_ns) &&
	    store_clock_has_stepped(pipeline->store))
		pipeline_seal(pipeline);
}

void pipeline_end_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns)
{
	/* Then the drain loop, which goes by this machine's clock, leaves the clock to us. */
	bool has_own_clock = pipeline->settings->source.has_own_clock;

	kernel_map_forget(&pipeline->host->kernel, time_ns - MIN(time_ns, MAX_DELAY_NS));
	jit_end_round(pipeline->jit);
	images_end_round(pipeline->images);
	store_end_round(pipeline->store, time_ns, real_time_ns);
	/* A reset can fail to make the next store. */
	if (!pipeline->store->writer) {
		pipeline_open_store(pipeline, NULL);
		return;
	}
	if (has_own_clock && store_clock_has_stepped(pipeline->store))
		pipeline_seal(pipeline);
	pipeline_seal_if_due(pipeline);
	if (has_own_clock)
		pipeline_enforce_retention(pipeline, time_ns, real_time_ns);
}
