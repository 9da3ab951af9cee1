// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a store's epochs: taking over a folder, sealing, and opening the next. */
#include "libdb/writer.h"

#include <sys/file.h>

#include "libdb/draft.h"
#include "libdb/folder.h"
#include "libdb/load.h"
#include "libdb/open_epoch.h"
#include "libdb/origin.h"
#include "libdb/record.h"
#include "libutil/file.h"

static int draft_log(int dirfd, struct log *log, struct file_draft *draft)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = calloc(1, sizeof(*epoch));
	const struct epoch_header *header = log_at(log, 0);
	struct epoch_name name = epoch_name(log->sequence, EPOCH_SUFFIX);

	if (!epoch)
		return -ENOMEM;
	if (log_check(log) == LOG_RUINED)
		return -EBADMSG;
	/* Somebody has put another file in its place. */
	if (!is_named(log->fd, dirfd, name.text) &&
	    !faccessat(dirfd, name.text, F_OK, AT_SYMLINK_NOFOLLOW))
		return -EEXIST;
	epoch->sequence = log->sequence;
	epoch->first_ns = le64toh(header->first_ns);
	epoch->last_ns = le64toh(header->last_ns);
	return records_decode(epoch, log->map, log->used, log->used, NULL)
		       ?: draft_epoch(dirfd, epoch, draft);
}

/* Not a dup(), which would share the lock with the caller's descriptor. */
static int open_and_lock(int dirfd)
{
	AUTO_CLOSE int fd = openat(dirfd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) ? negative_errno(errno) : TAKE_FD(fd);
}

/* Clears up after a writer that died. Sets @last to the last sequence of an epoch, or to 0. */
static int take_over(int dirfd, u64 *last)
{
	sequence_list epochs = { 0 };
	int ret = db_remove_drafts(dirfd, UINT64_MAX) ?: folder_list(dirfd, EPOCH_SUFFIX, &epochs);

	*last = 0;
	vec_for_each(sequence, &epochs)
		if (*sequence > *last && db_epoch_origin(dirfd, *sequence) != DB_OTHERS)
			*last = seal_if_abandoned(dirfd, *sequence);
	vec_free(&epochs);
	return ret;
}

static int begin(struct db_writer *writer, int dirfd, u64 after)
{
	struct log first;
	u64 last;
	int ret;

	writer->dirfd = open_and_lock(dirfd);
	if (writer->dirfd < 0)
		return writer->dirfd;
	writer->sealer = (struct sealer){ .dirfd = writer->dirfd, .spare.fd = -1 };
	ret = take_over(writer->dirfd, &last);
	if (!ret)
		ret = log_draft(&first, writer->dirfd, MAX(last, after) + 1);
	return ret ?: open_epoch_create(&writer->epoch, writer->dirfd, &first, NULL);
}

static void writer_free(struct db_writer *writer)
{
	open_epoch_close(&writer->epoch);
	closep(&writer->dirfd);
	free(writer->path);
	free(writer);
}

DEFINE_CLEANUP(struct db_writer *, writer_free)

static int cannot_begin(int code, const char *path, struct error *error)
{
	if (code == -EWOULDBLOCK)
		return error_set(
			error, EBUSY,
			"another recorder is writing to %s; stop it, or use another session directory",
			path);
	return error_errno(error, code, "cannot start an epoch in %s", path);
}

int db_writer_open_after(struct db_writer **result, int dirfd, const char *path, u64 after,
			 struct error *error)
{
	CLEANUP(writer_freep) struct db_writer *writer = calloc(1, sizeof(*writer));
	int ret = -ENOMEM;

	if (writer) {
		writer->epoch.log.fd = writer->dirfd = -1;
		writer->path = strdup(path);
		if (writer->path)
			ret = begin(writer, dirfd, after);
	}
	if (ret)
		return cannot_begin(ret, path, error);
	*result = TAKE_PTR(writer);
	return 0;
}

int db_writer_open(struct db_writer **result, int dirfd, const char *path, struct error *error)
{
	return db_writer_open_after(result, dirfd, path, 0, error);
}

bool db_writer_detach(struct db_writer *writer, const void *address)
{
	return log_detach(&writer->epoch.log, address);
}

bool db_writer_is_ruined(struct db_writer *writer)
{
	return log_check(&writer->epoch.log) == LOG_RUINED;
}

static bool has_its_name(const struct log *log, int dirfd)
{
	return is_named(log->fd, dirfd, epoch_name(log->sequence, EPOCH_SUFFIX).text);
}

bool db_writer_has_file(struct db_writer *writer)
{
	struct log *log = &writer->epoch.log;

	return log_check(log) == LOG_MAPPED && has_its_name(log, writer->dirfd);
}

/* It is the file that the log was detached from, or is in a copy that took the store's place. */
static bool has_stale_copy(int dirfd, const struct log *log)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };
	const struct epoch_header *header = log_at(log, 0);

	if (has_its_name(log, dirfd))
		return true;
	return !epoch_file_open(&file, dirfd, log->sequence, NULL) &&
	       le32toh(file.header.form) == FORM_OPEN && file.header.first_ns == header->first_ns;
}

/* Returns whether the folder still has what the store had before that epoch, or an error. */
static int copy_open_epoch(struct log *log, int dirfd)
{
	bool stale = has_stale_copy(dirfd, log);
	u64 last = log->sequence;
	struct log copy;
	int ret = stale ? 0 : take_over(dirfd, &last);

	if (!ret)
		ret = log_draft(&copy, dirfd, MAX(last + 1, log->sequence));
	if (ret)
		return ret;
	ret = log_copy(&copy, log);
	if (ret) {
		log_discard(&copy, dirfd);
		return ret;
	}
	if (stale)
		unlinkat(dirfd, epoch_name(log->sequence, EPOCH_SUFFIX).text, 0);
	ret = log_place(&copy, dirfd);
	if (ret)
		return ret;
	log_close(log);
	*log = copy;
	return last != 0;
}

int db_writer_restore(struct db_writer *writer, int dirfd, struct error *error)
{
	bool same = is_named(writer->dirfd, dirfd, ".");
	AUTO_CLOSE int other = same ? -1 : open_and_lock(dirfd);
	int ret;

	if (!same && other < 0)
		return cannot_begin(other, writer->path, error);
	db_writer_end_seal(writer, NULL);
	sealer_close(&writer->sealer);
	ret = copy_open_epoch(&writer->epoch.log, same ? writer->dirfd : other);
	if (ret < 0)
		return cannot_begin(ret, writer->path, error);
	if (!same) {
		closep(&writer->dirfd);
		writer->sealer.dirfd = writer->dirfd = TAKE_FD(other);
	}
	return ret;
}

static int report(const struct db_writer *writer, int code, const char *verb, u64 sequence,
		  struct error *error)
{
	if (!code)
		return 0;
	return error_errno(error, code, "cannot %s %s/%s", verb, writer->path,
			   epoch_name(sequence, EPOCH_SUFFIX).text);
}

int db_writer_sync(struct db_writer *writer, struct error *error)
{
	struct log *log = &writer->epoch.log;
	int ret;

	sealer_wait(&writer->sealer);
	ret = log_sync(log);
	/* For the name of a new epoch. */
	if (!ret && fsync(writer->dirfd))
		ret = -errno;
	if (!ret && writer->sealer.sync_error)
		return error_errno(error, TAKE_AND_SET(writer->sealer.sync_error, 0),
				   "cannot sync an earlier epoch of %s", writer->path);
	return report(writer, ret, "sync", log->sequence, error);
}

bool db_writer_is_busy(struct db_writer *writer)
{
	return sealer_is_busy(&writer->sealer);
}

bool db_writer_prepare_seal(struct db_writer *writer)
{
	return !writer->sealing && sealer_prepare(&writer->sealer, writer->epoch.log.sequence + 1);
}

/* The next epoch comes first, so that no failure leaves the writer without one. */
int db_writer_begin_seal(struct db_writer *writer, struct db_prelude prelude, struct error *error)
{
	struct log *log = &writer->epoch.log, spare;
	struct replacement replacement = { log->sequence, .draft.fd = -1, .prelude = prelude };
	struct open_epoch next;
	int ret = sealer_take_spare(&writer->sealer, log->sequence + 1, &spare)
			  ?: open_epoch_create(&next, writer->dirfd, &spare, &writer->epoch);

	if (ret)
		return report(writer, ret, "seal", log->sequence, error);
	ret = draft_log(writer->dirfd, log, &replacement.draft);
	if (ret) {
		unlinkat(writer->dirfd, epoch_name(next.log.sequence, EPOCH_SUFFIX).text, 0);
		open_epoch_close(&next);
		return report(writer, ret, "seal", log->sequence, error);
	}
	replacement.open_fd = TAKE_FD(log->fd);
	replacement.sync_error = log->sync_error;
	open_epoch_close(&writer->epoch);
	writer->epoch = next;
	writer->sealing = replacement.sequence;
	sealer_replace(&writer->sealer, &replacement);
	return 0;
}

int db_writer_end_seal(struct db_writer *writer, struct error *error)
{
	struct sealer *sealer = &writer->sealer;

	if (!writer->sealing)
		return 0;
	sealer_wait(sealer);
	writer->sealed_bytes = sealer->bytes;
	return report(writer, TAKE_AND_SET(sealer->error, 0), "seal",
		      TAKE_AND_SET(writer->sealing, 0), error);
}

int db_writer_seal(struct db_writer *writer, struct error *error)
{
	return db_writer_begin_seal(writer, (struct db_prelude){ 0 }, error)
		       ?: db_writer_end_seal(writer, error);
}

u64 db_writer_sequence(const struct db_writer *writer)
{
	return writer->sealing ?: writer->epoch.log.sequence;
}

u64 db_writer_sealed_bytes(const struct db_writer *writer)
{
	return writer->sealed_bytes;
}

/* Unless it now holds something of somebody else's. */
static void remove_ruin(const struct log *log, int dirfd)
{
	u64 head = 0;

	if (has_its_name(log, dirfd) && pread(log->fd, &head, sizeof(head), 0) >= 0 &&
	    (!head || db_epoch_origin(dirfd, log->sequence) == DB_OURS))
		unlinkat(dirfd, epoch_name(log->sequence, EPOCH_SUFFIX).text, 0);
}

static int seal_last(struct db_writer *writer, struct error *error)
{
	struct log *log = &writer->epoch.log;
	struct file_draft draft = { .fd = -1 };
	int ret = draft_log(writer->dirfd, log, &draft);

	ret = ret ?: commit_epoch(writer->dirfd, log->sequence, &draft);
	if (ret)
		db_writer_sync(writer, NULL);
	return report(writer, ret, "seal", log->sequence, error);
}

int db_writer_close(struct db_writer *writer, struct error *error)
{
	int ret;

	if (!writer)
		return 0;
	ret = db_writer_end_seal(writer, error);
	sealer_close(&writer->sealer);
	if (db_writer_is_ruined(writer))
		remove_ruin(&writer->epoch.log, writer->dirfd);
	else
		ret = seal_last(writer, error) ?: ret;
	writer_free(writer);
	return ret;
}
