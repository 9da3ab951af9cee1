// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps the image cache's files that are in use, and unmaps those that are pruned. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include "daemon/retention/backup_internal.h"
#include "libsym/jit/jit.h"

/* Beyond these, a removed file can be had only from its original. */
#define MAX_MAPPED 8192
#define MAX_MAPPED_BYTES (SIZE_MAX / 16)
#define MAX_OPEN 64
#define MAX_HELD 65536

#define MAX_ATTEMPTS 3

struct backup *backup_create(struct image_cache *cache)
{
	struct backup *backup = calloc(1, sizeof(*backup));

	if (!backup)
		return NULL;
	backup->cache = cache;
	TAILQ_INIT(&backup->all);
	return backup;
}

static void let_go(struct backup *backup, struct held_file *file)
{
	if (file->data) {
		munmap(TAKE_PTR(file->data), file->size);
		backup->nr_mapped--;
		backup->mapped_bytes -= file->size;
	}
	backup->nr_open -= file->fd >= 0;
	closep(&file->fd);
}

static void let_all_go(struct backup *backup, struct held *held)
{
	vec_for_each(file, &held->files)
		let_go(backup, file);
	vec_free(&held->files);
}

static void forget(struct backup *backup, struct held *held)
{
	let_all_go(backup, held);
	map_remove(&backup->by_digest, &held->digest, sizeof(held->digest));
	TAILQ_REMOVE(&backup->all, held, link);
	free(held->origin);
	free(held);
}

void backup_destroy(struct backup *backup)
{
	if (!backup)
		return;
	map_for_each(entry, &backup->by_digest)
		forget(backup, entry->value);
	map_clear(&backup->by_digest, NULL);
	free(backup);
}

static struct held *find(const struct backup *backup, const struct digest *digest)
{
	return map_get(&backup->by_digest, digest, sizeof(*digest));
}

/* NULL if there is no room. */
static struct held *intern(struct backup *backup, const struct digest *digest)
{
	struct held *held = find(backup, digest);

	if (held || backup->by_digest.count >= MAX_HELD)
		return held;
	held = calloc(1, sizeof(*held));
	if (!held || map_put(&backup->by_digest, digest, sizeof(*digest), held)) {
		free(held);
		return NULL;
	}
	held->digest = *digest;
	TAILQ_INSERT_TAIL(&backup->all, held, link);
	return held;
}

/* An empty one. NULL when out of memory. */
static struct held_file *slot_for(struct backup *backup, struct held *held, const char *part)
{
	vec_for_each(file, &held->files) {
		if (!strcmp(file->part ?: "", part ?: "")) {
			let_go(backup, file);
			return file;
		}
	}
	if (vec_push(&held->files, (struct held_file){ .part = part, .fd = -1 }))
		return NULL;
	return &held->files.items[held->files.count - 1];
}

/* Shared, so that the processes that we fork drop it with the store's mapping. */
static void map_file(struct backup *backup, struct held_file *file, int fd)
{
	void *data;

	if (backup->nr_mapped >= MAX_MAPPED || file->size > MAX_MAPPED_BYTES - backup->mapped_bytes)
		return;
	if (fd >= 0)
		data = mmap(NULL, file->size, PROT_READ, MAP_SHARED, fd, 0);
	else
		data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	if (data == MAP_FAILED)
		return;
	file->data = data;
	backup->nr_mapped++;
	backup->mapped_bytes += file->size;
}

/* If the cache lacks it, what was held before stays so. */
static void hold_part(struct backup *backup, struct held *held, const char *part)
{
	AUTO_CLOSE int fd =
		image_cache_open_part(backup->cache, &held->digest, part, O_RDONLY, CACHE_PRIVATE);
	struct held_file *file;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !status.st_size)
		return;
	file = slot_for(backup, held, part);
	if (!file)
		return;
	file->access = cache_access_of(&status);
	file->size = status.st_size;
	if (held->growing && backup->nr_open < MAX_OPEN) {
		file->fd = TAKE_FD(fd);
		backup->nr_open++;
	} else {
		map_file(backup, file, fd);
	}
}

void backup_hold_again(struct backup *backup, struct held *held)
{
	for (size_t i = 0; i < held->files.count; i++)
		hold_part(backup, held, held->files.items[i].part);
}

static void hold_content(struct backup *backup, struct held *held)
{
	hold_part(backup, held, NULL);
	if (!held->files.count)
		hold_part(backup, held, CACHE_NAMES_PART);
	if (held->files.count)
		held->lost = false;
}

void backup_hold_image(struct backup *backup, const struct digest *digest)
{
	struct held *held = intern(backup, digest);

	if (held)
		hold_content(backup, held);
}

static void hold_debug_file(struct backup *backup, struct held *held)
{
	struct digest debug;
	int ret = image_cache_get_debug(backup->cache, &held->digest, &debug);

	if (!ret || ret == -ENOTUNIQ)
		hold_part(backup, held, CACHE_DEBUG_PART);
	if (!ret)
		backup_hold_image(backup, &debug);
}

/* Any version will do, since the digest decides. */
static void keep_origin(struct held *held, const struct worker_job *job)
{
	size_t size = strlen(job->path) + 1;
	struct worker_job *origin = malloc(sizeof(*origin) + size);

	if (!origin)
		return;
	*origin = *job;
	origin->path = memcpy(origin + 1, job->path, size);
	origin->fd = -1;
	origin->ctime_ns = 0;
	origin->watched = true;
	free(TAKE_AND_SET(held->origin, origin));
}

static void note_unsaved(struct backup *backup)
{
	backup->has_unsaved = true;
	backup->scant_room = image_cache_room(backup->cache);
}

void backup_hold_symbols(struct backup *backup, const struct digest *digest)
{
	struct held *held = intern(backup, digest);

	if (!held)
		return;
	keep_origin(held, &(struct worker_job){ .path = "kallsyms", .kernel_symbols = true });
	held->removals = backup->removals;
	hold_content(backup, held);
	if (!held->files.count)
		note_unsaved(backup);
}

void backup_hold_file(struct backup *backup, const struct worker_job *job,
		      const struct worker_result *result, u64 removals)
{
	struct held *held = intern(backup, &result->identity.digest);

	if (!held)
		return;
	keep_origin(held, job);
	held->removals = removals;
	hold_content(backup, held);
	if (held->files.count) {
		hold_debug_file(backup, held);
		held->attempts = 0;
	} else if (!result->problem[0] && held->attempts < MAX_ATTEMPTS) {
		/* It was saved, and is gone already. */
		backup_note_removal(backup);
	} else {
		backup->may_fetch |= removals < backup->removals;
		note_unsaved(backup);
	}
}

void backup_hold_data(struct backup *backup, const struct digest *digest, const void *data,
		      size_t size)
{
	struct held *held = intern(backup, digest);
	struct held_file *file = held ? slot_for(backup, held, NULL) : NULL;

	if (!file)
		return;
	file->access = CACHE_SHARED;
	file->size = size;
	map_file(backup, file, -1);
	if (file->data)
		memcpy(file->data, data, size);
	backup->unchecked = backup->by_digest.count;
}

/* The log may have left the cache, and have grown there since. */
static void close_log(struct backup *backup, struct held_file *file)
{
	AUTO_CLOSE int fd = TAKE_FD(file->fd);
	struct stat status;

	if (fd < 0)
		return;
	backup->nr_open--;
	if (!fstat(fd, &status))
		file->size = status.st_size;
	map_file(backup, file, fd);
}

void backup_hold_process(struct backup *backup, const struct digest *digest, bool growing)
{
	struct held *held = intern(backup, digest);

	if (!held)
		return;
	held->growing = growing;
	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		hold_part(backup, held, jit_log_parts[i]);
	hold_part(backup, held, CACHE_EXEC_PART);
	vec_for_each(file, &held->files)
		if (!growing)
			close_log(backup, file);
}

void backup_release(struct backup *backup, const struct digest *digest)
{
	struct held *held = find(backup, digest);

	if (!held)
		return;
	let_all_go(backup, held);
	held->missing = false;
	hold_content(backup, held);
	if (held->files.count)
		hold_debug_file(backup, held);
	else
		forget(backup, held);
}

bool backup_is_running(const struct backup *backup, const struct digest *digest)
{
	const struct held *held = find(backup, digest);

	if (!held || !held->origin || !held->origin->pid)
		return true;
	return !kill((pid_t)held->origin->pid, 0) || errno != ESRCH;
}

int backup_mark_growing(const struct backup *backup, struct map *needed)
{
	const struct held *held;
	int ret = 0;

	TAILQ_FOREACH(held, &backup->all, link)
	if (!ret && held->growing)
		ret = image_cache_mark(needed, &held->digest, CACHE_NEEDED | CACHE_LASTING);
	return ret;
}

size_t backup_losses(const struct backup *backup)
{
	const struct held *held;
	size_t count = 0;

	TAILQ_FOREACH(held, &backup->all, link)
	count += held->lost;
	return count;
}

void backup_note_loss(struct backup *backup, const struct digest *digest)
{
	struct held *held = find(backup, digest);

	/* Else it was never saved, and the log has said so. */
	if (!held || !backup->removals)
		return;
	let_all_go(backup, held);
	held->lost = true;
}
