// SPDX-License-Identifier: GPL-2.0-or-later
/* The modes and owners in the image cache. What root makes in a user's folder becomes the user's.
 */
#include "libsym/cache/layout.h"
#include "libutil/file.h"

#define PRIVATE_MODE 0600
#define SHARED_MODE 0640

static bool is_caller_of_sudo(uid_t user)
{
	const char *caller = secure_getenv("SUDO_UID");

	return user && !geteuid() && caller && strtoul(caller, NULL, 10) == user;
}

enum cache_access cache_access_of_owner(uid_t owner)
{
	return is_caller_of_sudo(owner) ? CACHE_CALLER : CACHE_PRIVATE;
}

enum cache_access cache_access_of(const struct stat *status)
{
	return status->st_mode & S_IRGRP ? CACHE_SHARED : cache_access_of_owner(status->st_uid);
}

/* A file that cannot be given away is still of use to root. */
static void hand_over(int dirfd, int fd, enum cache_access access)
{
	struct stat folder;

	if (geteuid() || fstat(dirfd, &folder) || !folder.st_uid)
		return;
	if (access == CACHE_SHARED || (access == CACHE_CALLER && is_caller_of_sudo(folder.st_uid)))
		(void)!fchown(fd, folder.st_uid, folder.st_gid);
}

int cache_grant(int dirfd, int fd, enum cache_access access)
{
	if (fchmod(fd, access == CACHE_SHARED ? SHARED_MODE : PRIVATE_MODE))
		return -errno;
	hand_over(dirfd, fd, access);
	return 0;
}

static bool is_empty_folder(int fd)
{
	AUTO_CLOSEDIR DIR *folder = opendir_at(fd, ".");
	size_t count = 0;

	while (folder && readdir(folder))
		count++;
	return folder && count <= 2;
}

int cache_make_folder(int dirfd, const char *name, mode_t mode)
{
	bool made = !mkdirat(dirfd, name, mode);
	int fd;

	if (!made && errno != EEXIST)
		return -errno;
	fd = openat(dirfd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	/* The owner of @dirfd could have put another folder there meanwhile. */
	if (made && is_empty_folder(fd))
		hand_over(dirfd, fd, CACHE_SHARED);
	return fd;
}
