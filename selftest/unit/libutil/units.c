// SPDX-License-Identifier: GPL-2.0-or-later
/* Durations, sizes and dates. The expected seconds are date(1)'s. */
#include "libutil/units.h"

#include <string.h>

#include "libutil/clock.h"
#include "libutil/date.h"
#include "selftest/unit/unit.h"

/* 2025-03-31 12:00:00 in a zone whose summer time began the day before. */
#define NOW 1743415200ULL
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"

struct ambiguity {
	const char *text, *one, *other;
};

static void assert_ambiguous(int ret, const struct ambiguity *wanted, const struct error *error)
{
	if (ret != -ENOTUNIQ || !strstr(error->text, wanted->one) ||
	    !strstr(error->text, wanted->other))
		fail_msg("'%s' gave %d: %s", wanted->text, ret, error->text);
}

static void durations_add_up_their_units(void **state UNUSED)
{
	static const struct {
		const char *text;
		u64 ms;
	} cases[] = {
		{ "250ms", 250 },	   { " 1.5 H ", 5400000 },
		{ "10m", 600000 },	   { "10MIN", 600000 },
		{ "1d2h", 93600000 },	   { "1h 30m", 5400000 },
		{ "2 Weeks", 1209600000 }, { "1month", 2629800000 },
		{ "1y", 31557600000 },	   { "0", 0 },
	};
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (duration_parse(cases[i].text, 0, &ns, NULL) ||
		    ns != cases[i].ms * NSEC_PER_MSEC)
			fail_msg("'%s' was misread", cases[i].text);
	assert_int_equal(duration_parse("0.5", NSEC_PER_SEC, &ns, NULL), 0);
	assert_int_equal(ns, NSEC_PER_SEC / 2);
	assert_int_equal(duration_parse("1000y", 0, &ns, NULL), 0);
	assert_int_equal(ns, UINT64_MAX);
}

static void an_ambiguous_duration_is_refused_with_its_readings(void **state UNUSED)
{
	static const struct ambiguity cases[] = {
		{ "1M", "1min", "1months" },   { "1h 2 M", "2min", "2months" },
		{ "1y6m", "6min", "6months" }, { "6m2d", "6min", "6months" },
		{ "30", "30s", "30d" },	       { "1h30", "30s", "30min" },
		{ "1,5h", "1.5", "15" },       { "1:30", "1h30min", "1min30s" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error error = { "" };

		assert_ambiguous(duration_parse(cases[i].text, 0, &(u64){ 0 }, &error), &cases[i],
				 &error);
	}
	assert_int_equal(duration_parse("1min30", NSEC_PER_SEC, &(u64){ 0 }, NULL), -ENOTUNIQ);
}

static void sizes_are_binary_and_take_no_comma(void **state UNUSED)
{
	struct error error;
	u64 bytes;

	assert_int_equal(size_parse(" 1.5 gib ", &bytes, NULL), 0);
	assert_int_equal(bytes, 3 << 29);
	assert_int_equal(size_parse("2G 1", &bytes, NULL), -EINVAL);
	assert_ambiguous(size_parse("1,500M", &bytes, &error),
			 &(struct ambiguity){ "1,500M", "1.500", "1500" }, &error);
}

static void an_ambiguous_date_is_refused_with_its_readings(void **state UNUSED)
{
	static const struct ambiguity cases[] = {
		{ "01/02/2025", "2025-01-02", "2025-02-01" },
		{ "01-02-2025 10:00", "2025-01-02", "2025-02-01" },
		{ "01.02.2025", "2025-01-02", "2025-02-01" },
		{ "25-03-01", "2025", "2001" },
		{ "3/4", "day 3 of month 4", "day 4 of month 3" },
		{ "2025-10-26 02:30", "twice", "+0200 or +0100" },
		{ "2025-03-30 02:30", "never", "+0100 or +0200" },
		{ "yesterday 02:30", "never", "+0100 or +0200" },
		{ "14:05 IST", "India", "Ireland" },
		{ "2025-01-15 10:00 cst", "China", "America" },
		{ "14:05 UTC+2", "east", "west" },
		{ "-90", "90s", "90min" },
		{ "10 ago", "10s", "10min" },
		{ "1M ago", "1min", "1months" },
		{ "1,5h ago", "1.5", "15" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error error = { "" };

		assert_ambiguous(date_parse(cases[i].text, NOW * NSEC_PER_SEC, &(u64){ 0 }, &error),
				 &cases[i], &error);
	}
}

static void forms_give_their_moment(void **state UNUSED)
{
	static const struct {
		const char *text;
		u64 ms;
	} cases[] = {
		{ "now", NOW * 1000 },
		{ " NOW ", NOW * 1000 },
		{ "14:05", (NOW + 7500) * 1000 },
		{ "9:05:30", (NOW - 10470) * 1000 },
		{ "12:00:00.25", NOW * 1000 + 250 },
		{ "10 min ago", (NOW - 600) * 1000 },
		{ "10Min  AGO", (NOW - 600) * 1000 },
		{ "1h 30m ago", (NOW - 5400) * 1000 },
		{ "-1.5s", NOW * 1000 - 1500 },
		{ "-90s", (NOW - 90) * 1000 },
		{ "+2 days", (NOW + 172800) * 1000 },
		{ "today", 1743372000000 },
		{ "yesterday", 1743289200000 }, /* a day of 23 hours */
		{ "yesterday 14:05", 1743336300000 },
		{ "tomorrow", 1743458400000 },
		{ "2025-01-15", 1736895600000 },
		{ "2025-01-15 10:00", 1736931600000 },
		{ "2025-01-15T10:00:01", 1736931601000 },
		{ "2025-01-15T10:00:00Z", 1736935200000 },
		{ "2025-01-15 10:00 utc", 1736935200000 },
		{ "2025-01-15T10:00:00.5-05:00", 1736953200500 },
		{ "2025-10-26 02:30 +02:00", 1761438600000 },
		{ "2025-10-26 02:30+0100", 1761442200000 },
		{ "2025-10-26 03:00", 1761444000000 },
		{ "2025-03-30 03:00", 1743296400000 },
		{ "today -11:00", 1743332400000 }, /* where it is still the 30th */
		{ "@1700000000.5", 1700000000500 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 ns = 0;

		if (date_parse(cases[i].text, NOW * NSEC_PER_SEC, &ns, NULL) ||
		    (ns + 500000) / 1000000 != cases[i].ms)
			fail_msg("'%s' gave %llu", cases[i].text, (unsigned long long)ns);
	}
}

static void other_text_is_refused(void **state UNUSED)
{
	static const char *const cases[] = {
		"",	 "10",	       "10 min",     "-10 min ago", "ago", "25:00", "14:61",
		"14",	 "2025-02-30", "2025-13-01", "-1 parsec",   "@",   "@inf",  "-0x10",
		"now 5", "todayish",   "14:05 junk", "-1..5s",	    "UTC",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (!date_parse(cases[i], NOW * NSEC_PER_SEC, &(u64){ 0 }, NULL))
			fail_msg("'%s' was taken", cases[i]);
	assert_int_equal(date_parse("14:05 CEST", NOW * NSEC_PER_SEC, &(u64){ 0 }, NULL), -EINVAL);
}

static void far_moments_are_the_ends_of_time(void **state UNUSED)
{
	u64 early, late;

	assert_int_equal(date_parse("9999 years ago", NOW * NSEC_PER_SEC, &early, NULL), 0);
	assert_int_equal(date_parse("9999-01-01", NOW * NSEC_PER_SEC, &late, NULL), 0);
	assert_int_equal(early, 1);
	assert_true(late > 5 * NOW * NSEC_PER_SEC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_add_up_their_units),
		cmocka_unit_test(an_ambiguous_duration_is_refused_with_its_readings),
		cmocka_unit_test(sizes_are_binary_and_take_no_comma),
		cmocka_unit_test(an_ambiguous_date_is_refused_with_its_readings),
		cmocka_unit_test(forms_give_their_moment),
		cmocka_unit_test(other_text_is_refused),
		cmocka_unit_test(far_moments_are_the_ends_of_time),
	};

	setenv("TZ", ZONE, 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
