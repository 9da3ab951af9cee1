// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the file that a task mapped, and tells whether it still holds what the task ran. */
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include "daemon/process/content.h"
#include "daemon/worker/internal.h"
#include "libutil/clock.h"

#define DELETED " (deleted)"

/* A process whose main thread has exited shows its files only under its other threads. */
static int open_in_threads(u32 pid, const char *entry)
{
	AUTO_CLOSEDIR DIR *threads = NULL;
	struct dirent *thread;
	char path[PATH_MAX];
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	threads = opendir(path);
	while (fd < 0 && threads && (thread = readdir(threads))) {
		if (thread->d_name[0] == '.')
			continue;
		/* /proc/TID exists though it is not listed, and has map_files, unlike task/TID. */
		snprintf(path, sizeof(path), "/proc/%s/%s", thread->d_name, entry);
		fd = open(path, O_PATH | O_CLOEXEC);
		if (fd < 0 && errno != ENOENT)
			break;
	}
	return fd;
}

static int open_in_task(const struct worker_job *job, const char *entry)
{
	char path[PATH_MAX];
	int fd;

	if (!job->pid)
		return -1;
	snprintf(path, sizeof(path), "/proc/%u/%s", job->tid ?: job->pid, entry);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd >= 0 || errno != ENOENT)
		return fd;
	/* A live task that lacks the entry speaks for its siblings, who may be thousands. */
	snprintf(path, sizeof(path), "/proc/%u/root/", job->tid ?: job->pid);
	return access(path, F_OK) ? open_in_threads(job->pid, entry) : -1;
}

int open_task_root(const struct worker_job *job)
{
	return open_in_task(job, "root");
}

static int through_mapping(const struct worker_job *job)
{
	char entry[64];

	snprintf(entry, sizeof(entry), "map_files/%" PRIx64 "-%" PRIx64, job->start, job->end);
	return job->end ? open_in_task(job, entry) : -1;
}

static int through_executable(const struct worker_job *job)
{
	return open_in_task(job, "exe");
}

static int through_root(const struct worker_job *job)
{
	AUTO_CLOSE int root = open_task_root(job);

	return root < 0 ? -1 : openat(root, job->path + strspn(job->path, "/"), O_PATH | O_CLOEXEC);
}

static int through_path(const struct worker_job *job)
{
	return open(job->path, O_PATH | O_CLOEXEC);
}

/* A file that was renamed, or linked and then unlinked, is most often still in its folder. */
static int through_folder(const struct worker_job *job)
{
	AUTO_FREE char *path = strdup(job->path);
	AUTO_CLOSEDIR DIR *folder = path && job->inode ? opendir(dirname(path)) : NULL;

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_ino == job->inode)
			return openat(dirfd(folder), entry->d_name,
				      O_PATH | O_NOFOLLOW | O_CLOEXEC);
	errno = ENOENT;
	return -1;
}

static const struct route {
	int (*open)(const struct worker_job *job);
	bool in_task; /* it sees the file system as the task does */
} routes[] = {
	{ through_mapping, true }, { through_executable, true }, { through_root, true },
	{ through_path, false },   { through_folder, false },
};

/* Whether the kernel's name for @fd is the job's path, as seen from our root or from another. */
static bool has_path(const struct worker_job *job, int fd)
{
	char link[32], name[PATH_MAX + sizeof(DELETED)] = "";
	const char *end;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, name, sizeof(name) - 1) < 0)
		return false;
	end = strstr(name, job->path);
	if (!end)
		return false;
	end += strlen(job->path);
	return !*end || !strcmp(end, DELETED);
}

static bool is_described(const struct worker_job *job, int fd, const struct route *route)
{
	struct statfs system;
	struct stat file;

	if (fstat(fd, &file) || !S_ISREG(file.st_mode))
		return false;
	if (!job->inode)
		return !route->in_task || has_path(job, fd);
	if (file.st_ino == job->inode && (!job->device || file.st_dev == job->device))
		return true;
	if (fstatfs(fd, &system))
		return false;
	/* stat() gives each subvolume a device; a mapping has that of the whole file system. */
	if ((u32)system.f_type == BTRFS_SUPER_MAGIC)
		return file.st_ino == job->inode;
	if (system.f_type != OVERLAYFS_SUPER_MAGIC)
		return false;
	/*
	 * A mapping may have the numbers of the file in its layer. stat() may put the layer into
	 * the inode's high bits, and after a copy-up keeps the old number: then the name has to do,
	 * in the task's own view, for a file that was there before the mapping.
	 */
	return (u32)file.st_ino == (u32)job->inode ||
	       (route->in_task && has_path(job, fd) && timespec_ns(file.st_ctim) <= job->mapped_ns);
}

/* Inode numbers are reused. Not every file system tells the generation. */
static bool is_other_generation(const struct worker_job *job, int fd)
{
	union {
		long declared;
		u32 written;
	} generation = { 0 };

	return job->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	       generation.written != (u32)job->generation;
}

int find_mapped_file(const struct worker_job *job)
{
	int ret = -ENOENT;

	if (job->fd >= 0)
		return reopen_regular(job->fd, 0);
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
		AUTO_CLOSE int found = route->open(job);
		AUTO_CLOSE int fd = -1;

		if (found < 0 && !route->in_task && errno == EACCES)
			ret = -EACCES;
		if (found < 0 || !is_described(job, found, route))
			continue;
		fd = reopen_regular(found, 0);
		if (fd < 0)
			ret = fd;
		else if (!is_other_generation(job, fd))
			return TAKE_FD(fd);
	}
	return ret;
}

static bool leads_to(int (*open_path)(const struct worker_job *job), const struct worker_job *job,
		     const struct stat *file)
{
	AUTO_CLOSE int fd = open_path(job);
	struct stat other;

	return fd >= 0 && !fstat(fd, &other) && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/*
 * A program cannot be written while it runs. Its task may have run it twice, with a write between,
 * so its mtime must be older as well. One beyond the ctime was set by hand, and says nothing.
 */
static bool has_run_since(const struct worker_job *job, const struct stat *file, u64 time_ns)
{
	u64 modified = timespec_ns(file->st_mtim);

	return (modified <= time_ns || modified > timespec_ns(file->st_ctim)) &&
	       leads_to(through_executable, job, file);
}

static bool is_layered(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* A mapping shows its file's present content; but on an overlay, a write may go to a new copy. */
static bool is_unwritten(const struct worker_job *job, const struct found_file *file)
{
	u64 since_ns = job->sampled_ns && !is_layered(file->fd) ? job->sampled_ns : job->mapped_ns;
	u64 changed = timespec_ns(file->status.st_ctim);

	return changed <= since_ns || stamp_predates_clock(changed) ||
	       has_run_since(job, &file->status, MAX(since_ns, job->mapped_ns));
}

/* "cp -p" can leave size and mtime as they were, so a new ctime needs an explanation. */
static bool has_sampled_state(const struct worker_job *job, const struct stat *file)
{
	if (job->mtime_ns && job->mtime_ns != timespec_ns(file->st_mtim))
		return false;
	return !job->ctime_ns || job->ctime_ns == timespec_ns(file->st_ctim) || !file->st_nlink ||
	       leads_to(through_executable, job, file);
}

bool is_mapped_version(const struct worker_job *job, const struct found_file *file)
{
	if (job->size && job->size != (u64)file->status.st_size)
		return false;
	if (job->watched)
		return true;
	return job->mapped_ns ? is_unwritten(job, file) : has_sampled_state(job, &file->status);
}
