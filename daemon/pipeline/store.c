// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens and closes samples/current, and accounts in it for the samples that have no row. */
#include "daemon/pipeline/store.h"

#include <inttypes.h>

#include "daemon/bus_error.h"
#include "daemon/messages.h"

static const char *const loss_names[NR_LOSSES] = {
	[LOSS_OVERFLOW] = DB_LOST_PREFIX "overflow",
	[LOSS_THROTTLED] = DB_LOST_PREFIX "throttled",
	[LOSS_MMAP_BUSY] = DB_LOST_PREFIX "mmap_busy",
	[LOSS_NO_MM] = DB_LOST_PREFIX "no_mm",
	[LOSS_NO_MAPPING] = DB_LOST_PREFIX "no_mapping",
	[LOSS_INVALID_PC] = DB_LOST_PREFIX "invalid_pc",
	[LOSS_SKID] = DB_LOST_PREFIX "skid",
	[LOSS_DISK_FULL] = DB_LOST_PREFIX "disk_full",
	[LOSS_NO_MEMORY] = DB_LOST_PREFIX "no_memory",
	[LOSS_OTHER] = DB_LOST_PREFIX "other",
};

void store_set_property(struct store *store, const char *key, const char *value)
{
	struct map_entry *property = map_intern(&store->properties, key, strlen(key));
	char *copy = strdup(value);

	if (!property || !copy) {
		free(copy);
		free(map_remove(&store->properties, key, strlen(key)));
		return;
	}
	free(property->value);
	property->value = copy;
	if (store->writer)
		db_set_property(store->writer, key, value);
}

static void set_separation(struct store *store)
{
	const struct settings *settings = store->settings;
	char list[sizeof(",lib,kernel,thread,cpu")] = "";

	snprintf(list, sizeof(list), "%s%s%s%s",
		 settings->separate_lib || settings->separate_kernel ? ",lib" : "",
		 settings->separate_kernel ? ",kernel" : "",
		 settings->separate_thread ? ",thread" : "", settings->separate_cpu ? ",cpu" : "");
	store_set_property(store, "separate", list + (*list == ','));
}

void store_init(struct store *store, const struct settings *settings, const struct session *session)
{
	*store = (struct store){ settings, session, .fd = -1, .earliest_ns = FOREVER };
	set_separation(store);
}

void store_free(struct store *store)
{
	map_clear(&store->properties, free);
}

/* So that losses can be counted on a full disk. */
static int create_tallies(struct store *store)
{
	int ret = db_add_tally(store->writer, DB_FILTERED, 0)
			  ?: db_add_tally(store->writer, DB_DERIVED_FROM, 0);

	for (size_t i = 0; i < NR_LOSSES; i++)
		ret = ret ?: db_add_tally(store->writer, loss_names[i], 0);
	return ret;
}

/* Adds what was lost or filtered while the store was closed. */
static void flush_pending_losses(struct store *store)
{
	const struct totals *now = &store->totals, *then = &store->at_close;

	db_add_tally(store->writer, DB_FILTERED, now->filtered - then->filtered);
	for (size_t i = 0; i < NR_LOSSES; i++)
		db_add_tally(store->writer, loss_names[i], now->lost[i] - then->lost[i]);
}

/* A guest leaves the process's signals alone. */
static void guard(const struct store *store, struct db_writer *writer)
{
	if (!store->settings->in_process)
		bus_error_guard(writer);
}

int store_open(struct store *store, struct error *error)
{
	const struct session *session = store->session;
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "%s/samples/" SESSION_CURRENT, session->path);
	store->fd = session_open_current(session, error);
	if (store->fd < 0)
		return store->fd;
	ret = db_writer_open_after(&store->writer, store->fd, path, session->last_sequence, error);
	if (ret) {
		closep(&store->fd);
		return ret;
	}
	ret = create_tallies(store);
	map_for_each(property, &store->properties)
		ret = ret ?: db_set_property(store->writer, property->key, property->value);
	if (ret) {
		db_writer_close(TAKE_PTR(store->writer), NULL);
		closep(&store->fd);
		return error_errno(error, ret, "cannot write to %s", path);
	}
	guard(store, store->writer);
	flush_pending_losses(store);
	store_begin_epoch(store);
	store->at_epoch = store->at_close;
	return 0;
}

int store_close(struct store *store, struct error *error)
{
	int ret;

	store->at_close = store->totals;
	ret = db_writer_close(TAKE_PTR(store->writer), error);
	guard(store, NULL);
	closep(&store->fd);
	return ret;
}

bool store_has_file(const struct store *store)
{
	return store->writer && db_writer_has_file(store->writer);
}

bool store_is_intact(const struct store *store)
{
	if (!store->writer)
		return true;
	return db_writer_has_file(store->writer) &&
	       is_named(store->fd, store->session->samples_fd, SESSION_CURRENT);
}

int store_sync(struct store *store, struct error *error)
{
	int dropped = TAKE_AND_SET(store->error, 0);
	int ret = store->writer ? db_writer_sync(store->writer, error) : 0;

	if (ret || !dropped)
		return ret;
	return error_set(
		error, dropped,
		"samples were lost: cannot add to %s/samples/current (%s); what it holds is readable, and recording resumes when there is room",
		store->session->path, strerror(-dropped));
}

void store_add_tally(struct store *store, const char *name, u64 amount)
{
	if (store->writer)
		db_add_tally(store->writer, name, amount);
}

void store_count_filtered(struct store *store)
{
	store->totals.filtered++;
	store_add_tally(store, DB_FILTERED, 1);
}

void store_count_lost(struct store *store, enum loss cause, u64 count)
{
	store->totals.lost[cause] += count;
	store_add_tally(store, loss_names[cause], count);
}

void store_count_refused(struct store *store, int code, u64 count)
{
	if (!TAKE_AND_SET(store->error, code))
		log_line("losing samples: cannot add to %s/samples/current: %s",
			 store->session->path, strerror(-code));
	store_count_lost(store, code == -ENOMEM ? LOSS_NO_MEMORY : LOSS_DISK_FULL, count);
}

static u64 taken(const struct totals *totals)
{
	return totals->stored + totals->filtered + totals_lost(totals);
}

void store_count_removed(struct store *store, struct totals from, struct totals to, bool as_lost)
{
	u64 stored = to.stored - from.stored, all = taken(&to) - taken(&from);

	if (all)
		log_line("%" PRIu64 " samples were removed from samples/" SESSION_CURRENT, all);
	if (!all || !as_lost || !store->writer)
		return;
	db_add_tally(store->writer, DB_LOST_PREFIX "removed", all);
	store->totals.stored -= stored;
	store->totals.lost[LOSS_OTHER] += stored;
}

int store_restore(struct store *store, int *fd, bool counts_loss, struct error *error)
{
	int ret = db_writer_restore(store->writer, *fd, error);

	if (ret < 0)
		return ret;
	closep(&store->fd);
	store->fd = TAKE_FD(*fd);
	store->retry_ns = 0;
	log_line("the open epoch had lost its file, and has been written again");
	if (ret)
		return 0;
	store_count_removed(store, store->at_close, store->at_epoch, counts_loss);
	store->at_epoch = store->at_close;
	return 0;
}
