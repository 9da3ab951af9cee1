// SPDX-License-Identifier: GPL-2.0-or-later
/* Creates, grows and appends to the file of the open epoch. */
#include "libdb/log.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "libdb/folder.h"
#include "libutil/sudo.h"

#define LARGEST_STEP (4U << 20)

/* A store into a page that has no blocks would be SIGBUS on a full disk, so get them first. */
static int reserve(struct log *log, u32 size)
{
	void *map;
	int ret;

	do
		ret = posix_fallocate(log->fd, log->reserved, size - log->reserved);
	while (ret == EINTR);
	if (ret)
		return ret == EDQUOT || ret == EFBIG ? -ENOSPC : -ret;
	map = log->map ? mremap(log->map, log->reserved, size, MREMAP_MAYMOVE)
		       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, log->fd, 0);
	if (map == MAP_FAILED)
		return -errno;
	log->map = map;
	log->reserved = size;
	return 0;
}

/* Takes a generous step, or on a disk that is nearly full the least that will do. */
static int grow(struct log *log, u32 needed)
{
	u32 generous = MIN(log->reserved + MIN(log->reserved, LARGEST_STEP), DB_MAX_EPOCH_SIZE);
	u32 least = ALIGN_UP(needed, LOG_LEAST_STEP);

	if (needed > DB_MAX_EPOCH_SIZE)
		return -EFBIG;
	return generous > least && !reserve(log, generous) ? 0 : reserve(log, least);
}

/*
 * A page that write() has put in the page cache costs half as much in all as one that a fault has
 * to bring there. The zeros are there already, so a failure does no harm.
 */
static void cache_ahead(struct log *log, u32 end)
{
	static u8 zeros[LOG_LEAST_STEP]; /* not const, which would put it in the binary */

	log->cached = ALIGN_UP(end, LOG_LEAST_STEP);
	(void)!pwrite(log->fd, zeros, LOG_LEAST_STEP, log->cached - LOG_LEAST_STEP);
}

/* Where a file system copies on write, even a rewrite needs space. Others refuse the flag. */
static void forbid_copy_on_write(int fd)
{
	int flags = 0;

	if (ioctl(fd, FS_IOC_GETFLAGS, &flags))
		return;
	flags |= FS_NOCOW_FL;
	ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

static int write_header(struct log *log)
{
	struct epoch_header header = {
		.magic = EPOCH_MAGIC,
		.version = htole32(EPOCH_VERSION),
		.form = htole32(FORM_OPEN),
		.sequence = htole64(log->sequence),
		.used = htole64(sizeof(header)),
		.synced = htole64(sizeof(header)),
	};
	int ret = reserve(log, LOG_LEAST_STEP);

	if (ret)
		return ret;
	header.check = htole64(header_check(&header));
	memcpy(log->map, &header, sizeof(header));
	log->used = sizeof(header);
	return fdatasync(log->fd) ? -errno : 0;
}

int log_draft(struct log *log, int dirfd, u64 sequence)
{
	struct file_draft draft;
	int ret;

	sequence = folder_free_sequence(dirfd, sequence);
	*log = (struct log){ .fd = -1, .cached = LOG_LEAST_STEP, .sequence = sequence };
	if (sequence > MAX_SEQUENCE)
		return -EOVERFLOW;
	ret = draft_create(&draft, dirfd, epoch_name(sequence, EPOCH_SUFFIX).text, EPOCH_MODE);
	if (ret)
		return ret;
	log->fd = draft.fd;
	memcpy(log->draft_name, draft.name, strlen(draft.name) + 1);
	sudo_show_in(dirfd, log->fd);
	forbid_copy_on_write(log->fd);
	ret = write_header(log);
	if (ret)
		log_discard(log, dirfd);
	else
		unmark_file(log->fd);
	return ret;
}

int log_place(struct log *log, int dirfd)
{
	struct epoch_name name = epoch_name(log->sequence, EPOCH_SUFFIX);
	int ret = rename_to_free(dirfd, log->draft_name, dirfd, name.text);

	if (ret)
		log_discard(log, dirfd);
	return ret;
}

void log_discard(struct log *log, int dirfd)
{
	if (is_named(log->fd, dirfd, log->draft_name))
		unlinkat(dirfd, log->draft_name, 0);
	log_close(log);
}

int log_copy(struct log *log, const struct log *other)
{
	const struct epoch_header *source = log_at(other, 0);
	struct epoch_header *header;
	int ret = other->used > log->reserved ? grow(log, other->used) : 0;

	if (ret)
		return ret;
	memcpy(log_at(log, log->used), log_at(other, log->used), other->used - log->used);
	/* A record's check covers its epoch's sequence. */
	while (log->used < other->used) {
		struct record_header *record = log_at(log, log->used);
		u32 size = sizeof(*record) + le16toh(record->words) * WORD;

		if (size > other->used - log->used || record->live_words > le16toh(record->words))
			return -EBADMSG;
		record->check = htole32(record_check(record, log->sequence, log->used));
		log->used += size;
	}
	log->cached = ALIGN_UP(log->used, LOG_LEAST_STEP);
	header = log_at(log, 0);
	header->first_ns = source->first_ns;
	header->last_ns = source->last_ns;
	log_publish(&header->used, log->used);
	return 0;
}

void log_close(struct log *log)
{
	if (log->map)
		munmap(TAKE_PTR(log->map), log->reserved);
	closep(&log->fd);
}

int log_append(struct log *log, enum table_tag tag, const void *body, size_t size, size_t live_size,
	       u32 *offset)
{
	size_t words = ALIGN_UP(size, WORD) / WORD;
	u32 end = log->used + sizeof(struct record_header) + words * WORD;
	struct epoch_header *header;
	struct record_header *record;
	int ret;

	if (words > UINT16_MAX)
		return -ENAMETOOLONG;
	ret = end > log->reserved ? grow(log, end) : 0;
	if (ret)
		return ret;
	if (end > log->cached)
		cache_ahead(log, end);
	header = log_at(log, 0);
	/* An older copy has been written over the file. */
	if (le64toh(header->used) != log->used)
		log->state = LOG_RUINED;
	record = log_at(log, log->used);
	*record = (struct record_header){ .tag = tag,
					  .live_words = live_size / WORD,
					  .words = htole16(words) };
	memcpy(record + 1, body, size); /* the padding is zero already */
	record->check = htole32(record_check(record, log->sequence, log->used));
	*offset = log->used + sizeof(*record);
	log->used = end;
	log_publish(&header->used, end);
	return 0;
}

static bool is_cut_short(const struct log *log)
{
	struct stat status;

	return !fstat(log->fd, &status) && status.st_size < (off_t)log->reserved;
}

/* A private map of the file keeps its content and needs no blocks. If that fails too, zeros do. */
bool log_detach(struct log *log, const void *address)
{
	bool whole;

	if (!log->map || (uintptr_t)address - (uintptr_t)log->map >= log->reserved)
		return false;
	whole = log->state == LOG_MAPPED && !is_cut_short(log);
	log->state = whole ? LOG_DETACHED : LOG_RUINED;
	return mmap(log->map, log->reserved, PROT_READ | PROT_WRITE,
		    MAP_FIXED | MAP_PRIVATE | (whole ? 0 : MAP_ANONYMOUS), whole ? log->fd : -1,
		    0) != MAP_FAILED;
}

enum log_state log_check(struct log *log)
{
	const struct epoch_header *header = log_at(log, 0);

	if (is_cut_short(log) || le64toh(header->used) != log->used ||
	    le64toh(header->check) != header_check(header))
		log->state = LOG_RUINED;
	return log->state;
}

/* The watermark reaches the disk some time after what it vouches for, which is soon enough. */
int log_sync(struct log *log)
{
	struct epoch_header *header = log_at(log, 0);

	/* The kernel reports a lost write once, and does not try it again. */
	if (!log->sync_error && fdatasync(log->fd))
		log->sync_error = -errno;
	if (log->sync_error)
		return log->sync_error;
	log_publish(&header->synced, log->used);
	return 0;
}
