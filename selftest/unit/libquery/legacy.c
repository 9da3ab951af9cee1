// SPDX-License-Identifier: GPL-2.0-or-later
/* The original's sample files and their paths, from hostile bytes and names. */
#include "libquery/legacy/file.h"
#include "libquery/legacy/name.h"
#include "selftest/unit/unit.h"

static const struct legacy_header header = { .cpu_type = 4, .mtime = 1700000000 };

static u64 total_of(struct legacy_file *file, size_t *nodes)
{
	struct legacy_node node;
	u64 total = 0;

	for (*nodes = 0; legacy_file_next(file, &node); ++*nodes)
		total += node.count;
	return total;
}

static void large_counts_take_as_few_nodes_as_can_hold_them(void **state UNUSED)
{
	static const struct {
		u64 count;
		size_t nodes;
	} cases[] = { { 0, 0 },
		      { UINT32_MAX, 1 },
		      { 1ULL << 32, 2 },
		      { 127ULL * UINT32_MAX, 127 },
		      { 127ULL * UINT32_MAX + 1, 128 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(buffer_free) struct buffer out = { 0 };
		struct legacy_file file;
		size_t nodes;

		assert_int_equal(legacy_file_encode(&out, &header,
						    &(struct legacy_node){ 1, cases[i].count }, 1),
				 0);
		assert_int_equal(legacy_file_parse(&file, out.bytes.items, out.bytes.count, NULL),
				 0);
		assert_int_equal(total_of(&file, &nodes), cases[i].count);
		assert_int_equal(nodes, cases[i].nodes);
	}
}

static void a_count_that_no_file_can_hold_is_refused(void **state UNUSED)
{
	struct buffer out = { 0 };

	assert_int_equal(
		legacy_file_encode(&out, &header, &(struct legacy_node){ 1, UINT64_MAX }, 1),
		-EFBIG);
}

static void damage_is_refused_or_read_within_bounds(void **state UNUSED)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };
	size_t refused = 0, nodes;
	u64 seed = 6;

	assert_int_equal(legacy_file_encode(&out, &header, &(struct legacy_node){ 1, 2 }, 1), 0);
	for (int round = 0; round < 20000; round++) {
		size_t size =
			round % 4 ? out.bytes.count : 1 + random_below(&seed, out.bytes.count - 1);
		AUTO_FREE u8 *copy = memcpy(malloc(size), out.bytes.items, size);
		struct legacy_file file;

		copy[random_below(&seed, MIN(size, 96))] = random_below(&seed, 256);
		if (legacy_file_parse(&file, copy, size, NULL)) {
			refused++;
			continue;
		}
		total_of(&file, &nodes);
		assert_in_range(nodes, 0, 127);
	}
	assert_in_range(refused, 5000, 15000);
}

static char *hostile_text(u64 *seed, char *text)
{
	static const char *const pieces[] = { "/",
					      "/",
					      "..",
					      ".",
					      "{dep}",
					      "{cg}",
					      "{root}",
					      "{kern}",
					      "{anon:",
					      "}",
					      "a",
					      "\n",
					      "E.1.0.all.all.all" };
	char *end = stpcpy(text, "");

	for (u64 left = random_below(seed, 10); left; left--)
		end = stpcpy(end, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
	return text;
}

static void safe_names_parse_back_as_they_were(void **state UNUSED)
{
	char text[256];
	u64 seed = 6;

	for (int round = 0; round < 5000; round++) {
		enum legacy_place place = random_below(&seed, 3);
		AUTO_FREE char *application =
			legacy_safe_image(LEGACY_FILE, hostile_text(&seed, text));
		AUTO_FREE char *image = legacy_safe_image(place, hostile_text(&seed, text));
		AUTO_FREE char *event = legacy_safe_event(hostile_text(&seed, text));
		struct legacy_name parsed, name = {
			.application = { .name = application },
			.image = { .place = place, .name = image },
			.callee = { .place = place, .name = round % 2 ? image : NULL },
			.event = event,
			.tid = DB_MERGED,
		};
		AUTO_FREE char *path = legacy_name_format(&name);

		assert_null(strstr(path, "/../"));
		assert_null(strstr(path, "/./"));
		assert_null(strstr(path, "//"));
		assert_int_equal(legacy_name_parse(&parsed, path, NULL), 0);
		assert_string_equal(parsed.application.name, application);
		assert_string_equal(parsed.image.name, image);
		assert_string_equal(parsed.callee.name ?: "", name.callee.name ?: "");
		assert_string_equal(parsed.event, event);
		assert_int_equal(parsed.tid, DB_MERGED);
	}
}

static void malformed_paths_are_refused(void **state UNUSED)
{
	static const char *const paths[] = {
		"E.1.0.all.all.all",
		"{root}/a/E.1.0.all.all.all",
		"{root}/a/{dep}/{root}/a/E.1.0.all.all",
		"{root}/a/{dep}/{root}/a/E.1.0.all.all.all.all",
		"{root}/a/{dep}/{root}/a/.1.0.all.all.all",
		"{root}/a/{dep}/{root}/a/E.4294967296.0.all.all.all",
		"{root}/a/{dep}/{root}/a/E.1.0.allx.all.all",
		"{root}/a/{dep}/{kern}/a/b/E.1.0.all.all.all",
		"{root}/a/{dep}/{anon:a}/1.0x1/E.1.0.all.all.all",
		"{root}/a/{dep}/{root}/a/{cg}/a/E.1.0.all.all.all",
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		AUTO_FREE char *path = strdup(paths[i]);
		struct legacy_name name;

		assert_int_equal(legacy_name_parse(&name, path, NULL), -EINVAL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(large_counts_take_as_few_nodes_as_can_hold_them),
		cmocka_unit_test(a_count_that_no_file_can_hold_is_refused),
		cmocka_unit_test(damage_is_refused_or_read_within_bounds),
		cmocka_unit_test(safe_names_parse_back_as_they_were),
		cmocka_unit_test(malformed_paths_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
