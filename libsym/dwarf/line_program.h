/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The line table of one compilation unit, indexed by address. */
#pragma once

#include "libsym/ranges.h"
#include "libutil/cursor.h"

struct line_row {
	u64 address;
	u32 file, line;
};

/* A zeroed one is empty. */
struct line_table {
	VEC(struct line_row) rows;
	VEC(size_t) ends;     /* of each sequence's rows; the next sequence begins there */
	range_list sequences; /* their values index @ends */
};

/*
 * Runs the line program at the position of @program, and keeps the sequences that start in @code.
 * Damage or a lack of memory ends the table at the last complete sequence.
 */
void line_table_read(struct line_table *table, struct cursor program, const range_list *code);
void line_table_free(struct line_table *table);

/* The row in force at @address, or NULL. */
const struct line_row *line_table_find(const struct line_table *table, u64 address);
