// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounds the recorders' logs, in place: they are appended to, and by this thread alone. */
#include <string.h>

#include "daemon/messages.h"
#include "daemon/retention/retention.h"
#include "daemon/session/session.h"

#define MAX_LOG_BYTES (4U << 20)

static u64 size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_size;
}

static void add_size(int fd, const char *name UNUSED, void *bytes)
{
	*(u64 *)bytes += size_of(fd);
}

u64 retention_log_bytes(int samples_fd)
{
	u64 bytes = 0;

	session_each_log(samples_fd, add_size, &bytes);
	return bytes;
}

static void keep_end(int fd, const char *name UNUSED, void *most)
{
	size_t bytes = *(u64 *)most / 2;
	u64 size = size_of(fd);
	AUTO_FREE char *end = size > *(u64 *)most ? malloc(bytes) : NULL;
	const char *newline;

	if (!end || pread(fd, end, bytes, (off_t)(size - bytes)) != (ssize_t)bytes ||
	    ftruncate(fd, 0))
		return;
	newline = memchr(end, '\n', bytes);
	dprintf(fd, "(earlier lines were dropped to bound the size of this log)");
	write_all(fd, newline ?: "\n", newline ? (size_t)(end + bytes - newline) : 1);
}

void retention_cut_log(int samples_fd, const struct retention_limits *limits)
{
	u64 most = MIN(limits->bytes / RETENTION_STEPS / 2 ?: UINT64_MAX, MAX_LOG_BYTES);

	/* Whoever asks for --verbose wants all of it. */
	if (!log_topics || limits->bytes)
		session_each_log(samples_fd, keep_end, &most);
}
