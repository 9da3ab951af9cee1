// SPDX-License-Identifier: GPL-2.0-or-later
/* The cells of text reports. */
#include "selftest/unit/unit.h"

#include "tools/common/format.h"

static void percentages_have_the_established_forms(void **state UNUSED)
{
	static const struct {
		u64 part, whole;
		const char *text;
	} cases[] = {
		{ 0, 10, "      0" },
		{ 0, 0, "      0" },
		{ 67, 74, "90.5405" },
		{ 7, 74, " 9.4595" },
		{ 5, 5, "100.000" },
		{ 9999999, 10000000, "100.000" },
		{ 2, 100000, " 0.0020" },
		{ 1, 100000, "1.0e-03" },
		{ 1, 1000000000, "1.0e-07" },
		{ 1, UINT64_MAX, "5.4e-18" },
		{ UINT64_MAX, UINT64_MAX, "100.000" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(format_percent(cases[i].part, cases[i].whole).text,
				    cases[i].text);
}

static void every_percentage_fills_its_column_and_reads_back(void **state UNUSED)
{
	u64 seed = 7;

	for (int i = 0; i < 10000; i++) {
		u64 whole = 1 + random_below(&seed, UINT64_C(1) << random_below(&seed, 64));
		u64 part = random_below(&seed, whole + 1) >> random_below(&seed, 30);
		struct cell cell = format_percent(part, whole);

		assert_int_equal(strlen(cell.text), PERCENT_WIDTH);
		assert_float_equal(strtod(cell.text, NULL), 100.0 * part / whole, 0.0001);
	}
}

static void titles_are_aligned_or_cut(void **state UNUSED)
{
	assert_string_equal(format_title("cpu:0").text, "            cpu:0");
	assert_string_equal(format_title("IBS_OP_ALL:250000").text, "IBS_OP_ALL:250000");
	assert_string_equal(format_title("CPU_CLK_UNHALTED:1").text, "CPU_CLK_UNHALT...");
	assert_string_equal(format_title("a\033b").text, "           a\\x1bb");
	assert_string_equal(format_title("0123456789abc\xc3\xa9xyz").text, " 0123456789abc...");
}

static void assert_cell(const char *name, int width, const char *expected)
{
	char text[64] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	print_cell(out, name, width);
	fclose(out);
	assert_string_equal(text, expected);
}

static void cells_are_padded_by_what_is_shown(void **state UNUSED)
{
	assert_cell("ab", 0, "ab");
	assert_cell("ab", 5, "ab   ");
	assert_cell("abcd", 5, "abcd ");
	assert_cell("abcdefg", 5, "abcdefg ");
	assert_cell("\xc3\xa9", 3, "\xc3\xa9  ");
	assert_cell("\n", 6, "\\x0a  ");
}

static void counts_are_printed_as_printf_would(void **state UNUSED)
{
	u64 seed = 3;

	for (int i = 0; i < 10000; i++) {
		u64 whole = UINT64_MAX >> random_below(&seed, 64);
		u64 count = whole >> random_below(&seed, 64) >> 1;
		char text[64] = "", expected[64];
		FILE *out = fmemopen(text, sizeof(text), "w");

		print_count(out, count, whole);
		fclose(out);
		snprintf(expected, sizeof(expected), "%-8llu %s  ", (unsigned long long)count,
			 format_percent(count, whole).text);
		assert_string_equal(text, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentages_have_the_established_forms),
		cmocka_unit_test(every_percentage_fills_its_column_and_reads_back),
		cmocka_unit_test(titles_are_aligned_or_cut),
		cmocka_unit_test(cells_are_padded_by_what_is_shown),
		cmocka_unit_test(counts_are_printed_as_printf_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
