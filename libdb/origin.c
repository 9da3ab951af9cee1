// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells epochs and their drafts from other files of the same names. */
#include "libdb/origin.h"

#include <string.h>

#include "libdb/folder.h"
#include "libdb/load.h"
#include "libdb/log.h"

#define DIGITS "0123456789"

enum name_kind {
	OTHER_NAME,
	EPOCH_NAME,
	DRAFT_NAME,
};

static enum name_kind kind_of(const char *name)
{
	if (strspn(name, DIGITS) != SEQUENCE_DIGITS ||
	    strncmp(name + SEQUENCE_DIGITS, EPOCH_SUFFIX, strlen(EPOCH_SUFFIX)) != 0)
		return OTHER_NAME;
	name += SEQUENCE_DIGITS + strlen(EPOCH_SUFFIX);
	if (!*name)
		return EPOCH_NAME;
	if (*name == '.' && strspn(name + 1, DIGITS))
		name += 1 + strspn(name + 1, DIGITS);
	return strcmp(name, ".tmp") ? OTHER_NAME : DRAFT_NAME;
}

/* A sound header with another sequence is that of a copy which somebody has named. */
static bool begins_as_epoch(int fd, u64 sequence)
{
	struct epoch_header header = { 0 };

	if (pread(fd, &header, sizeof(header), 0) < 0 ||
	    memcmp(header.magic, EPOCH_MAGIC, sizeof(header.magic)) != 0)
		return false;
	return le64toh(header.sequence) == sequence ||
	       le64toh(header.check) != header_check(&header);
}

static bool is_open_epoch(int dirfd, u64 sequence)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };

	return !epoch_file_open(&file, dirfd, sequence, NULL) &&
	       le32toh(file.header.form) == FORM_OPEN;
}

static bool has_only_zeros(int fd)
{
	static const char zeros[4096];
	char block[sizeof(zeros)];
	ssize_t got;

	while ((got = read(fd, block, sizeof(block))) > 0)
		if (memcmp(block, zeros, got) != 0)
			return false;
	return !got;
}

/*
 * A crash can leave a draft blank. One without the mark must have an epoch's mode, and either the
 * size that a new log reserves, or the writer's last epoch beside it.
 */
static bool is_blank_draft(int dirfd, int fd, const struct stat *status, u64 sequence)
{
	if (!(status->st_mode & FILE_MARK)) {
		if ((status->st_mode & ALLPERMS) != EPOCH_MODE)
			return false;
		if (status->st_size != LOG_LEAST_STEP && !is_open_epoch(dirfd, sequence) &&
		    !is_open_epoch(dirfd, sequence - 1))
			return false;
	}
	return has_only_zeros(fd);
}

enum db_origin db_file_origin(int dirfd, const char *name)
{
	enum name_kind kind = kind_of(name);
	u64 sequence = strtoull(name, NULL, 10);
	AUTO_CLOSE int fd = -1;
	struct stat status = { 0 };

	if (kind == OTHER_NAME)
		return DB_OTHERS;
	fd = open_plain(dirfd, name, O_RDONLY, &status);
	if (fd == -EACCES && S_ISREG(status.st_mode) && !status.st_uid)
		return DB_ROOTS;
	if (fd < 0)
		return DB_OTHERS;
	if (begins_as_epoch(fd, sequence))
		return DB_OURS;
	return kind == DRAFT_NAME && is_blank_draft(dirfd, fd, &status, sequence) ? DB_OURS
										  : DB_OTHERS;
}

enum db_origin db_epoch_origin(int dirfd, u64 sequence)
{
	return db_file_origin(dirfd, epoch_name(sequence, EPOCH_SUFFIX).text);
}

int db_remove_drafts(int dirfd, u64 end)
{
	AUTO_CLOSEDIR DIR *dir = opendir_at(dirfd, ".");

	if (!dir)
		return -errno;
	for (const char *name; (name = next_name(dir));)
		if (kind_of(name) == DRAFT_NAME && strtoull(name, NULL, 10) < end &&
		    db_file_origin(dirfd, name) == DB_OURS)
			unlinkat(dirfd, name, 0);
	return 0;
}
