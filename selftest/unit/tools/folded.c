// SPDX-License-Identifier: GPL-2.0-or-later
/* How a folded stack marks its frames. */
#include "selftest/unit/unit.h"

#include "tools/opexport/export.h"

static void the_deepest_truncated_stack_marks_each_space(void **state UNUSED)
{
	static const struct profile_image images[] = {
		{ .space = SPACE_USER },
		{ .space = SPACE_ANON },
		{ .space = SPACE_JIT },
		{ .space = SPACE_KERNEL },
	};
	static const char round[] = ";f;f;f_[j];f_[k]";
	struct profile_symbol symbols[ARRAY_SIZE(images)];
	struct profile_stack stack = { .comm = "", .end = DB_END_DEPTH, .count = 7 };
	struct profile_stack *stacks[] = { &stack };
	struct profile profile = { .stacks = { stacks, 1, 1 } };
	AUTO_FREE char *text = NULL;
	const char *at;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < ARRAY_SIZE(images); i++)
		symbols[i] = (struct profile_symbol){ .image = &images[i], .name = "f" };
	for (size_t i = 0; i < DB_MAX_FRAMES; i++)
		stack.frame = trie_intern(&profile.frames, stack.frame,
					  &symbols[i % ARRAY_SIZE(symbols)]);
	write_folded(out, &(struct export_job){ .profile = &profile });
	fclose(out);
	trie_clear(&profile.frames);

	at = text + strlen("[unnamed];[truncated]");
	assert_memory_equal(text, "[unnamed];[truncated]", at - text);
	for (size_t i = 0; i < DB_MAX_FRAMES / ARRAY_SIZE(images); i++, at += strlen(round))
		assert_memory_equal(at, round, strlen(round));
	assert_string_equal(at, " 7\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_deepest_truncated_stack_marks_each_space),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
