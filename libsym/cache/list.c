// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists and measures what the image cache made in its folder. */
#include "libsym/cache/layout.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define TABLE_PREFIX "unwind-"

static void free_item(void *pointer)
{
	struct cache_item *item = pointer;

	if (!item)
		return;
	vec_for_each(file, &item->files)
		free(file->name);
	vec_free(&item->files);
	free(item);
}

void cache_list_free(struct map *items)
{
	map_clear(items, free_item);
}

static int role_of(const char *part)
{
	if (!part)
		return CACHE_COPY;
	if (!strcmp(part, CACHE_NAMES_PART))
		return CACHE_NAMES;
	return strncmp(part, TABLE_PREFIX, strlen(TABLE_PREFIX)) != 0 ? CACHE_OTHER : CACHE_TABLE;
}

static int add_file(struct map *items, const char *name, const struct cache_entry *entry,
		    const struct stat *status)
{
	struct map_entry *slot = map_intern(items, &entry->digest, sizeof(entry->digest));
	struct cache_file file = { .bytes = ALIGN_UP((u64)status->st_size, CACHE_BLOCK_SIZE),
				   .role = role_of(entry->part) };
	struct cache_item *item;

	if (slot && !slot->value)
		slot->value = calloc(1, sizeof(*item));
	item = slot ? slot->value : NULL;
	file.name = strdup(name);
	if (!item || !file.name || vec_push(&item->files, file)) {
		free(file.name);
		return -ENOMEM;
	}
	item->digest = entry->digest;
	item->bytes += file.bytes;
	item->used_ns = MAX(item->used_ns, timespec_ns(status->st_mtim));
	return 0;
}

static int add_if_ours(struct map *items, int dirfd, const char *name)
{
	struct cache_entry entry;
	struct cache_name parsed;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	snprintf(parsed.text, sizeof(parsed.text), "%s", name);
	if (!cache_parse_name(&parsed, &entry))
		return 0;
	fd = cache_open_file(dirfd, name, O_RDONLY);
	if (fd < 0 || !cache_recognises(dirfd, fd, &entry) || fstat(fd, &status))
		return 0;
	return add_file(items, name, &entry, &status);
}

int cache_list(const struct image_cache *cache, struct map *items)
{
	AUTO_CLOSEDIR DIR *folder = opendir_at(cache->dirfd, ".");
	int ret = folder ? 0 : negative_errno(errno);

	for (struct dirent *file; folder && !ret && (file = readdir(folder));) {
		cache_remove_if_abandoned(cache->dirfd, file->d_name);
		ret = add_if_ours(items, cache->dirfd, file->d_name);
	}
	return ret;
}

static bool keep_any(void *context UNUSED, const struct digest *digest UNUSED,
		     const struct cache_origin *origin UNUSED)
{
	return true;
}

u64 image_cache_size(struct image_cache *cache)
{
	CLEANUP(cache_list_free) struct map items = { 0 };
	u64 bytes = (u64)cache_sift_keys(cache, keep_any, NULL, SIZE_MAX) * CACHE_BLOCK_SIZE;

	if (!cache_list(cache, &items))
		map_for_each(entry, &items)
			bytes += ((const struct cache_item *)entry->value)->bytes;
	return bytes;
}
