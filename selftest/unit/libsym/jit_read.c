// SPDX-License-Identifier: GPL-2.0-or-later
/* The readers of perf maps, jitdumps and libopagent's dumps. */
#include "selftest/unit/libsym/jit_files.h"

static void maps_are_read_however_they_are_typed(void **state UNUSED)
{
	static const char *const maps[] = {
		"7f00 1a Cart::total (int)\nab00 10 f@plt\n",
		"7f00 1a Cart::total (int)\r\nab00 10 f@plt\r\n",
		"7f00 1a Cart::total (int)\rab00 10 f@plt\r",
		"\n \n  7f00\t 1a \tCart::total (int) \n\n\nab00 10 f@plt",
		"\357\273\2770x00007F00 0X1A Cart::total (int)\n0xAB00 0x10 f@plt\n",
	};
	struct names names;

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		names_of(&names, JIT_PERF_MAP, maps[i], strlen(maps[i]));
		assert_string_equal(names.reader.problem.text, "");
		assert_string_equal(name_at(&names, 0x7eff, SECOND), "-");
		assert_string_equal(name_at(&names, 0x7f00, SECOND), "Cart::total (int)");
		assert_string_equal(name_at(&names, 0x7f19, SECOND), "Cart::total (int)");
		assert_string_equal(name_at(&names, 0x7f1a, SECOND), "-");
		assert_string_equal(name_at(&names, 0xab0f, SECOND), "f@plt");
		names_free(&names);
	}
}

static void a_bad_line_is_named_and_spoils_no_other(void **state UNUSED)
{
	static const char *const lines[] = {
		"20 10",
		"20 10 ",
		"20",
		"2g 10 f",
		"20 -1 f",
		"20 ffffffffffffffff f",
		"10000000000000000 1 f",
	};
	struct names names;
	char map[128];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		snprintf(map, sizeof(map), "10 1 first\r\n%s\r\n40 1 last\r\n", lines[i]);
		names_of(&names, JIT_PERF_MAP, map, strlen(map));
		assert_non_null(strstr(names.reader.problem.text, "line 2 "));
		assert_int_equal(names.index.claims.count, 2);
		assert_string_equal(name_at(&names, 0x40, SECOND), "last");
		names_free(&names);
	}
}

static void no_piece_of_an_overlong_line_is_taken_for_a_line(void **state UNUSED)
{
	struct file map = { 0 };
	struct names names;

	while (map.bytes.count < 3 * (size_t)JIT_READ_SIZE)
		put_text(&map, "11 ", 3);
	put_text(&map, "\n40 1 last\n", 11);
	names_of(&names, JIT_PERF_MAP, map.bytes.items, map.bytes.count);
	assert_non_null(strstr(names.reader.problem.text, "line 1 "));
	assert_int_equal(names.index.claims.count, 1);
	assert_string_equal(name_at(&names, 0x40, SECOND), "last");
	names_free(&names);
	vec_free(&map.bytes);
}

static void a_name_that_a_buffer_cut_off_is_not_used(void **state UNUSED)
{
	char map[4096 + 1];
	struct names names;

	snprintf(map, sizeof(map), "%4096s", "10 1 whole\n20 1 hal");
	names_of(&names, JIT_PERF_MAP, map, strlen(map));
	assert_string_equal(names.reader.problem.text, "it is cut short at byte 4096");
	assert_string_equal(name_at(&names, 0x10, SECOND), "whole");
	assert_string_equal(name_at(&names, 0x20, SECOND), "-");
	names_free(&names);
}

static struct file sample_jitdump(bool big_endian, u64 flags, u64 shift_ns)
{
	struct file file = { .big_endian = big_endian };

	perf_header(&file, flags);
	perf_load(&file, 10 * SECOND + shift_ns, 0x1000, 0x20, "old");
	put_prefix(&file, 4, 24, 10 * SECOND + shift_ns); /* unwinding information */
	put(&file, 8, 0);
	perf_move(&file, 20 * SECOND + shift_ns, 0x1000, 0x2000, 0x20);
	perf_load(&file, 30 * SECOND + shift_ns, 0x1000, 0x10, "new");
	return file;
}

static void a_jitdump_gives_the_name_of_the_time(void **state UNUSED)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct file file = sample_jitdump(big_endian, 0, 0);
		struct names names;

		names_of(&names, JIT_PERF_DUMP, file.bytes.items, file.bytes.count);
		assert_string_equal(names.reader.problem.text, "");
		assert_string_equal(name_at(&names, 0x1000, 10 * SECOND - 1), "-");
		assert_string_equal(name_at(&names, 0x1000, 20 * SECOND - 1), "old");
		assert_string_equal(name_at(&names, 0x1000, 20 * SECOND), "-");
		assert_string_equal(name_at(&names, 0x201f, 20 * SECOND), "old");
		assert_string_equal(name_at(&names, 0x1000, 30 * SECOND), "new");
		assert_string_equal(name_at(&names, 0x1010, 30 * SECOND), "-");
		assert_string_equal(name_during(&names, 0x1000, 15 * SECOND, 30 * SECOND), "-");
		names_free(&names);
		vec_free(&file.bytes);
	}
}

static void times_of_another_clock_are_not_believed(void **state UNUSED)
{
	struct file files[] = { sample_jitdump(false, 1, 0),
				sample_jitdump(false, 0, EPOCH * SECOND) };
	struct names names;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		names_of(&names, JIT_PERF_DUMP, files[i].bytes.items, files[i].bytes.count);
		assert_string_equal(name_at(&names, 0x1000, 15 * SECOND), "-");
		assert_string_equal(name_at(&names, 0x1000, NOW), "new");
		assert_string_equal(name_at(&names, 0x2000, 15 * SECOND), "old");
		names_free(&names);
		vec_free(&files[i].bytes);
	}
}

/* As in a virtual machine that misses ticks. */
static void times_are_believed_where_the_files_own_lags(void **state UNUSED)
{
	struct file file = sample_jitdump(false, 0, 0);
	struct names names;

	names_begin(&names, JIT_PERF_DUMP);
	names.reader.times.before_ns = 29 * SECOND;
	names_read(&names, file.bytes.items, file.bytes.count, true);
	names_index(&names, UINT64_MAX);
	assert_string_equal(name_at(&names, 0x1000, 15 * SECOND), "old");
	assert_string_equal(name_at(&names, 0x1000, 30 * SECOND - 1), "-");
	assert_string_equal(name_at(&names, 0x1000, 30 * SECOND), "new");
	names_free(&names);
	vec_free(&file.bytes);
}

static void a_time_namespace_is_allowed_for(void **state UNUSED)
{
	struct file file = sample_jitdump(false, 0, 100 * SECOND);
	struct names names;

	names_begin(&names, JIT_PERF_DUMP);
	names.reader.times.monotonic_ahead = 100 * SECOND;
	names_read(&names, file.bytes.items, file.bytes.count, true);
	names_index(&names, UINT64_MAX);
	assert_string_equal(name_at(&names, 0x1000, 30 * SECOND), "new");
	names_free(&names);
	vec_free(&file.bytes);
}

static void setting_the_wall_clock_shifts_no_record(void **state UNUSED)
{
	for (int ours = 0; ours < 2; ours++) {
		struct file file = { 0 };
		struct names names;

		put(&file, 4, 0x4f74496a);
		put(&file, 4, 1);
		put(&file, 4, 56);
		put(&file, 8, 0);
		put(&file, 4, ours ? 0x6f6e616e : 0);
		put(&file, 8, EPOCH);
		put_text(&file, "", 16);
		put(&file, 8, EPOCH * SECOND);
		agent_load(&file, 10, 0x1000, 0x20, "old");
		agent_load(&file, 100, 0x1000, 0x20, "new");
		names_begin(&names, JIT_AGENT_DUMP);
		names.reader.times.real_ahead -= 60 * SECOND;
		names.reader.times.stepped = true;
		names_read(&names, file.bytes.items, file.bytes.count, true);
		names_index(&names, UINT64_MAX);
		assert_string_equal(name_at(&names, 0x1000, 120 * SECOND), ours ? "new" : "-");
		names_free(&names);
		vec_free(&file.bytes);
	}
}

static struct file sample_agent_dump(bool i386_layout, bool big_endian)
{
	struct file file = { .big_endian = big_endian };

	agent_header(&file, i386_layout);
	agent_load(&file, 10, 0x1000, 0x20, "old");
	put_prefix(&file, 3, 48, EPOCH + 10); /* lines, whose layout differs with the width */
	put_text(&file, "", 32);
	agent_unload(&file, 20, 0x1000);
	agent_load(&file, 30, 0x1000, 0x10, "new");
	agent_load(&file, 40, 0x1000, 0x10, "newer");
	put_prefix(&file, 2, 16, EPOCH + 50);
	return file;
}

static void the_originals_dumps_are_read_from_every_writer(void **state UNUSED)
{
	struct file files[] = { sample_agent_dump(false, false), sample_agent_dump(true, false),
				sample_agent_dump(false, true) };
	struct names names;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		names_of(&names, JIT_AGENT_DUMP, files[i].bytes.items, files[i].bytes.count);
		assert_string_equal(names.reader.problem.text, "");
		assert_string_equal(name_at(&names, 0x101f, 10 * SECOND), "old");
		assert_string_equal(name_at(&names, 0x1000, 25 * SECOND), "-");
		assert_string_equal(name_at(&names, 0x1000, 40 * SECOND - 1), "new");
		/* Whole seconds cannot tell which of the two it was. */
		assert_string_equal(name_at(&names, 0x1000, 40 * SECOND + SECOND / 2), "-");
		assert_string_equal(name_at(&names, 0x1000, 42 * SECOND), "newer");
		names_free(&names);
		vec_free(&files[i].bytes);
	}
}

static void a_record_is_awaited_until_it_has_a_size(void **state UNUSED)
{
	struct file file = sample_agent_dump(true, false);
	u8 *size = &file.bytes.items[40 + 4], real = *size;
	struct names names;

	names_begin(&names, JIT_AGENT_DUMP);
	*size = 0;
	names_read(&names, file.bytes.items, file.bytes.count, false);
	*size = real;
	names_read(&names, file.bytes.items, file.bytes.count, true);
	names_index(&names, UINT64_MAX);
	assert_string_equal(names.reader.problem.text, "");
	assert_string_equal(name_at(&names, 0x1000, 15 * SECOND), "old");
	names_free(&names);
	vec_free(&file.bytes);
}

static void code_of_any_size_is_stepped_over(void **state UNUSED)
{
	struct file file = { 0 };
	struct names names;

	perf_header(&file, 0);
	perf_load(&file, SECOND, 0x100000, 3 * (u64)JIT_READ_SIZE, "large");
	perf_load(&file, SECOND, 0x1000, 1, "next");
	names_of(&names, JIT_PERF_DUMP, file.bytes.items, file.bytes.count);
	assert_string_equal(name_at(&names, 0x1000, SECOND), "next");
	assert_in_range(names.log.count, 1, 128);
	names_free(&names);
	vec_free(&file.bytes);
}

static struct file sample_of(enum jit_format format)
{
	static const char map[] = "1000 20 old\n2000 20 moved\r\n\n1000 10 new\n";
	struct file file = { 0 };

	if (format == JIT_PERF_DUMP)
		return sample_jitdump(false, 0, 0);
	if (format == JIT_AGENT_DUMP)
		return sample_agent_dump(true, false);
	put_text(&file, map, strlen(map));
	return file;
}

static void a_file_that_grows_by_the_byte_reads_as_a_whole_one(void **state UNUSED)
{
	for (int format = 0; format < NR_JIT_FORMATS; format++) {
		struct file file = sample_of(format);
		struct names whole, grown;

		names_of(&whole, format, file.bytes.items, file.bytes.count);
		names_begin(&grown, format);
		for (size_t size = 0; size <= file.bytes.count; size++)
			names_read(&grown, file.bytes.items, size, size == file.bytes.count);
		assert_string_equal(grown.reader.problem.text, "");
		assert_int_equal(grown.log.count, whole.log.count);
		assert_memory_equal(grown.log.items, whole.log.items, whole.log.count);
		names_free(&whole);
		names_free(&grown);
		vec_free(&file.bytes);
	}
}

static void a_dump_cut_at_any_byte_says_so_and_keeps_its_whole_records(void **state UNUSED)
{
	for (int format = JIT_PERF_DUMP; format <= JIT_AGENT_DUMP; format++) {
		struct file file = sample_of(format);
		struct names whole, cut;
		size_t nr_clean = 0;

		names_of(&whole, format, file.bytes.items, file.bytes.count);
		for (size_t size = 1; size < file.bytes.count; size++) {
			names_of(&cut, format, file.bytes.items, size);
			assert_memory_equal(cut.log.items, whole.log.items, cut.log.count);
			nr_clean += !strstr(cut.reader.problem.text, "cut short");
			if (size == file.bytes.count - 1)
				assert_string_equal(name_at(&cut, 0x1000, 15 * SECOND), "old");
			names_free(&cut);
		}
		/* Those between records. */
		assert_int_equal(nr_clean, format == JIT_PERF_DUMP ? 4 : 6);
		names_free(&whole);
		vec_free(&file.bytes);
	}
}

static void damage_does_not_reach_back(void **state UNUSED)
{
	u64 seed = 1;

	for (int round = 0; round < 6000; round++) {
		enum jit_format format = round % NR_JIT_FORMATS;
		struct file file = sample_of(format);
		size_t sound = random_below(&seed, file.bytes.count);
		struct names before, damaged;

		names_begin(&before, format);
		names_read(&before, file.bytes.items, sound, false);
		for (int i = 0; i < 4; i++)
			file.bytes.items[sound + random_below(&seed, file.bytes.count - sound)] =
				random_below(&seed, 256);
		names_of(&damaged, format, file.bytes.items, file.bytes.count);
		assert_true(damaged.log.count >= before.log.count);
		assert_memory_equal(damaged.log.items, before.log.items, before.log.count);
		name_during(&damaged, 0x1000, 0, NOW);
		names_free(&before);
		names_free(&damaged);
		vec_free(&file.bytes);
	}
}

static void a_dump_of_the_other_kind_is_refused(void **state UNUSED)
{
	struct file file = sample_of(JIT_PERF_DUMP);
	struct names names;

	names_of(&names, JIT_AGENT_DUMP, file.bytes.items, file.bytes.count);
	assert_string_equal(names.reader.problem.text, "it is not a libopagent dump of version 1");
	assert_int_equal(names.index.claims.count, 0);
	names_free(&names);
	vec_free(&file.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_are_read_however_they_are_typed),
		cmocka_unit_test(a_bad_line_is_named_and_spoils_no_other),
		cmocka_unit_test(no_piece_of_an_overlong_line_is_taken_for_a_line),
		cmocka_unit_test(a_name_that_a_buffer_cut_off_is_not_used),
		cmocka_unit_test(a_jitdump_gives_the_name_of_the_time),
		cmocka_unit_test(times_of_another_clock_are_not_believed),
		cmocka_unit_test(times_are_believed_where_the_files_own_lags),
		cmocka_unit_test(setting_the_wall_clock_shifts_no_record),
		cmocka_unit_test(a_time_namespace_is_allowed_for),
		cmocka_unit_test(the_originals_dumps_are_read_from_every_writer),
		cmocka_unit_test(a_record_is_awaited_until_it_has_a_size),
		cmocka_unit_test(code_of_any_size_is_stepped_over),
		cmocka_unit_test(a_file_that_grows_by_the_byte_reads_as_a_whole_one),
		cmocka_unit_test(a_dump_cut_at_any_byte_says_so_and_keeps_its_whole_records),
		cmocka_unit_test(damage_does_not_reach_back),
		cmocka_unit_test(a_dump_of_the_other_kind_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
