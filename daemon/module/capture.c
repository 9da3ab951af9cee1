// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a capture. */
#include "daemon/module/capture.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>

#include "daemon/messages.h"
#include "daemon/session/safe_path.h"
#include "libutil/file.h"

#define MAX_BYTES (UINT64_C(1) << 30)

struct capture {
	FILE *file;
	u64 bytes, max_bytes;
	bool ended;
};

/* It holds kernel addresses, so it is a new file, which nobody else has open or can open. */
static int create_file(const char *path, struct error *error)
{
	AUTO_CLOSE int folder = session_path_open_parent(path, error);
	const char *name = basename(path);
	struct stat status;
	int fd;

	if (folder < 0)
		return folder;
	if (!fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) {
		if (!S_ISREG(status.st_mode))
			return error_set(
				error, EEXIST,
				"%s is a link, or not a regular file; give --capture another name",
				path);
		if (unlinkat(folder, name, 0))
			return error_errno(error, errno, "cannot replace the capture %s", path);
	}
	fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? error_errno(error, errno, "cannot write the capture %s", path) : fd;
}

static u64 max_bytes_of(int fd)
{
	struct statvfs disk;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return MAX_BYTES;
	return MIN(MAX_BYTES, (u64)disk.f_bavail * disk.f_frsize / 2);
}

int capture_open(struct capture **result, const char *path, struct error *error)
{
	AUTO_CLOSE int fd = create_file(path, error);
	AUTO_FREE struct capture *capture = NULL;
	const u64 version = CAPTURE_VERSION;

	if (fd < 0)
		return fd;
	capture = calloc(1, sizeof(*capture));
	if (capture)
		capture->file = fdopen(fd, "w");
	if (!capture || !capture->file)
		return error_errno(error, ENOMEM, "cannot write the capture %s", path);
	capture->max_bytes = max_bytes_of(TAKE_FD(fd));
	capture_record(capture, CAPTURE_HEADER, &version, sizeof(version), NULL, 0);
	*result = TAKE_PTR(capture);
	return 0;
}

/* Asked for whole records, so that a capture which has reached its limit replays to its end. */
static bool reserve(struct capture *capture, size_t size)
{
	if (!capture || capture->ended)
		return false;
	capture->bytes += size;
	capture->ended = capture->bytes > capture->max_bytes;
	if (capture->ended)
		log_line("the capture ends here, while recording goes on: its limit is %" PRIu64
			 " KiB",
			 capture->max_bytes >> 10);
	return !capture->ended;
}

static void put(struct capture *capture, const void *data, size_t size, bool flush)
{
	if (!capture || capture->ended)
		return;
	if ((size && fwrite(data, size, 1, capture->file) != 1) ||
	    (flush && fflush(capture->file))) {
		log_line("the capture ends here, while recording goes on: %s", strerror(errno));
		capture->ended = true;
	}
}

void capture_close(struct capture *capture)
{
	put(capture, NULL, 0, true);
	if (capture)
		fclose(capture->file);
	free(capture);
}

void capture_stream(struct capture *capture, const void *words, size_t count)
{
	if (reserve(capture, count * sizeof(u64)))
		put(capture, words, count * sizeof(u64), true);
}

void capture_record(struct capture *capture, u32 sub_code, const void *head, size_t head_size,
		    const void *tail, size_t tail_size)
{
	size_t size = ALIGN_UP(head_size + tail_size, sizeof(u64));
	const u64 start[] = { OP_ESCAPE, OP_CODE_MULTI, OP_MULTI(sub_code, size / sizeof(u64)) };
	const u64 padding = 0;

	if (!reserve(capture, sizeof(start) + size))
		return;
	put(capture, start, sizeof(start), false);
	put(capture, head, head_size, false);
	put(capture, tail, tail_size, false);
	put(capture, &padding, size - head_size - tail_size, false);
}
