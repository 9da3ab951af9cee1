// SPDX-License-Identifier: GPL-2.0-or-later
/* What a pass of retention drops: by time that has really passed, and to make room for names. */
#include "selftest/unit/libsym/scratch.h"

#include "daemon/retention/retention.h"
#include "libdb/writer.h"

#define MINUTE ((s64)(60 * NSEC_PER_SEC))
#define HOUR (60 * MINUTE)
#define YEAR (8760 * HOUR)
#define BOOTED (55 * YEAR)

/* An epoch of one sample. With a NULL @boot, as an earlier release wrote it. */
struct epoch {
	const char *boot;
	s64 boot_ns, uptime_ns;
	struct digest process;
};

static int open_store(void)
{
	assert_int_equal(make_dirs("samples/current", 0700), 0);
	return open("samples/current", O_RDONLY | O_DIRECTORY);
}

static void add(struct epoch epoch)
{
	struct db_image image = { DB_IMAGE_ANON, "anon", "",
				  .identity = { DB_IDENTIFIED, epoch.process } };
	struct db_context context = { .executable = "", .comm = "", .cgroup = "" };
	struct db_frame frame = { 0 };
	struct db_sample sample = { .frames = &frame, .nr_frames = 1, .weight = 1 };
	AUTO_CLOSE int store = open_store();
	struct db_writer *writer;
	char boot_time[24];

	assert_int_equal(db_writer_open(&writer, store, "store", NULL), 0);
	retention_format_boot_time(boot_time, epoch.boot_ns);
	if (epoch.boot) {
		assert_int_equal(db_set_property(writer, BOOT_ID_PROPERTY, epoch.boot), 0);
		assert_int_equal(db_set_property(writer, BOOT_TIME_PROPERTY, boot_time), 0);
	}
	assert_int_equal(db_add_image(writer, &image, &frame.image), 0);
	assert_int_equal(
		db_intern_event(writer, &(struct db_event){ .name = "TIMER" }, &sample.event), 0);
	assert_int_equal(db_intern_context(writer, &context, &sample.context), 0);
	assert_int_equal(db_add_sample(writer, &sample), 0);
	db_note_time(writer, epoch.boot_ns + epoch.uptime_ns);
	assert_int_equal(db_writer_close(writer, NULL), 0);
}

static void add_at(const char *boot, s64 boot_ns, s64 uptime_ns)
{
	add((struct epoch){ .boot = boot, .boot_ns = boot_ns, .uptime_ns = uptime_ns });
}

static struct retention_outcome run(struct retention_task task)
{
	AUTO_CLOSE int session = open(".", O_PATH);
	AUTO_CLOSE int store = open_store();
	struct retention_outcome outcome;

	task.session_fd = session;
	task.store_fd = store;
	task.pruned_fd = -1;
	task.open_sequence = task.spared_ns = UINT64_MAX;
	task.most_epochs = SIZE_MAX;
	retention_run_pass(&task, &outcome);
	assert_int_equal(outcome.error, 0);
	return outcome;
}

static struct retention_task keeping_an_hour(const char *boot, s64 boot_ns, s64 uptime_ns)
{
	return (struct retention_task){ .limits.age_ns = HOUR,
					.now_ns = boot_ns + uptime_ns,
					.uptime_ns = uptime_ns,
					.first_boot_ns = boot_ns,
					.boot_id = boot };
}

static u64 dropped_at(const char *boot, s64 boot_ns, s64 uptime_ns)
{
	return run(keeping_an_hour(boot, boot_ns, uptime_ns)).dropped_samples;
}

static void a_clock_that_jumps_forward_drops_and_merges_nothing(void **state UNUSED)
{
	struct retention_outcome outcome;

	add_at("a", BOOTED, MINUTE);
	add_at("a", BOOTED, MINUTE + 1);
	add_at("a", BOOTED + YEAR, 5 * MINUTE);
	outcome = run(keeping_an_hour("a", BOOTED + YEAR, 6 * MINUTE));
	assert_int_equal(outcome.dropped_samples + outcome.merged, 0);
	assert_int_equal(dropped_at("a", BOOTED + YEAR, 62 * MINUTE), 2);
}

static void samples_grow_old_though_the_clock_is_set_back(void **state UNUSED)
{
	add_at("a", BOOTED, MINUTE);
	add_at("a", BOOTED - YEAR, 30 * MINUTE);
	assert_int_equal(dropped_at("a", BOOTED - YEAR, 59 * MINUTE), 0);
	assert_int_equal(dropped_at("a", BOOTED - YEAR, 62 * MINUTE), 1);
	assert_int_equal(dropped_at("a", BOOTED, 62 * MINUTE), 0);
}

static void across_boots_only_uptime_counts(void **state UNUSED)
{
	add_at("a", BOOTED, 9 * HOUR);
	add_at("b", BOOTED + YEAR, 20 * MINUTE);
	assert_int_equal(dropped_at("c", BOOTED + 2 * YEAR, 39 * MINUTE), 0);
	assert_int_equal(dropped_at("c", BOOTED + 2 * YEAR, 41 * MINUTE), 1);
}

static void a_board_that_boots_in_1970_keeps_its_samples_for_their_time(void **state UNUSED)
{
	add_at("a", 0, 10 * MINUTE);
	assert_int_equal(dropped_at("b", BOOTED, 30 * MINUTE), 0);
	assert_int_equal(dropped_at("b", 0, 30 * MINUTE), 0);
	assert_int_equal(dropped_at("b", 0, 61 * MINUTE), 1);
}

static void epochs_of_an_earlier_release_go_by_the_clock_as_it_was_found(void **state UNUSED)
{
	struct retention_task task = keeping_an_hour("a", BOOTED + YEAR, 2 * MINUTE);

	add_at(NULL, 0, MINUTE);
	assert_int_equal(dropped_at("a", BOOTED, MINUTE), 0);
	add_at(NULL, BOOTED, MINUTE);
	task.first_boot_ns = BOOTED;
	assert_int_equal(run(task).dropped_samples, 0);
	assert_int_equal(dropped_at("a", BOOTED + 2 * HOUR, MINUTE), 2);
}

static void names_leave_only_with_their_samples(void **state UNUSED)
{
	struct retention_task task = { .limits.bytes = 4 << 20, .boot_id = "" };
	static char log[256 << 10] = "OPJIT1\n";
	struct retention_outcome outcome;

	for (u8 i = 1; i <= 24; i++) {
		struct digest process = { { i } };

		add((struct epoch){ NULL, BOOTED, i * YEAR / 100, process });
		assert_int_equal(image_cache_put_part(cache, &process, "jit-map", log, sizeof(log),
						      CACHE_PRIVATE),
				 0);
	}
	outcome = run(task);
	assert_in_range(outcome.bytes, 2 << 20, 3 << 20);
	assert_int_equal(strtol(sh("ls images | wc -l"), NULL, 10), 24 - outcome.dropped_samples);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_clock_that_jumps_forward_drops_and_merges_nothing),
		SCRATCH_TEST(samples_grow_old_though_the_clock_is_set_back),
		SCRATCH_TEST(across_boots_only_uptime_counts),
		SCRATCH_TEST(a_board_that_boots_in_1970_keeps_its_samples_for_their_time),
		SCRATCH_TEST(epochs_of_an_earlier_release_go_by_the_clock_as_it_was_found),
		SCRATCH_TEST(names_leave_only_with_their_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
