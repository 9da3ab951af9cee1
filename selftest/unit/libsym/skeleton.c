// SPDX-License-Identifier: GPL-2.0-or-later
/* What is kept of a file in place of its copy gives the same names. */
#include "selftest/unit/libsym/names.h"

#include "libsym/cache/skeleton.h"

#define LIBC "$(cc -print-file-name=libc.so.6)"

/* Returns how many bytes it takes. */
static size_t save_skeleton(const char *name)
{
	AUTO_BLOB struct blob packed = { 0 };
	struct digest digest = digest_of_file(name);
	AUTO_CLOSE int fd = open(name, O_RDONLY);
	skeleton_plan plan = { 0 };
	struct blob content;

	assert_int_equal(blob_from_fd(&content, fd, BLOB_STABLE), 0);
	assert_int_equal(skeleton_choose(&plan, &content), 0);
	assert_int_equal(skeleton_pack(&packed, &digest, fd, plan.items, plan.count), 0);
	vec_free(&plan);
	assert_int_equal(image_cache_put_part(cache, &digest, CACHE_NAMES_PART, packed.data,
					      packed.size, CACHE_PRIVATE),
			 0);
	return packed.size;
}

/* Returns how many of the offsets, one in @step, have a name that contains @part. */
static size_t compare(const char *name, u64 step, const char *part)
{
	AUTO_IMAGE struct sym_image *whole = open_program(name);
	AUTO_IMAGE struct sym_image *left = NULL;
	struct digest digest = digest_of_file(name);
	struct stat file;
	size_t count = 0;

	assert_int_equal(stat(name, &file), 0);
	assert_in_range(save_skeleton(name), 1, file.st_size / 4);
	sh("rm %s", name);
	left = open_wanted((struct sym_wanted){ .name = absolute(name), .digest = &digest },
			   (struct sym_search){ .demangle = true });
	for (u64 offset = 0; offset < (u64)file.st_size; offset += step) {
		assert_string_equal(name_at(left, offset), name_at(whole, offset));
		count += strstr(name_at(left, offset), part) != NULL;
	}
	return count;
}

static void a_stripped_library_keeps_its_symbols_stubs_and_bounds(void **state UNUSED)
{
	sh("cp " LIBC " libc");
	assert_true(compare("libc", 61, "@plt") > 0);
}

static void merged_functions_keep_all_their_names(void **state UNUSED)
{
	write_text(
		"program.c",
		"#define BODY (int n) { volatile int x = 0; while (n--) x += n * n ^ x; return x; }\n"
		"int first BODY\n"
		"int second BODY\n"
		"__attribute__((noinline)) static int one BODY\n"
		"__attribute__((noinline)) static int two BODY\n"
		"int main(int n, char **v) { return one(n) + two(n + 1); }\n");
	sh("cc -g -Os -fipa-icf program.c -o program");
	assert_true(compare("program", 1, " | ") > 0);
}

static void a_damaged_skeleton_gives_no_names(void **state UNUSED)
{
	struct digest digest;

	write_program();
	sh("cc program.c -o program");
	digest = digest_of_file("program");
	save_skeleton("program");
	sh("rm program; printf damage | dd of=$(echo images/*) bs=1 seek=200 conv=notrunc status=none");
	refusal((struct sym_wanted){ .name = absolute("program"), .digest = &digest },
		(struct sym_search){ 0 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_stripped_library_keeps_its_symbols_stubs_and_bounds),
		SCRATCH_TEST(merged_functions_keep_all_their_names),
		SCRATCH_TEST(a_damaged_skeleton_gives_no_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
