// SPDX-License-Identifier: GPL-2.0-or-later
/* Versions of files. A look at the kernel's caches spares the worker a job for each exec. */
#include "daemon/perf/files.h"

#include <linux/openat2.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "daemon/perf/clocks.h"
#include "libutil/file.h"

#define DELETED " (deleted)"
#define MAX_VERSIONS 8192 /* then the table is emptied */
#define MAX_RETRIES 2

/* It is compared as bytes. All zero if the file was not found. */
struct file_state {
	u64 device, inode, size, mtime_ns, ctime_ns;
};

struct version {
	struct image *image;
	struct file_state state; /* zero unless every write must change it */
	u64 from_ns, until_ns;	 /* by CLOCK_REALTIME, a span in which the file was not written */
};

struct sighting {
	int fd; /* O_PATH, or -1 */
	bool task_lives;
	struct file_state state;
};

static u64 statx_ns(struct statx_timestamp time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/*
 * Asks only the kernel's caches, so that no FUSE or NFS server can hold up the recorder. overlayfs
 * and btrfs show stat() another device than a mapping has, and may add high bits to the inode.
 */
static bool look_at(struct sighting *seen, const struct mapped_file *file, int root)
{
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_CACHED | (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT),
	};
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, root, file->path, &how, sizeof(how));
	struct statx status;

	if (fd < 0 ||
	    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) ||
	    (u32)status.stx_ino != (u32)file->inode)
		return false;
	seen->state = (struct file_state){ makedev(status.stx_dev_major, status.stx_dev_minor),
					   status.stx_ino, status.stx_size,
					   statx_ns(status.stx_mtime), statx_ns(status.stx_ctime) };
	seen->fd = TAKE_FD(fd);
	return true;
}

static struct sighting look_for(const struct mapped_file *file, u32 tid)
{
	struct sighting seen = { .fd = -1 };
	AUTO_CLOSE int root = -1;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/root", tid);
	root = open(path, O_PATH | O_CLOEXEC);
	seen.task_lives = root >= 0 || errno == EACCES;
	if (root < 0 || !look_at(&seen, file, root))
		look_at(&seen, file, AT_FDCWD);
	return seen;
}

/* The kernel adds the mark to the path of an unlinked file, but a name may also end so. */
static void drop_deleted_mark(struct mapped_file *file, u32 pid)
{
	size_t length = strlen(file->path);
	char *mark = file->path + length - MIN(length, strlen(DELETED));
	AUTO_CLOSE int fd = -1;

	if (strcmp(mark, DELETED) != 0)
		return;
	fd = look_for(file, pid).fd;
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
		.mapped_ns = perf_time_by(CLOCK_REALTIME, time_ns),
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

static void free_version(void *version)
{
	if (version)
		image_unref(((struct version *)version)->image);
	free(version);
}

void files_free(struct files *files)
{
	map_clear(&files->versions, free_version);
}

/* A new one has no image. NULL when out of memory. */
static struct version *version_of(struct files *files, const struct mapped_file *file)
{
	const struct {
		u64 kind, device, inode, generation;
		struct digest path;
	} key = { file->kind, file->device, file->inode, file->generation,
		  digest_of(file->path, strlen(file->path)) };
	struct map_entry *entry;

	if (files->versions.count >= MAX_VERSIONS)
		files_free(files);
	entry = map_intern(&files->versions, &key, sizeof(key));
	if (entry && !entry->value)
		entry->value = calloc(1, sizeof(struct version));
	return entry ? entry->value : NULL;
}

static bool was_missed(const struct image *image)
{
	return image->db.identity.state == DB_GONE || image->db.identity.state == DB_CHANGED;
}

static struct worker_job describe_job(const struct mapped_file *file, const struct task *task,
				      struct sighting *seen)
{
	const struct file_state *state = &seen->state;
	bool same_file = state->device == file->device && state->inode == file->inode;

	/* With the descriptor, the file may be deleted before the worker gets to it. */
	return (struct worker_job){ .path = file->path,
				    .fd = same_file ? TAKE_FD(seen->fd) : -1,
				    .pid = task->process.tgid,
				    .tid = task->tid,
				    .start = file->start,
				    .end = file->end,
				    .device = file->device,
				    .inode = file->inode,
				    .generation = file->generation,
				    .size = state->size,
				    .mtime_ns = state->mtime_ns,
				    .mapped_ns = file->mapped_ns };
}

struct worker_job mapped_file_job(const struct mapped_file *file, const struct task *task)
{
	struct sighting seen = look_for(file, task->tid);
	struct worker_job job = describe_job(file, task, &seen);

	closep(&seen.fd);
	return job;
}

static struct image *submit(struct files *files, struct mapped_file *file, const struct task *task,
			    struct sighting *seen, u64 mapped_ns)
{
	const struct file_state *state = &seen->state;
	struct image *image = image_create(&(struct db_image){
		.kind = file->kind,
		.name = file->path,
		.identity.state = file->inode ? DB_PENDING : DB_UNREADABLE,
		.inode = state->inode,
		.size = state->size,
		.mtime_ns = state->mtime_ns,
		.ctime_ns = state->ctime_ns,
	});
	struct worker_job job;

	if (!image || !file->inode)
		return image;
	file->asked_pid = task->process.tgid;
	job = describe_job(file, task, seen);
	job.mapped_ns = mapped_ns;
	pipeline_identify(files->pipeline, image, &job);
	return image;
}

/* Makes @version the one that @file mapped: the same for longer, or a new one. */
static void update(struct files *files, struct version *version, struct mapped_file *file,
		   const struct task *task)
{
	u64 now = clock_ns(CLOCK_REALTIME), stamp = clock_ns(CLOCK_REALTIME_COARSE);
	struct sighting seen = look_for(file, task->tid);
	/*
	 * Files are stamped by a clock that lags. A task that is gone may have run, and its file
	 * been rewritten, under a stamp from before the mapping.
	 */
	u64 mapped_ns = file->mapped_ns - (seen.task_lives ? 0 : perf_stamp_lag_ns());

	if (seen.state.ctime_ns > mapped_ns) {
		/* The worker may still accept it, as when it was only renamed. */
		now = MIN(now, seen.state.ctime_ns);
		seen.state = (struct file_state){ 0 };
	}
	if (!version->image || !version->state.inode || was_missed(version->image) ||
	    image_has_expired(version->image) ||
	    memcmp(&version->state, &seen.state, sizeof(seen.state)) != 0) {
		image_unref(version->image);
		*version = (struct version){ submit(files, file, task, &seen, mapped_ns),
					     .from_ns = file->mapped_ns };
		if (seen.state.ctime_ns < stamp)
			version->state = seen.state;
	}
	version->from_ns = MIN(version->from_ns, file->mapped_ns);
	version->until_ns = now;
	closep(&seen.fd);
}

/* A file that could not be had through one process may be through another, while that lives. */
static bool deserves_retry(const struct mapped_file *file, u32 pid)
{
	return was_missed(file->image) && pid != file->asked_pid && file->retries < MAX_RETRIES &&
	       (!kill((pid_t)pid, 0) || errno == EPERM);
}

struct image *files_image(struct files *files, struct mapped_file *file, const struct task *task)
{
	bool retry = file->image && deserves_retry(file, task->process.tgid);
	struct version *version;

	if (file->image && !retry)
		return file->image;
	version = version_of(files, file);
	if (!version)
		return file->image;
	file->retries += retry;
	if (retry || !version->image || file->mapped_ns < version->from_ns ||
	    file->mapped_ns >= version->until_ns)
		update(files, version, file, task);
	image_unref(TAKE_AND_SET(file->image, image_ref(version->image)));
	return file->image;
}

struct image *files_find_image(struct files *files, struct mapped_file *file,
			       const struct task *task, u64 time_ns UNUSED)
{
	return files_image(files, file, task);
}

void files_note_mapping(struct files *files, struct mapped_file *file,
			const struct task *task UNUSED)
{
	version_of(files, file);
}
