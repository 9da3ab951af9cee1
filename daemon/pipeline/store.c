// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens and closes samples/current, and goes on in a new one if that is removed or moved. */
#include <inttypes.h>

#include "daemon/bus_error.h"
#include "daemon/messages.h"
#include "daemon/pipeline/internal.h"

/* A guest leaves the process's signals alone. */
static void guard(const struct pipeline *pipeline, struct db_writer *writer)
{
	if (!pipeline->settings->in_process)
		bus_error_guard(writer);
}

int pipeline_open_store(struct pipeline *pipeline, struct error *error)
{
	const struct session *session = pipeline->session;
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "%s/samples/" SESSION_CURRENT, session->path);
	pipeline->store_fd = session_open_current(session, error);
	if (pipeline->store_fd < 0)
		return pipeline->store_fd;
	ret = db_writer_open_after(&pipeline->writer, pipeline->store_fd, path,
				   session->last_sequence, error);
	if (ret) {
		closep(&pipeline->store_fd);
		return ret;
	}
	ret = pipeline_open_tallies(pipeline);
	map_for_each(property, &pipeline->properties)
		ret = ret ?: db_set_property(pipeline->writer, property->key, property->value);
	if (ret) {
		db_writer_close(TAKE_PTR(pipeline->writer), NULL);
		closep(&pipeline->store_fd);
		return error_errno(error, ret, "cannot write to %s", path);
	}
	guard(pipeline, pipeline->writer);
	pipeline_tally_arrears(pipeline);
	pipeline_begin_epoch(pipeline);
	pipeline->sealed = pipeline->tallied;
	return 0;
}

int pipeline_close_store(struct pipeline *pipeline, struct error *error)
{
	int ret;

	if (!pipeline->writer)
		return 0;
	pipeline_stop_tending(pipeline);
	pipeline_sync_images(pipeline);
	pipeline->tallied = pipeline->totals;
	ret = db_writer_close(TAKE_PTR(pipeline->writer), error);
	guard(pipeline, NULL);
	closep(&pipeline->store_fd);
	return ret;
}

bool pipeline_store_has_file(const struct pipeline *pipeline)
{
	return pipeline->writer && db_writer_has_file(pipeline->writer);
}

bool pipeline_store_is_intact(const struct pipeline *pipeline)
{
	if (!pipeline->writer)
		return true;
	return db_writer_has_file(pipeline->writer) &&
	       is_named(pipeline->store_fd, pipeline->session->samples_fd, SESSION_CURRENT);
}

static u64 taken(const struct totals *totals)
{
	return totals->stored + totals->filtered + totals_lost(totals);
}

/* For the samples that were taken between two readings of the totals. */
static void account_for_removed(struct pipeline *pipeline, struct totals from, struct totals to,
				bool as_lost)
{
	u64 stored = to.stored - from.stored, all = taken(&to) - taken(&from);

	if (all)
		log_line("%" PRIu64 " samples were removed from samples/" SESSION_CURRENT, all);
	if (!all || !as_lost || !pipeline->writer)
		return;
	db_add_tally(pipeline->writer, DB_LOST_PREFIX "removed", all);
	pipeline->totals.stored -= stored;
	pipeline->totals.lost[LOSS_OTHER] += stored;
}

static int leave_ruined_epoch(struct pipeline *pipeline, struct error *error)
{
	struct totals began = pipeline->sealed;
	int ret;

	log_line("the file of the open epoch was overwritten");
	pipeline_close_store(pipeline, NULL);
	ret = pipeline_open_store(pipeline, error);
	account_for_removed(pipeline, began, pipeline->totals, true);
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
	AUTO_CLOSE int store_fd = session_open_current(pipeline->session, error);
	int ret;

	if (store_fd < 0)
		return store_fd;
	if (db_writer_is_ruined(pipeline->writer))
		return leave_ruined_epoch(pipeline, error);
	if (db_writer_has_file(pipeline->writer))
		return leave_moved_store(pipeline, error);
	pipeline_stop_tending(pipeline);
	ret = db_writer_restore(pipeline->writer, store_fd, error);
	if (ret < 0)
		return ret;
	closep(&pipeline->store_fd);
	pipeline->store_fd = TAKE_FD(store_fd);
	pipeline->retry_ns = 0;
	log_line("the open epoch had lost its file, and has been written again");
	if (ret)
		return 0;
	account_for_removed(pipeline, pipeline->tallied, pipeline->sealed, counts_loss);
	pipeline->sealed = pipeline->tallied;
	return 0;
}
