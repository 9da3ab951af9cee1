// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a table by image or by symbol as rows of fields. */
#include "tools/common/flat_rows.h"

void add_column_fields(struct rows *rows, const struct table *table, size_t column)
{
	u32 id = table->columns.items[column].id;

	rows_event(rows, table->columns.items[column].event);
	rows_id(rows, "tgid", table->axis == AXIS_TGID ? id : DB_MERGED);
	rows_id(rows, "tid", table->axis == AXIS_TID ? id : DB_MERGED);
	rows_id(rows, "cpu", table->axis == AXIS_CPU ? id : DB_MERGED);
}

#define FIELD(name) (other ? "other_" name : name)

static void add_image_fields(struct rows *rows, const struct table_row *row, bool other)
{
	bool mark = row->symbol && profile_is_mark(row->symbol);

	rows_text(rows, FIELD("application"), mark ? NULL : row->application);
	rows_text(rows, FIELD("image"), mark ? NULL : row->image->name);
	rows_text(rows, FIELD("build"), row->image->build[0] ? row->image->build : NULL);
}

static void add_symbol_fields(struct rows *rows, const struct table_row *row, bool other)
{
	add_image_fields(rows, row, other);
	rows_text(rows, FIELD("symbol"), row->symbol->name);
	rows_flag(rows, FIELD("inlined"), row->symbol->inlined);
	rows_address(rows, FIELD("address"), row->place ? row->place->vma : row->symbol->vma);
	rows_text(rows, FIELD("file"), row->file);
	rows_id(rows, FIELD("line"), row->file ? row->line : DB_MERGED);
}

void add_function_fields(struct rows *rows, const struct table_row *row)
{
	add_symbol_fields(rows, row, false);
}

void add_other_fields(struct rows *rows, const struct table_row *row)
{
	add_symbol_fields(rows, row, true);
}

static void write_row(struct rows *rows, const struct table *table, const struct table_row *row)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!row->counts[i])
			continue;
		add_column_fields(rows, table, i);
		rows_count(rows, "samples", row->counts[i]);
		rows_percent(rows, "percent", row->counts[i], table->root->counts[i]);
		if (row->symbol)
			add_function_fields(rows, row);
		else
			add_image_fields(rows, row, false);
		rows_next(rows);
	}
}

void write_parts(const struct layout *layout, struct rows *rows)
{
	vec_for_each(row, &layout->table->root->parts)
		vec_for_each(part, &(*row)->parts)
			write_row(rows, layout->table, *part);
}

void write_symbols(const struct layout *layout, struct rows *rows)
{
	vec_for_each(row, &layout->table->root->parts)
		write_row(rows, layout->table, *row);
}
