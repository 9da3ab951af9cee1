/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole-file input and output. Functions return 0 or a negative errno. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "libutil/base.h"

/* Reads to the end into a new, NUL-terminated buffer; -EFBIG past @limit. @size may be NULL. */
int read_fd(int fd, size_t limit, char **data, size_t *size);
int read_file(int dirfd, const char *path, size_t limit, char **data, size_t *size);

int write_all(int fd, const void *data, size_t size);

/*
 * A mode bit that means nothing for a file, and that it has from its first moment. So it tells a
 * file of ours that a crash left empty from somebody else's.
 */
#define FILE_MARK S_ISVTX

/* A file under a temporary name that was free: NAME.tmp, or else NAME.1.tmp, and so on. */
struct file_draft {
	int fd;
	char name[NAME_MAX + 1];
};

/* Creates it, with FILE_MARK. The caller closes its descriptor. */
int draft_create(struct file_draft *draft, int dirfd, const char *name, mode_t mode);

/* The same, and fills it. */
int draft_file(struct file_draft *draft, int dirfd, const char *name, const void *data, size_t size,
	       mode_t mode);

/* Renames it to @name, or else removes it. With @durable, it survives a power cut. */
int commit_file(const struct file_draft *draft, int dirfd, const char *name, bool durable);

/* Both steps. It follows no link. */
int replace_file(int dirfd, const char *name, const void *data, size_t size, mode_t mode,
		 bool durable);

/* Takes FILE_MARK from a file whose content now says what it is. */
void unmark_file(int fd);

/* Like renameat(), but -EEXIST if @to exists. */
int rename_to_free(int from_dirfd, const char *from, int to_dirfd, const char *to);

/* Whether @name, if it is no link, is the file or folder that @fd has open. */
bool is_named(int fd, int dirfd, const char *name);

/* Opens a regular file and no other kind, not through a link. -EEXIST for any other. */
int open_plain(int dirfd, const char *name, int flags, struct stat *status);

/* Like readdir(), but skips "." and "..". NULL at the end. */
const char *next_name(DIR *dir);

/* Like opendir(), but follows no link at the end of @path. NULL sets errno. */
DIR *opendir_at(int dirfd, const char *path);

/* Like "mkdir -p". */
int make_dirs(const char *path, mode_t mode);

/* Like "rm -rf": follows no link, and a missing @name is no error. */
int remove_tree(int parent, const char *name);
