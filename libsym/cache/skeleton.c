// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stored form of a skeleton: a magic, the image's digest, and a zstd frame with a checksum.
 * That holds the file's size, and then each extent's offset, size and bytes. Numbers are
 * little-endian, of 64 bits.
 */
#include "libsym/cache/skeleton.h"

#include <endian.h>
#include <zstd.h>

#include "libsym/cache/layout.h"
#include "libutil/cursor.h"
#include "libutil/file.h"

#define MAGIC_SIZE (sizeof(CACHE_NAMES_MAGIC) - 1)
#define HEADER_SIZE (MAGIC_SIZE + sizeof(struct digest))
#define MAX_FILE_BYTES MIN(UINT64_C(64) << 30, SIZE_MAX / 2)

static u8 *put_number(u8 *to, u64 number)
{
	number = htole64(number);
	return mempcpy(to, &number, sizeof(number));
}

static int measure(const struct skeleton_extent *extents, size_t count, u64 file_size, size_t *size)
{
	u64 total = sizeof(u64);

	if (file_size > MAX_FILE_BYTES)
		return -EFBIG;
	for (size_t i = 0; i < count; i++) {
		if (extents[i].offset > file_size ||
		    extents[i].size > file_size - extents[i].offset)
			return -EBADMSG;
		total += sizeof(extents[i]) + extents[i].size;
		if (total > SKELETON_MAX_BYTES)
			return -EFBIG;
	}
	*size = total;
	return 0;
}

static int gather(struct blob *plain, int fd, const struct skeleton_extent *extents, size_t count)
{
	struct stat status;
	u8 *next;
	int ret;

	if (fstat(fd, &status))
		return -errno;
	ret = measure(extents, count, status.st_size, &plain->size);
	if (ret)
		return ret;
	plain->data = malloc(plain->size);
	if (!plain->data)
		return -ENOMEM;
	next = put_number(plain->data, status.st_size);
	for (const struct skeleton_extent *extent = extents; extent < extents + count; extent++) {
		next = put_number(next, extent->offset);
		next = put_number(next, extent->size);
		if (pread(fd, next, extent->size, (off_t)extent->offset) != (ssize_t)extent->size)
			return -EIO;
		next += extent->size;
	}
	return 0;
}

static int compress(struct blob *packed, const struct digest *digest, const struct blob *plain)
{
	size_t room = ZSTD_compressBound(plain->size), size = 0;
	AUTO_FREE u8 *data = malloc(HEADER_SIZE + room);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (data && zstd) {
		memcpy(mempcpy(data, CACHE_NAMES_MAGIC, MAGIC_SIZE), digest, sizeof(*digest));
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
		size = ZSTD_compress2(zstd, data + HEADER_SIZE, room, plain->data, plain->size);
	}
	ZSTD_freeCCtx(zstd);
	if (!size || ZSTD_isError(size))
		return -ENOMEM;
	*packed = (struct blob){ .data = TAKE_PTR(data), .size = HEADER_SIZE + size };
	return 0;
}

int skeleton_pack(struct blob *packed, const struct digest *digest, int fd,
		  const struct skeleton_extent *extents, size_t count)
{
	AUTO_BLOB struct blob plain = { 0 };
	int ret = gather(&plain, fd, extents, count);

	return ret ?: compress(packed, digest, &plain);
}

static int scatter(struct blob *content, struct cursor plain)
{
	u64 file_size = cursor_uint(&plain, sizeof(u64));
	AUTO_FREE u8 *data = NULL;

	if (!file_size || file_size > MAX_FILE_BYTES)
		return -EBADMSG;
	/* Pages that are not written cost nothing. */
	data = calloc(1, file_size);
	if (!data)
		return -ENOMEM;
	while (cursor_left(&plain)) {
		u64 offset = cursor_uint(&plain, sizeof(u64));
		u64 size = cursor_uint(&plain, sizeof(u64));
		const void *bytes = cursor_bytes(&plain, size);

		if (plain.failed || offset > file_size || size > file_size - offset)
			return -EBADMSG;
		memcpy(data + offset, bytes, size);
	}
	*content = (struct blob){ .data = TAKE_PTR(data), .size = file_size };
	return 0;
}

int skeleton_unpack(struct blob *content, const struct digest *digest, const struct blob *packed)
{
	AUTO_BLOB struct blob plain = { 0 };
	const u8 *data = packed->data;
	int ret;

	if (packed->size <= HEADER_SIZE || memcmp(data, CACHE_NAMES_MAGIC, MAGIC_SIZE) != 0 ||
	    memcmp(data + MAGIC_SIZE, digest, sizeof(*digest)) != 0)
		return -EBADMSG;
	ret = blob_decompress(&plain, data + HEADER_SIZE, packed->size - HEADER_SIZE);
	if (ret)
		return ret == -ENOMEM ? ret : -EBADMSG;
	return scatter(content, cursor_over(plain.data, plain.size));
}

static int get_packed(struct blob *packed, const struct image_cache *cache,
		      const struct digest *digest)
{
	AUTO_CLOSE int fd =
		image_cache_open_part(cache, digest, CACHE_NAMES_PART, O_RDONLY, CACHE_PRIVATE);

	return fd < 0 ? fd : blob_from_fd(packed, fd, BLOB_STABLE);
}

int skeleton_load(struct blob *content, const struct image_cache *cache,
		  const struct digest *digest)
{
	AUTO_BLOB struct blob packed = { 0 };
	int ret = get_packed(&packed, cache, digest);

	return ret ?: skeleton_unpack(content, digest, &packed);
}

bool skeleton_is_cached(const struct image_cache *cache, const struct digest *digest)
{
	return image_cache_has_part(cache, digest, CACHE_NAMES_PART);
}

int skeleton_copy(struct image_cache *to, const struct image_cache *from,
		  const struct digest *digest)
{
	AUTO_BLOB struct blob packed = { 0 };

	if (!skeleton_is_cached(from, digest) || get_packed(&packed, from, digest))
		return -ENOENT;
	return image_cache_put_part(to, digest, CACHE_NAMES_PART, packed.data, packed.size,
				    CACHE_PRIVATE);
}
