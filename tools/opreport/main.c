// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: chooses a kind of report and a format, and loads what those need. */
#include "tools/common/accounts.h"
#include "tools/common/flat_rows.h"
#include "tools/common/format.h"
#include "tools/common/heap.h"
#include "tools/common/ibs_overview.h"
#include "tools/common/losses.h"
#include "tools/common/options.h"
#include "tools/opreport/branches.h"
#include "tools/opreport/calls.h"
#include "tools/opreport/diff.h"
#include "tools/opreport/legacy_diff.h"
#include "tools/opreport/legacy_xml.h"
#include "tools/opreport/timeline.h"

static int symbols, stats, no_header, long_filenames, show_address, accumulated, reverse_sort;
static int callgraph, call_tree, invert, details, timeline, debug_info, global_percent, inlined,
	xml;
static int branches;
static int differential; /* braces ask for it */
static char **sort_keys;
static char *threshold, *output_file, *format_name;

static struct poptOption report_options[] = {
	{ "symbols", 'l', POPT_ARG_NONE, &symbols, 0, "A row for each symbol", NULL },
	{ "details", 'd', POPT_ARG_NONE, &details, 0, "Each symbol, then its addresses", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, &callgraph, 0, "Each symbol's callers and callees",
	  NULL },
	{ "tree", 0, POPT_ARG_NONE, &call_tree, 0, "The call tree", NULL },
	{ "timeline", 0, POPT_ARG_NONE, &timeline, 0,
	  "The load over time, and the top program; with -l, the top function", NULL },
	{ "branches", 0, POPT_ARG_NONE, &branches, 0, "Where taken branches went", NULL },
	{ "stats", 0, POPT_ARG_NONE, &stats, 0, "Lost samples, truncated stacks and unnamed code",
	  NULL },
	POPT_TABLEEND
};

static struct poptOption row_options[] = {
	{ "invert", 0, POPT_ARG_NONE, &invert, 0, "Start the call tree from its leaves", NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold, 0, "Leave out rows below this share",
	  "PERCENT" },
	{ "sort", 's', POPT_ARG_ARGV, &sort_keys, 0,
	  "Sort first by: sample, image, app-name, symbol, debug or vma", "KEY,..." },
	{ "reverse-sort", 'r', POPT_ARG_NONE, &reverse_sort, 0, "Reverse the order", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, &show_address, 0, "Show each symbol's address",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, &debug_info, 0, "Show source files and lines", NULL },
	{ "inline", 0, POPT_ARG_NONE, &inlined, 0, "Show inlined functions as frames of their own",
	  NULL },
	{ "global-percent", '%', POPT_ARG_NONE, &global_percent, 0,
	  "Make every percentage one of the whole profile", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, &accumulated, 0, "Show running totals", NULL },
	{ "long-filenames", 'f', POPT_ARG_NONE, &long_filenames, 0, "Show whole paths", NULL },
	POPT_TABLEEND
};

static struct poptOption output_options[] = {
	{ "format", 0, POPT_ARG_STRING, &format_name, 0, "How to write it (default: text)",
	  "text|json|csv|xml" },
	{ "xml", 'X', POPT_ARG_NONE, &xml, 0, "The same as --format=xml", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, &no_header, 0, "Print only the rows", NULL },
	{ "output-file", 'o', POPT_ARG_STRING, &output_file, 0, "Write to this file", "FILE" },
	POPT_TABLEEND
};

static struct poptOption options[] = {
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, report_options, 0,
	  "Reports (default: a row for each image):", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, row_options, 0, "Rows and columns:", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, diff_options, 0, "Comparing two runs:", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, output_options, 0, "Output:", NULL },
	QUERY_OPTIONS,
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_XML,
};

static const char *const format_names[] = { "text", "json", "csv", "xml" };

/* The options that only some reports take. */
enum {
	TAKES_SYMBOLS = 1 << 0, /* -w and the like */
	TAKES_ACCUMULATED = 1 << 1,
	TAKES_INVERT = 1 << 2,
	TAKES_ORDER = 1 << 3, /* -s, -t and -% */
	/* Parts of those */
	TAKES_INLINE = 1 << 4,
	TAKES_THRESHOLD = 1 << 5,
};

/* What is built from the profile before a report is printed. */
enum basis {
	ON_PROFILE,
	ON_TABLE,
	ON_TREE, /* and its table */
};

struct report {
	const char *name;   /* in JSON */
	const char *option; /* in messages */
	const int *chosen;
	unsigned int takes;
	bool may_be_empty, has_own_heading;
	struct profile_query query; /* what it needs */
	enum basis basis;
	/* A format without a function is refused. The heading comes before the text of a table. */
	void (*text)(const struct layout *layout);
	void (*rows)(const struct layout *layout, struct rows *rows);
	void (*xml)(const struct layout *layout);
};

static void print_stats(const struct layout *layout)
{
	print_accounts(layout->out, layout->profile, layout->header);
}

static void write_stats(const struct layout *layout, struct rows *rows)
{
	write_accounts(rows, layout->profile);
}

/* Each of these excludes the others. */
static const struct report reports[] = {
	{
		.name = "details",
		.option = "--details",
		.chosen = &details,
		.takes = TAKES_SYMBOLS | TAKES_ACCUMULATED | TAKES_ORDER,
		.query = { .detail = PROFILE_SYMBOLS, .places = PLACES_INNERMOST },
		.basis = ON_TABLE,
		.text = print_symbols,
		.rows = write_parts,
		.xml = print_xml_symbols,
	},
	{
		.name = "callgraph",
		.option = "--callgraph",
		.chosen = &callgraph,
		.takes = TAKES_SYMBOLS | TAKES_ORDER,
		.query = { .detail = PROFILE_STACKS, .whole_processes = true, .arcs = true },
		.basis = ON_TREE,
		.text = print_callgraph,
		.rows = write_callgraph,
		.xml = print_xml_callgraph,
	},
	{
		.name = "tree",
		.option = "--tree",
		.chosen = &call_tree,
		.takes = TAKES_SYMBOLS | TAKES_INVERT | TAKES_ORDER,
		.query = { .detail = PROFILE_STACKS, .whole_processes = true },
		.basis = ON_TREE,
		.text = print_tree,
		.rows = write_tree,
	},
	{
		.name = "differential",
		.option = "{ A } { B }",
		.chosen = &differential,
		.takes = TAKES_SYMBOLS | TAKES_ACCUMULATED | TAKES_ORDER,
		.query = { .detail = PROFILE_SYMBOLS },
		.basis = ON_TABLE,
		.text = print_versus,
		.rows = write_versus,
	},
	{
		.name = "diff",
		.option = "--diff",
		.chosen = &diff_chosen,
		.takes = TAKES_INLINE | TAKES_THRESHOLD,
		.query = { .detail = PROFILE_SYMBOLS },
		.text = print_diff,
		.rows = write_diff,
	},
	{
		.name = "timeline",
		.option = "--timeline",
		.chosen = &timeline,
		.query = { .whole_processes = true,
			   .by_epoch = true,
			   .merge = MERGE_CPU | MERGE_TGID },
		.text = print_timeline,
		.rows = write_timeline,
	},
	{
		.name = "branches",
		.option = "--branches",
		.chosen = &branches,
		.takes = TAKES_SYMBOLS | TAKES_ORDER,
		.may_be_empty = true,
		.query = { .detail = PROFILE_SYMBOLS,
			   .places = PLACES_INNERMOST,
			   .branches = true,
			   .whole_processes = true },
		.text = print_branches,
		.rows = write_branches,
	},
	{
		.name = "stats",
		.option = "--stats",
		.chosen = &stats,
		.may_be_empty = true,
		.query = { .detail = PROFILE_SYMBOLS },
		.text = print_stats,
		.rows = write_stats,
	},
};

static const struct report by_symbol = {
	.name = "symbols",
	.option = "--symbols",
	.takes = TAKES_SYMBOLS | TAKES_ACCUMULATED | TAKES_ORDER,
	.query = { .detail = PROFILE_SYMBOLS },
	.basis = ON_TABLE,
	.text = print_symbols,
	.rows = write_symbols,
	.xml = print_xml_symbols,
};

/* It takes the place of the two plain reports. */
static const struct report overview = {
	.name = "overview",
	.has_own_heading = true,
	.basis = ON_TABLE,
	.text = print_overview,
	.rows = write_overview,
};

static const struct report by_image = {
	.name = "images",
	.option = "the report by image",
	.takes = TAKES_ORDER,
	.query = { .detail = PROFILE_IMAGES },
	.basis = ON_TABLE,
	.text = print_images,
	.rows = write_parts,
};

static enum format choose_format(void)
{
	if (xml && format_name && strcasecmp(format_name, "xml") != 0)
		die("--xml and --format=%s are different formats; choose one", format_name);
	for (size_t i = 0; i < ARRAY_SIZE(format_names); i++)
		if (!strcasecmp(format_names[i], format_name ?: xml ? "xml" : "text"))
			return i;
	die("--format takes text, json, csv or xml, not '%s'", format_name);
}

static const struct report *choose_report(enum format format)
{
	const struct report *chosen = NULL;

	for (const struct report *each = reports; each < reports + ARRAY_SIZE(reports); each++) {
		if (*each->chosen && chosen)
			die("%s and %s are different reports; choose one", chosen->option,
			    each->option);
		if (*each->chosen)
			chosen = each;
	}
	/* XML has no form without symbols. */
	return chosen ?: symbols || format == FORMAT_XML ? &by_symbol : &by_image;
}

static void refuse_misfits(const struct report *report, enum format format)
{
	const struct {
		const char *option;
		bool given;
		unsigned int needs;
	} uses[] = {
		{ "--show-address", show_address, TAKES_SYMBOLS },
		{ "--debug-info", debug_info, TAKES_SYMBOLS },
		{ "--inline", inlined && !(timeline && symbols), TAKES_SYMBOLS | TAKES_INLINE },
		{ "--sort", sort_keys, TAKES_ORDER },
		{ "--reverse-sort", reverse_sort && diff_chosen, TAKES_ORDER },
		{ "--threshold", threshold, TAKES_ORDER | TAKES_THRESHOLD },
		{ "--global-percent", global_percent, TAKES_ORDER },
		{ "--accumulated", accumulated, TAKES_ACCUMULATED },
		{ "--invert", invert, TAKES_INVERT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		if (!uses[i].given || report->takes & uses[i].needs)
			continue;
		if (uses[i].needs == TAKES_INVERT)
			die("--invert applies only to --tree");
		if (report == &by_image)
			die("%s applies to symbols; add --symbols", uses[i].option);
		die("%s does not apply to %s; use --symbols", uses[i].option, report->option);
	}
	if (branches && sort_keys)
		die("--sort does not apply to --branches, whose rows are by count");
	if (format == FORMAT_XML ? !report->xml : format != FORMAT_TEXT && !report->rows)
		die("%s cannot be written as %s; see --format", report->option,
		    format_names[format]);
	if (format == FORMAT_XML && (accumulated || global_percent))
		die("%s does not apply to XML, which holds only counts",
		    accumulated ? "--accumulated" : "--global-percent");
}

static void add_sort_key(struct table_options *shape, const char *name)
{
	static const char *const names[NR_TABLE_KEYS] = { "sample", "image", "app-name",
							  "symbol", "debug", "vma" };
	enum table_key key = 0;

	while (strcasecmp(names[key], name) != 0)
		if (++key == NR_TABLE_KEYS)
			die("--sort takes sample, image, app-name, symbol, debug or vma, not '%s'",
			    name);
	for (size_t i = 0; i < shape->nr_keys; i++)
		if (shape->keys[i] == key)
			return;
	shape->keys[shape->nr_keys++] = key;
	shape->lines |= key == BY_LINE;
}

static struct table_options choose_shape(const struct profile_query *query, enum format format)
{
	struct table_options shape = {
		.by_symbol = query->detail != PROFILE_IMAGES,
		.details = details,
		.lines = debug_info,
		.by_event_and_cpu = format == FORMAT_XML,
		.global_percent = global_percent,
		.reverse = reverse_sort,
		.inverted = invert,
		.threshold = threshold ? option_percent("--threshold", threshold) : 0,
	};

	for (char **list = sort_keys; list && *list; list++)
		for (char *rest = *list; rest;)
			add_sort_key(&shape, strsep(&rest, ","));
	return shape;
}

static struct profile_query needs_of(const struct report *report)
{
	struct profile_query query = report->query;

	if (symbols && query.detail == PROFILE_IMAGES)
		query.detail = PROFILE_SYMBOLS;
	query.lines |= debug_info && query.places != PLACES_NONE;
	query.inlined = inlined;
	return query;
}

/*
 * Normally -i and -e select samples. A block of calls needs the samples of its callees too, and
 * -% those of all functions, so for these two they only select rows. Returns whether any does.
 */
static bool take_symbols(struct spec *shown, struct spec *spec)
{
	if (!callgraph && (!global_percent || call_tree || differential))
		return false;
	for (enum spec_tag tag = SPEC_SYMBOL; tag <= SPEC_NOT_SYMBOL; tag++)
		shown->values[tag] = TAKE_AND_SET(spec->values[tag], shown->values[tag]);
	return shown->values[SPEC_SYMBOL].count || shown->values[SPEC_NOT_SYMBOL].count;
}

static void explain_added_up(const struct table *table)
{
	static const struct {
		const char *things, *how_to_drop;
	} axes[NR_AXES] = {
		[AXIS_EVENT] = { "events", "choose one with event:NAME and count:N" },
		[AXIS_TID] = { "threads", "use --merge=tgid" },
		[AXIS_TGID] = { "processes", "use --merge=tgid" },
		[AXIS_CPU] = { "CPUs", NULL },
	};

	for (enum table_axis axis = 0; axis < NR_AXES; axis++)
		if (table->added_up & 1 << axis)
			complain("the columns are %s, so %s are added up; to see those instead, %s",
				 axes[table->axis].things, axes[axis].things,
				 axes[table->axis].how_to_drop);
}

static void require_stacks(const struct profile *profile)
{
	if (profile->arcs.count)
		return;
	vec_for_each(stack, &profile->stacks)
		if ((*stack)->end != DB_END_FLAT)
			return;
	die("the selected samples of %s have no call stacks; record with --callgraph, or list them with --symbols",
	    profile->path);
}

static void build(const struct report *report, const struct layout *layout, struct table *table,
		  struct tree *tree)
{
	if (!report->may_be_empty)
		require_samples(layout->profile);
	if (report->query.by_epoch && !layout->profile->covered.first_ns)
		die("%s records no times, so it has no timeline", layout->profile->path);
	if (branches)
		require_branches(layout->profile);
	if (report->basis == ON_PROFILE)
		return;
	if (report->basis == ON_TREE)
		require_stacks(layout->profile);
	if (report->basis == ON_TREE ? table_build_tree(table, tree, layout->profile, layout->shape)
				     : table_build(table, layout->profile, layout->shape))
		die(TOO_MANY_COLUMNS);
	explain_added_up(table);
	if (report->basis == ON_TABLE)
		note_if_empty(layout, table->root->parts.count);
}

static void print(const struct report *report, enum format format, const struct layout *layout)
{
	struct rows *rows;

	if (format == FORMAT_XML) {
		report->xml(layout);
	} else if (format == FORMAT_TEXT) {
		choose_colour(layout->out);
		if (layout->header && report->basis != ON_PROFILE && !report->has_own_heading)
			print_heading(layout);
		report->text(layout);
	} else {
		rows = rows_open(layout->out, format == FORMAT_CSV ? ROWS_CSV : ROWS_JSON,
				 report->name, layout->profile, layout->header);
		report->rows(layout, rows);
		rows_close(rows);
	}
}

/* Only a loaded profile tells whether it has IBS's many events. Then it is loaded again. */
static struct profile *load_for(const struct report **report, struct profile_query *query,
				enum format format)
{
	struct profile *profile = load_quietly(query);
	bool plain = (*report == &by_image || *report == &by_symbol) && !accumulated;

	if (format == FORMAT_XML || stats || branches || differential || diff_chosen ||
	    (!plain && query->spec.values[SPEC_EVENT].count) || !needs_overview(profile))
		return profile;
	if (plain) {
		*report = &overview;
		query->detail = PROFILE_SYMBOLS;
		query->merge |= MERGE_CPU | MERGE_TGID;
		select_divisors(&query->spec);
	} else {
		select_leads(&query->spec, profile);
	}
	profile_free(profile);
	return load_quietly(query);
}

/* It frees nothing, since that took a tenth of the time of a large report. */
__attribute__((noreturn)) static void run(const struct report *report, enum format format,
					  struct layout layout, struct versus *versus)
{
	const struct profile_query needs = needs_of(report);
	struct table_options shape = choose_shape(&needs, format);
	struct profile_query query = needs;
	struct spec shown = { 0 };
	struct table table = { 0 };
	struct tree tree = { 0 };
	struct profile *profile;
	int status;

	complete_query(&query, versus->words[VERSUS_AFTER]);
	shape.shown = take_symbols(&shown, &query.spec) ? &shown : NULL;
	layout.merge = query.merge;
	if (format == FORMAT_XML)
		query.merge &= ~(MERGE_TGID | MERGE_TID);
	layout.profile = profile = load_for(&report, &query, format);
	warn_of_problems(profile);
	if (!layout.has_heading)
		warn_of_scope(profile);
	shape.by_symbol |= report == &overview;
	layout.shape = &shape;
	layout.table = &table;
	layout.tree = &tree;
	build(report, &layout, &table, &tree);
	if (differential)
		versus_load(versus, &needs, &layout);
	if (diff_chosen)
		diff_prepare(&layout, layout.words);
	layout.out = open_output(output_file);
	print(report, format, &layout);
	status = close_output(layout.out, output_file, profile) ||
		 (differential && versus->profile->damage.count);
	exit(diff_chosen ? diff_status(status) : status);
}

static const char help_text[] =
	QUERY_ARGUMENTS " [{ WORD... } { WORD... }]\n"
			"Show where the samples fell, by image, symbol or stack.\n\n"
			"Examples:\n"
			"  opreport                   By image\n"
			"  opreport -l ./program      One program's symbols\n"
			"  opreport -c ./program      Their callers and callees\n"
			"  opreport --tree -t 1       The call tree, without branches below 1%\n"
			"  opreport -l --since=14:05  A part of the session\n"
			"  opreport --stats           What was lost, truncated or left unnamed\n";

int main(int argc, const char **argv)
{
	const char **words = parse_options(argc, argv, options, help_text, 0);
	struct versus versus = { 0 };
	enum format format = choose_format();
	const struct report *report;
	struct layout layout = {
		.header = !no_header,
		.has_heading = !no_header && format == FORMAT_TEXT,
		.long_filenames = long_filenames,
		.addresses = show_address || details,
		.accumulated = accumulated,
		.debug_info = debug_info,
		.versus = &versus,
		.argv = argv,
		.words = words,
	};

	prepare_heap();
	differential = versus_split(&versus, words);
	report = choose_report(format);
	refuse_misfits(report, format);
	run(report, format, layout, &versus);
}
