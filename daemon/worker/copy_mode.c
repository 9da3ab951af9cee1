// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides who may read a file's copy: the sessions' readers only if anybody can read the file. */
#include <sys/xattr.h>

#include "daemon/worker/internal.h"
#include "libutil/file.h"

#define READ_BY_ALL (S_IRUSR | S_IRGRP | S_IROTH)
#define SEARCH_BY_ALL (S_IXUSR | S_IXGRP | S_IXOTH)

/* An access control list can shut out someone whom the mode lets in. */
static bool grants(const char *path, mode_t mode, mode_t wanted)
{
	return (mode & wanted) == wanted && getxattr(path, "system.posix_acl_access", NULL, 0) <= 0;
}

/* -1 if it is not known. */
static long mount_id_of(int fd)
{
	static const char label[] = "\nmnt_id:";
	AUTO_FREE char *info = NULL;
	const char *field;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	field = read_file(AT_FDCWD, path, 4096, &info, NULL) ? NULL : strstr(info, label);
	return field ? strtol(field + strlen(label), NULL, 10) : -1;
}

bool on_same_mount(int fd, const char *folder)
{
	AUTO_CLOSE int other = open(folder, O_PATH | O_CLOEXEC);
	long id = mount_id_of(fd);

	return id >= 0 && id == mount_id_of(other);
}

/* Consumes @path. Its folders count only if the file is there, or was until it was deleted. */
static bool anybody_reaches(char *path, const struct found_file *file)
{
	struct stat status;
	bool placed = !lstat(path, &status) && status.st_dev == file->status.st_dev &&
		      status.st_ino == file->status.st_ino;
	char *slash;

	while ((slash = strrchr(path, '/'))) {
		const char *folder = slash == path ? "/" : path;

		*slash = '\0';
		if (lstat(folder, &status) || !S_ISDIR(status.st_mode) ||
		    !grants(folder, status.st_mode, SEARCH_BY_ALL))
			return false;
		/* A memfd seems to lie in the root folder, and a container's files in ours. */
		if (!placed && !on_same_mount(file->fd, folder))
			return false;
		placed = true;
	}
	return placed;
}

enum cache_access access_for(const struct found_file *file)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	if (grants(link, file->status.st_mode, READ_BY_ALL) &&
	    readlink(link, path, sizeof(path) - 1) > 0 && path[0] == '/' &&
	    anybody_reaches(path, file))
		return CACHE_SHARED;
	return file->status.st_mode & S_IRUSR ? cache_access_of_owner(file->status.st_uid)
					      : CACHE_PRIVATE;
}
