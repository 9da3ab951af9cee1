// SPDX-License-Identifier: GPL-2.0-or-later
/* When a pass of retention runs, and what the recorder says of it. */
#include "daemon/retention/retention.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemon/messages.h"
#include "daemon/worker/internal.h"
#include "libutil/file.h"

#define LONGEST_PAUSE_NS (3600 * NSEC_PER_SEC)
#define NICENESS 10
#define EXIT_WAIT_MS 1000

bool retention_is_due(const struct retention *retention, const struct retention_limits *limits,
		      u64 time_ns, u64 written_bytes)
{
	u64 pause_ns = MAX(limits->age_ns / RETENTION_STEPS, NSEC_PER_SEC);
	u64 since_ns = time_ns - retention->began_ns;

	if (!retention->began_ns)
		return limits->bytes || limits->age_ns;
	if (limits->bytes &&
	    written_bytes - retention->written_bytes >= limits->bytes / RETENTION_STEPS)
		return true;
	if (retention->last_error && since_ns >= IMAGE_RETRY_NS)
		return true;
	return limits->age_ns && since_ns >= MIN(pause_ns, LONGEST_PAUSE_NS);
}

static void run_task(struct retention_task *task, const struct backup *backup,
		     struct retention_outcome *outcome)
{
	if (task->restores)
		*outcome = (struct retention_outcome){ .restore_error = backup_restore(backup) };
	else
		retention_run_pass(task, outcome);
}

__attribute__((noreturn)) static void
run_child(struct retention_task *task, const struct backup *backup, int channel, pid_t parent)
{
	struct retention_outcome outcome;

	die_with(parent);
	/* The backup consists of such things. */
	if (!task->restores) {
		close_all_but((int[]){ channel, task->session_fd, task->store_fd, task->pruned_fd },
			      4);
		unmap_shared_memory();
	}
	prctl(PR_SET_NAME, "oprofile-keeper");
	if (!task->awaited)
		setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	run_task(task, backup, &outcome);
	_exit(write_all(channel, &outcome, sizeof(outcome)) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* Once for as long as the cause stays the same. */
static void note_error(struct retention *retention, int code)
{
	if (TAKE_AND_SET(retention->last_error, code) != code && code)
		log_line("cannot merge or drop old samples or images, and will try again: %s",
			 code == -ECHILD ? "the process that does so died" : strerror(-code));
}

static void spawn(struct retention *retention, struct retention_task *task)
{
	pid_t self = getpid(), child;
	sigset_t all, before;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC)) {
		note_error(retention, -errno);
		return;
	}
	/* They stay blocked there: Ctrl-C is for the recorder to act on. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	child = fork();
	if (!child)
		run_child(task, retention->backup, ends[1], self);
	retention->pidfd = child < 0 ? -1 : pidfd_open(child, 0);
	if (retention->pidfd < 0) {
		note_error(retention, -errno);
		if (child > 0 && retention->last_error != -ESRCH && !kill(child, SIGKILL))
			waitpid(child, NULL, 0);
		closep(&ends[0]);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	retention->channel = ends[0];
}

/* What a pass removed must not be taken for a user's doing, and be put back. */
static void release_pruned(struct retention *retention)
{
	AUTO_CLOSE int fd = TAKE_FD(retention->pruned_fd);
	struct digest digest;

	lseek(fd, 0, SEEK_SET);
	while (read(fd, &digest, sizeof(digest)) == sizeof(digest))
		backup_release(retention->backup, &digest);
}

void retention_stop(struct retention *retention)
{
	struct pollfd exited = { .fd = retention->pidfd, .events = POLLIN };
	siginfo_t info;

	if (retention->channel < 0)
		return;
	pidfd_send_signal(retention->pidfd, SIGKILL, NULL, 0);
	if (TEMP_FAILURE_RETRY(poll(&exited, 1, EXIT_WAIT_MS)) == 1)
		waitid(P_PIDFD, retention->pidfd, &info, WEXITED);
	closep(&retention->pidfd);
	closep(&retention->channel);
	release_pruned(retention);
}

static void log_outcome(const struct retention_outcome *outcome)
{
	time_t until = (time_t)(outcome->dropped_until_ns / NSEC_PER_SEC);
	struct tm local;
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%F %T", localtime_r(&until, &local));
	if (outcome->dropped_epochs)
		log_info("dropped %" PRIu64
			 " samples, taken up to %s, to keep within --max-size or --max-age",
			 outcome->dropped_samples, stamp);
	if (outcome->unreadable_epochs)
		log_line("dropped %zu damaged epochs too, whose samples could not be counted",
			 outcome->unreadable_epochs);
	if (outcome->evicted)
		log_line(
			"dropped the saved copies of %zu sampled images to keep within the size limit; their samples keep their names, but lines and assembly need the files themselves",
			outcome->evicted);
	if (outcome->restore_error && outcome->restore_error != -ENODATA)
		log_line("cannot save again all that was removed from the image cache: %s",
			 strerror(-outcome->restore_error));
	if (outcome->bytes)
		log_verbose(LOG_MISC, "merged %zu epochs; the recording takes %" PRIu64 " KiB",
			    outcome->merged, outcome->bytes >> 10);
}

void retention_begin(struct retention *retention, struct retention_task *task,
		     struct backup *backup)
{
	struct retention_outcome outcome;

	retention->backup = backup;
	retention->pruned_fd = task->pruned_fd = memfd_create("pruned", MFD_CLOEXEC);
	if (task->pruned_fd < 0) {
		note_error(retention, -errno);
		return;
	}
	if (task->in_process) {
		run_task(task, backup, &outcome);
		log_outcome(&outcome);
		note_error(retention, outcome.error);
	} else {
		spawn(retention, task);
	}
	if (retention->channel < 0)
		release_pruned(retention);
}

bool retention_collect(struct retention *retention, int timeout_ms)
{
	struct pollfd exited = { .fd = retention->pidfd, .events = POLLIN };
	struct retention_outcome outcome;

	if (retention->channel < 0)
		return true;
	if (TEMP_FAILURE_RETRY(poll(&exited, 1, timeout_ms)) != 1)
		return false;
	if (read(retention->channel, &outcome, sizeof(outcome)) == sizeof(outcome))
		log_outcome(&outcome);
	else
		outcome = (struct retention_outcome){ .error = -ECHILD };
	note_error(retention, outcome.error);
	retention_stop(retention);
	return true;
}
