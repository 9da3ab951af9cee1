// SPDX-License-Identifier: GPL-2.0-or-later
/* Percentages, titles and padded names. */
#include "tools/common/format.h"

#include "libutil/command.h"
#include "libutil/text.h"

struct cell format_percent(u64 part, u64 whole)
{
	double percent = whole ? 100.0 * part / whole : 0;
	struct cell cell;

	if (percent == 0)
		snprintf(cell.text, sizeof(cell.text), "%*d", PERCENT_WIDTH, 0);
	else if (percent <= 0.001)
		snprintf(cell.text, sizeof(cell.text), "%.1e", percent);
	else
		snprintf(cell.text, sizeof(cell.text), "%*.4f", PERCENT_WIDTH, percent);
	/* 100.0000 loses a decimal. */
	cell.text[PERCENT_WIDTH] = '\0';
	return cell;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

struct cell format_title(const char *title)
{
	AUTO_FREE char *escaped = or_die(text_escape(title, ""));
	struct cell cell;

	if (strlen(escaped) > TITLE_WIDTH) {
		size_t kept = TITLE_WIDTH - strlen("...");

		while (continues_character(escaped[kept]))
			kept--;
		memcpy(escaped + kept, "...", sizeof("..."));
	}
	snprintf(cell.text, sizeof(cell.text), "%*s", TITLE_WIDTH, escaped);
	return cell;
}

/* Of the printable ASCII that @text begins with. */
static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

static void print_spaces(FILE *out, int count)
{
	static const char spaces[] = "                                ";

	for (; count > 0; count -= (int)strlen(spaces))
		fwrite_unlocked(spaces, 1, MIN((size_t)count, strlen(spaces)), out);
}

void print_cell(FILE *out, const char *text, int width)
{
	size_t length = plain_length(text);
	/* Nearly all names are plain. */
	AUTO_FREE char *escaped = text[length] ? or_die(text_escape(text + length, "")) : NULL;

	fwrite_unlocked(text, 1, length, out);
	if (escaped)
		fputs_unlocked(escaped, out);
	for (const char *at = escaped ?: ""; *at; at++)
		length += !continues_character(*at);
	if (width > 0)
		print_spaces(out, length < (size_t)width ? width - (int)length : 1);
}

void print_xml_text(FILE *out, const char *raw)
{
	static const char *const entities[128] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"
	};
	AUTO_FREE char *escaped = or_die(text_escape(raw, ""));

	for (const u8 *at = (const u8 *)escaped; *at; at++) {
		if (*at < ARRAY_SIZE(entities) && entities[*at])
			fputs(entities[*at], out);
		else
			fputc(*at, out);
	}
}

void print_xml_attribute(FILE *out, const char *name, const char *raw)
{
	fprintf(out, " %s=\"", name);
	print_xml_text(out, raw);
	fputc('"', out);
}

void print_number(FILE *out, u64 number, int width)
{
	char digits[sizeof("18446744073709551615")];
	char *first = &digits[sizeof(digits) - 1];

	*first = '\0';
	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	print_cell(out, first, width);
}

static FILE *coloured;

void choose_colour(FILE *out)
{
	bool refused = *(getenv("NO_COLOR") ?: "") || !strcmp(getenv("TERM") ?: "dumb", "dumb");

	coloured = !refused && isatty(fileno(out)) ? out : NULL;
}

/* Small counts come again and again, and printf() is slow with fractions. */
static const char *percent_text(u64 part, u64 whole)
{
	static struct known {
		u64 part, whole;
		struct cell cell;
	} recent[256];
	struct known *known = &recent[(part + 7 * whole) % ARRAY_SIZE(recent)];

	if (known->part != part || known->whole != whole || !known->cell.text[0])
		*known = (struct known){ part, whole, format_percent(part, whole) };
	return known->cell.text;
}

void print_percent(FILE *out, u64 part, u64 whole)
{
	double percent = whole ? 100.0 * part / whole : 0;

	if (out == coloured && percent >= 0.5)
		fprintf(out, "\033[%sm%s\033[m", percent >= 5 ? "31" : "32",
			percent_text(part, whole));
	else
		fputs_unlocked(percent_text(part, whole), out);
}

void print_count(FILE *out, u64 count, u64 total)
{
	print_number(out, count, SAMPLES_WIDTH);
	print_percent(out, count, total);
	fputs("  ", out);
}

bool needs_unit_mask(const struct profile *profile, const struct profile_event *event)
{
	vec_for_each(other, &profile->events)
		if (*other != event && (*other)->name == event->name &&
		    (*other)->count == event->count)
			return true;
	return false;
}

void *or_die(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}
