// SPDX-License-Identifier: GPL-2.0-or-later
/* What holds while an epoch's sealing waits for the disk, for which a semaphore stands in. */
#include "selftest/unit/libdb/store.h"

#include <semaphore.h>

#include "libdb/upkeep.h"

#define DRAFT "0000000001.epoch.tmp"
#define SPARE "0000000002.epoch.tmp"

static sem_t disk;

static void wait_for_disk(void *context UNUSED)
{
	sem_wait(&disk);
}

static bool exists(const struct store *store, const char *name)
{
	return !faccessat(store->dirfd, name, F_OK, 0);
}

static bool is_sealed(const struct store *store, size_t index)
{
	AUTO_EPOCH *epoch = store_load(store, index);

	return epoch->sealed;
}

/* Leaves 100 samples in an epoch that is being sealed, and 100 in the next. */
static struct db_writer *stall(struct store *store)
{
	struct db_writer *writer = store_open(store);

	sem_init(&disk, 0, 0);
	workload_run(writer, 0, 100);
	assert_ok(db_writer_begin_seal(writer, (struct db_prelude){ wait_for_disk, NULL }, NULL));
	workload_run(writer, 100, 200);
	return writer;
}

/* Lets the thread go if a test has failed. */
static int teardown(void **state)
{
	sem_post(&disk);
	return store_teardown(state);
}

static void recording_and_reading_go_on(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = stall(store);

	assert_true(db_writer_is_busy(writer));
	assert_false(db_writer_prepare_seal(writer));
	assert_false(is_sealed(store, 0));
	assert_models_equal(model_of_store(store), model_of(200));
	assert_int_equal(db_writer_sealed_bytes(writer), 0);

	sem_post(&disk);
	assert_ok(db_writer_end_seal(writer, NULL));
	assert_false(db_writer_is_busy(writer));
	assert_true(is_sealed(store, 0));
	assert_models_equal(model_of_store(store), model_of(200));
	assert_int_not_equal(db_writer_sealed_bytes(writer), 0);
	assert_int_equal(db_writer_sequence(writer), 2);
}

static void upkeep_leaves_it_alone(void **state)
{
	struct store *store = *state;
	CLEANUP(db_upkeep_free) struct db_upkeep upkeep;

	assert_ok(db_upkeep_begin(&upkeep, store->dirfd, db_writer_sequence(stall(store))));
	assert_int_equal(upkeep.entries.count, 0);
	assert_true(exists(store, DRAFT));
}

static void a_sync_covers_it(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = stall(store);

	sem_post(&disk);
	assert_ok(db_writer_sync(writer, NULL));
	assert_false(db_writer_is_busy(writer));
	assert_true(is_sealed(store, 0));
}

static void a_late_failure_is_told_and_upkeep_tries_again(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = stall(store);
	CLEANUP(db_upkeep_free) struct db_upkeep upkeep = { 0 };
	struct error error;

	assert_ok(unlinkat(store->dirfd, DRAFT, 0));
	sem_post(&disk);
	assert_int_equal(db_writer_end_seal(writer, &error), -ENOENT);
	assert_non_null(strstr(error.text, "0000000001.epoch: No such file"));
	assert_ok(db_writer_seal(writer, NULL));
	assert_false(is_sealed(store, 0));
	assert_models_equal(model_of_store(store), model_of(200));

	assert_ok(db_upkeep_begin(&upkeep, store->dirfd, db_writer_sequence(writer)));
	assert_int_equal(upkeep.entries.items[0].condition, DB_MERGEABLE);
	assert_true(is_sealed(store, 0));
	assert_models_equal(model_of_store(store), model_of(200));
}

static void prepare(struct db_writer *writer)
{
	while (!db_writer_prepare_seal(writer))
		usleep(1000);
}

static void the_spare_is_used_or_removed(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = store_open(store);
	struct stat spare, next;

	workload_run(writer, 0, 100);
	prepare(writer);
	assert_ok(fstatat(store->dirfd, SPARE, &spare, 0));
	assert_models_equal(model_of_store(store), model_of(100));
	assert_ok(db_writer_seal(writer, NULL));
	assert_ok(fstatat(store->dirfd, "0000000002.epoch", &next, 0));
	assert_int_equal(next.st_ino, spare.st_ino);

	prepare(writer);
	assert_true(exists(store, "0000000003.epoch.tmp"));
	store_close(store);
	assert_false(exists(store, "0000000003.epoch.tmp"));
}

static void a_name_that_is_taken_meanwhile_fails_only_that_seal(void **state)
{
	struct store *store = *state;
	struct db_writer *writer = store_open(store);

	workload_run(writer, 0, 100);
	prepare(writer);
	assert_ok(mkdirat(store->dirfd, "0000000002.epoch", 0700));
	assert_int_equal(db_writer_seal(writer, NULL), -EEXIST);
	workload_run(writer, 100, 200);
	prepare(writer);
	assert_ok(db_writer_seal(writer, NULL));
	assert_ok(unlinkat(store->dirfd, "0000000002.epoch", AT_REMOVEDIR));
	assert_models_equal(model_of_store(store), model_of(200));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, store_setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(recording_and_reading_go_on),
		TEST(upkeep_leaves_it_alone),
		TEST(a_sync_covers_it),
		TEST(a_late_failure_is_told_and_upkeep_tries_again),
		TEST(the_spare_is_used_or_removed),
		TEST(a_name_that_is_taken_meanwhile_fails_only_that_seal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
