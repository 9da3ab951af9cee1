// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a text as a duration, a size and a date. */
#include "libutil/units.h"

#include <ctype.h>

#include "libutil/clock.h"
#include "libutil/date.h"
#include "selftest/fuzz/fuzz.h"

typedef int parser(const char *text, u64 *value, struct error *error);

static int as_duration(const char *text, u64 *value, struct error *error)
{
	return duration_parse(text, 0, value, error);
}

static int as_date(const char *text, u64 *value, struct error *error)
{
	return date_parse(text, 1743415200 * NSEC_PER_SEC, value, error);
}

static bool parses(parser *parse, const char *text, const char *upper)
{
	struct error error = { "" };
	u64 value = 0, same = 0;
	int ret = parse(text, &value, &error), upper_ret;

	require(!ret || ret == -EINVAL || (ret == -ENOTUNIQ && error.text[0]));
	if (ret) {
		require(!value);
		return false;
	}
	upper_ret = parse(upper, &same, &error);
	require(upper_ret == -ENOTUNIQ || (!upper_ret && same == value));
	return true;
}

bool fuzz_units(const u8 *data, size_t size)
{
	static parser *const parsers[] = { as_duration, size_parse, as_date };
	struct cursor input = cursor_over(data, size);
	AUTO_FREE char *text = next_text(&input, "\n");
	AUTO_FREE char *upper = strdup(text);
	bool valid = false;

	require(upper);
	for (char *c = upper; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++)
		valid |= parses(parsers[i], text, upper);
	return valid;
}
