// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens a session's folders, and again if they are removed. Below the session folder no link is
 * followed, since its owner need not be the recorder.
 */
#include "daemon/session/session.h"

#include <string.h>

#include "daemon/messages.h"
#include "daemon/session/safe_path.h"
#include "libutil/sudo.h"

#define SAMPLES "samples"
#define IMAGES "images"

int session_cannot_use(const struct session *session, const char *part, int code,
		       struct error *error)
{
	struct stat status;

	code = abs(code);
	if (code == ENOTDIR || code == ELOOP)
		return error_set(
			error, code,
			"cannot open %s/%s: it is a link or a file, where a folder belongs; move it, or name another --session-dir",
			session->path, part);
	if (code == EACCES && !fstatat(session->dirfd, part, &status, AT_SYMLINK_NOFOLLOW) &&
	    status.st_uid != geteuid())
		return error_set(
			error, code,
			"cannot open %s/%s: it is another user's; take it over with \"sudo chown -R %u '%s/%s'\", or name another --session-dir",
			session->path, part, geteuid(), session->path, part);
	return error_errno(error, code, "cannot write to %s/%s", session->path, part);
}

/* Gives @fd the number in @kept, unless there is none yet. */
static int keep_as(int *kept, int fd)
{
	AUTO_CLOSE int opened = fd;

	if (*kept >= 0)
		return dup3(opened, *kept, O_CLOEXEC) < 0 ? -errno : 0;
	*kept = TAKE_FD(opened);
	return 0;
}

static int open_samples(struct session *session, struct error *error)
{
	int fd = session_open_folder(session->dirfd, SAMPLES);
	int ret = fd < 0 ? fd : keep_as(&session->samples_fd, fd);

	return ret ? session_cannot_use(session, SAMPLES, ret, error) : 0;
}

/* A relative path goes with the working directory, if that is renamed. */
static void note_relative_path(struct session *session, const char *path)
{
	if (*path == '/')
		return;
	session->relative = strdup(path);
	session->base_fd = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_parts(struct session *session, const char *path, struct error *error)
{
	int ret;

	session->dirfd = session_path_open(AT_FDCWD, path, error);
	if (session->dirfd < 0)
		return session->dirfd;
	session->path = realpath(path, NULL);
	if (!session->path)
		return session_path_not_writable(path, errno, error);
	note_relative_path(session, path);
	ret = session_lock(session, error);
	if (ret)
		return ret;
	/* The user made the folder, and root the first recording. */
	if (session_is_roots(session->dirfd, SAMPLES))
		session_set_aside(session->dirfd, SAMPLES, SAMPLES);
	if (session_is_roots(session->dirfd, IMAGES))
		session_set_aside(session->dirfd, IMAGES, IMAGES);
	return open_samples(session, error);
}

int session_acquire(struct session *session, const char *path, struct error *error)
{
	struct session opened = SESSION_CLOSED;
	int ret = open_parts(&opened, path, error);

	if (ret)
		session_release(&opened);
	else
		*session = opened;
	return ret;
}

void session_release(struct session *session)
{
	session_unlock(session);
	closep(&session->samples_fd);
	closep(&session->dirfd);
	closep(&session->base_fd);
	free(TAKE_PTR(session->relative));
	free(TAKE_PTR(session->path));
}

static bool is_removed(int fd)
{
	struct stat status;

	return fstat(fd, &status) || !status.st_nlink;
}

static bool leads_to(int base, const char *path, const struct stat *folder)
{
	struct stat named;

	return path && !fstatat(base, path, &named, 0) && named.st_dev == folder->st_dev &&
	       named.st_ino == folder->st_ino;
}

/* A recorder that has given up rights may be unable to look, which says nothing. */
static bool folder_is_in_place(const struct session *session)
{
	struct stat folder;

	if (fstat(session->dirfd, &folder) || !folder.st_nlink)
		return false;
	if (leads_to(session->base_fd, session->relative, &folder))
		return true;
	errno = 0;
	return leads_to(AT_FDCWD, session->path, &folder) || errno == EACCES;
}

bool session_is_intact(const struct session *session)
{
	return folder_is_in_place(session) && session_has_lock(session) &&
	       is_named(session->samples_fd, session->dirfd, SAMPLES) &&
	       !(session->log_name && log_is_removed());
}

static int open_folder_again(const struct session *session, struct error *error)
{
	bool absent = access(session->path, F_OK);
	AUTO_CLOSE int fd = -1;
	struct stat old, new;

	if (session->relative && !is_removed(session->base_fd))
		fd = session_path_open(session->base_fd, session->relative, error);
	if (fd < 0)
		fd = session_path_open(AT_FDCWD, session->path, error);
	if (fd < 0)
		return fd;
	if (fstat(session->dirfd, &old) || fstat(fd, &new))
		return session_path_not_writable(session->path, errno, error);
	if (new.st_uid != old.st_uid &&new.st_uid != geteuid() && !sudo_is_caller(new.st_uid))
		return error_set(error, EPERM, "another user's folder is in its place");
	/* So that those may read it who could before, and no others. */
	if (absent && new.st_uid == old.st_uid && !fchown(fd, (uid_t)-1, old.st_gid))
		fchmod(fd, old.st_mode & ALLPERMS);
	return TAKE_FD(fd);
}

/* The old folder is let go of only when the new one is ours. */
static int replace_folder(struct session *session, struct error *error)
{
	struct session next = SESSION_CLOSED;
	int ret;

	next.path = session->path;
	next.dirfd = open_folder_again(session, error);
	ret = next.dirfd < 0 ? next.dirfd : session_lock(&next, error);
	if (ret) {
		session_unlock(&next);
		closep(&next.dirfd);
		return ret;
	}
	session_unlock(session);
	session->claim_fd = next.claim_fd;
	session->lock_fd = next.lock_fd;
	ret = keep_as(&session->dirfd, next.dirfd);
	return ret ? session_path_not_writable(session->path, ret, error) : 0;
}

int session_repair(struct session *session, struct error *error)
{
	bool moved;
	int ret = 0;

	if (!folder_is_in_place(session))
		ret = replace_folder(session, error);
	else if (!session_has_lock(session))
		ret = session_lock(session, error);
	if (ret)
		return ret;
	moved = !is_named(session->samples_fd, session->dirfd, SAMPLES);
	ret = moved ? open_samples(session, error) : 0;
	/* Samples matter more than the log, which is tried again. */
	if (!ret && session->log_name && (moved || log_is_removed()))
		session_open_log(session, session->log_name, NULL);
	return ret;
}
