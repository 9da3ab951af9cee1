// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays the fuzzers' corpus: no input may do harm, and each seed must still be valid. */
#include "selftest/unit/unit.h"

#include <glob.h>

#include "libutil/file.h"
#include "selftest/fuzz/fuzz.h"

struct target {
	const char *name;
	fuzz_fn *fuzz;
};

static void replay(void **state)
{
	const struct target *target = *state;
	char pattern[64];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "selftest/fuzz/corpus/%s/*", target->name);
	assert_int_equal(glob(pattern, 0, NULL, &files), 0);
	for (char **path = files.gl_pathv; *path; path++) {
		AUTO_FREE char *data = NULL;
		AUTO_FREE u8 *input = NULL;
		size_t size;

		assert_int_equal(read_file(AT_FDCWD, *path, SIZE_MAX, &data, &size), 0);
		input = exact_copy(data, size);
		if (!target->fuzz(input, size) && strstr(*path, "/seed-"))
			fail_msg("%s is no longer valid; run selftest/fuzz/seed", *path);
	}
	globfree(&files);
}

#define TARGET(which)                                                      \
	{                                                                  \
		.name = "the corpus of " #which, .test_func = replay,      \
		.initial_state = &(struct target){ #which, fuzz_##which }, \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TARGET(cache), TARGET(events), TARGET(jit),   TARGET(legacy), TARGET(perf),
		TARGET(store), TARGET(stream), TARGET(units), TARGET(unwind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
