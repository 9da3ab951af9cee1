// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lock, the logs and complete_dump. Anybody might write what they hold, or nothing, so such a
 * file is ours only if it also has FILE_MARK. Earlier releases set none, so a log with exactly our
 * mode is continued too. That proves too little to replace a file: a umask of 027 gives that mode.
 */
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>

#include "daemon/messages.h"
#include "daemon/session/safe_path.h"
#include "libutil/sudo.h"

#define LOCK "lock"
#define COMPLETE_DUMP "complete_dump"
#define LOG_SUFFIX ".log"

struct own_file {
	int fd;
	bool is_marked, has_our_mode;
	char head[64];
};

static const char *const log_names[] = { "oprofiled.log", "operf.log", "self.log" };

static void own_file_close(struct own_file *file)
{
	closep(&file->fd);
}

#define AUTO_OWN_FILE(name) CLEANUP(own_file_close) struct own_file name = { .fd = -1 }

/* -EEXIST for a link of either kind, a FIFO, a device, or a file that is not text. */
static int examine(struct own_file *file, int dirfd, const char *name, int flags)
{
	struct stat status;
	ssize_t size;

	*file = (struct own_file){ .fd = open_plain(dirfd, name, flags, &status) };
	if (file->fd < 0)
		return file->fd;
	file->is_marked = status.st_mode & FILE_MARK;
	file->has_our_mode = file->is_marked || (status.st_mode & ALLPERMS) == SESSION_FILE_MODE;
	size = pread(file->fd, file->head, sizeof(file->head) - 1, 0);
	return status.st_nlink > 1 || size != (ssize_t)strlen(file->head) ? -EEXIST : 0;
}

/* As examine(), but creates what is absent. -EEXIST also for a file that we may not write. */
static int examine_or_create(struct own_file *file, int dirfd, const char *name, int flags)
{
	int ret = examine(file, dirfd, name, flags);

	if (ret == -EACCES || ret == -EPERM || ret == -ETXTBSY)
		return -EEXIST;
	if (ret != -ENOENT)
		return ret;
	file->fd = openat(dirfd, name, flags | O_CREAT | O_EXCL | O_CLOEXEC,
			  SESSION_FILE_MODE | FILE_MARK);
	if (file->fd < 0)
		return -errno;
	sudo_give_in(dirfd, file->fd);
	file->is_marked = true;
	file->has_our_mode = true;
	return 0;
}

static bool begins(const struct own_file *file, const char *pattern)
{
	return !fnmatch(pattern, file->head, FNM_EXTMATCH);
}

static bool holds_pid(const struct own_file *file)
{
	return strlen(file->head) <= strlen("4194304") && begins(file, "*([0-9])");
}

static int is_taken(const struct session *session, struct error *error)
{
	AUTO_OWN_FILE(lock);
	bool known = !examine(&lock, session->dirfd, LOCK, O_RDONLY) && holds_pid(&lock);

	return error_set(
		error, EBUSY,
		"process %s is recording into %s; stop it (opcontrol --shutdown), or name another --session-dir",
		known && *lock.head ? lock.head : "?", session->path);
}

/* Readers can test for the second kind of lock without taking it, and so keep no recorder out. */
static int claim_folder(struct session *session)
{
	AUTO_CLOSE int fd = openat(session->dirfd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB))
		return -errno;
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
	session->claim_fd = TAKE_FD(fd);
	return 0;
}

/* Unlike that on a folder, a lock on a file also reaches the other clients of a file server. */
static int lock_file(struct session *session)
{
	AUTO_OWN_FILE(lock);
	int ret = examine_or_create(&lock, session->dirfd, LOCK, O_RDWR);

	/* The file only informs, and a full disk must not prevent a reset. */
	if (ret == -EEXIST || ret == -ENOSPC || ret == -EDQUOT || (!ret && !holds_pid(&lock)))
		return 0;
	if (ret)
		return ret;
	/* Such as flock(1) makes. Whoever holds it is no recorder. */
	if (!lock.is_marked && !*lock.head)
		return 0;
	if (flock(lock.fd, LOCK_EX | LOCK_NB))
		return -errno;
	if (!lock.is_marked)
		return 0;
	if (!ftruncate(lock.fd, 0))
		dprintf(lock.fd, "%d", getpid());
	session->lock_fd = TAKE_FD(lock.fd);
	return 0;
}

int session_lock(struct session *session, struct error *error)
{
	int ret = session->claim_fd < 0 ? claim_folder(session) : 0;

	closep(&session->lock_fd);
	if (!ret)
		ret = lock_file(session);
	if (ret == -EWOULDBLOCK)
		return is_taken(session, error);
	return ret ? session_path_not_writable(session->path, ret, error) : 0;
}

bool session_has_lock(const struct session *session)
{
	return session->lock_fd < 0 || is_named(session->lock_fd, session->dirfd, LOCK);
}

void session_unlock(struct session *session)
{
	AUTO_OWN_FILE(lock);

	/* Somebody may have written to it since. */
	if (session->lock_fd >= 0 && session_has_lock(session)) {
		examine(&lock, session->dirfd, LOCK, O_RDONLY);
		if (holds_pid(&lock))
			unlinkat(session->dirfd, LOCK, 0);
	}
	closep(&session->lock_fd);
	/* A child that was forked meanwhile shares the lock. */
	if (session->claim_fd >= 0) {
		flock(session->claim_fd, LOCK_UN);
		fcntl(session->claim_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	}
	closep(&session->claim_fd);
}

/* A recorder writes its pid once it holds the lock, and removes the file before it lets go. */
bool session_is_abandoned(int dirfd)
{
	AUTO_OWN_FILE(lock);

	return !examine(&lock, dirfd, LOCK, O_RDONLY) && lock.has_our_mode && *lock.head &&
	       holds_pid(&lock) && !flock(lock.fd, LOCK_SH | LOCK_NB) &&
	       is_named(lock.fd, dirfd, LOCK);
}

static bool is_log(const struct own_file *file)
{
	/* The last two are the original's. */
	if (begins(file, "@(\\(earlier lines were dropped|?(\n)oprofiled started |"
			 "?(\n)Profiling started at )*"))
		return true;
	return file->has_our_mode &&
	       begins(file, "?([0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9] [0-9][0-9]:??:?? *)");
}

static struct session_name log_name(const char *name, unsigned int number)
{
	struct session_name stem;

	snprintf(stem.text, sizeof(stem.text), "%.*s", (int)(strlen(name) - strlen(LOG_SUFFIX)),
		 name);
	return session_name(stem.text, number, LOG_SUFFIX);
}

int session_open_log(struct session *session, const char *name, struct error *error)
{
	int ret = -EEXIST;

	for (unsigned int i = 0; i < SESSION_MAX_NAMES && ret == -EEXIST; i++) {
		struct session_name tried = log_name(name, i);
		AUTO_OWN_FILE(log);

		ret = examine_or_create(&log, session->samples_fd, tried.text, O_RDWR | O_APPEND);
		if (!ret && !is_log(&log))
			ret = -EEXIST;
		if (!ret)
			log_to(TAKE_FD(log.fd));
	}
	if (ret)
		return error_errno(error, ret, "cannot write %s/samples/%s", session->path, name);
	session->log_name = name;
	return 0;
}

void session_each_log(int samples_fd, void (*visit)(int fd, const char *name, void *context),
		      void *context)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(log_names); kind++) {
		for (unsigned int i = 0; i < SESSION_MAX_NAMES; i++) {
			struct session_name name = log_name(log_names[kind], i);
			AUTO_OWN_FILE(log);
			int ret = examine(&log, samples_fd, name.text, O_RDWR | O_APPEND);

			if (ret == -ENOENT && i)
				break;
			if (!ret && is_log(&log))
				visit(log.fd, name.text, context);
		}
	}
}

/* The original's has another mode, and writing the same again loses nothing. */
void session_note_dump(const struct session *session)
{
	AUTO_OWN_FILE(file);
	int ret = examine_or_create(&file, session->dirfd, COMPLETE_DUMP, O_RDWR);

	if (!ret && (begins(&file, "1\n") || (file.is_marked && !*file.head)))
		ret = write_all(file.fd, "1\n", 2);
	if (ret && ret != -EEXIST)
		log_line("cannot write %s/" COMPLETE_DUMP ": %s", session->path, strerror(-ret));
}

static void remove_log(int fd UNUSED, const char *name, void *samples_fd)
{
	unlinkat(*(int *)samples_fd, name, 0);
}

void session_remove_files(const struct session *session)
{
	int samples_fd = session->samples_fd;
	AUTO_OWN_FILE(file);

	session_each_log(samples_fd, remove_log, &samples_fd);
	if (!examine(&file, session->dirfd, COMPLETE_DUMP, O_RDONLY) && file.has_our_mode &&
	    begins(&file, "?(1\n)"))
		unlinkat(session->dirfd, COMPLETE_DUMP, 0);
}
