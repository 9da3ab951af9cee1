// SPDX-License-Identifier: GPL-2.0-or-later
/* Names for generated code, by address and time. */
#include "selftest/unit/libsym/jit_files.h"

#include "libsym/symbolizer.h"
#include "libutil/file.h"

static void load(struct names *names, u64 start, u64 size, const char *name, u64 time_ns)
{
	log_event(&names->log,
		  &(struct jit_event){ JIT_LOAD, start, size, 0, name, time_ns, time_ns, true });
}

static void list(struct names *names, u64 start, const char *name, u64 after_ns, u64 before_ns)
{
	log_event(&names->log,
		  &(struct jit_event){ JIT_LOAD, start, 16, 0, name, after_ns, before_ns, false });
}

static void a_map_names_a_reused_address_only_where_it_is_certain(void **state UNUSED)
{
	struct names names;

	names_begin(&names, JIT_PERF_MAP);
	list(&names, 0x100, "a", 0, 10);
	list(&names, 0x200, "same", 0, 10);
	list(&names, 0x100, "b", 50, 60);
	list(&names, 0x200, "same", 50, 60);
	list(&names, 0x300, "late", 90, 100);
	list(&names, 0x400, "either", 90, 100);
	list(&names, 0x400, "or", 90, 100);
	names_index(&names, UINT64_MAX);
	assert_string_equal(name_during(&names, 0x100, 0, 49), "a");
	assert_string_equal(name_at(&names, 0x100, 55), "-");
	assert_string_equal(name_during(&names, 0x100, 60, 200), "b");
	assert_string_equal(name_during(&names, 0x200, 0, 200), "same");
	assert_string_equal(name_at(&names, 0x300, 5), "late");
	assert_string_equal(name_at(&names, 0x400, 5), "-");
	names_free(&names);
}

static void what_the_next_program_wrote_gives_no_names(void **state UNUSED)
{
	struct names names;

	names_begin(&names, JIT_PERF_MAP);
	list(&names, 0x100, "ours", 0, 10);
	list(&names, 0x200, "ours", 0, 10);
	list(&names, 0x200, "whose", 0, 60);
	log_event(&names.log, &(struct jit_event){ JIT_REWRITE, .name = "", .latest_ns = 70 });
	list(&names, 0x100, "theirs", 0, 70);
	list(&names, 0x300, "theirs", 0, 70);
	names_index(&names, 50);
	assert_string_equal(name_at(&names, 0x100, 20), "ours");
	assert_string_equal(name_at(&names, 0x200, 20), "-");
	assert_string_equal(name_at(&names, 0x300, 20), "-");
	names_free(&names);
}

static void change(struct names *names, enum jit_kind kind, u64 address)
{
	log_event(&names->log,
		  &(struct jit_event){ kind, address, JIT_GRANULE_BYTES, 0, "", 50, 60, false });
}

static void a_name_does_not_reach_across_a_change_of_its_code(void **state UNUSED)
{
	struct names names;

	names_begin(&names, JIT_PERF_MAP);
	list(&names, 0x100, "replaced", 0, 10);
	list(&names, 0x200, "patched", 0, 10);
	change(&names, JIT_PATCH, 0x300);
	change(&names, JIT_PATCH, 0x200);
	change(&names, JIT_REPLACE, 0x100);
	list(&names, 0x300, "late", 0, 100);
	list(&names, 0x320, "next", 0, 100);
	names_index(&names, UINT64_MAX);
	assert_string_equal(name_during(&names, 0x108, 0, 50), "replaced");
	assert_string_equal(name_at(&names, 0x108, 55), "-");
	assert_string_equal(name_at(&names, 0x108, 200), "-");
	assert_string_equal(name_during(&names, 0x208, 0, 200), "patched");
	assert_string_equal(name_at(&names, 0x308, 20), "-");
	assert_string_equal(name_at(&names, 0x308, 55), "-");
	assert_string_equal(name_at(&names, 0x308, 60), "late");
	assert_string_equal(name_at(&names, 0x320, 20), "next");
	names_free(&names);
}

enum {
	NR_STEPS = 60,
	NR_ADDRESSES = 40
};

/* Each step is a load or an unload; @memory is what every address then holds. */
static void make_history(struct names *names, const char *memory[NR_STEPS][NR_ADDRESSES], u64 *seed)
{
	static const char *const choices[] = { "a", "b", "c" };
	u64 start = 0, size = 0;

	for (u64 time = 1; time < NR_STEPS; time++) {
		const char *name = NULL;

		if (size && !random_below(seed, 4)) {
			log_event(&names->log, &(struct jit_event){ JIT_UNLOAD, start, 0, 0, "",
								    time, time, true });
		} else {
			name = choices[random_below(seed, ARRAY_SIZE(choices))];
			start = random_below(seed, NR_ADDRESSES);
			size = 1 + random_below(seed, NR_ADDRESSES - start);
			load(names, start, size, name, time);
		}
		memcpy(memory[time], memory[time - 1], sizeof(memory[time]));
		for (u64 i = 0; i < size; i++)
			memory[time][start + i] = name;
	}
}

static void a_name_is_given_exactly_when_it_is_the_only_one(void **state UNUSED)
{
	u64 seed = 7;

	for (int round = 0; round < 200; round++) {
		const char *memory[NR_STEPS][NR_ADDRESSES] = { 0 };
		struct names names;

		names_begin(&names, JIT_AGENT_DUMP);
		make_history(&names, memory, &seed);
		names_index(&names, UINT64_MAX);
		for (int query = 0; query < 500; query++) {
			u64 address = random_below(&seed, NR_ADDRESSES);
			u64 first = random_below(&seed, NR_STEPS - 8);
			u64 last = first + random_below(&seed, 8);
			const char *expected = NULL;

			for (u64 time = first; time <= last; time++) {
				const char *held = memory[time][address];

				if (held)
					expected = !expected || expected == held ? held : "-";
			}
			assert_string_equal(name_during(&names, address, first, last),
					    expected ?: "-");
		}
		names_free(&names);
	}
}

/* A search through an address's history, or through what overlaps it, would take hours. */
static void a_million_records_are_looked_up_at_once(void **state UNUSED)
{
	const u64 count = 1000000;
	struct names names;

	names_begin(&names, JIT_PERF_DUMP);
	for (u64 i = 0; i < count; i++)
		load(&names, i % 2 ? 0x10000 + 16 * i : i % 64, 256, i % 3 ? "a" : "b", i);
	names_index(&names, UINT64_MAX);
	for (u64 i = 0; i < count; i += 5)
		assert_string_equal(name_at(&names, i % 2 ? 0x10000 + 16 * i : 100, i),
				    i % 3 ? "a" : "b");
	names_free(&names);
}

static void save(struct image_cache *cache, const struct digest *process, struct names *names,
		 size_t missing)
{
	assert_false(image_cache_put_part(cache, process, jit_log_parts[names->reader.format],
					  names->log.items, names->log.count - missing,
					  CACHE_PRIVATE));
	names_free(names);
}

static void a_report_prefers_a_dump_and_survives_a_torn_log(void **state UNUSED)
{
	const struct digest process = { { 1 } };
	const struct sym_wanted wanted = { .kind = SYM_JIT, .name = "anon", .digest = &process };
	char folder[] = "/tmp/jit-index.XXXXXX";
	AUTO_CLOSE int session = open(mkdtemp(folder), O_PATH);
	struct sym_search search = { .demangle = true };
	struct sym_image *image;
	struct names names;

	assert_false(image_cache_open(&search.cache, session, true, NULL));
	assert_int_equal(sym_image_open(&image, &search, &wanted, NULL), -ENOENT);
	names_begin(&names, JIT_PERF_DUMP);
	load(&names, 0x100, 16, "_Z5firsti", 10);
	load(&names, 0x100, 16, "second@2", 20);
	save(search.cache, &process, &names, 0);
	names_begin(&names, JIT_PERF_MAP);
	list(&names, 0x100, "listed", 0, 30);
	list(&names, 0x200, "listed", 0, 30);
	list(&names, 0x300, "torn", 0, 30);
	save(search.cache, &process, &names, 2);

	assert_false(sym_image_open(&image, &search, &wanted, NULL));
	assert_string_equal(sym_image_find(image, 0x100, 10, 19)->name, "first(int)");
	assert_string_equal(sym_image_find(image, 0x100, 20, 29)->name, "second@2");
	assert_ptr_equal(sym_image_find(image, 0x100, 20, 29),
			 sym_image_find(image, 0x101, 25, 25));
	assert_null(sym_image_find(image, 0x100, 10, 20));
	assert_string_equal(sym_image_find(image, 0x200, 10, 20)->name, "listed");
	assert_null(sym_image_find(image, 0x300, 10, 20));
	sym_image_close(image);
	image_cache_close(search.cache);
	assert_false(remove_tree(AT_FDCWD, folder));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_names_a_reused_address_only_where_it_is_certain),
		cmocka_unit_test(a_name_does_not_reach_across_a_change_of_its_code),
		cmocka_unit_test(what_the_next_program_wrote_gives_no_names),
		cmocka_unit_test(a_name_is_given_exactly_when_it_is_the_only_one),
		cmocka_unit_test(a_million_records_are_looked_up_at_once),
		cmocka_unit_test(a_report_prefers_a_dump_and_survives_a_torn_log),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
