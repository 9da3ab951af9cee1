// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects a row as a JSON object, and writes it as that or as a line of CSV. */
#include "tools/common/rows.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>

#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/text.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"

/* Goes up when a field is removed or changes its meaning. */
#define SCHEMA_VERSION 1

struct rows {
	FILE *out;
	enum rows_format format;
	bool header, written;
	struct json_object *row;
};

static void add(struct rows *rows, const char *field, struct json_object *value)
{
	if (json_object_object_add(rows->row, field, value))
		die("out of memory");
}

static struct json_object *take_row(struct rows *rows)
{
	return TAKE_AND_SET(rows->row, or_die(json_object_new_object()));
}

void rows_text(struct rows *rows, const char *field, const char *raw)
{
	AUTO_FREE char *escaped = raw ? or_die(text_escape(raw, "")) : NULL;

	add(rows, field, escaped ? or_die(json_object_new_string(escaped)) : NULL);
}

void rows_count(struct rows *rows, const char *field, u64 count)
{
	add(rows, field, or_die(json_object_new_uint64(count)));
}

void rows_id(struct rows *rows, const char *field, u32 id)
{
	add(rows, field, id == DB_MERGED ? NULL : or_die(json_object_new_uint64(id)));
}

void rows_real(struct rows *rows, const char *field, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	add(rows, field, isfinite(value) ? or_die(json_object_new_double_s(value, text)) : NULL);
}

void rows_flag(struct rows *rows, const char *field, bool value)
{
	add(rows, field, or_die(json_object_new_boolean(value)));
}

void rows_address(struct rows *rows, const char *field, u64 address)
{
	char text[32];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	rows_text(rows, field, text);
}

void rows_moment(struct rows *rows, const char *field, u64 ns)
{
	time_t seconds = ns / NSEC_PER_SEC;
	char text[64];
	struct tm utc;
	size_t length = strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &utc));

	snprintf(text + length, sizeof(text) - length, ".%03" PRIu64 "Z",
		 ns % NSEC_PER_SEC / NSEC_PER_MSEC);
	rows_text(rows, field, ns ? text : NULL);
}

void rows_event(struct rows *rows, const struct profile_event *event)
{
	rows_text(rows, "event", event->name);
	rows_count(rows, "period", event->count);
	rows_id(rows, "unit_mask", event->unit_mask);
}

static const char *json_of(struct json_object *value)
{
	return or_die((void *)json_object_to_json_string_ext(
		value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
}

static struct json_object *list_notes(const struct profile *profile)
{
	CLEANUP(notes_free) note_list notes = notes_of_coverage(profile);
	struct json_object *list = or_die(json_object_new_array());

	vec_for_each(note, &notes) {
		AUTO_FREE char *escaped = or_die(text_escape(*note, ""));

		if (json_object_array_add(list, or_die(json_object_new_string(escaped))))
			die("out of memory");
	}
	return list;
}

/* Whether every selected event sampled each mode throughout. */
static void write_modes(struct rows *rows, const struct profile *profile)
{
	bool user = true, kernel = true;

	vec_for_each(event, &profile->events) {
		if (!(*event)->selected && profile->stacks.count)
			continue;
		user &= !(*event)->lacked_user;
		kernel &= !(*event)->lacked_kernel;
	}
	rows_flag(rows, "covers_user", user);
	rows_flag(rows, "covers_kernel", kernel);
}

/* Leaves the object open, so that rows need not be held in memory. */
static void write_preamble(struct rows *rows, const char *report, const struct profile *profile)
{
	const char *text;

	rows_count(rows, "version", SCHEMA_VERSION);
	rows_text(rows, "report", report);
	rows_text(rows, "session", profile->path);
	rows_text(rows, "cpu_type", profile->cpu_type);
	rows_moment(rows, "since", profile->covered.first_ns);
	rows_moment(rows, "until", profile->covered.last_ns);
	rows_count(rows, "taken", profile->accounts.taken);
	rows_count(rows, "lost", profile->accounts.lost);
	rows_count(rows, "damaged", profile->damage.count);
	write_modes(rows, profile);
	rows_count(rows, "unseen_ns", profile->accounts.unseen_ns);
	add(rows, "notes", list_notes(profile));
	text = json_of(rows->row);
	fprintf(rows->out, "%.*s,\"rows\":[", (int)strlen(text) - 1, text);
	json_object_put(take_row(rows));
}

struct rows *rows_open(FILE *out, enum rows_format format, const char *report,
		       const struct profile *profile, bool header)
{
	struct rows *rows = or_die(malloc(sizeof(*rows)));

	*rows = (struct rows){ out, format, header, false, or_die(json_object_new_object()) };
	if (format == ROWS_JSON)
		write_preamble(rows, report, profile);
	return rows;
}

static bool begins_formula(const char *text, const char *skipped)
{
	return strspn(text + strspn(text, skipped), "=+-@'");
}

/*
 * Quotes do not stop a spreadsheet from running a formula; an apostrophe does. In many locales,
 * a semicolon starts another cell.
 */
static void write_csv_text(FILE *out, const char *text)
{
	fputs(begins_formula(text, " ") ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputs("\"\"", out);
		else if (*text == ';' && begins_formula(text + 1, " \""))
			fputs("\\x3b", out);
		else
			fputc(*text, out);
	}
	fputc('"', out);
}

static void write_csv(const struct rows *rows, bool names)
{
	const char *separator = "";
	struct json_object_iter field;

	json_object_object_foreachC(rows->row, field)
	{
		fputs(TAKE_AND_SET(separator, ","), rows->out);
		if (names)
			fputs(field.key, rows->out);
		else if (json_object_is_type(field.val, json_type_string))
			write_csv_text(rows->out, json_object_get_string(field.val));
		else if (field.val)
			fputs(json_of(field.val), rows->out);
	}
	fputc('\n', rows->out);
}

void rows_next(struct rows *rows)
{
	if (rows->format == ROWS_JSON) {
		fprintf(rows->out, "%s\n%s", rows->written ? "," : "", json_of(rows->row));
	} else {
		if (rows->header && !rows->written)
			write_csv(rows, true);
		write_csv(rows, false);
	}
	rows->written = true;
	json_object_put(take_row(rows));
}

void rows_close(struct rows *rows)
{
	if (rows->format == ROWS_JSON)
		fputs("\n]}\n", rows->out);
	json_object_put(rows->row);
	free(rows);
}
