// SPDX-License-Identifier: GPL-2.0-or-later
/* Following processes through records that are made up, and through this one's /proc. */
#include <sys/auxv.h>

#include "daemon/perf/clocks.h"
#include "daemon/process/tasks.h"
#include "selftest/unit/unit.h"

/* Beyond any real pid, so that /proc has nothing to add. */
enum {
	PARENT = 5000000,
	CHILD,
	THREAD,
};

static struct tasks tasks;
static u64 now;

static void apply(struct perf_record record)
{
	record.time_ns = ++now;
	/* A thread that is attached twice has each record twice. */
	assert_non_null(tasks_apply(&tasks, &record));
	assert_non_null(tasks_apply(&tasks, &record));
}

static void map(u32 pid, u64 start, u64 end, const char *name)
{
	apply((struct perf_record){ PERF_RECORD_MMAP2, 0, pid, pid,
				    .mapping = { start, end, 0x100, .name = name } });
}

static void begin_exec(u32 pid)
{
	apply((struct perf_record){ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid, pid,
				    .comm = "new" });
}

static void start(u32 pid, u32 tid, u32 parent)
{
	apply((struct perf_record){ PERF_RECORD_FORK, 0, pid, tid, .parent = { parent, parent } });
}

static void stop(u32 pid, u32 tid)
{
	apply((struct perf_record){ PERF_RECORD_EXIT, 0, pid, tid, .parent = {} });
}

static struct thread *sampled(u32 pid, u32 tid)
{
	return tasks_sampled(&tasks,
			     &(struct perf_record){ .pid = pid, .tid = tid, .time_ns = now });
}

static const struct mapping *mapping_at(u32 pid, u64 address)
{
	return space_find(&sampled(pid, pid)->process->space, address, now);
}

static const char *name_at(u32 pid, u64 address)
{
	const struct mapping *mapping = mapping_at(pid, address);

	return !mapping ? "none" : mapping->file ? mapping->file->path : "anonymous";
}

static int set_up(void **state UNUSED)
{
	tasks_init(&tasks);
	now = perf_now();
	begin_exec(PARENT);
	map(PARENT, 0x1000, 0x4000, "/program");
	map(PARENT, 0x10000, 0x14000, "/library");
	return 0;
}

static int tear_down(void **state UNUSED)
{
	tasks_free(&tasks);
	return 0;
}

static void a_child_starts_as_its_parent_and_goes_its_own_way(void **state UNUSED)
{
	start(CHILD, CHILD, PARENT);
	map(PARENT, 0x11000, 0x12000, "/other (deleted)");
	assert_string_equal(name_at(PARENT, 0x11000), "/other");
	assert_string_equal(name_at(CHILD, 0x11000), "/library");
	assert_int_equal(0x13000 + mapping_at(PARENT, 0x13000)->bias, 0x3100);
	assert_string_equal(sampled(CHILD, CHILD)->task.executable, "/program");
	assert_string_equal(sampled(CHILD, CHILD)->task.comm, "new");
}

static void exec_leaves_one_thread_and_no_old_mapping(void **state UNUSED)
{
	u64 count = sampled(PARENT, PARENT)->task.process.exec_count;

	start(PARENT, THREAD, PARENT);
	stop(PARENT, PARENT);
	begin_exec(PARENT);
	map(PARENT, 0x2000, 0x3000, "/next");
	map(PARENT, 0x20000, 0x21000, "/interpreter");
	tasks_end_round(&tasks, now + 10 * NSEC_PER_SEC);
	assert_int_equal(tasks.threads.count, 1);
	assert_string_equal(name_at(PARENT, 0x10000), "none");
	assert_string_equal(sampled(PARENT, PARENT)->task.executable, "/next");
	assert_int_equal(sampled(PARENT, PARENT)->task.process.exec_count, count + 1);
}

static void the_registers_of_the_old_program_are_not_taken_for_the_new(void **state UNUSED)
{
	const struct perf_record in_kernel = { .misc = PERF_RECORD_MISC_KERNEL };
	const struct perf_record in_user = { .misc = PERF_RECORD_MISC_USER };
	struct space *space = &sampled(PARENT, PARENT)->process->space;

	begin_exec(PARENT);
	assert_false(space_is_entered(space, &in_kernel, 0x1800));
	map(PARENT, 0x1000, 0x4000, "/next");
	assert_false(space_is_entered(space, &in_kernel, 0x1800));
	assert_true(space_is_entered(space, &in_user, 0x1800));
	assert_true(space_is_entered(space, &in_kernel, 0x1800));
}

static void a_late_sample_does_not_get_a_later_mapping(void **state UNUSED)
{
	map(PARENT, 0x10000, 0x14000, "/other");
	now--;
	assert_string_equal(name_at(PARENT, 0x10000), "none");
}

static void anonymous_memory_replaces_all_but_the_program(void **state UNUSED)
{
	map(PARENT, 0x2000, 0x3000, "//anon");
	map(PARENT, 0x10000, 0x11000, "/dev/zero (deleted)");
	map(PARENT, 0x11000, 0x12000, "/memfd:private (deleted)");
	apply((struct perf_record){
		PERF_RECORD_MMAP2, 0, PARENT, PARENT,
		.mapping = { 0x12000, 0x13000, .shared = true, .name = "/memfd:jit (deleted)" } });
	assert_string_equal(name_at(PARENT, 0x2000), "/program");
	assert_string_equal(name_at(PARENT, 0x10000), "anonymous");
	assert_string_equal(name_at(PARENT, 0x11000), "/memfd:private");
	assert_string_equal(name_at(PARENT, 0x12000), "anonymous");
}

static void a_reused_pid_is_another_process(void **state UNUSED)
{
	u64 first_start;

	start(CHILD, CHILD, PARENT);
	map(CHILD, 0x30000, 0x31000, "/own");
	first_start = sampled(CHILD, CHILD)->task.process.start_ns;
	stop(CHILD, CHILD);
	now += NSEC_PER_MSEC;
	start(CHILD, CHILD, PARENT);
	assert_string_equal(name_at(CHILD, 0x30000), "none");
	assert_true(sampled(CHILD, CHILD)->task.process.start_ns > first_start);
}

static void a_process_lasts_a_little_longer_than_its_last_thread(void **state UNUSED)
{
	start(PARENT, THREAD, PARENT);
	stop(PARENT, PARENT);
	tasks_end_round(&tasks, now += 10 * NSEC_PER_SEC);
	stop(PARENT, THREAD);
	tasks_end_round(&tasks, now);
	assert_string_equal(sampled(PARENT, THREAD)->task.executable, "/program");
	tasks_end_round(&tasks, now += 10 * NSEC_PER_SEC);
	assert_int_equal(tasks.threads.count + tasks.processes.count, 0);
}

static void after_a_gap_only_what_is_confirmed_counts(void **state UNUSED)
{
	u64 code = getauxval(AT_ENTRY);
	u32 self = getpid();

	tasks_adopt(&tasks, self);
	now = perf_now();
	assert_string_equal(basename(name_at(self, code)), program_invocation_short_name);

	tasks_lose_track(&tasks);
	map(PARENT, 0x30000, 0x31000, "/doubtful");
	assert_string_equal(name_at(self, code), "none");
	tasks_end_round(&tasks, now);
	assert_string_equal(name_at(self, code), "none");

	now = perf_now();
	sampled(self, self);
	now = perf_now();
	map(PARENT, 0x40000, 0x41000, "/certain");
	assert_string_equal(basename(name_at(self, code)), program_invocation_short_name);
	assert_string_equal(name_at(PARENT, 0x10000), "none");
	assert_string_equal(name_at(PARENT, 0x30000), "none");
	assert_string_equal(name_at(PARENT, 0x40000), "/certain");
	assert_int_equal(sampled(self, self)->task.uid, geteuid());
}

static void only_mappings_that_pile_up_are_forgotten(void **state UNUSED)
{
	for (u64 i = 0; i < SPACE_MAX_MAPPINGS; i++)
		map(PARENT, 0x100000, 0x101000, "//anon");
	assert_string_equal(name_at(PARENT, 0x10000), "/library");
	for (u64 i = 0; i < UINT64_C(2) * SPACE_MAX_MAPPINGS; i++)
		map(PARENT, 0x100000 + i * 0x1000, 0x101000 + i * 0x1000, "//anon");
	assert_in_range(maps_count(sampled(PARENT, PARENT)->process->space.maps), 1,
			SPACE_MAX_MAPPINGS * 3 / 2);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_child_starts_as_its_parent_and_goes_its_own_way),
		TEST(exec_leaves_one_thread_and_no_old_mapping),
		TEST(the_registers_of_the_old_program_are_not_taken_for_the_new),
		TEST(a_late_sample_does_not_get_a_later_mapping),
		TEST(anonymous_memory_replaces_all_but_the_program),
		TEST(a_reused_pid_is_another_process),
		TEST(a_process_lasts_a_little_longer_than_its_last_thread),
		TEST(after_a_gap_only_what_is_confirmed_counts),
		TEST(only_mappings_that_pile_up_are_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
