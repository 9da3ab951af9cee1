// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching functions across builds, and how often a verdict is wrong. */
#include "libquery/diff/change.h"

#include <math.h>

#include "selftest/unit/unit.h"

#define FUNCTIONS 200
#define PAIRS 200
#define EDITED_PAIRS 100
#define TAIL 40

struct side {
	struct profile profile;
	struct profile_event event;
	struct profile_image images[FUNCTIONS], *image_list[FUNCTIONS];
	struct profile_symbol symbols[FUNCTIONS];
	struct profile_stack stacks[FUNCTIONS], *stack_list[FUNCTIONS];
};

static struct side before, after;
static struct changes changes;

static void begin(u64 period_before, u64 period_after)
{
	changes_clear(&changes);
	before = (struct side){ .event = { .name = "TIMER", .count = period_before } };
	after = (struct side){ .event = { .name = "TIMER", .count = period_after } };
}

static struct profile_symbol *add(struct side *side, const char *image, const char *name, u64 count)
{
	size_t i = side->profile.stacks.count++;

	side->profile.images.count++;
	side->profile.images.items = side->image_list;
	side->profile.stacks.items = side->stack_list;
	side->images[i].name = image;
	side->images[i].space = strncmp(image, "jit", 3) ? SPACE_USER : SPACE_JIT;
	side->event.selected = side->event.stored = side->profile.accounts.stored += count;
	side->symbols[i] = (struct profile_symbol){ .image = &side->images[i], .name = name };
	side->stacks[i] = (struct profile_stack){ .symbol = &side->symbols[i],
						  .event = &side->event,
						  .executable = side->images[0].name,
						  .count = count };
	side->image_list[i] = &side->images[i];
	side->stack_list[i] = &side->stacks[i];
	return &side->symbols[i];
}

static size_t compare(double min_effect)
{
	size_t marked;

	assert_int_equal(changes_build(&changes, &before.profile, &after.profile, min_effect), 0);
	marked = changes.total.verdict != VERDICT_NONE;
	vec_for_each(change, &changes.functions)
		marked +=
			(*change)->verdict == VERDICT_BETTER || (*change)->verdict == VERDICT_WORSE;
	return marked;
}

static void only_the_halved_function_is_marked(void **state UNUSED)
{
	static const char *const names[] = { "a", "b", "c" };

	/* The second run was also sampled twice as often. */
	begin(1000, 500);
	for (int i = 0; i < 3; i++) {
		add(&before, "/p", names[i], 1000);
		add(&after, "/p", names[i], i == 1 ? 1000 : 2000);
	}
	compare(0.1);
	assert_string_equal(changes.functions.items[0]->match->function, "b");
	assert_int_equal(changes.functions.items[0]->verdict, VERDICT_BETTER);
	assert_float_equal(changes.functions.items[0]->ratio.estimate, 0.5, 1e-6);
	assert_int_equal(changes.functions.items[1]->verdict, VERDICT_NONE);
	assert_int_equal(changes.functions.items[2]->verdict, VERDICT_NONE);
}

static void a_certain_but_small_change_needs_a_small_minimum(void **state UNUSED)
{
	begin(1, 1);
	add(&before, "/p", "f", 1000000);
	add(&after, "/p", "f", 1050000);
	assert_int_equal(compare(0.1), 0);
	changes_clear(&changes);
	assert_int_equal(compare(0.04), 2);
	assert_int_equal(changes.total.verdict, VERDICT_WORSE);
}

static u64 poisson(u64 *seed, double mean)
{
	u64 count = 0;

	while ((mean += log((double)(random_below(seed, 1 << 30) + 1) / (1 << 30))) > 0)
		count++;
	return count;
}

/* With no minimum effect, and rates that differ, which is the hardest case. */
static void runs_of_one_program_are_rarely_marked(void **state UNUSED)
{
	static char names[FUNCTIONS][16];
	size_t marked = 0, noticed = 0;
	u64 seed = 1;

	for (int pair = 0; pair < 2 * PAIRS; pair++) {
		u64 faster = 1 + pair % 3;

		begin(faster, 1);
		for (int i = 0; i < FUNCTIONS; i++) {
			double mean = 500.0 / (i + 1), scale = pair >= PAIRS && !i ? 1.7 : 1;
			u64 earlier = poisson(&seed, mean);
			u64 later = poisson(&seed, mean * scale * (double)faster);

			snprintf(names[i], sizeof(names[i]), "f%d", i);
			if (earlier)
				add(&before, "/p", names[i], earlier);
			if (later)
				add(&after, "/p", names[i], later);
		}
		*(pair < PAIRS ? &marked : &noticed) += compare(0) > 0;
	}
	print_message("%zu of %d equal pairs were marked, and %zu unequal ones\n", marked, PAIRS,
		      noticed);
	assert_in_range(marked, 0, PAIRS / 20 - 1);
	assert_in_range(noticed, PAIRS * 19 / 20, PAIRS);
}

static void an_interval_has_the_width_of_its_bound(void **state UNUSED)
{
	/* For large equal counts: exp(sqrt(2 ln 40) * sqrt(2 / n)). From 0: 40^(1/n) - 1. */
	assert_float_equal(ratio_at_most(1000000, 1000000, 1), 1.003849, 1e-5);
	assert_float_equal(ratio_at_least(1000000, 1000000, 1), 1 / 1.003849, 1e-5);
	assert_float_equal(ratio_at_most(10, 0, 1), 0.446126, 1e-5);
	assert_true(ratio_at_least(10, 0, 1) == 0);
	assert_true(isinf(ratio_at_most(0, 10, 1)));
}

static void functions_match_across_builds(void **state UNUSED)
{
	static const char *const cases[][4] = {
		{ "/old/prog-1", "main", "/new/prog-2", "main" },
		{ "/a/libz.so.1.2", "inflate", "/b/libz.so.1.3.1", "inflate" },
		{ "/l", "f.constprop.0", "/l", "f.isra.0.cold" },
		{ "/l", "g.cold", "/l", "g" },
		{ "/l", "h(int) [clone .part.3]", "/l", "h(int)" },
		{ "/l", "a::b::h0123456789abcdef", "/l", "a::b::hfedcba9876543210" },
		{ "/l", "pkg.coldStart", "/l", "pkg.coldStart" },
		{ "/l", "pkg.coldEnd", "/l", "pkg.coldEnd" },
		{ "/l", "main::$_0::operator()", "/l", "main::$_1::operator()" },
		{ "/l", "f()::{lambda(int)#1}::operator()", "/l",
		  "f()::{lambda(int)#12}::operator()" },
		{ "/l", "main.run.func1.2", "/l", "main.run.func3.1" },
		{ "/l", "k::f::{closure#0}", "/l", "k::f::{closure#1}" },
		{ "/l", "solve._omp_fn.0", "/l", "solve._omp_fn.4" },
		{ "/l", "crc32", "/libcrc.so", "crc32" },
		{ "/l", "crc64", "/l", "crc64" },
		{ "jit (tgid:1)", "JS:f", "jit (tgid:22)", "JS:f" },
		{ "jit (tgid:1)", "JS:~g /a/x.js:10:5", "jit (tgid:22)", "JS:*g /a/x.js:12:3" },
		{ "jit (tgid:1)", "py::h:/ci/1/x.py", "jit (tgid:22)", "py::h:/ci/2/x.py" },
		{ "jit (tgid:1)", "A$$Lambda$7/0x00007f10c0.run", "jit (tgid:22)",
		  "A$$Lambda$9/0x00007fe2a8.run" },
		{ "jit (tgid:1)", "A.lambda$main$0", "jit (tgid:22)", "A.lambda$main$1" },
	};

	begin(1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		add(&before, cases[i][0], cases[i][1], i + 1);
		add(&after, cases[i][2], cases[i][3], i + 1);
	}
	compare(0);
	assert_int_equal(changes.functions.count, ARRAY_SIZE(cases));
	vec_for_each(change, &changes.functions)
		assert_int_equal((*change)->samples[0], (*change)->samples[1]);
}

static void addresses_match_only_in_one_build(void **state UNUSED)
{
	for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
		begin(1, 1);
		add(&before, "/p", "p+0x10", 900)->naming = NAMING_STRIPPED;
		add(&after, "/p", "p+0x20", 900)->naming = NAMING_STRIPPED;
		before.images[0].build[0] = 'a';
		after.images[0].build[0] = rebuilt ? 'b' : 'a';
		assert_int_equal(compare(0), rebuilt ? 0 : 2);
	}
}

static void lambdas_that_swap_their_numbers_are_unchanged(void **state UNUSED)
{
	begin(1, 1);
	add(&before, "/p", "main.func1", 3000);
	add(&before, "/p", "main.func2", 100);
	add(&after, "/p", "main.func1", 100);
	add(&after, "/p", "main.func2", 3000);
	assert_int_equal(compare(0), 0);
}

static void a_jit_compiler_may_inline_anything_but_python_nothing(void **state UNUSED)
{
	static const char *const names[][2] = { { "JS:*f", "JS:*g" }, { "py::f", "py::g" } };

	for (size_t python = 0; python < 2; python++) {
		begin(1, 1);
		add(&before, "jit (tgid:1)", names[python][0], 900);
		add(&before, "jit (tgid:1)", names[python][1], 100);
		add(&after, "jit (tgid:2)", names[python][0], 100);
		add(&after, "jit (tgid:2)", names[python][1], 900);
		assert_int_equal(compare(0), python ? 2 : 0);
	}
}

/* The mean samples of the functions "a" to "d" in each run. */
struct edit {
	const char *what;
	double means[2][4];
	bool is_slower;
};

static const struct edit edits[] = {
	{ "renamed", { { 600 }, { 0, 600 } }, false },
	{ "renamed, and barely sampled", { { 14 }, { 0, 14 } }, false },
	{ "split in two new ones", { { 600 }, { 0, 300, 300 } }, false },
	{ "split in half", { { 600 }, { 300, 300 } }, false },
	{ "a small part split off", { { 900 }, { 850, 50 } }, false },
	{ "merged", { { 300, 300 }, { 0, 0, 600 } }, false },
	{ "inlined", { { 500, 20 }, { 0, 520 } }, false },
	{ "one split and another inlined", { { 600, 0, 300, 50 }, { 300, 300, 0, 350 } }, false },
	{ "renamed and slower", { { 400 }, { 0, 750 } }, true },
	{ "a new function", { { 600 }, { 600, 350 } }, true },
	{ "inlined and slower", { { 300, 100 }, { 0, 750 } }, true },
	{ "one renamed and another slower", { { 300, 0, 300 }, { 0, 300, 700 } }, true },
	{ "one slower and another faster", { { 300, 600 }, { 600, 300 } }, true },
};

/* Beside a tail of functions whose code is unchanged, of which many are in one run by chance. */
static void simulate(struct side *side, const double *means, double kept, u64 *seed)
{
	static const char *const edited[] = { "a", "b", "c", "d" };
	static char names[TAIL][16];

	for (size_t i = 0; i < ARRAY_SIZE(edited) + TAIL; i++) {
		bool in_tail = i < TAIL;
		double mean = in_tail ? 200.0 / (double)(i * i + 1) + 0.5 : means[i - TAIL];
		u64 count = poisson(seed, mean * (in_tail ? 1 : kept));

		if (in_tail)
			snprintf(names[i], sizeof(names[i]), "f%zu", i);
		else
			side->profile.accounts.lost += poisson(seed, mean * (1 - kept));
		if (count)
			add(side, "/p", in_tail ? names[i] : edited[i - TAIL], count)->size =
				in_tail ? 1 : 1 + (side == &after);
	}
}

static bool has_worse_function(void)
{
	vec_for_each(change, &changes.functions)
		if ((*change)->verdict == VERDICT_WORSE)
			return true;
	return false;
}

static void moved_code_is_rarely_marked_and_slower_code_nearly_always(void **state UNUSED)
{
	u64 seed = 2;

	for (const struct edit *edit = edits; edit < edits + ARRAY_SIZE(edits); edit++) {
		size_t wrong = 0;

		for (int pair = 0; pair < EDITED_PAIRS; pair++) {
			size_t marked;

			begin(1, 1);
			simulate(&before, edit->means[0], 1, &seed);
			simulate(&after, edit->means[1], 1, &seed);
			marked = compare(edit->is_slower ? 0.1 : 0);
			wrong += edit->is_slower ? !has_worse_function() : marked > 0;
		}
		print_message("%s: %zu of %d wrong\n", edit->what, wrong, EDITED_PAIRS);
		assert_in_range(wrong, 0, EDITED_PAIRS / 20);
	}
}

static bool holds(const struct change *change, double truth)
{
	return change->ratio.low <= truth && truth <= change->ratio.high;
}

/* The hardest case: all that is lost belongs to one function. */
static void intervals_hold_whichever_samples_are_lost(void **state UNUSED)
{
	static const double means[4] = { 900 };
	size_t wrong = 0;
	u64 seed = 3;

	for (int pair = 0; pair < PAIRS; pair++) {
		double kept = (pair / 2 % 10) / 10.0;
		bool all_hold;

		begin(1, 1);
		simulate(&before, means, pair % 2 ? kept : 1, &seed);
		simulate(&after, means, pair % 2 ? 1 : kept, &seed);
		compare(0);
		all_hold = holds(&changes.total, 1);
		vec_for_each(change, &changes.functions)
			all_hold = all_hold && holds(*change, 1);
		wrong += !all_hold;
	}
	assert_in_range(wrong, 0, PAIRS / 20 - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_halved_function_is_marked),
		cmocka_unit_test(a_certain_but_small_change_needs_a_small_minimum),
		cmocka_unit_test(runs_of_one_program_are_rarely_marked),
		cmocka_unit_test(an_interval_has_the_width_of_its_bound),
		cmocka_unit_test(functions_match_across_builds),
		cmocka_unit_test(addresses_match_only_in_one_build),
		cmocka_unit_test(lambdas_that_swap_their_numbers_are_unchanged),
		cmocka_unit_test(a_jit_compiler_may_inline_anything_but_python_nothing),
		cmocka_unit_test(moved_code_is_rarely_marked_and_slower_code_nearly_always),
		cmocka_unit_test(intervals_hold_whichever_samples_are_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
