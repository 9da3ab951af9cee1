// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a mapped file in the kernel's caches, so that no server can hold up the recorder. */
#include "daemon/process/mapped_file.h"

#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "daemon/perf/clocks.h"
#include "daemon/process/procfs.h"
#include "libutil/file.h"

#define DELETED " (deleted)"

/* overlayfs and btrfs show stat() another device than a mapping has, and may add to the inode. */
static bool has_inode(const struct mapped_file *file, int dirfd, const char *path)
{
	u64 inode = file_state_at(dirfd, path).inode;

	return inode && (u32)inode == (u32)file->inode;
}

static int open_below(const struct mapped_file *file, int root, const char *path)
{
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_CACHED | (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT),
	};
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	return has_inode(file, fd, "") ? TAKE_FD(fd) : -1;
}

static int open_at_path(const struct mapped_file *file, u32 tid, const char *path)
{
	AUTO_CLOSE int root = -1;
	char link[32];
	int fd;

	snprintf(link, sizeof(link), "/proc/%u/root", tid);
	root = open(link, O_PATH | O_CLOEXEC);
	fd = root < 0 ? -1 : open_below(file, root, path);
	return fd < 0 ? open_below(file, AT_FDCWD, path) : fd;
}

int mapped_file_open(const struct mapped_file *file, u32 tid)
{
	return open_at_path(file, tid, file->path);
}

int mapped_file_follow(const struct mapped_file *file, const struct task *task)
{
	AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%u/exe", task->tid);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return -1;
	if (file->is_program && file_state_at(fd, "").device == file->device &&
	    has_inode(file, fd, ""))
		return TAKE_FD(fd);
	closep(&fd);
	fd = proc_follow_mapping(task->process.tgid, task->tid, file->start, file->end, path);
	if (has_inode(file, fd, ""))
		return TAKE_FD(fd);
	return *path ? open_at_path(file, task->tid, path) : -1;
}

bool mapped_file_is_running(const struct mapped_file *file, u32 tid)
{
	struct proc_status status;
	char link[32];

	snprintf(link, sizeof(link), "/proc/%u/exe", tid);
	return has_inode(file, AT_FDCWD, link) && !proc_read_status(tid, tid, &status) &&
	       status.start_code >= file->start && status.start_code < file->end;
}

/* The kernel adds the mark to the path of an unlinked file, but a name may also end so. */
static void drop_deleted_mark(struct mapped_file *file, u32 pid)
{
	size_t length = strlen(file->path);
	char *mark = file->path + length - MIN(length, strlen(DELETED));
	AUTO_CLOSE int fd = -1;

	if (strcmp(mark, DELETED) != 0)
		return;
	fd = mapped_file_open(file, pid);
	if (fd < 0)
		*mark = '\0';
}

struct mapped_file *mapped_file_create(const struct announced_mapping *mapping, u32 pid,
				       u64 time_ns)
{
	/* In place of a path that does not fit, a record has "//toolong" and no inode. */
	const char *path = strncmp(mapping->name, "//", 2) ? mapping->name : "[path too long]";
	size_t size = strlen(path) + 1;
	struct mapped_file *file = malloc(sizeof(*file) + size);

	if (!file)
		return NULL;
	*file = (struct mapped_file){
		.references = 1,
		.kind = DB_IMAGE_FILE,
		.start = mapping->start,
		.end = mapping->end,
		.device = mapping->device,
		.inode = mapping->inode,
		.generation = mapping->generation,
		.mapped_ns = time_ns,
	};
	memcpy(file->path, path, size);
	drop_deleted_mark(file, pid);
	return file;
}

struct mapped_file *mapped_file_ref(struct mapped_file *file)
{
	if (file)
		file->references++;
	return file;
}

void mapped_file_unref(struct mapped_file *file)
{
	if (!file || --file->references)
		return;
	image_unref(file->image);
	free(file);
}

struct worker_job mapped_file_describe(const struct mapped_file *file, const struct task *task,
				       int *fd)
{
	const struct file_state state = file_state_at(*fd, "");
	bool same_file = state.device == file->device && state.inode == file->inode;

	/* With the descriptor, the file may be deleted before the worker gets to it. */
	return (struct worker_job){ .path = file->path,
				    .fd = same_file ? TAKE_FD(*fd) : -1,
				    .pid = task->process.tgid,
				    .tid = task->tid,
				    .start = file->start,
				    .end = file->end,
				    .device = file->device,
				    .inode = file->inode,
				    .generation = file->generation,
				    .mapped_ns = perf_time_by(CLOCK_REALTIME, file->mapped_ns) };
}

struct worker_job mapped_file_job(const struct mapped_file *file, const struct task *task)
{
	AUTO_CLOSE int fd = mapped_file_open(file, task->tid);
	struct worker_job job = mapped_file_describe(file, task, &fd);

	job.watched = true;
	return job;
}
