// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole-file input and output. */
#include "libutil/file.h"

#include <string.h>

#include "libutil/sudo.h"
#include "libutil/vec.h"

#define MAX_DRAFT_NAMES 1000

int read_fd(int fd, size_t limit, char **data, size_t *size)
{
	VEC(char) text = { 0 };
	ssize_t got;
	int ret;

	do {
		ret = vec_reserve(&text, 4096);
		if (ret)
			break;
		got = TEMP_FAILURE_RETRY(
			read(fd, text.items + text.count, text.capacity - text.count - 1));
		if (got < 0) {
			ret = -errno;
			break;
		}
		text.count += got;
		ret = text.count > limit ? -EFBIG : 0;
	} while (got && !ret);
	if (ret || !text.items) {
		vec_free(&text);
		return ret;
	}
	text.items[text.count] = '\0';
	*data = text.items;
	if (size)
		*size = text.count;
	return 0;
}

int read_file(int dirfd, const char *path, size_t limit, char **data, size_t *size)
{
	AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : read_fd(fd, limit, data, size);
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const u8 *)data + done, size - done));

		if (wrote < 0)
			return -errno;
		done += wrote;
	}
	return 0;
}

int draft_create(struct file_draft *draft, int dirfd, const char *name, mode_t mode)
{
	draft->fd = -1;
	for (int i = 0; i < MAX_DRAFT_NAMES; i++) {
		int length = i ? snprintf(draft->name, sizeof(draft->name), "%s.%d.tmp", name, i)
			       : snprintf(draft->name, sizeof(draft->name), "%s.tmp", name);

		if (length > NAME_MAX)
			return -ENAMETOOLONG;
		draft->fd = openat(dirfd, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
				   mode | FILE_MARK);
		if (draft->fd >= 0)
			return 0;
		if (errno != EEXIST)
			return -errno;
	}
	return -EEXIST;
}

int draft_file(struct file_draft *draft, int dirfd, const char *name, const void *data, size_t size,
	       mode_t mode)
{
	int ret = draft_create(draft, dirfd, name, mode);

	if (ret)
		return ret;
	sudo_give_in(dirfd, draft->fd);
	ret = write_all(draft->fd, data, size);
	if (ret) {
		unlinkat(dirfd, draft->name, 0);
		closep(&draft->fd);
	}
	return ret;
}

void unmark_file(int fd)
{
	struct stat status;

	if (!fstat(fd, &status))
		fchmod(fd, status.st_mode & ACCESSPERMS);
}

int commit_file(const struct file_draft *draft, int dirfd, const char *name, bool durable)
{
	int ret = durable && fsync(draft->fd) ? -errno : 0;

	if (!ret) {
		unmark_file(draft->fd);
		ret = renameat(dirfd, draft->name, dirfd, name) ? -errno : 0;
	}
	if (ret)
		unlinkat(dirfd, draft->name, 0);
	return !ret && durable && fsync(dirfd) ? -errno : ret;
}

int replace_file(int dirfd, const char *name, const void *data, size_t size, mode_t mode,
		 bool durable)
{
	struct file_draft draft;
	int ret = draft_file(&draft, dirfd, name, data, size, mode);

	if (!ret)
		ret = commit_file(&draft, dirfd, name, durable);
	closep(&draft.fd);
	return ret;
}

int rename_to_free(int from_dirfd, const char *from, int to_dirfd, const char *to)
{
	if (!renameat2(from_dirfd, from, to_dirfd, to, RENAME_NOREPLACE))
		return 0;
	/* NFS, and some of FUSE, lack the flag. */
	if (errno != EINVAL && errno != ENOSYS)
		return -errno;
	if (!faccessat(to_dirfd, to, F_OK, AT_SYMLINK_NOFOLLOW))
		return -EEXIST;
	return renameat(from_dirfd, from, to_dirfd, to) ? -errno : 0;
}

bool is_named(int fd, int dirfd, const char *name)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !fstatat(dirfd, name, &named, AT_SYMLINK_NOFOLLOW) &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* It looks first, since opening a device or a FIFO can have an effect. */
int open_plain(int dirfd, const char *name, int flags, struct stat *status)
{
	AUTO_CLOSE int fd = -1;

	if (fstatat(dirfd, name, status, AT_SYMLINK_NOFOLLOW))
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -EEXIST;
	fd = openat(dirfd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status))
		return -errno;
	return S_ISREG(status->st_mode) ? TAKE_FD(fd) : -EEXIST;
}

const char *next_name(DIR *dir)
{
	const struct dirent *entry;

	do
		entry = readdir(dir);
	while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	return entry ? entry->d_name : NULL;
}

DIR *opendir_at(int dirfd, const char *path)
{
	int fd = openat(dirfd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir)
		closep(&fd);
	return dir;
}

int make_dirs(const char *path, mode_t mode)
{
	AUTO_FREE char *copy = strdup(path);

	if (!copy)
		return -ENOMEM;
	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, 0755) && errno != EEXIST)
			return -errno;
		*slash = '/';
	}
	return mkdir(copy, mode) && errno != EEXIST ? -errno : 0;
}

int remove_tree(int parent, const char *name)
{
	AUTO_CLOSEDIR DIR *dir = NULL;
	int ret;

	if (!unlinkat(parent, name, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -errno;
	dir = opendir_at(parent, name);
	if (!dir)
		return -errno;
	for (const char *entry; (entry = next_name(dir));) {
		ret = remove_tree(dirfd(dir), entry);
		if (ret)
			return ret;
	}
	return unlinkat(parent, name, AT_REMOVEDIR) ? -errno : 0;
}
