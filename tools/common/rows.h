/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes the rows of any report as JSON or CSV; doc/report-formats.md is the promise. Every row
 * of a report must have the same fields in the same order: the first row's make the CSV header.
 */
#pragma once

#include "libquery/profile.h"

enum rows_format {
	ROWS_JSON,
	ROWS_CSV,
};

struct rows;

/* @report names the kind of row. JSON also describes @profile; only CSV heeds @header. */
struct rows *rows_open(FILE *out, enum rows_format format, const char *report,
		       const struct profile *profile, bool header);
void rows_close(struct rows *rows);

/* Each adds a field to the current row. NULL, DB_MERGED and what is not finite become null. */
void rows_text(struct rows *rows, const char *field, const char *raw);
void rows_count(struct rows *rows, const char *field, u64 count);
void rows_id(struct rows *rows, const char *field, u32 id);
void rows_real(struct rows *rows, const char *field, double value);
void rows_flag(struct rows *rows, const char *field, bool value);

/* As text, since JSON's readers round large numbers: "0x1130", and UTC with 0 as null. */
void rows_address(struct rows *rows, const char *field, u64 address);
void rows_moment(struct rows *rows, const char *field, u64 ns);

/* The fields "event", "period" and "unit_mask". */
void rows_event(struct rows *rows, const struct profile_event *event);

static inline void rows_percent(struct rows *rows, const char *field, u64 part, u64 whole)
{
	rows_real(rows, field, whole ? 100.0 * part / whole : 0);
}

/* Writes the current row. */
void rows_next(struct rows *rows);
