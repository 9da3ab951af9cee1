// SPDX-License-Identifier: GPL-2.0-or-later
/* What is merged and what is dropped, in which order. doc/retention.md states the same rules. */
#include "daemon/retention/retention.h"
#include "daemon/worker/internal.h"
#include "libdb/upkeep.h"
#include "libutil/file.h"

/* Epochs are merged within stretches of UTC that are this many seconds long. Each holds the last.
 */
static const u32 widths[] = { 5, 15, 60, 300, 900, 3600, 21600, 86400 };

/* Enough for the libraries that every run uses, and their unwind tables. */
#define HANDY_BYTES (32 << 20)

struct pass {
	struct retention_task *task;
	struct retention_outcome *outcome;
	struct db_upkeep store;
	struct db_dropped dropped;
	struct image_cache *cache;
	struct map present_ns; /* by each epoch's own clock */
	u64 cache_bytes, other_bytes;
	u64 lasting_bytes;	       /* of the cache, as of its last pruning */
	size_t dropped_before_pruning; /* SIZE_MAX until the cache has been pruned */
};

/* Which epochs a sweep may merge, and when it has done enough. */
struct sweep {
	u64 width_ns;
	u64 least_age_ns, before_sequence;
	u64 enough_bytes;
};

static bool has_limits(const struct retention_task *task)
{
	return task->limits.bytes || task->limits.age_ns;
}

static void note(struct pass *pass, int ret)
{
	if (ret < 0 && !pass->outcome->error)
		pass->outcome->error = ret;
}

/* By the clock that dated @entry. */
static u64 ago(const struct pass *pass, const struct db_entry *entry, u64 age_ns)
{
	const u64 *own = map_get(&pass->present_ns, &entry->sequence, sizeof(entry->sequence));
	u64 now_ns = own ? *own : pass->task->now_ns;

	return now_ns - MIN(age_ns, now_ns);
}

static u64 stretch_of(const struct db_entry *entry, u64 width_ns)
{
	return (entry->first_ns + (entry->last_ns - entry->first_ns) / 2) / width_ns;
}

/* Epochs are dropped whole, so none may grow to be a large part of the store. */
static size_t run_at(const struct pass *pass, const struct sweep *sweep, size_t index)
{
	const struct db_entry *first = &pass->store.entries.items[index];
	u64 room = pass->task->limits.bytes / 16 ?: UINT64_MAX;
	u64 stretch = stretch_of(first, sweep->width_ns);
	size_t count = 0;

	if (stretch >= ago(pass, first, sweep->least_age_ns) / sweep->width_ns)
		return 0;
	for (; index + count < pass->store.entries.count; count++) {
		const struct db_entry *entry = &first[count];

		if (entry->sequence >= sweep->before_sequence || entry->bytes > room ||
		    entry->condition != DB_MERGEABLE ||
		    (entry->first_ns && stretch_of(entry, sweep->width_ns) != stretch))
			break;
		room -= entry->bytes;
	}
	return count;
}

static void merge(struct pass *pass, const struct sweep *sweep)
{
	struct db_upkeep *store = &pass->store;

	for (size_t i = 0; i < store->entries.count && store->bytes > sweep->enough_bytes; i++) {
		size_t count = run_at(pass, sweep, i);
		int merged = count > 1 ? db_merge(store, i, count) : 1;

		note(pass, merged);
		if (merged < 0)
			return;
		pass->outcome->merged += merged > 1 ? merged : 0;
	}
}

/* All among the first @count that is not foreign; from the back, so that indexes hold. */
static void drop(struct pass *pass, size_t count)
{
	while (count) {
		size_t first = count;

		while (first && pass->store.entries.items[first - 1].condition != DB_FOREIGN)
			first--;
		if (first < count)
			note(pass, db_drop(&pass->store, first, count - first, &pass->dropped));
		count = first - (first > 0);
	}
}

/* An epoch with no time goes with its successor. */
static size_t count_expired(const struct pass *pass)
{
	const struct db_upkeep *store = &pass->store;
	size_t count = 0;

	for (size_t i = 0; i < store->entries.count; i++) {
		const struct db_entry *entry = &store->entries.items[i];

		if (!entry->last_ns)
			continue;
		if (entry->last_ns >= ago(pass, entry, pass->task->limits.age_ns))
			break;
		count = i + 1;
	}
	return count;
}

static void keep_age(struct pass *pass)
{
	u64 age_ns = pass->task->limits.age_ns;
	struct sweep sweep = { .least_age_ns = age_ns / 4, .before_sequence = UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (widths[i] * NSEC_PER_SEC <= age_ns / RETENTION_STEPS)
			sweep.width_ns = widths[i] * NSEC_PER_SEC;
	drop(pass, count_expired(pass));
	if (sweep.width_ns)
		merge(pass, &sweep);
}

/* The first of the newest epochs that take @bytes together. */
static u64 newest_within(const struct db_upkeep *store, u64 bytes)
{
	u64 sequence = UINT64_MAX;

	for (size_t i = store->entries.count; i-- && store->entries.items[i].bytes <= bytes;) {
		bytes -= store->entries.items[i].bytes;
		sequence = store->entries.items[i].sequence;
	}
	return sequence;
}

static void shrink_store(struct pass *pass, u64 bytes)
{
	const struct db_upkeep *store = &pass->store;
	struct sweep sweep = { .before_sequence = newest_within(store, bytes / 4),
			       .enough_bytes = bytes };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		sweep.width_ns = widths[i] * NSEC_PER_SEC;
		sweep.least_age_ns = 2 * sweep.width_ns;
		merge(pass, &sweep);
	}
	/* Where merging failed for want of memory, say, the limit still holds. */
	for (u64 left = store->bytes; left > bytes && count < store->entries.count; count++)
		if (store->entries.items[count].condition != DB_FOREIGN)
			left -= MIN(left, store->entries.items[count].bytes);
	drop(pass, count);
}

static void note_pruned(void *task, const struct digest *digest)
{
	write_all(((const struct retention_task *)task)->pruned_fd, digest, sizeof(*digest));
}

static int list_needs(const struct retention_task *task, struct map *needed)
{
	map_for_each(entry, &task->in_use)
		if (map_put(needed, entry->key, entry->key_size, entry->value))
			return -ENOMEM;
	return retention_list_needs(task->session_fd, needed, task->most_epochs);
}

/* Removes what no sample needs, and then as much more as @bytes calls for. */
static void prune_cache(struct pass *pass, u64 bytes)
{
	struct cache_pruning pruning = {
		.spared_ns = pass->task->spared_ns,
		.limit = bytes,
		.handy_bytes = has_limits(pass->task) ? 0 : HANDY_BYTES,
		.save_names = pass->task->in_process ? NULL : save_names_of_copy,
		.removing = note_pruned,
		.context = pass->task,
	};
	struct map needed = { 0 };
	int ret;

	if (pass->dropped_before_pruning == pass->dropped.epochs && pass->cache_bytes <= bytes)
		return;
	pass->dropped_before_pruning = pass->dropped.epochs;
	/* Without the whole list, anything may be needed. */
	pruning.needed = list_needs(pass->task, &needed) ? NULL : &needed;
	ret = image_cache_prune(pass->cache, &pruning);
	map_clear(&needed, NULL);
	pass->outcome->evicted += pruning.evicted;
	if (ret) {
		note(pass, ret);
		return;
	}
	pass->cache_bytes = pruning.bytes;
	pass->lasting_bytes = pruning.lasting_bytes;
}

/* Names leave only with the samples that need them. */
static void shrink_names(struct pass *pass, u64 bytes)
{
	while (!pass->outcome->error && pass->cache_bytes > bytes &&
	       pass->cache_bytes - pass->lasting_bytes > bytes / 2) {
		size_t count = pass->store.entries.count, before = pass->dropped.epochs;

		/* The first may only tally earlier drops. */
		if (count < 4)
			return;
		drop(pass, 2 + count / 8);
		if (pass->dropped.epochs == before)
			return;
		prune_cache(pass, bytes);
	}
}

static u64 total(const struct pass *pass)
{
	return pass->store.bytes + pass->cache_bytes + pass->other_bytes;
}

/* The last eighth is for what is written between passes. Each that acts makes room for several. */
static void keep_size(struct pass *pass)
{
	u64 most = pass->task->limits.bytes, room = most / 4 * 3, cache_room;

	if (total(pass) <= most / 8 * 7)
		return;
	room -= MIN(room, pass->other_bytes);
	prune_cache(pass, UINT64_MAX);
	shrink_store(pass, room - MIN(pass->cache_bytes, room / 2));
	cache_room = MAX(room - MIN(room, pass->store.bytes), room / 2);
	prune_cache(pass, cache_room);
	shrink_names(pass, cache_room);
}

static u64 other_bytes(const struct retention_task *task)
{
	AUTO_CLOSE int samples =
		openat(task->session_fd, "samples", O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat folder = { 0 };

	fstat(task->store_fd, &folder);
	return retention_log_bytes(samples) + (u64)folder.st_blocks * S_BLKSIZE;
}

static void keep_limits(struct pass *pass)
{
	const struct retention_task *task = pass->task;
	int ret = db_upkeep_begin(&pass->store, task->store_fd, task->open_sequence);

	if (!ret)
		ret = retention_date_epochs(task, &pass->store, &pass->present_ns);
	note(pass, ret);
	if (ret)
		return;
	if (task->limits.age_ns)
		keep_age(pass);
	pass->other_bytes = other_bytes(task);
	if (pass->dropped.epochs || task->prunes)
		prune_cache(pass, task->limits.bytes ? UINT64_MAX : RETENTION_CACHE_BYTES);
	else
		pass->cache_bytes = image_cache_size(pass->cache);
	if (task->limits.bytes)
		keep_size(pass);
	pass->outcome->bytes = total(pass);
}

void retention_run_pass(struct retention_task *task, struct retention_outcome *outcome)
{
	struct pass pass = { task, outcome, .dropped_before_pruning = SIZE_MAX };

	*outcome = (struct retention_outcome){ 0 };
	outcome->error = image_cache_open(&pass.cache, task->session_fd, true, NULL);
	if (outcome->error)
		return;
	if (has_limits(task))
		keep_limits(&pass);
	else
		prune_cache(&pass, RETENTION_CACHE_BYTES);
	outcome->dropped_samples = pass.dropped.samples;
	outcome->dropped_until_ns = pass.dropped.last_ns;
	outcome->dropped_epochs = pass.dropped.epochs;
	outcome->unreadable_epochs = pass.dropped.unreadable;
	image_cache_close(pass.cache);
	map_clear(&pass.present_ns, free);
	db_upkeep_free(&pass.store);
}
