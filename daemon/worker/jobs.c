// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches the workers' results with their jobs. */
#include "daemon/worker/jobs.h"

#include <poll.h>
#include <sys/epoll.h>

#include "daemon/messages.h"
#include "daemon/retention/backup.h"

/* Ahead of the program that is waiting for its table, where we may be. */
#define TABLE_NICENESS (-10)

struct awaited {
	job_done_fn *done;
	void *context;
	u64 removals; /* from the cache, before it began */
	struct worker_job job;
	char path[];
};

static int start_worker(struct jobs *jobs, bool for_tables, struct error *error)
{
	struct worker_limits limits = jobs->limits;
	struct epoll_event event = { .events = EPOLLIN };
	struct worker *worker;
	int ret;

	limits.niceness = for_tables ? TABLE_NICENESS : 0;
	ret = worker_start_with(&worker, jobs->session_dirfd, &limits, error);
	if (ret)
		return ret;
	if (epoll_ctl(jobs->fd, EPOLL_CTL_ADD, worker_fd(worker), &event)) {
		ret = error_errno(error, errno, "cannot watch the image worker");
		worker_stop(worker);
		return ret;
	}
	jobs->workers[for_tables] = worker;
	return 0;
}

int jobs_init(struct jobs *jobs, int session_dirfd, const struct settings *settings,
	      struct error *error)
{
	*jobs = (struct jobs){ .session_dirfd = session_dirfd,
			       .limits = worker_default_limits,
			       .fd = epoll_create1(EPOLL_CLOEXEC) };
	jobs->limits.in_process = settings->in_process;
	if (settings->keep.bytes)
		jobs->limits.file_bytes = MIN(jobs->limits.file_bytes, settings->keep.bytes / 4);
	if (jobs->fd < 0)
		return error_errno(error, errno, "cannot watch the image worker");
	return start_worker(jobs, false, error);
}

void jobs_free(struct jobs *jobs)
{
	for (size_t i = 0; i < ARRAY_SIZE(jobs->workers); i++)
		worker_stop(TAKE_PTR(jobs->workers[i]));
	map_for_each(entry, &jobs->awaited) {
		const struct awaited *job = entry->value;

		job->done(job->context, NULL);
	}
	map_clear(&jobs->awaited, free);
	closep(&jobs->fd);
}

static void finish(const struct awaited *job, const struct worker_result *result)
{
	if (result->problem[0])
		log_line("%s", result->problem);
	job->done(job->context, result);
}

static int queue(struct jobs *jobs, struct worker_job *job, const struct awaited *wanted)
{
	size_t path_size = strlen(job->path) + 1;
	AUTO_FREE struct awaited *copy = malloc(sizeof(*copy) + path_size);
	int ret = copy ? 0 : -ENOMEM;

	if (jobs->awaited.count >= JOBS_MAX)
		ret = -ENOBUFS;
	if (!ret && !jobs->workers[job->table_only])
		ret = start_worker(jobs, job->table_only, NULL);
	if (ret) {
		closep(&job->fd);
		return ret;
	}
	*copy = (struct awaited){ wanted->done, wanted->context, backup_removals(jobs->backup),
				  *job };
	copy->job.path = memcpy(copy->path, job->path, path_size);
	job->ticket = ++jobs->last_ticket;
	ret = worker_submit(jobs->workers[job->table_only], job)
		      ?: map_put(&jobs->awaited, &job->ticket, sizeof(job->ticket), copy);
	if (!ret)
		copy = NULL;
	return ret;
}

void jobs_submit(struct jobs *jobs, struct worker_job *job, job_done_fn *done, void *context)
{
	struct worker_result failure = { .identity.state = DB_UNREADABLE };
	const struct awaited wanted = { .done = done, .context = context };
	int ret = queue(jobs, job, &wanted);

	if (!ret)
		return;
	snprintf(failure.problem, sizeof(failure.problem), "%.400s: cannot be read: %s", job->path,
		 ret == -ENOBUFS ? "too many files are waiting to be read" : strerror(-ret));
	finish(&wanted, &failure);
}

static void back_up(const struct jobs *jobs, const struct awaited *awaited,
		    const struct worker_result *result)
{
	const struct worker_job *job = &awaited->job;

	if (result->identity.state == DB_IDENTIFIED && !job->table_only && !job->kernel_symbols)
		backup_hold_file(jobs->backup, job, result, awaited->removals);
}

void jobs_collect(struct jobs *jobs)
{
	struct worker_result result;

	for (size_t i = 0; i < ARRAY_SIZE(jobs->workers); i++) {
		while (jobs->workers[i] && worker_collect(jobs->workers[i], &result)) {
			AUTO_FREE struct awaited *job =
				map_remove(&jobs->awaited, &result.ticket, sizeof(result.ticket));

			jobs->saved_bytes += result.saved_bytes;
			if (!job)
				continue;
			back_up(jobs, job, &result);
			finish(job, &result);
		}
	}
}

bool jobs_wait(struct jobs *jobs, int timeout_ms)
{
	struct pollfd worker = { jobs->fd, POLLIN, 0 };

	if (TEMP_FAILURE_RETRY(poll(&worker, 1, timeout_ms)) <= 0)
		return false;
	jobs_collect(jobs);
	return true;
}

void jobs_change_session(struct jobs *jobs)
{
	for (size_t i = 0; i < ARRAY_SIZE(jobs->workers); i++)
		if (jobs->workers[i])
			worker_change_session(jobs->workers[i], jobs->session_dirfd);
}

void jobs_abandon(struct jobs *jobs)
{
	const struct worker_result late = { .identity.state = DB_TIMED_OUT };

	map_for_each(entry, &jobs->awaited)
		finish(entry->value, &late);
	map_clear(&jobs->awaited, free);
}

size_t jobs_left_up_to(const struct jobs *jobs, u64 ticket)
{
	size_t left = 0;

	map_for_each(entry, &jobs->awaited)
		left += *(const u64 *)entry->key <= ticket;
	return left;
}
