// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes and opens folders with the right owner, and sets aside those that root left. */
#include <inttypes.h>
#include <string.h>
#include <sys/xattr.h>

#include "daemon/messages.h"
#include "daemon/session/safe_path.h"
#include "libutil/sudo.h"

#define MAX_LOCKS_SIZE (16 << 20)

/* In a user namespace, the owner of / stands for all those outside it. */
bool session_is_stranger(uid_t user)
{
	struct stat root;

	if (geteuid() || !user || sudo_is_caller(user))
		return false;
	return stat("/", &root) || root.st_uid != user;
}

/* The owner of the folder above could have left a group or an access list for it to inherit. */
static void disinherit(int fd, const struct stat *status, mode_t mode)
{
	fremovexattr(fd, "system.posix_acl_default");
	fremovexattr(fd, "system.posix_acl_access");
	if (!fchown(fd, (uid_t)-1, getegid()))
		fchmod(fd, status->st_mode & mode);
}

int session_make_folder(int parent, const char *name, mode_t mode)
{
	AUTO_CLOSEDIR DIR *made = NULL;
	struct stat above, status;

	if (mkdirat(parent, name, mode))
		return errno == EEXIST ? 0 : -errno;
	if (geteuid())
		return 0;
	made = opendir_at(parent, name);
	/* Whoever may write above it can have put another of root's folders in its place. */
	if (!made || next_name(made) || fstat(parent, &above) || fstat(dirfd(made), &status) ||
	    status.st_uid)
		return 0;
	if (session_is_stranger(above.st_uid))
		disinherit(dirfd(made), &status, mode);
	if (sudo_caller_may_write(&above))
		sudo_give(dirfd(made));
	return 0;
}

int session_open_folder(int parent, const char *name)
{
	int ret = session_make_folder(parent, name, SESSION_DIR_MODE);
	int fd;

	if (ret)
		return ret;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

struct session_name session_name(const char *stem, unsigned int number, const char *suffix)
{
	struct session_name name;

	if (number)
		snprintf(name.text, sizeof(name.text), "%.200s.%u%s", stem, number, suffix);
	else
		snprintf(name.text, sizeof(name.text), "%.200s%s", stem, suffix);
	return name;
}

/* By its inode alone, since btrfs has another device number there. */
static bool is_locked(const struct stat *status)
{
	AUTO_FREE char *locks = NULL;
	char inode[32];

	snprintf(inode, sizeof(inode), ":%" PRIu64 " 0 EOF", (u64)status->st_ino);
	return !read_file(AT_FDCWD, "/proc/locks", MAX_LOCKS_SIZE, &locks, NULL) &&
	       strstr(locks, inode);
}

bool session_is_roots(int parent, const char *name)
{
	struct stat status;

	if (!geteuid() || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW))
		return false;
	if (!S_ISDIR(status.st_mode) || status.st_uid ||
	    status.st_mode & ACCESSPERMS & ~SESSION_DIR_MODE)
		return false;
	return faccessat(parent, name, W_OK, AT_EACCESS) && !is_locked(&status);
}

struct session_name session_name_aside(int parent, const char *stem)
{
	struct session_name first = session_name(stem, 0, ".root"), name = first;

	for (unsigned int i = 1; !faccessat(parent, name.text, F_OK, AT_SYMLINK_NOFOLLOW); i++)
		name = session_name(first.text, i, "");
	return name;
}

int session_set_aside(int parent, const char *name, const char *stem)
{
	struct session_name aside = session_name_aside(parent, stem);
	int ret = rename_to_free(parent, name, parent, aside.text);

	if (!ret)
		log_line("a folder that root had made was in the way, and is now %s", aside.text);
	return ret;
}
