// SPDX-License-Identifier: GPL-2.0-or-later
/* Snapshots of this process's own memory, which stands for generated code. */
#include "daemon/perf/clocks.h"
#include "daemon/stack/jit_snapshots.h"
#include "selftest/unit/unit.h"

static struct snapshots snapshots;
static _Alignas(256) char code[256];
static char bytes[4];

static int read_as_of(u64 time_ns, size_t offset)
{
	const struct mapping mapping = { (uintptr_t)code, .end = (uintptr_t)code + sizeof(code) };
	struct task task = { .process.tgid = getpid(), .tid = getpid() };

	return snapshots_read(&snapshots, &(struct sample){ .task = &task, .time_ns = time_ns },
			      &mapping, mapping.start + offset, bytes, sizeof(bytes));
}

static void take(void)
{
	snapshots_take(&snapshots);
	snapshots_collect(&snapshots, 600 * NSEC_PER_SEC);
}

/* A sample now, of which the snapshot after it is asked for and then taken. */
static int sample_and_change(size_t offset, char *changed)
{
	u64 now = perf_now();

	read_as_of(now, offset);
	if (changed)
		++*changed;
	take();
	return read_as_of(now, offset);
}

static int forget(void **state UNUSED)
{
	snapshots_free(&snapshots);
	return 0;
}

static void sure_code_needs_a_snapshot_from_before_the_sample(void **state UNUSED)
{
	strcpy(code, "old");
	assert_int_equal(sample_and_change(0, NULL), -ESTALE);
	assert_int_equal(sample_and_change(0, NULL), 0);
	assert_string_equal(bytes, "old");
}

static void code_that_changed_around_the_sample_is_in_doubt(void **state UNUSED)
{
	sample_and_change(0, NULL);
	assert_int_equal(sample_and_change(0, &code[3]), -ESTALE);
	assert_int_equal(sample_and_change(0, &code[4]), 0);
	code[0]++;
	assert_int_equal(sample_and_change(0, NULL), -ESTALE);
}

static void a_sample_from_before_both_snapshots_gets_doubtful_code(void **state UNUSED)
{
	u64 early = perf_now();

	sample_and_change(0, NULL);
	assert_int_equal(sample_and_change(0, NULL), 0);
	assert_int_equal(read_as_of(early, 0), -ESTALE);
	assert_int_equal(sample_and_change(sizeof(code) - 1, NULL), -EFAULT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(sure_code_needs_a_snapshot_from_before_the_sample,
					  forget),
		cmocka_unit_test_teardown(code_that_changed_around_the_sample_is_in_doubt, forget),
		cmocka_unit_test_teardown(a_sample_from_before_both_snapshots_gets_doubtful_code,
					  forget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
