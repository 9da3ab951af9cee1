// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses dates and times: the forms of journalctl's --since, without those that have two readings.
 */
#include "libutil/date.h"

#include <ctype.h>
#include <string.h>

#include "libutil/clock.h"
#include "libutil/units.h"

#define DAY 86400
#define BLANKS " \t"
#define DIGITS "0123456789"

/* 2262, where nanoseconds leave 63 bits. */
#define LAST_SECOND 9.2e9L

/* The commoner abbreviations that stand for several zones. No others are taken either. */
static const struct {
	const char *name, *readings;
} shared_zones[] = {
	{ "AST", "-04:00 (Atlantic) or +03:00 (Arabia)" },
	{ "BST", "+01:00 (Britain) or +06:00 (Bangladesh)" },
	{ "CDT", "-05:00 (North America) or -04:00 (Cuba)" },
	{ "CST", "-06:00 (North America), +08:00 (China) or -05:00 (Cuba)" },
	{ "EDT", "-04:00 (North America) or +11:00 (Australia)" },
	{ "EST", "-05:00 (North America) or +10:00 (Australia)" },
	{ "GST", "+04:00 (the Gulf) or -02:00 (South Georgia)" },
	{ "IST", "+05:30 (India), +01:00 (Ireland) or +02:00 (Israel)" },
	{ "MST", "-07:00 (North America) or +08:00 (Malaysia)" },
	{ "PST", "-08:00 (North America) or +08:00 (the Philippines)" },
	{ "SST", "-11:00 (Samoa) or +08:00 (Singapore)" },
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*text, word, length) || isalpha((unsigned char)(*text)[length]))
		return false;
	*text = skip_blanks(*text + length);
	return true;
}

static bool take_format(const char **text, const char *format, struct tm *fields)
{
	struct tm parsed = *fields;
	const char *end = strptime(*text, format, &parsed);

	if (!end)
		return false;
	*fields = parsed;
	*text = skip_blanks(end);
	return true;
}

/* "-1h 30min", "+5s", "10 min ago" */
static int parse_relative(const char *text, long double now, long double *seconds,
			  struct error *error)
{
	int sign = (*text == '+') - (*text == '-');
	u64 ns;
	int ret;

	text += abs(sign);
	ret = duration_take(&text, 0, &ns, error);
	if (ret)
		return ret;
	if (!sign)
		sign = take_word(&text, "ago") ? -1 : take_word(&text, "left");
	*seconds = now + sign * (long double)ns / NSEC_PER_SEC;
	return sign && !*text ? 0 : -EINVAL;
}

/* "01/02/2025", "25-03-01", "1.2." and "3/4": any date that does not begin with a whole year. */
static int refuse_date(const char *text, struct error *error)
{
	char first[3], second[3], third[5] = "", mark[2];

	if (sscanf(text, "%2[0-9]%1[-/.]%2[0-9]%*1[-/.]%4[0-9]", first, mark, second, third) < 3)
		return -EINVAL;
	if (strlen(third) == 4)
		return error_set(
			error, ENOTUNIQ,
			"the day or the month can come first, giving %s-%s-%s or %s-%s-%s; write YYYY-MM-DD",
			third, second, first, third, first, second);
	if (strlen(third) == 2)
		return error_set(
			error, ENOTUNIQ,
			"the year can be 20%s or 20%s, or of another century; write YYYY-MM-DD",
			first, third);
	if (mark[0] == '.')
		return -EINVAL;
	return error_set(error, ENOTUNIQ,
			 "it can be day %s of month %s, or day %s of month %s; write YYYY-MM-DD",
			 first, second, second, first);
}

static bool take_day(const char **text, struct tm *fields)
{
	static const char *const names[] = { "yesterday", "today", "tomorrow" };
	const char *rest = *text;
	struct tm checked;

	for (int i = 0; i < (int)ARRAY_SIZE(names); i++) {
		if (take_word(text, names[i])) {
			fields->tm_mday += i - 1;
			return true;
		}
	}
	if (strspn(rest, DIGITS) != 4 || !take_format(&rest, "%Y-%m-%d", fields))
		return false;
	checked = *fields;
	timegm(&checked);
	if (checked.tm_mday != fields->tm_mday)
		return false;
	*text = rest + (toupper((unsigned char)*rest) == 'T');
	return true;
}

/* "14:05[:30[.5]]" */
static bool take_time(const char **text, struct tm *fields, long double *fraction)
{
	if (!take_format(text, "%H:%M", fields))
		return false;
	if (take_format(text, ":%S", fields) && **text == '.')
		decimal_take(text, fraction);
	return true;
}

static long offset_at(time_t moment)
{
	struct tm fields = { 0 };

	localtime_r(&moment, &fields);
	return fields.tm_gmtoff;
}

static int refuse_local(const char *why, long before, long after, struct error *error)
{
	char first[16], second[16];

	strftime(first, sizeof(first), "%z", &(struct tm){ .tm_gmtoff = before });
	strftime(second, sizeof(second), "%z", &(struct tm){ .tm_gmtoff = after });
	return error_set(error, ENOTUNIQ, "%s as the clocks change; add the offset, %s or %s", why,
			 first, second);
}

/* @clock is what a local clock shows, counted as if it were UTC. mktime() would guess. */
static int from_local(time_t clock, bool whole_day, long *offset, struct error *error)
{
	long before = offset_at(clock - DAY), after = offset_at(clock + DAY);
	bool is_before = offset_at(clock - before) == before;
	bool is_after = offset_at(clock - after) == after;

	*offset = is_after && !is_before ? after : before;
	/* A day begins only once, even where the clocks change at midnight. */
	if (before == after || is_before != is_after || whole_day)
		return 0;
	return refuse_local(is_before ? "that local time occurs twice"
				      : "that local time never occurs, being skipped",
			    before, after, error);
}

static int parse_zone(const char *text, long *offset, struct error *error)
{
	struct tm fields = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(shared_zones); i++)
		if (take_word(&text, shared_zones[i].name))
			return error_set(error, ENOTUNIQ, "%s can be %s; write the offset",
					 shared_zones[i].name, shared_zones[i].readings);
	if (take_word(&text, "UTC") || take_word(&text, "GMT")) {
		if (*text == '+' || *text == '-')
			return error_set(
				error, ENOTUNIQ,
				"%s after a zone's name is east of Greenwich to some and west to others; write only the offset, such as +02:00 for east",
				text);
	} else if (!take_word(&text, "Z") && !take_format(&text, "%z", &fields)) {
		return -EINVAL;
	}
	*offset = fields.tm_gmtoff;
	return *text ? -EINVAL : 0;
}

/* "[DAY] [TIME] [ZONE]". "Today" is the day in that zone. */
static int parse_absolute(const char *text, time_t now, long double *seconds, struct error *error)
{
	long offset = offset_at(now);
	long double fraction = 0;
	struct tm fields = { 0 };
	const char *zone = text;
	bool has_day = take_day(&zone, &fields), has_time = take_time(&zone, &fields, &fraction);
	time_t clock;
	int ret;

	if (!has_day && !has_time)
		return -EINVAL;
	ret = *zone ? parse_zone(zone, &offset, error) : 0;
	if (ret)
		return ret;
	clock = now + offset;
	gmtime_r(&clock, &fields);
	fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
	take_day(&text, &fields);
	take_time(&text, &fields, &fraction);
	clock = timegm(&fields);
	/* Past the end of a 32-bit time_t. */
	if (clock == -1 && fields.tm_year > 70) {
		*seconds = (long double)UINT64_MAX;
		return 0;
	}
	ret = *zone ? 0 : from_local(clock, !has_time, &offset, error);
	*seconds = (long double)(clock - offset) + fraction;
	return ret;
}

static bool is_relative(const char *text)
{
	return *text == '+' || *text == '-' || strcasestr(text, "ago") || strcasestr(text, "left");
}

static int parse_seconds(const char *text, long double now, long double *seconds,
			 struct error *error)
{
	int ret;

	if (take_word(&text, "now")) {
		*seconds = now;
		return *text ? -EINVAL : 0;
	}
	if (*text == '@') {
		text++;
		return decimal_take(&text, seconds) && !*text ? 0 : -EINVAL;
	}
	ret = parse_absolute(text, (time_t)now, seconds, error);
	if (ret == -EINVAL)
		ret = refuse_date(text, error);
	if (ret == -EINVAL && is_relative(text))
		ret = parse_relative(text, now, seconds, error);
	return ret;
}

int date_parse(const char *text, u64 now_ns, u64 *ns, struct error *error)
{
	long double seconds = 0;
	int ret = parse_seconds(skip_blanks(text), (long double)now_ns / NSEC_PER_SEC, &seconds,
				error);

	if (!ret)
		*ns = MAX((u64)(MIN(MAX(seconds, 0), LAST_SECOND) * NSEC_PER_SEC + 0.5L), 1);
	return ret;
}
