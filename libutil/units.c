// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses durations and sizes. */
#include "libutil/units.h"

#include <string.h>

#include "libutil/clock.h"

#define BLANKS " \t\r"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_DIGITS 40

#define MINUTE (60 * NSEC_PER_SEC)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY + DAY / 4) /* as for systemd, whose month is a twelfth of it */

struct unit {
	const char *names; /* each between spaces */
	u64 worth;
};

static const struct unit time_units[] = {
	{ " ms msec ", NSEC_PER_MSEC },
	{ " s sec secs second seconds ", NSEC_PER_SEC },
	{ " m min mins minute minutes ", MINUTE },
	{ " h hr hrs hour hours ", HOUR },
	{ " d day days ", DAY },
	{ " w week weeks ", 7 * DAY },
	{ " month months ", YEAR / 12 },
	{ " y year years ", YEAR },
	{ NULL, 0 },
};

static const struct unit size_units[] = {
	{ " b bytes ", 1 },
	{ " k kb kib ", UINT64_C(1) << 10 },
	{ " m mb mib ", UINT64_C(1) << 20 },
	{ " g gb gib ", UINT64_C(1) << 30 },
	{ " t tb tib ", UINT64_C(1) << 40 },
	{ NULL, 0 },
};

/* A number and its unit. */
struct term {
	long double number;
	char digits[MAX_DIGITS + 1], unit[12];
	u64 worth; /* 0 without a unit */
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

bool decimal_take(const char **text, long double *number)
{
	size_t length = strspn(*text, DIGITS "."), points = 0;
	long double value = 0, divisor = 1;

	if (length > MAX_DIGITS)
		return false;
	for (const char *c = *text; c < *text + length; c++) {
		if (*c == '.') {
			points++;
			continue;
		}
		value = value * 10 + (*c - '0');
		divisor *= points ? 10 : 1;
	}
	if (points > 1 || length == points)
		return false;
	*number = value / divisor;
	*text = skip_blanks(*text + length);
	return true;
}

/* A word that is no unit is left where it is. */
static void take_unit(const char **text, const struct unit *units, struct term *term)
{
	size_t length = strspn(*text, LETTERS);
	char name[sizeof(term->unit) + 2] = " ";

	if (!length || length >= sizeof(term->unit))
		return;
	for (size_t i = 0; i < length; i++)
		name[i + 1] = (char)((*text)[i] | ('a' - 'A'));
	name[length + 1] = ' ';
	while (units->names && !strstr(units->names, name))
		units++;
	if (!units->names)
		return;
	term->worth = units->worth;
	memcpy(term->unit, *text, length);
	*text = skip_blanks(*text + length);
}

/* A comma is the decimal mark in half of the world, and groups digits in the rest. */
static int refuse_comma(const char *digits, const char *comma, struct error *error)
{
	int length = (int)strspn(comma + 1, DIGITS);

	return error_set(error, ENOTUNIQ, "%s,%.*s can be %s.%.*s or %s%.*s; write one of those",
			 digits, length, comma + 1, digits, length, comma + 1, digits, length,
			 comma + 1);
}

static int take_term(const char **text, const struct unit *units, struct term *term,
		     struct error *error)
{
	const char *start = *text, *end = start + strspn(start, DIGITS ".");

	*term = (struct term){ 0 };
	if (!decimal_take(text, &term->number))
		return -EINVAL;
	memcpy(term->digits, start, end - start);
	if (end[0] == ',' && is_digit(end[1]))
		return refuse_comma(term->digits, end, error);
	take_unit(text, units, term);
	return 0;
}

static u64 saturate(long double amount)
{
	amount += 0.5L;
	return amount < 0x1p64L ? (u64)amount : UINT64_MAX;
}

/* "M" is months to systemd and minutes to others. In "1y6m" and "6m2d", so might "m" be. */
static bool may_be_months(const struct term *before, const struct term *term, const char *rest)
{
	struct term after = { 0 };

	if (strcmp(term->unit, "m") != 0)
		return !strcmp(term->unit, "M");
	take_term(&rest, time_units, &after, NULL);
	return before->worth == YEAR || after.worth >= DAY;
}

static int refuse_bare_number(const char *digits, const char *rest, struct error *error)
{
	int length = rest[0] == ':' ? (int)strspn(rest + 1, DIGITS) : 0;

	if (length && rest[1 + length] != ':')
		return error_set(
			error, ENOTUNIQ,
			"%s:%.*s can be hours and minutes, or minutes and seconds; write %sh%.*smin or %smin%.*ss",
			digits, length, rest + 1, digits, length, rest + 1, digits, length,
			rest + 1);
	if (*rest && strcasecmp(rest, "ago") != 0)
		return -EINVAL;
	return error_set(error, ENOTUNIQ,
			 "%s can be seconds, minutes, hours or days; write %ss, %smin, %sh or %sd",
			 digits, digits, digits, digits, digits);
}

int duration_take(const char **text, u64 implied_ns, u64 *ns, struct error *error)
{
	const char *rest = skip_blanks(*text);
	struct term before = { 0 }, term;
	long double sum = 0;

	do {
		int ret = take_term(&rest, time_units, &term, error);

		if (ret)
			return ret;
		if (may_be_months(&before, &term, rest))
			return error_set(error, ENOTUNIQ,
					 "%s%s can be minutes or months; write %smin or %smonths",
					 term.digits, term.unit, term.digits, term.digits);
		if (!term.worth && (before.worth || *rest == ':' || (term.number && !implied_ns)))
			return refuse_bare_number(term.digits, rest, error);
		sum += term.number * (long double)(term.worth ?: implied_ns);
		before = term;
	} while (term.worth && is_digit(*rest));
	*ns = saturate(sum);
	*text = rest;
	return 0;
}

int duration_parse(const char *text, u64 implied_ns, u64 *ns, struct error *error)
{
	u64 parsed;
	int ret = duration_take(&text, implied_ns, &parsed, error);

	if (ret)
		return ret;
	if (*text)
		return -EINVAL;
	*ns = parsed;
	return 0;
}

int size_parse(const char *text, u64 *bytes, struct error *error)
{
	struct term term;
	int ret;

	text = skip_blanks(text);
	ret = take_term(&text, size_units, &term, error);
	if (ret)
		return ret;
	if (*text)
		return -EINVAL;
	*bytes = saturate(term.number * (long double)(term.worth ?: 1));
	return 0;
}
