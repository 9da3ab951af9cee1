// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints a table by image or by symbol. */
#include "tools/common/flat_text.h"

#include <inttypes.h>

#include "events/event.h"
#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"
#include "tools/common/time_args.h"

#define NAME_WIDTH 25
#define SOURCE_WIDTH 28
#define BATCH_ROWS 64 /* that are prefetched together */

static const struct {
	const char *tag, *heading;
} axes[NR_AXES] = {
	[AXIS_TID] = { "tid", "Processes with a thread ID of" },
	[AXIS_TGID] = { "tgid", "Processes with a thread group ID of" },
	[AXIS_CPU] = { "cpu", "Samples on CPU" },
};

static struct cell format_id(u32 id)
{
	struct cell cell = { "all" };

	if (id != DB_MERGED)
		snprintf(cell.text, sizeof(cell.text), "%u", id);
	return cell;
}

void print_cpu(const struct layout *layout)
{
	const struct profile *profile = layout->profile;
	double mhz = profile->cpu_mhz ? strtod(profile->cpu_mhz, NULL) : 0;

	fputs("CPU: ", layout->out);
	print_cell(layout->out, event_describe(profile->cpu_type, NULL, 0).cpu, 0);
	if (mhz > 0)
		fprintf(layout->out, ", speed %g MHz (estimated)", mhz);
	fputc('\n', layout->out);
}

/* Also when there is nothing to say, since scripts match the parentheses. */
static void print_aside(FILE *out, const char *text)
{
	fputs(" (", out);
	print_cell(out, *text ? text : "no description", 0);
	fputc(')', out);
}

void print_event(const struct layout *layout, const struct profile_event *event, bool in_full)
{
	struct event_description described;
	FILE *out = layout->out;

	if (is_timer(event)) {
		fputs("Profiling through timer interrupt", out);
		if (in_full)
			fprintf(out, ", count %" PRIu64, event->count);
		fputc('\n', out);
		return;
	}
	described = event_describe(layout->profile->cpu_type, event->name, event->unit_mask);
	fputs("Counted ", out);
	print_cell(out, event->name, 0);
	fputs(" events", out);
	print_aside(out, described.event);
	if (event->unit_mask != DB_MERGED) {
		fprintf(out, " with a unit mask of 0x%02x", event->unit_mask);
		print_aside(out, described.mask);
	}
	fprintf(out, " count %" PRIu64 "\n", event->count);
}

void print_span(const struct layout *layout)
{
	if (layout->profile->covered.first_ns)
		fprintf(layout->out, "Covers %s\n", span_format(layout->profile->covered).text);
	print_scope(layout->out, "", layout->profile);
}

void print_heading(const struct layout *layout)
{
	const struct table *table = layout->table;

	print_cpu(layout);
	if (table->axis != AXIS_EVENT)
		print_event(layout, table->columns.items->event, false);
	vec_for_each(column, &table->columns) {
		if (table->axis == AXIS_EVENT)
			print_event(layout, column->event, table->columns.count > 1);
		else
			fprintf(layout->out, "%s %s\n", axes[table->axis].heading,
				format_id(column->id).text);
	}
	print_span(layout);
}

void note_if_empty(const struct layout *layout, size_t nr_rows)
{
	if (!nr_rows && layout->shape->shown && layout->shape->threshold == 0)
		die("no function of %s matches; 'opreport --symbols' lists its functions",
		    layout->profile->path);
	if (!nr_rows)
		complain("no row reaches the threshold of %g%%", layout->shape->threshold);
}

const char *shown_name(const struct layout *layout, const char *name)
{
	return layout->long_filenames ? name : profile_short_name(name);
}

static void print_image(const struct layout *layout, const struct profile_image *image, int width)
{
	const char *name = shown_name(layout, image->name);
	AUTO_FREE char *with_build = NULL;

	if (image->rebuilt && asprintf(&with_build, "%s (build %s)", name, image->build) < 0)
		with_build = or_die(NULL);
	print_cell(layout->out, with_build ?: name, width);
}

static struct cell title_of(const struct layout *layout, const struct table_column *column)
{
	enum table_axis axis = layout->table->axis;
	char title[2 * TITLE_WIDTH];

	if (axis != AXIS_EVENT)
		snprintf(title, sizeof(title), "%s:%s", axes[axis].tag, format_id(column->id).text);
	else if (needs_unit_mask(layout->profile, column->event))
		snprintf(title, sizeof(title), "unitmask:%u", column->event->unit_mask);
	else
		snprintf(title, sizeof(title), "%s:%" PRIu64, column->event->name,
			 column->event->count);
	return format_title(title);
}

static void print_titles(const struct layout *layout, const char *indent)
{
	size_t nr_columns = layout->table->columns.count;
	FILE *out = layout->out;

	if (!layout->header)
		return;
	fputs(indent, out);
	vec_for_each(column, &layout->table->columns)
		fprintf(out, "%s|", title_of(layout, column).text);
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < nr_columns; i++)
		fputs("  samples|      %|", out);
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < nr_columns; i++)
		fputs("------------------", out);
	fputc('\n', out);
}

static void print_summary_row(const struct layout *layout, const struct table_row *row,
			      const struct table_row *parent, const char *indent)
{
	fputs(indent, layout->out);
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		fprintf(layout->out, "%9" PRIu64 " ", row->counts[i]);
		print_percent(layout->out, row->counts[i],
			      table_whole(layout->table, parent->counts)[i]);
		fputc(' ', layout->out);
	}
	if (row->image)
		print_image(layout, row->image, 0);
	else
		print_cell(layout->out, shown_name(layout, row->application), 0);
	fputc('\n', layout->out);
}

static bool has_dependents(const struct table_row *parent)
{
	vec_for_each(row, &parent->parts)
		if (table_row_depends(*row))
			return true;
	return false;
}

void print_images(const struct layout *layout)
{
	const struct table_row *root = layout->table->root;

	print_titles(layout, "");
	vec_for_each(application, &root->parts) {
		print_summary_row(layout, *application, root, "");
		if (!has_dependents(*application))
			continue;
		print_titles(layout, "\t");
		vec_for_each(image, &(*application)->parts)
			print_summary_row(layout, *image, *application, "\t");
	}
}

struct symbol_columns choose_columns(const struct layout *layout)
{
	const struct table_row *root = layout->table->root;
	struct symbol_columns shown = { .image = has_dependents(root) };
	const char *application = NULL;
	bool wide = false;

	vec_for_each(row, &root->parts) {
		if (profile_is_mark((*row)->symbol))
			continue;
		wide |= (*row)->symbol->vma > UINT32_MAX;
		shown.application |= application && (*row)->application != application;
		application = (*row)->application;
	}
	if (layout->addresses)
		shown.vma_digits = wide ? 16 : 8;
	return shown;
}

void print_symbol_titles(const struct layout *layout, const struct symbol_columns *shown,
			 const char *counts)
{
	FILE *out = layout->out;

	if (shown->vma_digits)
		print_cell(out, "vma", shown->vma_digits + 1);
	for (size_t i = 0; i < layout->table->columns.count; i++)
		fputs(counts, out);
	if (layout->debug_info)
		print_cell(out, "linenr info", SOURCE_WIDTH);
	if (shown->image)
		print_cell(out, "image name", NAME_WIDTH);
	if (shown->application)
		print_cell(out, "app name", NAME_WIDTH);
	fputs("symbol name\n", out);
}

void print_address(const struct layout *layout, const struct symbol_columns *shown,
		   const struct table_row *row)
{
	if (shown->vma_digits)
		fprintf(layout->out, "%0*" PRIx64 " ", shown->vma_digits, row->symbol->vma);
}

static void print_source(const struct layout *layout, const struct table_row *row, int width)
{
	const char *file = row->file && !layout->long_filenames ? basename(row->file) : row->file;
	AUTO_FREE char *text = NULL;

	if (file && asprintf(&text, "%s:%u", file, row->line) < 0)
		text = or_die(NULL);
	print_cell(layout->out, text ?: "(no location information)", width);
}

void print_owners(const struct layout *layout, const struct symbol_columns *shown,
		  const struct table_row *row)
{
	if (layout->debug_info)
		print_source(layout, row, SOURCE_WIDTH);
	if (shown->image)
		print_image(layout, row->image, NAME_WIDTH);
	if (shown->application)
		print_cell(layout->out, shown_name(layout, row->application), NAME_WIDTH);
}

void print_function(const struct layout *layout, const struct table_row *row)
{
	print_cell(layout->out, row->symbol->name, 0);
	if (row->symbol->inlined)
		fputs(" [inlined]", layout->out);
}

void print_shares(const struct layout *layout, u64 count, u64 so_far, u64 total, bool more)
{
	FILE *out = layout->out;

	print_number(out, count, SAMPLES_WIDTH);
	if (layout->accumulated)
		fprintf(out, "%-13" PRIu64 " ", so_far);
	print_percent(out, count, total);
	if (layout->accumulated)
		fprintf(out, "  %s", format_percent(so_far, total).text);
	if (more)
		fputs(layout->accumulated ? "    " : "  ", out);
}

static void print_details(const struct layout *layout, const struct symbol_columns *shown,
			  const struct table_row *symbol)
{
	size_t nr_columns = layout->table->columns.count;
	const u64 *whole = table_whole(layout->table, symbol->counts);
	AUTO_FREE u64 *so_far = or_die(calloc(nr_columns, sizeof(u64)));

	vec_for_each(item, &symbol->parts) {
		const struct table_row *row = *item;

		fprintf(layout->out, "  %0*" PRIx64 " ", shown->vma_digits, row->place->vma);
		for (size_t i = 0; i < nr_columns; i++) {
			so_far[i] += row->counts[i];
			print_shares(layout, row->counts[i], so_far[i], whole[i],
				     layout->debug_info || i + 1 < nr_columns);
		}
		if (layout->debug_info)
			print_source(layout, row, 0);
		fputc('\n', layout->out);
	}
}

void print_symbols(const struct layout *layout)
{
	const struct table *table = layout->table;
	AUTO_FREE u64 *so_far = or_die(calloc(table->columns.count, sizeof(u64)));
	struct symbol_columns shown = choose_columns(layout);

	if (layout->header)
		print_symbol_titles(layout, &shown,
				    layout->accumulated ? ACCUMULATED_TITLES : COUNT_TITLES);
	vec_for_each(item, &table->root->parts) {
		const struct table_row *row = *item;
		size_t index = item - table->root->parts.items;

		if (index % BATCH_ROWS == 0)
			for (size_t i = 0; i < MIN(BATCH_ROWS, table->root->parts.count - index);
			     i++)
				table_prefetch(item[i]);
		print_address(layout, &shown, row);
		for (size_t i = 0; i < table->columns.count; i++) {
			so_far[i] += row->counts[i];
			print_shares(layout, row->counts[i], so_far[i], table->root->counts[i],
				     true);
		}
		print_owners(layout, &shown, row);
		print_function(layout, row);
		fputc('\n', layout->out);
		if (row->parts.count)
			print_details(layout, &shown, row);
	}
}
