// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints blocks of callers and callees, and call trees, as text or rows. */
#include "tools/opreport/calls.h"

#include "libquery/view/callgraph.h"
#include "libquery/view/tree_walk.h"
#include "libutil/command.h"
#include "tools/common/flat_rows.h"
#include "tools/common/format.h"

#define RULE "-------------------------------------------------------------------------------\n"

/* Indentation starts again after this many levels, so that no depth makes a line much longer. */
#define INDENT_LEVELS 32

struct printer {
	const struct layout *layout;
	struct symbol_columns shown;
	struct rows *rows;
	bool printed;
};

static void print_call(const struct printer *printer, const char *indent, const struct call *call,
		       const u64 *totals)
{
	const struct layout *layout = printer->layout;

	fputs(indent, layout->out);
	print_address(layout, &printer->shown, call->function);
	for (size_t i = 0; i < layout->table->columns.count; i++)
		print_count(layout->out, call->counts[i], table_whole(layout->table, totals)[i]);
	print_owners(layout, &printer->shown, call->function);
	print_function(layout, call->function);
	fputs(call->self ? " [self]\n" : "\n", layout->out);
}

/* The largest caller and the largest callee stand next to the function. */
static void print_block(const struct printer *printer, const struct call_block *block)
{
	const struct call_group *callers = &block->callers, *callees = &block->callees;
	struct call own = { block->function, block->function->counts, false };

	call_group_prefetch(callers);
	call_group_prefetch(callees);
	for (size_t i = callers->calls.count; i--;)
		print_call(printer, "  ", &callers->calls.items[i], callers->totals);
	print_call(printer, "", &own, printer->layout->table->root->counts);
	vec_for_each(callee, &callees->calls)
		print_call(printer, "  ", callee, callees->totals);
	fputs(RULE, printer->layout->out);
}

void print_callgraph(const struct layout *layout)
{
	struct printer printer = { .layout = layout, .shown = choose_columns(layout) };
	CLEANUP(callgraph_clear) struct callgraph graph = { 0 };

	if (callgraph_build(&graph, layout->table, layout->tree, layout->shape))
		die(TOO_MANY_COLUMNS);
	if (layout->header)
		print_symbol_titles(layout, &printer.shown, COUNT_TITLES);
	fputs(RULE, layout->out);
	vec_for_each(block, &graph.blocks)
		print_block(&printer, block);
	note_if_empty(layout, graph.blocks.count);
}

static void write_call(struct rows *rows, const struct table *table, const struct call_block *block,
		       const char *relation, const struct call *call)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!call->counts[i])
			continue;
		add_column_fields(rows, table, i);
		rows_count(rows, "samples", call->counts[i]);
		rows_percent(rows, "percent", call->counts[i], table->root->counts[i]);
		add_function_fields(rows, block->function);
		rows_text(rows, "relation", call->self ? "self" : relation);
		add_other_fields(rows, call->function);
		rows_next(rows);
	}
}

void write_callgraph(const struct layout *layout, struct rows *rows)
{
	CLEANUP(callgraph_clear) struct callgraph graph = { 0 };

	if (callgraph_build(&graph, layout->table, layout->tree, layout->shape))
		die(TOO_MANY_COLUMNS);
	vec_for_each(block, &graph.blocks) {
		vec_for_each(call, &block->callers.calls)
			write_call(rows, layout->table, block, "caller", call);
		vec_for_each(call, &block->callees.calls)
			write_call(rows, layout->table, block, "callee", call);
	}
	note_if_empty(layout, graph.blocks.count);
}

static void print_line(void *context, const struct outline_line *line)
{
	struct printer *printer = context;
	const struct layout *layout = printer->layout;
	const u64 *totals = layout->table->root->counts;
	size_t indented = line->level % INDENT_LEVELS;
	FILE *out = layout->out;

	print_address(layout, &printer->shown, line->function);
	for (size_t i = 0; i < layout->table->columns.count; i++) {
		print_count(out, line->total[i], totals[i]);
		print_count(out, line->self[i], totals[i]);
	}
	print_owners(layout, &printer->shown, line->function);
	if (line->level > indented)
		fprintf(out, "[+%zu] ", line->level - indented);
	fprintf(out, "%*s", 2 * (int)indented, "");
	print_function(layout, line->function);
	if (line->repeats > 1)
		fprintf(out, " [%zu deep]", line->repeats);
	fputc('\n', out);
	printer->printed = true;
}

void print_tree(const struct layout *layout)
{
	struct printer printer = { .layout = layout, .shown = choose_columns(layout) };

	if (layout->header)
		print_symbol_titles(layout, &printer.shown, "total    %        self     %        ");
	if (outline_walk(layout->table, layout->tree, layout->shape, print_line, &printer))
		die(TOO_MANY_COLUMNS);
	note_if_empty(layout, printer.printed);
}

static void write_line(void *context, const struct outline_line *line)
{
	struct printer *printer = context;
	const struct table *table = printer->layout->table;
	struct rows *rows = printer->rows;

	for (size_t i = 0; i < table->columns.count; i++) {
		if (!line->total[i])
			continue;
		add_column_fields(rows, table, i);
		rows_count(rows, "samples", line->total[i]);
		rows_percent(rows, "percent", line->total[i], table->root->counts[i]);
		rows_count(rows, "self", line->self[i]);
		rows_count(rows, "level", line->level);
		rows_count(rows, "repeats", line->repeats);
		add_function_fields(rows, line->function);
		rows_next(rows);
	}
	printer->printed = true;
}

void write_tree(const struct layout *layout, struct rows *rows)
{
	struct printer printer = { .layout = layout, .rows = rows };

	if (outline_walk(layout->table, layout->tree, layout->shape, write_line, &printer))
		die(TOO_MANY_COLUMNS);
	note_if_empty(layout, printer.printed);
}
