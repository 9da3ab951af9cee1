// SPDX-License-Identifier: GPL-2.0-or-later
/* The folders of a process's own recordings, and what becomes of them at fork and exit. */
#include "liboprofile/self.h"

#include <fnmatch.h>
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

#include "daemon/session/session.h"
#include "libsym/cache/cache.h"

#define TEMPORARY_PREFIX "oprofile-self."
#define TEMPORARY_BYTES (1 << 30)

/* exit() may be called by a signal handler, in a thread that holds the lock. */
#define EXIT_PATIENCE_S 5

struct self {
	LIST_ENTRY(self) link;
	pid_t owner;
	char *dir;
	bool temporary;
	struct self_thread *thread; /* NULL once it has stopped */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, self) recordings;

/* The child has none of the threads, so none of the recordings. */
static void after_fork(void)
{
	pthread_mutex_init(&lock, NULL);
	LIST_INIT(&recordings);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, after_fork);
}

static void remove_images(int session_fd)
{
	CLEANUP(image_cache_closep) struct image_cache *cache = NULL;
	struct map none = { 0 };
	struct cache_pruning all = { .needed = &none, .spared_ns = UINT64_MAX };

	if (!image_cache_open(&cache, session_fd, true, NULL))
		image_cache_prune(cache, &all);
	map_clear(&none, NULL);
	unlinkat(session_fd, "images/keys", AT_REMOVEDIR);
	unlinkat(session_fd, "images", AT_REMOVEDIR);
}

/* What anybody else has put there stays, and so do the folders that hold it. */
static void remove_session(const char *path)
{
	struct session session;

	if (!rmdir(path) || errno == ENOENT || session_acquire(&session, path, NULL))
		return;
	session_remove_current(&session, NULL);
	session_remove_files(&session);
	remove_images(session.dirfd);
	unlinkat(session.dirfd, "samples", AT_REMOVEDIR);
	session_release(&session);
	rmdir(path);
}

static void end(struct self *self)
{
	if (self->thread)
		self_thread_ask(&self->thread, self->temporary ? SELF_DISCARD : SELF_STOP, NULL);
	if (TAKE_AND_SET(self->temporary, false) && self->dir)
		remove_session(self->dir);
}

/* The handles stay valid, since other threads run on until the very end. */
__attribute__((destructor)) static void end_all(void)
{
	const struct timespec deadline = { time(NULL) + EXIT_PATIENCE_S, 0 };
	struct self *self;

	if (pthread_mutex_timedlock(&lock, &deadline))
		return;
	LIST_FOREACH(self, &recordings, link)
		if (self->owner == getpid())
			end(self);
	pthread_mutex_unlock(&lock);
}

static bool is_abandoned(int parent, const char *name)
{
	AUTO_CLOSE int dirfd = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	return !fstat(dirfd, &status) && status.st_uid == geteuid() &&
	       (status.st_mode & ACCESSPERMS) == S_IRWXU && session_is_abandoned(dirfd);
}

/* Those of processes that were killed, or called exec or _exit(). */
static void remove_abandoned(const char *parent)
{
	AUTO_CLOSEDIR DIR *folder = opendir(parent);
	char path[PATH_MAX];

	for (const char *name; folder && (name = next_name(folder));)
		if (!fnmatch(TEMPORARY_PREFIX "??????", name, 0) &&
		    is_abandoned(dirfd(folder), name) &&
		    snprintf(path, sizeof(path), "%s/%s", parent, name) < PATH_MAX)
			remove_session(path);
}

static int make_temporary(struct self *self, struct error *error)
{
	const char *named = secure_getenv("TMPDIR"), *wanted = named && *named ? named : "/tmp";
	AUTO_FREE char *parent = realpath(wanted, NULL);

	if (parent && asprintf(&self->dir, "%s/" TEMPORARY_PREFIX "XXXXXX", parent) < 0)
		self->dir = NULL;
	if (!self->dir || !mkdtemp(self->dir))
		return error_errno(error, errno,
				   "cannot make a session in %s; set TMPDIR or session_dir",
				   wanted);
	self->temporary = true;
	remove_abandoned(parent);
	return 0;
}

static int start(struct self *self, const char *events, bool stacks, struct error *error)
{
	const struct self *other;
	int ret;

	LIST_FOREACH(other, &recordings, link)
		if (other->thread)
			return error_set(
				error, EBUSY,
				"this process is profiling itself already; call oprofile_stop() first");
	ret = self->dir ? 0 : make_temporary(self, error);
	if (!ret)
		ret = self_thread_start(&self->thread, self->dir,
					self->temporary ? TEMPORARY_BYTES : 0, events, stacks,
					error);
	if (ret)
		end(self);
	else
		LIST_INSERT_HEAD(&recordings, self, link);
	return ret;
}

int self_start(struct self **result, const char *dir, const char *events, bool stacks,
	       struct error *error)
{
	AUTO_FREE struct self *self = calloc(1, sizeof(*self));
	int ret;

	if (self && dir)
		self->dir = strdup(dir);
	if (!self || (dir && !self->dir))
		return error_set(error, ENOMEM, "out of memory");
	self->owner = getpid();
	pthread_mutex_lock(&lock);
	ret = start(self, events, stacks, error);
	pthread_mutex_unlock(&lock);
	if (ret)
		free(self->dir);
	else
		*result = TAKE_PTR(self);
	return ret;
}

int self_ask(struct self *self, enum self_request request, struct error *error)
{
	int ret;

	if (self->owner != getpid())
		return error_set(error, ECHILD,
				 "the recording is that of process %d, from before the fork",
				 self->owner);
	pthread_mutex_lock(&lock);
	ret = self->thread ? self_thread_ask(&self->thread, request, error)
			   : error_set(error, EINVAL, "the recording has stopped");
	pthread_mutex_unlock(&lock);
	return ret;
}

const char *self_dir(const struct self *self)
{
	return self->dir;
}

void self_free(struct self *self)
{
	if (!self)
		return;
	if (self->owner == getpid()) {
		pthread_mutex_lock(&lock);
		end(self);
		LIST_REMOVE(self, link);
		pthread_mutex_unlock(&lock);
	}
	/* A thread that could not be reached still uses the path. */
	if (!self->thread)
		free(self->dir);
	free(self);
}
