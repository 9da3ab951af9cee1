// SPDX-License-Identifier: GPL-2.0-or-later
/* Unpacks compressed kernel modules and MiniDebugInfo. */
#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "libsym/blob.h"

#define MAX_UNPACKED (1u << 30)
#define GZIP_WINDOW (16 + MAX_WBITS)

/* Each fills @out, whose size is its room on entry, or returns -ENOBUFS or -EBADMSG. */

static int unpack_xz(struct blob *out, const void *data, size_t size)
{
	u64 memory_limit = MAX_UNPACKED;
	size_t read = 0, written = 0;
	lzma_ret ret = lzma_stream_buffer_decode(&memory_limit, 0, NULL, data, &read, size,
						 out->data, &written, out->size);

	out->size = written;
	if (ret == LZMA_OK)
		return 0;
	return ret == LZMA_BUF_ERROR ? -ENOBUFS : -EBADMSG;
}

static int unpack_zstd(struct blob *out, const void *data, size_t size)
{
	out->size = ZSTD_decompress(out->data, out->size, data, size);
	if (!ZSTD_isError(out->size))
		return 0;
	return ZSTD_getErrorCode(out->size) == ZSTD_error_dstSize_tooSmall ? -ENOBUFS : -EBADMSG;
}

static int unpack_gzip(struct blob *out, const void *data, size_t size)
{
	z_stream stream = {
		.next_in = data, .avail_in = size, .next_out = out->data, .avail_out = out->size
	};
	int ret;

	if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
		return -ENOMEM;
	ret = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	out->size = stream.total_out;
	if (ret == Z_STREAM_END)
		return 0;
	return stream.avail_out ? -EBADMSG : -ENOBUFS;
}

static const struct format {
	const char *magic;
	int (*unpack)(struct blob *out, const void *data, size_t size);
} formats[] = {
	{ "\3757zXZ", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
	{ "\x1f\x8b", unpack_gzip },
};

static int unpack(const struct format *format, struct blob *blob, const void *data, size_t size)
{
	/* Pages that are not written cost nothing, so the first guess is generous. */
	for (u64 room = (u64)size * 16;; room *= 8) {
		struct blob out = { .size = MIN(room, MAX_UNPACKED) };
		int ret;

		out.data = malloc(out.size);
		ret = out.data ? format->unpack(&out, data, size) : -ENOMEM;
		if (!ret) {
			*blob = out;
			return 0;
		}
		free(out.data);
		if (ret != -ENOBUFS)
			return ret;
		if (room >= MAX_UNPACKED)
			return -EFBIG;
	}
}

int blob_decompress(struct blob *blob, const void *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size > length && !memcmp(data, formats[i].magic, length))
			return unpack(&formats[i], blob, data, size);
	}
	return -ENOEXEC;
}
