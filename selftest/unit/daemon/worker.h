/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each test a running image worker, and makes jobs as the two sources do. */
#pragma once

#include "selftest/unit/libsym/scratch.h"

#include <poll.h>

#include "daemon/worker/client.h"
#include "libutil/clock.h"

#define WORKER_TEST(test) cmocka_unit_test_setup_teardown(test, start_worker, stop_worker)
#define PATIENCE_MS 60000

static struct worker *worker;

static inline int start_worker(void **state)
{
	return enter_scratch(state) ?: worker_start(&worker, AT_FDCWD, NULL);
}

static inline int stop_worker(void **state)
{
	worker_stop(TAKE_PTR(worker));
	return leave_scratch(state);
}

static inline void restart_worker(struct worker_limits limits)
{
	limits.deadline_ns = limits.deadline_ns ?: worker_default_limits.deadline_ns;
	limits.file_bytes = limits.file_bytes ?: worker_default_limits.file_bytes;
	worker_stop(TAKE_PTR(worker));
	assert_int_equal(worker_start_with(&worker, AT_FDCWD, &limits, NULL), 0);
}

/* Waits until a change to a file would be stamped later than the present. */
static inline void await_tick(void)
{
	u64 now = clock_ns(CLOCK_REALTIME);

	while (clock_ns(CLOCK_REALTIME_COARSE) <= now)
		poll(NULL, 0, 1);
}

/* As from the driver. The path lasts until the next job is made. */
static inline struct worker_job sampled(const char *name)
{
	struct worker_job job = { .path = absolute(name), .fd = open(name, O_PATH | O_CLOEXEC) };
	struct stat file;

	assert_int_equal(fstat(job.fd, &file), 0);
	job.inode = file.st_ino;
	job.size = file.st_size;
	job.mtime_ns = timespec_ns(file.st_mtim);
	job.ctime_ns = timespec_ns(file.st_ctim);
	return job;
}

/* As from an mmap record. */
static inline struct worker_job mapped(const char *name)
{
	struct worker_job job = { .path = absolute(name), .fd = -1 };
	struct stat file;

	assert_int_equal(stat(name, &file), 0);
	job.device = file.st_dev;
	job.inode = file.st_ino;
	job.mapped_ns = clock_ns(CLOCK_REALTIME);
	await_tick();
	return job;
}

static inline struct worker_result next_result(void)
{
	struct pollfd ready = { .fd = worker_fd(worker), .events = POLLIN };
	struct worker_result result;

	do
		assert_int_equal(TEMP_FAILURE_RETRY(poll(&ready, 1, PATIENCE_MS)), 1);
	while (!worker_collect(worker, &result));
	return result;
}

static inline struct worker_result run(struct worker_job job)
{
	assert_int_equal(worker_submit(worker, &job), 0);
	return next_result();
}

static inline void assert_identified(struct worker_result result, struct digest digest)
{
	if (result.identity.state != DB_IDENTIFIED)
		fail_msg("state %d: %s", result.identity.state, result.problem);
	assert_true(digest_equal(&result.identity.digest, &digest));
}

static inline void need_root(void)
{
	if (geteuid()) {
		print_message("this test needs root\n");
		skip();
	}
}
