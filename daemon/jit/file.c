// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows one JIT file of one process, and logs its events in the image cache. */
#include <sys/socket.h>
#include <sys/statvfs.h>

#include "daemon/jit/internal.h"
#include "daemon/worker/internal.h"
#include "libutil/file.h"

#define MAX_READ_GIB 4 /* in all, however often it is rewritten */
#define MAX_SAVED_MIB 256
#define MIN_CLOCK_STEP_NS (2 * NSEC_PER_MSEC)

/* How long a removed cache gets to be made again. */
#define CACHE_WAITS 100
#define CACHE_WAIT_US 20000

/* The table of used addresses has a byte for each granule, and wraps around. */
#define GRANULE 16
#define NR_GRANULES (1U << 20)
#define MAX_MARKED 4096U /* granules of one function */
#define MIN_CUT_GAP_NS (2 * NSEC_PER_MSEC)

struct jit_file {
	struct jit_work *work;
	int fd;
	struct stat status; /* at the last look */
	char path[256];	    /* for messages */
	bool stale;	    /* so far, it holds only what was there before the program */
	bool complained, abandoned;

	struct jit_reader reader;
	struct digest tail; /* of the bytes before the reader's offset */
	u64 read_bytes;

	/*
	 * A writer may hold lines back, but when it does write, it writes all that it has. So what
	 * is new happened after the previous write, and that came after the look before it.
	 */
	u64 looked_ns, written_after_ns;
	u64 real_ahead; /* of the wall clock, at that look */
	bool rewritten; /* then it is a snapshot, and lists things in no order of time */

	int part;
	jit_log log; /* what is yet to be written there */
	u64 nr_events, saved_bytes;
	size_t nr_changes; /* of the code, that are in the log */
	bool lacks_records;
	int log_error;
	bool unsynced;
};

void jit_send_reply(struct jit_work *work)
{
	send(work->socket, &work->reply, sizeof(work->reply), MSG_NOSIGNAL);
	work->reply.saved_bytes = 0;
	work->reply.nr_cuts = 0;
	work->reply.problem[0] = '\0';
}

static void complain(struct jit_file *file, const char *path, const char *problem,
		     const char *outcome)
{
	struct jit_work *work = file->work;

	if (TAKE_AND_SET(file->complained, true))
		return;
	snprintf(work->reply.problem, sizeof(work->reply.problem),
		 "%.200s of process %u: %.200s; %s", path, work->target.subject->process.tgid,
		 problem, outcome);
	jit_send_reply(work);
}

static void abandon(struct jit_file *file, const struct error *why)
{
	file->complained = false;
	complain(file, file->path, why->text, "it is read no further");
	file->abandoned = true;
	closep(&file->fd);
}

/* Keeps the last ones, since earlier samples are stored already. */
static void add_cut(struct jit_reply *reply, u64 time_ns)
{
	if (reply->nr_cuts && time_ns < reply->cuts[reply->nr_cuts - 1] + MIN_CUT_GAP_NS)
		return;
	if (reply->nr_cuts == JIT_MAX_CUTS)
		memmove(reply->cuts, reply->cuts + 1, --reply->nr_cuts * sizeof(*reply->cuts));
	reply->cuts[reply->nr_cuts++] = time_ns;
}

/* A mistake here adds a cut or misses one, which makes no name wrong. */
static void note_reuse(struct jit_work *work, const struct jit_event *event)
{
	u64 first = howmany(event->start, GRANULE);
	u64 count = howmany(event->start + event->size, GRANULE) - first;

	work->used = work->used ?: calloc(NR_GRANULES, 1);
	if (!work->used)
		return;
	first %= NR_GRANULES;
	count = MIN(MIN(count, MAX_MARKED), NR_GRANULES - first);
	if (memchr(work->used + first, true, count)) {
		add_cut(&work->reply, event->earliest_ns);
		add_cut(&work->reply, event->latest_ns);
	}
	memset(work->used + first, true, count);
}

static void take_event(void *context, const struct jit_event *event)
{
	struct jit_file *file = context;

	if (!file->nr_events++)
		file->log_error = jit_log_begin(&file->log);
	file->log_error = file->log_error ?: jit_log_add(&file->log, event);
	note_reuse(file->work, event);
}

struct jit_file *jit_file_create(struct jit_work *work, enum jit_format format)
{
	struct jit_file *file = malloc(sizeof(*file));

	if (file)
		*file = (struct jit_file){
			.work = work,
			.fd = -1,
			.part = -1,
			.real_ahead = clock_ahead(CLOCK_REALTIME),
			.reader = { .format = format, .take = take_event, .context = file }
		};
	return file;
}

void jit_file_destroy(struct jit_file *file)
{
	if (!file)
		return;
	if (file->fd >= 0 && file->reader.format == JIT_PERF_MAP)
		jit_leftovers_note(file->work->leftovers, file->fd);
	closep(&file->fd);
	closep(&file->part);
	vec_free(&file->log);
	free(file);
}

bool jit_file_is_live(const struct jit_file *file)
{
	return file->fd >= 0 && !file->stale;
}

static int create_log(const struct jit_file *file)
{
	enum cache_access access = access_for(&(struct found_file){ file->fd, file->status });
	const struct jit_work *work = file->work;

	for (int waits = 0;; waits++) {
		int fd = image_cache_open_part(work->cache, &work->target.subject->digest,
					       jit_log_parts[file->reader.format],
					       O_WRONLY | O_CREAT | O_APPEND, access);

		if (fd != -ENOENT || waits == CACHE_WAITS)
			return fd;
		usleep(CACHE_WAIT_US);
	}
}

static int write_log(struct jit_file *file)
{
	struct statvfs disk;

	if (file->part < 0)
		file->part = create_log(file);
	if (file->part < 0)
		return file->part;
	/* Samples cannot be had again, so they get the last of the disk. */
	if (!fstatvfs(file->part, &disk) && disk.f_blocks &&
	    file->saved_bytes > (u64)disk.f_bavail * disk.f_frsize)
		return -ENOSPC;
	return write_all(file->part, file->log.items, file->log.count);
}

static int save(struct jit_file *file, struct error *error)
{
	int ret;

	if (!file->log.count && !file->log_error)
		return 0;
	file->saved_bytes += file->log.count;
	if (file->nr_events > JIT_MAX_EVENTS || file->saved_bytes > MAX_SAVED_MIB << 20)
		return error_set(error, EFBIG, "it has more than %u records or %d MiB of names",
				 JIT_MAX_EVENTS, MAX_SAVED_MIB);
	ret = file->log_error ?: write_log(file);
	if (ret)
		return error_errno(error, ret, "cannot save its names");
	file->work->saved_bytes += TAKE_AND_SET(file->log.count, 0);
	file->work->reply.found = file->unsynced = true;
	return 0;
}

/* libopagent holds nothing back, so its dump tells of all new code unless it is damaged. */
static bool is_replacement(const struct jit_file *file, const struct jit_change *change)
{
	return file->lacks_records || (change->replaces && file->reader.format != JIT_AGENT_DUMP);
}

void jit_file_save_changes(struct jit_file *file)
{
	const struct jit_code *code = &file->work->code;
	struct error error;

	if (!file->nr_events || file->abandoned)
		return;
	/* Then any change may be that of a record which is missing. */
	if (file->reader.problem.text[0] && !TAKE_AND_SET(file->lacks_records, true))
		file->nr_changes = 0;
	while (!file->log_error && file->nr_changes < code->changes.count) {
		const struct jit_change *change = &code->changes.items[file->nr_changes++];
		const struct jit_event event = {
			.kind = is_replacement(file, change) ? JIT_REPLACE : JIT_PATCH,
			.start = change->address,
			.size = JIT_GRANULE_BYTES,
			.name = "",
			.earliest_ns = change->earliest_ns,
			.latest_ns = change->latest_ns,
		};

		file->nr_events++;
		file->log_error = jit_log_add(&file->log, &event);
	}
	if (save(file, &error))
		abandon(file, &error);
}

void jit_file_sync(struct jit_file *file)
{
	if (TAKE_AND_SET(file->unsynced, false) && file->part >= 0)
		fdatasync(file->part);
}

static void begin_again(struct jit_file *file)
{
	struct jit_reader *reader = &file->reader;

	*reader = (struct jit_reader){ reader->format, take_event, file, .times = reader->times };
	file->stale = false;
	if (!file->nr_events)
		return;
	file->rewritten = true;
	reader->times.after_ns = file->written_after_ns;
	take_event(file, &(struct jit_event){ .kind = JIT_REWRITE,
					      .name = "",
					      .latest_ns = reader->times.before_ns });
}

/* Sets what the reader is told of the time, and returns when the file was last written. */
static u64 set_times(struct jit_file *file, const struct stat *status)
{
	const struct jit_target *target = &file->work->target;
	struct jit_times *times = &file->reader.times;
	u64 real_ahead = clock_ahead(CLOCK_REALTIME), now = clock_ns(CLOCK_MONOTONIC);
	bool stepped = real_ahead - file->real_ahead + MIN_CLOCK_STEP_NS > 2 * MIN_CLOCK_STEP_NS;
	/* After a step, the file's time is by either setting of the clock. */
	u64 written_ns = stepped ? now : jit_written_ns(status);

	times->stepped = stepped;
	times->began_ns = target->subject->fresh_ns;
	times->before_ns = MIN(MAX(written_ns + FILE_TICK_NS, file->looked_ns), now);
	times->read_ns = now;
	times->monotonic_ahead = target->monotonic_ahead;
	times->real_ahead = real_ahead;
	return written_ns;
}

/* Sets the reader to where the program's own, unread bytes begin. */
static void find_position(struct jit_file *file, const struct stat *status, u64 written_ns)
{
	struct jit_reader *reader = &file->reader;
	u64 size = status->st_size;
	struct digest tail;

	/* Untouched, it stays stale whatever the clock says by now. */
	if (file->stale && size == reader->offset &&
	    timespec_ns(status->st_mtim) == timespec_ns(file->status.st_mtim))
		return;
	if (!file->nr_events && written_ns < reader->times.began_ns) {
		file->stale = true;
		reader->offset = size;
		return;
	}
	tail = jit_tail_before(file->fd, reader->offset);
	/* Only a map can be continued by another program than the one that began it. */
	if ((reader->offset && !digest_equal(&tail, &file->tail)) ||
	    (file->stale && (size == reader->offset || reader->format != JIT_PERF_MAP)))
		begin_again(file);
	file->stale = false;
}

static int read_new(struct jit_file *file, bool last, struct error *error)
{
	struct jit_reader *reader = &file->reader;
	u64 size = file->status.st_size;
	u8 *buffer = file->work->buffer;
	ssize_t got = 0;
	int ret = 0;

	while (!ret && !reader->broken && reader->offset < size) {
		u64 offset = reader->offset;

		if (file->read_bytes + (size - offset) > (u64)MAX_READ_GIB << 30)
			return error_set(error, EFBIG, "it is larger than %d GiB", MAX_READ_GIB);
		got = pread(file->fd, buffer, MIN(size - offset, JIT_READ_SIZE), offset);
		if (got < 0)
			return error_errno(error, errno, "cannot read it");
		jit_read(reader, buffer, got);
		if (reader->offset == offset)
			break;
		file->read_bytes += reader->offset - offset;
		got = 0;
		ret = save(file, error);
	}
	if (!ret && last)
		jit_read_end(reader, buffer, got);
	return ret ?: save(file, error);
}

static int catch_up(struct jit_file *file, const struct stat *status, bool last,
		    struct error *error)
{
	struct jit_reader *reader = &file->reader;
	u64 offset;
	int ret;

	find_position(file, status, set_times(file, status));
	file->status = *status;
	offset = reader->offset;
	ret = read_new(file, last, error);
	file->tail = jit_tail_before(file->fd, reader->offset);
	/* A piece of a line shows that the writer had more than it wrote. */
	if (reader->offset > offset && reader->offset == (u64)status->st_size)
		file->written_after_ns = file->looked_ns;
	if (!file->rewritten)
		reader->times.after_ns = file->written_after_ns;
	return ret;
}

/* The log may have been removed. Until it can be put back, it grows where it is. */
static void restore_log(const struct jit_file *file)
{
	image_cache_keep_part(file->work->cache, &file->work->target.subject->digest,
			      jit_log_parts[file->reader.format], file->part);
}

void jit_file_read(struct jit_file *file, bool last)
{
	u64 now = clock_ns(CLOCK_MONOTONIC), real_ahead = clock_ahead(CLOCK_REALTIME);
	struct stat status;
	struct error error;
	bool changed;

	if (file->part >= 0)
		restore_log(file);
	if (file->fd < 0 || fstat(file->fd, &status))
		return;
	changed = status.st_size != file->status.st_size ||
		  timespec_ns(status.st_mtim) != timespec_ns(file->status.st_mtim);
	if ((changed || last || file->reader.offset != (u64)status.st_size) &&
	    catch_up(file, &status, last, &error))
		abandon(file, &error);
	if (file->reader.problem.text[0])
		complain(file, file->path, file->reader.problem.text, "what is sound is used");
	file->looked_ns = now;
	file->real_ahead = real_ahead;
}

/* A server may make its file as root, and then give that up. No user can have put such a one here.
 */
static bool is_made_by_root(int found, const struct stat *status)
{
	struct statx more;

	return !status->st_uid && status->st_nlink == 1 &&
	       !statx(found, "", AT_EMPTY_PATH, 0, &more) &&
	       !(more.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Returns a descriptor for reading, or -EALREADY for the file that is being followed. */
static int open_trusted(const struct jit_file *file, int found, struct error *error)
{
	u32 uid = file->work->target.subject->uid;
	struct stat status;
	int fd;

	if (found == -ELOOP)
		return error_set(error, ELOOP, "its path has a symbolic link");
	if (found < 0 || fstat(found, &status))
		return error_errno(error, found < 0 ? found : errno, "cannot open it");
	if (file->fd >= 0 && status.st_dev == file->status.st_dev &&
	    status.st_ino == file->status.st_ino)
		return -EALREADY;
	if (!S_ISREG(status.st_mode))
		return error_set(error, EINVAL, "it is not a regular file");
	if (status.st_uid != uid && !is_made_by_root(found, &status))
		return error_set(error, EPERM, "it belongs to user %u, and the process to user %u",
				 status.st_uid, uid);
	fd = reopen_regular(found, O_NONBLOCK);
	return fd < 0 ? error_errno(error, fd, "cannot open it") : fd;
}

/* Goes on from where an earlier process left a map, as if it had been followed since. */
static void skip_leftover(struct jit_file *file)
{
	struct jit_leftover leftover;

	if (file->nr_events || file->reader.format != JIT_PERF_MAP ||
	    !jit_leftovers_find(file->work->leftovers, &file->status, &leftover) ||
	    leftover.written_ns >= file->reader.times.began_ns ||
	    leftover.size >= (u64)file->status.st_size)
		return;
	file->stale = true;
	file->reader.offset = leftover.size;
	file->tail = leftover.tail;
}

void jit_file_offer(struct jit_file *file, int found, const char *path)
{
	AUTO_CLOSE int offered = found;
	AUTO_CLOSE int fd = -1;
	struct error error;

	if (found == -ENOENT || file->abandoned)
		return;
	fd = open_trusted(file, offered, &error);
	if (fd < 0) {
		if (fd != -EALREADY)
			complain(file, path, error.text, "it is ignored");
		return;
	}
	jit_file_read(file, true);
	if (file->abandoned || fstat(fd, &file->status))
		return;
	closep(&file->fd);
	file->fd = TAKE_FD(fd);
	snprintf(file->path, sizeof(file->path), "%s", path);
	set_times(file, &file->status);
	begin_again(file);
	skip_leftover(file);
}
