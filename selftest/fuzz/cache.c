// SPDX-License-Identifier: GPL-2.0-or-later
/* A file that lies in the image cache's folder, under each kind of name. */
#include <zstd.h>

#include "libsym/cache/layout.h"
#include "libsym/cache/skeleton.h"
#include "libutil/file.h"
#include "selftest/fuzz/fuzz.h"

#define ZEROS "00000000000000000000000000000000"
#define MAX_FILE_BYTES (1 << 24)

static const char *const names[] = {
	"images/" ZEROS,
	"images/" ZEROS ".debug",
	"images/" ZEROS ".text",
	"images/" ZEROS ".jit-exec",
	"images/" ZEROS ".jit-map",
	"images/" ZEROS ".unwind-1",
	"images/" ZEROS ".names",
	"images/keys/" ZEROS ".key",
	"images/draft.1.2",
};

/* No mutation would get past the compression. */
static bool is_skeleton(const u8 *data, size_t size)
{
	size_t header = strlen(CACHE_NAMES_MAGIC) + sizeof(struct digest);
	size_t room = ZSTD_compressBound(size);
	AUTO_BLOB struct blob packed = { .data = calloc(1, header + room) }, content = { 0 };
	struct cursor input = cursor_over(data, size);

	/* The sanitizer's allocator does not give out pages for free. */
	if (cursor_uint(&input, sizeof(u64)) > MAX_FILE_BYTES)
		return false;
	require(packed.data);
	memcpy(packed.data, CACHE_NAMES_MAGIC, sizeof(CACHE_NAMES_MAGIC));
	packed.size = header + ZSTD_compress((u8 *)packed.data + header, room, data, size, 1);
	return !skeleton_unpack(&content, &(struct digest){ 0 }, &packed);
}

static size_t count_files(int folder)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		count += !faccessat(folder, names[i], F_OK, 0);
	return count;
}

static bool is_part(const u8 *data, size_t size)
{
	AUTO_CLOSE int folder = open(scratch_clear(), O_PATH | O_CLOEXEC);
	CLEANUP(image_cache_closep) struct image_cache *cache = NULL;
	struct cache_pruning pruning = { &(struct map){ 0 }, .spared_ns = UINT64_MAX };
	struct digest found;
	bool counted;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		require(scratch_write(names[i], data, size));
	require(!image_cache_open(&cache, folder, true, NULL));
	image_cache_get_debug(cache, &(struct digest){ 0 }, &found);
	image_cache_recall(cache, &(struct digest){ 0 }, &found);
	counted = image_cache_size(cache);
	require(!image_cache_prune(cache, &pruning));
	require(counted == (count_files(folder) < ARRAY_SIZE(names)));
	return counted;
}

bool fuzz_cache(const u8 *data, size_t size)
{
	bool part = is_part(data, size);

	return is_skeleton(data, size) || part;
}
