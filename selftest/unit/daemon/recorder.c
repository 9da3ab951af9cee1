// SPDX-License-Identifier: GPL-2.0-or-later
/* A recorder that runs for long, or on a full disk. */
#include "selftest/unit/unit.h"

#include <signal.h>
#include <sys/resource.h>

#include "daemon/module/cookies.h"
#include "daemon/recorder.h"
#include "libdb/reader.h"
#include "libutil/file.h"

static char folder[32];
static struct settings settings;
static struct recorder recorder;
static struct error error;

static int set_up(void **state UNUSED)
{
	strcpy(folder, "/tmp/oprofile-XXXXXX");
	settings = (struct settings){ .session_dir = mkdtemp(folder),
				      .epoch_ns = UINT64_MAX / 2,
				      .epoch_bytes = DEFAULT_EPOCH_BYTES };
	return recorder_open(&recorder, &settings, &error) ?: recorder_begin(&recorder, &error);
}

static int tear_down(void **state UNUSED)
{
	return recorder_close(&recorder, NULL) ?: remove_tree(AT_FDCWD, folder);
}

static void looking_for_new_modules_keeps_the_kernels_image(void **state UNUSED)
{
	struct host *host = &recorder.host;
	CLEANUP(image_unrefp) struct image *first = NULL;

	/* For a machine that hides its addresses. */
	settings.kernel_start = 0x1000;
	settings.kernel_end = 0x2000;
	assert_int_equal(host_learn_kernel(host, 0), 0);
	first = image_ref(host->kernel.core.image);
	assert_non_null(first);
	assert_int_equal(host_learn_kernel(host, 1), 0);
	assert_ptr_equal(host->kernel.core.image, first);
}

static void the_lock_is_taken_with_no_room_for_the_pid(void **state UNUSED)
{
	CLEANUP(session_release) struct session first = SESSION_CLOSED;
	struct session second = SESSION_CLOSED;
	struct rlimit before;
	char path[64];
	int ret;

	snprintf(path, sizeof(path), "%s/full", folder);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, before.rlim_max }), 0);
	ret = session_acquire(&first, path, &error);
	setrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(ret, 0);
	assert_int_equal(session_acquire(&second, path, &error), -EBUSY);
}

static void losses_between_two_stores_count_in_the_second(void **state UNUSED)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	char path[64];
	u64 lost = 0;

	pipeline_lose(&recorder.pipeline, LOSS_DISK_FULL, 100);
	assert_int_equal(pipeline_close_store(&recorder.pipeline, &error), 0);
	assert_int_equal(session_remove_current(&recorder.session, &error), 0);
	pipeline_lose(&recorder.pipeline, LOSS_DISK_FULL, 7);
	pipeline_end_round(&recorder.pipeline, 1, 1);

	snprintf(path, sizeof(path), "%s/samples/current", folder);
	assert_int_equal(db_reader_open(&reader, path, NULL), 0);
	assert_int_equal(db_reader_load(reader, 0, &epoch, NULL), 0);
	vec_for_each(tally, &epoch->tallies)
		lost += tally->count;
	assert_int_equal(lost, 7);
}

static void count_result(void *context, const struct worker_result *result)
{
	((size_t *)context)[result->identity.state]++;
}

static void jobs_past_the_limit_fail_at_once(void **state UNUSED)
{
	struct jobs *jobs = &recorder.jobs;
	size_t results[DB_UNNAMED] = { 0 };

	for (size_t i = 0; i < JOBS_MAX + 2; i++)
		jobs_submit(jobs, &(struct worker_job){ .path = folder, .fd = -1 }, count_result,
			    results);
	jobs_abandon(jobs);
	assert_int_equal(results[DB_UNREADABLE], 2);
	assert_int_equal(results[DB_TIMED_OUT], JOBS_MAX);
}

static struct image *define_file(struct cookies *cookies, u64 value)
{
	cookies_define(cookies, &(struct op_cookie){ .cookie = value, .kind = OP_COOKIE_FILE },
		       "/slow");
	return cookies_find(cookies, value)->image;
}

static void a_file_that_timed_out_is_tried_again_later(void **state UNUSED)
{
	CLEANUP(cookies_free) struct cookies cookies;
	struct image *first, *second;

	assert_int_equal(cookies_init(&cookies, &recorder.services, NULL, NULL), 0);
	first = define_file(&cookies, 1);
	jobs_abandon(&recorder.jobs);
	assert_ptr_equal(define_file(&cookies, 2), first);

	assert_int_not_equal(first->retry_ns, 0);
	first->retry_ns = 1;
	second = define_file(&cookies, 1);
	assert_int_equal(second->db.identity.state, DB_PENDING);
	/* This frees the first, which must not take the second's place with it. */
	assert_ptr_equal(define_file(&cookies, 2), second);
	assert_ptr_equal(define_file(&cookies, 3), second);
}

static void an_image_counts_as_used_when_it_enters_an_epoch(void **state UNUSED)
{
	struct host *host = &recorder.host;
	struct task task = { .executable = "" };
	struct counter counter = { .db.name = "TIMER" };
	struct frame frame = { 0 };
	AUTO_CLOSE int fd = -1;
	struct stat status;

	host_set_vdso(host, false, "code", 4);
	frame.image = host_vdso(host, false);
	fd = image_cache_open_part(host->cache, &frame.image->db.identity.digest, NULL, O_RDONLY,
				   CACHE_PRIVATE);
	assert_int_equal(fstat(fd, &status), 0);
	status.st_mtim.tv_sec = 0;
	assert_int_equal(futimens(fd, (struct timespec[2]){ status.st_atim, status.st_mtim }), 0);
	pipeline_add(&recorder.pipeline, &(struct sample){ .task = &task,
							   .counter = &counter,
							   .frames = &frame,
							   .nr_frames = 1,
							   .weight = 1 });
	assert_int_equal(fstat(fd, &status), 0);
	assert_int_not_equal(status.st_mtime, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(looking_for_new_modules_keeps_the_kernels_image),
		TEST(the_lock_is_taken_with_no_room_for_the_pid),
		TEST(losses_between_two_stores_count_in_the_second),
		TEST(jobs_past_the_limit_fail_at_once),
		TEST(a_file_that_timed_out_is_tried_again_later),
		TEST(an_image_counts_as_used_when_it_enters_an_epoch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
