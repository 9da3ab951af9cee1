/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a table's rows in JSON and CSV, where each column of a row is a row of its own. */
#pragma once

#include "tools/common/flat_text.h"

/* "event", "period", "unit_mask", "tgid", "tid" and "cpu". */
void add_column_fields(struct rows *rows, const struct table *table, size_t column);

/* "application", "image", "build", "symbol", "inlined", "address", "file" and "line". */
void add_function_fields(struct rows *rows, const struct table_row *row);

/* The same, each with "other_" before it. */
void add_other_fields(struct rows *rows, const struct table_row *row);

void write_symbols(const struct layout *layout, struct rows *rows);

/* The images of each application, or the addresses of each symbol. */
void write_parts(const struct layout *layout, struct rows *rows);
