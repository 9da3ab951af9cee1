// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out which of the held files have left the image cache, and puts them back. */
#include <fcntl.h>

#include "daemon/retention/backup_internal.h"
#include "libutil/clock.h"

/* The drain loop's time, for each look. */
#define CHECK_NS NSEC_PER_MSEC

#define MAX_RESTORES 3

/* Less is not worth another try at what found the disk full. */
#define LEAST_ROOM (256 << 10)

u64 backup_removals(const struct backup *backup)
{
	return backup->removals;
}

void backup_note_removal(struct backup *backup)
{
	backup->removals++;
	backup->may_fetch = true;
	backup->unchecked = backup->by_digest.count;
}

static u64 size_now(const struct held_file *file)
{
	struct stat status;

	return file->fd >= 0 && !fstat(file->fd, &status) ? (u64)status.st_size : file->size;
}

static bool is_in_cache(const struct backup *backup, const struct held *held,
			const struct held_file *file)
{
	u64 size = size_now(file);
	AUTO_CLOSE int fd = image_cache_open_part(backup->cache, &held->digest, file->part,
						  O_RDONLY, CACHE_PRIVATE);
	struct stat status;

	/* Such as a lack of descriptors, which says nothing. */
	if (fd < 0)
		return fd != -ENOENT && fd != -EBADMSG && fd != -ESTALE;
	if (fstat(fd, &status))
		return true;
	if (!file->part)
		return (u64)status.st_size == size;
	return !held->growing || (u64)status.st_size >= size;
}

static bool is_whole(const struct backup *backup, const struct held *held)
{
	vec_for_each(file, &held->files)
		if (!is_in_cache(backup, held, file))
			return false;
	return true;
}

static void check_next(struct backup *backup)
{
	struct held *held = TAILQ_FIRST(&backup->all);

	backup->unchecked--;
	if (!held)
		return;
	TAILQ_REMOVE(&backup->all, held, link);
	TAILQ_INSERT_TAIL(&backup->all, held, link);
	if (held->missing || is_whole(backup, held))
		return;
	held->missing = true;
	if (!TAKE_AND_SET(backup->has_missing, true))
		backup_note_removal(backup);
}

bool backup_check(struct backup *backup, bool all)
{
	u64 until_ns = clock_ns(CLOCK_MONOTONIC) + CHECK_NS;

	if (all || !backup->unchecked) {
		u64 stamp = image_cache_stamp(backup->cache);

		if (TAKE_AND_SET(backup->stamp, stamp) != stamp || all)
			backup->unchecked = backup->by_digest.count;
	}
	while (backup->unchecked && (all || clock_ns(CLOCK_MONOTONIC) < until_ns))
		check_next(backup);
	return backup->has_missing;
}

static int restore_file(const struct backup *backup, const struct held *held,
			const struct held_file *file)
{
	AUTO_BLOB struct blob log = { 0 };
	int ret;

	if (is_in_cache(backup, held, file))
		return 0;
	if (file->data)
		return image_cache_restore(backup->cache, &held->digest, file->part, file->data,
					   file->size, file->access);
	ret = file->fd < 0 ? -ENODATA : blob_from_fd(&log, file->fd, BLOB_STABLE);
	if (ret)
		return ret;
	return image_cache_restore(backup->cache, &held->digest, file->part, log.data, log.size,
				   file->access);
}

static int restore_some(const struct backup *backup, bool parts)
{
	const struct held *held;
	int first = 0;

	TAILQ_FOREACH(held, &backup->all, link)
	{
		vec_for_each(file, &held->files) {
			int ret = 0;

			if (held->missing && parts == (file->part != NULL))
				ret = restore_file(backup, held, file);
			first = first ?: ret;
		}
	}
	return first;
}

/* Images first: a part may be recognised by the image that it names. */
int backup_restore(const struct backup *backup)
{
	int images = restore_some(backup, false);
	int parts = restore_some(backup, true);

	image_cache_sync(backup->cache, NULL, 0);
	return images ?: parts;
}

static bool can_restore(const struct held *held)
{
	vec_for_each(file, &held->files)
		if (!file->data && file->fd < 0)
			return false;
	return true;
}

/* It gets further tries, since it may have been removed again meanwhile. */
static void settle_missing(struct backup *backup, struct held *held)
{
	if (is_whole(backup, held)) {
		backup_hold_again(backup, held);
		held->missing = held->lost = false;
		held->attempts = 0;
	} else if (!can_restore(held) || ++held->attempts >= MAX_RESTORES) {
		backup_note_loss(backup, &held->digest);
		held->missing = false;
		held->removals = 0;
		backup->may_fetch = true;
	}
}

void backup_end_restore(struct backup *backup)
{
	struct held *held;

	backup->has_missing = false;
	TAILQ_FOREACH(held, &backup->all, link)
	{
		if (held->missing)
			settle_missing(backup, held);
		backup->has_missing |= held->missing;
	}
}

static bool has_gained_room(struct backup *backup)
{
	u64 room = backup->has_unsaved ? image_cache_room(backup->cache) : 0;

	if (room / 2 <= backup->scant_room || room < LEAST_ROOM)
		return false;
	backup->has_unsaved = false;
	return true;
}

void backup_fetch(struct backup *backup, backup_fetch_fn *fetch, void *context)
{
	bool all = has_gained_room(backup);
	struct held *held;

	if (!TAKE_AND_SET(backup->may_fetch, false) && !all)
		return;
	TAILQ_FOREACH(held, &backup->all, link)
	{
		if (held->files.count || !held->origin ||
		    (!all && held->removals >= backup->removals))
			continue;
		held->removals = backup->removals;
		held->attempts++;
		fetch(context, &held->digest, *held->origin);
	}
}
