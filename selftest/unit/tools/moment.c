// SPDX-License-Identifier: GPL-2.0-or-later
/* How reports show times. */
#include "tools/common/time_args.h"

#include "libutil/clock.h"
#include "selftest/unit/unit.h"

/* 2025-03-31 12:00:00 in a zone whose summer time began the day before. */
#define NOW 1743415200ULL
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"

static void a_span_shows_its_date_once(void **state UNUSED)
{
	struct span span = { NOW * NSEC_PER_SEC, NOW * NSEC_PER_SEC + 90500000000 };

	assert_string_equal(span_format(span).text, "2025-03-31 12:00:00.0 to 12:01:30.5 (90.5 s)");
	span.last_ns = (NOW + 86400) * NSEC_PER_SEC;
	assert_string_equal(span_format(span).text,
			    "2025-03-31 12:00:00.0 to 2025-04-01 12:00:00.0 (86400.0 s)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_span_shows_its_date_once),
	};

	setenv("TZ", ZONE, 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
