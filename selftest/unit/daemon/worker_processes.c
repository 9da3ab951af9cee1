// SPDX-License-Identifier: GPL-2.0-or-later
/* The image worker answers every job, whatever happens to its processes, and leaves none behind. */
#include "selftest/unit/daemon/worker.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemon/worker/internal.h"

#define AWAIT(condition)                               \
	for (int waited = 0; !(condition); waited++) { \
		assert_true(waited < PATIENCE_MS);     \
		poll(NULL, 0, 1);                      \
	}

/* 0 if it has none. */
static pid_t child_of(pid_t parent)
{
	AUTO_FREE char *children = NULL;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", parent, parent);
	return read_file(AT_FDCWD, path, 4096, &children, NULL) ? 0 : strtol(children, NULL, 10);
}

/* Submits a file whose lease makes open() hang while the returned descriptor is open. */
static int submit_hanging(void)
{
	struct worker_job job;
	int lease;

	write_text("hanging", "text");
	job = sampled("hanging");
	signal(SIGIO, SIG_IGN);
	lease = open("hanging", O_RDWR | O_CLOEXEC);
	assert_int_equal(fcntl(lease, F_SETLEASE, F_WRLCK), 0);
	assert_int_equal(worker_submit(worker, &job), 0);
	AWAIT(fcntl(lease, F_GETLEASE) != F_WRLCK);
	return lease;
}

static void assert_works(void)
{
	write_text("good", "text");
	assert_identified(run(sampled("good")), digest_of_file("good"));
}

static void a_hang_times_out(void **state UNUSED)
{
	AUTO_CLOSE int lease = -1;

	restart_worker((struct worker_limits){ .deadline_ns = NSEC_PER_SEC });
	lease = submit_hanging();
	assert_int_equal(next_result().identity.state, DB_TIMED_OUT);
	AWAIT(!child_of(child_of(getpid())));
}

static void a_hang_or_a_crash_holds_up_no_other_job(void **state UNUSED)
{
	AUTO_CLOSE int lease UNUSED = submit_hanging();
	pid_t job = child_of(child_of(getpid()));

	assert_works();
	assert_true(job > 0 && !kill(job, SIGKILL));
	assert_contains(next_result().problem, "died");
	assert_works();
}

/* Sends a signal to the broker, and lets the worker replace it. */
static void replace_broker(int signal)
{
	pid_t broker = child_of(getpid());
	struct worker_result result;

	assert_true(broker > 0 && !kill(broker, signal));
	AWAIT(!worker_collect(worker, &result) && child_of(getpid()) != broker);
}

static void a_killed_broker_is_replaced_and_a_job_is_tried_twice(void **state UNUSED)
{
	AUTO_CLOSE int lease = submit_hanging();
	pid_t broker;

	replace_broker(SIGKILL);
	closep(&lease);
	assert_identified(next_result(), digest_of("text", 4));

	lease = submit_hanging();
	replace_broker(SIGKILL);
	broker = child_of(getpid());
	assert_true(broker > 0 && !kill(broker, SIGKILL));
	assert_contains(next_result().problem, "was killed");
	assert_works();
}

static void a_stopped_broker_is_replaced(void **state UNUSED)
{
	pid_t broker;

	restart_worker((struct worker_limits){ .deadline_ns = NSEC_PER_SEC / 2 });
	broker = child_of(getpid());
	assert_true(broker > 0 && !kill(broker, SIGSTOP));
	run(mapped("images"));
	assert_int_not_equal(child_of(getpid()), broker);
}

static void the_broker_keeps_nothing_of_the_recorder(void **state UNUSED)
{
	int lock = open("lock", O_RDWR | O_CREAT, 0600);
	void *mapping = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, lock, 0);
	pid_t broker;

	assert_int_equal(flock(lock, LOCK_EX), 0);
	restart_worker((struct worker_limits){ 0 });
	munmap(mapping, 1);
	close(lock);
	broker = child_of(getpid());
	assert_true(broker > 0 && !kill(broker, SIGINT) && !kill(broker, SIGTERM));
	assert_works();
	assert_int_equal(child_of(getpid()), broker);
	assert_int_equal(getsid(broker), broker);
	sh("flock -n lock true");
}

static void nothing_outlives_the_recorder(void **state UNUSED)
{
	AUTO_CLOSE int lease UNUSED = submit_hanging();
	pid_t job = child_of(child_of(getpid())), recorder;

	worker_stop(TAKE_PTR(worker));
	assert_int_equal(child_of(getpid()), 0);
	assert_int_equal(kill(job, 0), -1);

	/* Orphans come to us, so the waiting ends only when all of them have. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	recorder = fork();
	if (!recorder) {
		worker_start(&worker, AT_FDCWD, NULL);
		submit_hanging();
		raise(SIGKILL);
	}
	AWAIT(waitpid(-1, NULL, WNOHANG) < 0);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
}

static void a_flood_of_jobs_needs_few_descriptors(void **state UNUSED)
{
	static bool answered[12000];
	const size_t real = 300;
	struct rlimit before, few;
	pid_t broker = child_of(getpid());

	write_text("file", "text");
	getrlimit(RLIMIT_NOFILE, &before);
	few = (struct rlimit){ 200, before.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &few), 0);
	assert_true(broker > 0 && !kill(broker, SIGSTOP));
	for (size_t i = 0; i < ARRAY_SIZE(answered); i++) {
		struct worker_job job = sampled("file");

		job.ticket = i;
		assert_int_equal(worker_submit(worker, &job), 0);
	}
	kill(broker, SIGCONT);
	for (size_t i = 0; i < real; i++) {
		struct worker_result result = next_result();

		assert_identified(result, digest_of("text", 4));
		assert_false(TAKE_AND_SET(answered[result.ticket], true));
	}
	setrlimit(RLIMIT_NOFILE, &before);
}

static void assert_child_succeeds(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void a_parser_can_reach_nothing(void **state UNUSED)
{
	pid_t child = fork();

	if (!child)
		_exit(confine(1 << 20) || !geteuid() || !setuid(0) ||
		      !prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) || open("/dev/null", O_RDONLY) >= 0 ||
		      fork() >= 0 ||
		      mmap(NULL, 1 << 30, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
			      MAP_FAILED);
	assert_child_succeeds(child);
}

static void it_works_without_root(void **state UNUSED)
{
	struct worker_result own, other;
	pid_t child;

	need_root();
	sh("cp /bin/true own; cp own other; chmod 711 other; chown 1234 own images");
	child = fork();
	if (!child) {
		if (setuid(1234) || prctl(PR_SET_DUMPABLE, 1) ||
		    worker_start(&worker, AT_FDCWD, NULL))
			_exit(1);
		own = run(mapped("own"));
		other = run(mapped("other"));
		worker_stop(worker);
		_exit(own.problem[0] || !image_cache_has(cache, &own.identity.digest) ||
		      other.identity.state != DB_UNREADABLE);
	}
	assert_child_succeeds(child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKER_TEST(a_hang_times_out),
		WORKER_TEST(a_hang_or_a_crash_holds_up_no_other_job),
		WORKER_TEST(a_killed_broker_is_replaced_and_a_job_is_tried_twice),
		WORKER_TEST(a_stopped_broker_is_replaced),
		WORKER_TEST(the_broker_keeps_nothing_of_the_recorder),
		WORKER_TEST(nothing_outlives_the_recorder),
		WORKER_TEST(a_flood_of_jobs_needs_few_descriptors),
		WORKER_TEST(a_parser_can_reach_nothing),
		WORKER_TEST(it_works_without_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
