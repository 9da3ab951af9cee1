// SPDX-License-Identifier: GPL-2.0-or-later
/* A task allocates nothing and takes no lock, since the recorder may fork meanwhile. */
#include "libdb/sealer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "libdb/draft.h"
#include "libdb/folder.h"

static void *run(void *argument)
{
	struct sealer *sealer = argument;

	sealer->task(sealer);
	__atomic_store_n(&sealer->done, true, __ATOMIC_RELEASE);
	return NULL;
}

/* The process's signals are for its other threads. */
static void start(struct sealer *sealer, void (*task)(struct sealer *sealer))
{
	sigset_t all, before;

	sealer->task = task;
	sealer->done = false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	sealer->started = !pthread_create(&sealer->thread, NULL, run, sealer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!sealer->started)
		task(sealer);
}

void sealer_wait(struct sealer *sealer)
{
	if (TAKE_AND_SET(sealer->started, false))
		pthread_join(sealer->thread, NULL);
}

bool sealer_is_busy(struct sealer *sealer)
{
	if (__atomic_load_n(&sealer->done, __ATOMIC_ACQUIRE))
		sealer_wait(sealer);
	return sealer->started;
}

/* A failure shows when the spare is needed, and is tried again. */
static void make_spare(struct sealer *sealer)
{
	log_draft(&sealer->spare, sealer->dirfd, sealer->spare.sequence);
}

bool sealer_prepare(struct sealer *sealer, u64 sequence)
{
	if (sealer_is_busy(sealer))
		return false;
	if (!TAKE_AND_SET(sealer->spare_tried, true)) {
		sealer->spare.sequence = sequence;
		start(sealer, make_spare);
	}
	return !sealer->started;
}

int sealer_take_spare(struct sealer *sealer, u64 sequence, struct log *log)
{
	sealer_wait(sealer);
	sealer->spare_tried = false;
	*log = TAKE_AND_SET(sealer->spare, (struct log){ .fd = -1 });
	return log->fd >= 0 ? 0 : log_draft(log, sealer->dirfd, sequence);
}

/* The last close of the open form frees its blocks, which can wait for the disk too. */
static void replace(struct sealer *sealer)
{
	struct replacement *replacement = &sealer->replacement;
	struct epoch_name name = epoch_name(replacement->sequence, EPOCH_SUFFIX);
	AUTO_CLOSE int open_fd = replacement->open_fd;
	struct stat sealed;

	if (replacement->prelude.run)
		replacement->prelude.run(replacement->prelude.context);
	if (replacement->draft.fd < 0)
		return;
	sealer->error = commit_epoch(sealer->dirfd, replacement->sequence, &replacement->draft);
	if (sealer->error && (replacement->sync_error || fdatasync(open_fd)))
		sealer->sync_error = replacement->sync_error ?: -errno;
	if (!fstatat(sealer->dirfd, name.text, &sealed, AT_SYMLINK_NOFOLLOW))
		sealer->bytes += (u64)sealed.st_blocks * S_BLKSIZE;
}

void sealer_replace(struct sealer *sealer, const struct replacement *replacement)
{
	sealer->replacement = *replacement;
	start(sealer, replace);
}

void sealer_close(struct sealer *sealer)
{
	sealer_wait(sealer);
	sealer->spare_tried = false;
	if (sealer->spare.fd >= 0)
		log_discard(&sealer->spare, sealer->dirfd);
}
