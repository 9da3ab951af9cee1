// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a path a name at a time, so that what was checked is what is opened. */
#include "daemon/session/safe_path.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#define MAX_LINKS 40
#define PROBE ".probe"

struct walk {
	int links;
	const char *danger; /* why it was refused */
};

static bool is_open_to_strangers(const struct stat *status)
{
	return session_is_stranger(status->st_uid) || (!geteuid() && status->st_mode & S_IWOTH);
}

/* FAT, or NFS with root_squash, shows even our own private files as another's. */
static bool keeps_owners(int folder)
{
	AUTO_CLOSE int fd = openat(folder, PROBE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0)
		return true;
	unlinkat(folder, PROBE, 0);
	return fstat(fd, &status) || !is_open_to_strangers(&status);
}

static int refuse(struct walk *walk, const char *danger)
{
	walk->danger = danger;
	return -EPERM;
}

static int open_path(int folder, const char *name, int flags)
{
	int fd = openat(folder, name, O_PATH | O_CLOEXEC | flags);

	return fd < 0 ? -errno : fd;
}

static int walk_from(struct walk *walk, int start, const char *path, bool create);

static int follow(struct walk *walk, int folder, const struct stat *above, const char *name)
{
	AUTO_CLOSE int link = open_path(folder, name, O_NOFOLLOW);
	char target[PATH_MAX + 1] = "";
	struct statfs system;
	struct stat status;

	if (link < 0 || fstat(link, &status) || fstatfs(link, &system))
		return -errno;
	if (!S_ISLNK(status.st_mode))
		return -ENOTDIR;
	/* A folder's owner can give any link in it this name. */
	if (session_is_stranger(status.st_uid) || session_is_stranger(above->st_uid))
		return refuse(walk, "a link on the way to it is another user's");
	/* Those of /proc lead to places that their text does not name. */
	if (system.f_type == PROC_SUPER_MAGIC)
		return open_path(folder, name, O_DIRECTORY);
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	if (readlinkat(link, "", target, PATH_MAX) < 0)
		return -errno;
	return walk_from(walk, folder, target, false);
}

/* With a @mode, it creates a folder that is missing. */
static int enter(struct walk *walk, int folder, const char *name, mode_t mode)
{
	int made = mode ? session_make_folder(folder, name, mode) : 0;
	AUTO_CLOSE int fd = open_path(folder, name, O_DIRECTORY | O_NOFOLLOW);
	struct stat above, status;

	if (fstat(folder, &above))
		return -errno;
	if (fd < 0)
		return fd == -ENOTDIR ? follow(walk, folder, &above, name) : made ?: fd;
	if (fstat(fd, &status))
		return -errno;
	/* Whoever takes a name in /tmp first can pass a group, or an access list, to all below it.
	 */
	if (above.st_mode & S_IWOTH && session_is_stranger(status.st_uid) &&
	    status.st_uid != above.st_uid && keeps_owners(fd))
		return refuse(walk,
			      "another user made it, or a folder above it, where anybody could");
	return TAKE_FD(fd);
}

static int walk_from(struct walk *walk, int start, const char *path, bool create)
{
	AUTO_FREE char *copy = strdup(path);
	int folder = copy ? open_path(start, *path == '/' ? "/" : ".", O_DIRECTORY) : -ENOMEM;
	char *rest = copy;

	for (const char *name; folder >= 0 && (name = strtok_r(rest, "/", &rest));) {
		mode_t mode = rest[strspn(rest, "/")] ? 0755 : SESSION_DIR_MODE;
		AUTO_CLOSE int above = folder;

		folder = enter(walk, above, name, create ? mode : 0);
	}
	return folder;
}

static int open_safely(struct walk *walk, int base, const char *path)
{
	AUTO_CLOSE int folder = *path ? walk_from(walk, base, path, true) : -ENOENT;
	struct stat status;
	int fd;

	if (folder < 0)
		return folder;
	if (fstat(folder, &status))
		return -errno;
	if (is_open_to_strangers(&status) && keeps_owners(folder))
		return refuse(walk, "another user may write to it, and so get at what is recorded");
	fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int session_path_not_writable(const char *path, int code, struct error *error)
{
	struct stat status;

	if (abs(code) == EACCES && !stat(path, &status) && !status.st_uid &&
	    !(status.st_mode & S_IRWXO))
		return error_set(
			error, code,
			"the session directory %s is not writable, since it is root's; name another with --session-dir, or take it over with \"sudo chown -R %u '%s'\"",
			path, geteuid(), path);
	return error_set(
		error, code,
		"the session directory %s is not writable (%s); make it so, or name another with --session-dir",
		path, strerror(abs(code)));
}

/* Only in a folder of our own: elsewhere, root's is there for a reason. */
static void make_way(int base, const char *path)
{
	size_t length = strlen(path);
	AUTO_FREE char *whole = NULL, *above = NULL;
	AUTO_CLOSE int parent = -1;
	struct stat status;

	while (length && path[length - 1] == '/')
		length--;
	whole = strndup(path, length);
	above = whole ? strndup(whole, basename(whole) - whole) : NULL;
	if (!above)
		return;
	parent = open_path(base, *above ? above : ".", O_DIRECTORY);
	if (parent >= 0 && !fstat(parent, &status) && status.st_uid == geteuid() &&
	    session_is_roots(parent, basename(whole)))
		session_set_aside(parent, basename(whole), basename(whole));
}

int session_path_open(int base, const char *path, struct error *error)
{
	struct walk walk = { 0 };
	int fd;

	make_way(base, path);
	fd = open_safely(&walk, base, path);
	if (walk.danger)
		return error_set(
			error, fd,
			"root does not record into %s: %s; name a new folder, by its real path, with --session-dir",
			path, walk.danger);
	return fd < 0 ? session_path_not_writable(path, fd, error) : fd;
}

int session_path_open_parent(const char *path, struct error *error)
{
	AUTO_FREE char *parent = strndup(path, basename(path) - path);
	struct walk walk = { 0 };
	int fd = parent ? walk_from(&walk, AT_FDCWD, parent, false) : -ENOMEM;

	if (walk.danger)
		return error_set(
			error, fd,
			"root does not write %s: %s; name another folder, by its real path", path,
			walk.danger);
	return fd < 0 ? error_errno(error, fd, "cannot write %s", path) : fd;
}
