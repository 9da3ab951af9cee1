// SPDX-License-Identifier: GPL-2.0-or-later
/* The margin and the comments of a listing. Scripts parse them, so every space counts. */
#include <inttypes.h>

#include "tools/common/flat_text.h"
#include "tools/common/format.h"
#include "tools/opannotate/annotate.h"

#define COUNT_WIDTH 6

static void print_globs(FILE *out, const char *what, const char *const *globs)
{
	if (!globs)
		return;
	fprintf(out, " * %s files that match:", what);
	for (; *globs; globs++) {
		fputc(' ', out);
		print_cell(out, *globs, 0);
	}
	fputc('\n', out);
}

static void print_request(const struct annotation *annotation)
{
	FILE *out = annotation->out;

	fputs(" * Interpretation of command line:\n", out);
	if (annotation->summary)
		fputs(" * Output the source lines with samples, hottest first\n", out);
	else if (annotation->assembly)
		fputs(" * Output annotated assembly listing with samples\n", out);
	else
		fputs(" * Output annotated source file with samples\n", out);
	if (annotation->threshold)
		fprintf(out, " * Output %s with at least %g%% of the samples\n",
			annotation->summary ? "lines" : "functions", annotation->threshold);
	else if (!annotation->include_files && !annotation->exclude_files)
		fputs(" * Output all files\n", out);
	print_globs(out, "Output", annotation->include_files);
	print_globs(out, "Leave out", annotation->exclude_files);
}

static void print_events(const struct annotation *annotation)
{
	struct layout layout = { .profile = annotation->profile, .table = &annotation->table };
	AUTO_FREE char *text = NULL;
	size_t size;

	layout.out = or_die(open_memstream(&text, &size));
	print_heading(&layout);
	fclose(layout.out);
	for (char *rest = or_die(text); rest && *rest;)
		fprintf(annotation->out, " * %s\n", strsep(&rest, "\n"));
}

void print_preamble(const struct annotation *annotation)
{
	FILE *out = annotation->out;

	fputs("/* " PREAMBLE_MARK " ", out);
	for (const char *const *word = annotation->argv + 1; *word; word++) {
		print_cell(out, *word, 0);
		fputc(' ', out);
	}
	fputs("\n * \n", out);
	print_request(annotation);
	fputs(" * \n", out);
	print_events(annotation);
	fputs(" */\n", out);
}

/* Wider only where the total needs it, so that the colons stay in line. */
static int count_width(const struct annotation *annotation, size_t column)
{
	int width = COUNT_WIDTH;

	for (u64 total = annotation->table.root->counts[column]; total > 999999; total /= 10)
		width++;
	return width;
}

void print_counts(const struct annotation *annotation, const u64 *counts)
{
	for (size_t i = 0; i < annotation->table.columns.count; i++) {
		fprintf(annotation->out, "%s%*" PRIu64 " ", i ? " " : "",
			count_width(annotation, i), counts[i]);
		print_percent(annotation->out, counts[i], annotation->table.root->counts[i]);
	}
}

void print_margin(const struct annotation *annotation, const u64 *counts)
{
	FILE *out = annotation->out;

	if (counts) {
		print_counts(annotation, counts);
		fputc(' ', out);
	} else {
		for (size_t i = 0; i < annotation->table.columns.count; i++)
			fprintf(out, "%*s", count_width(annotation, i) + PERCENT_WIDTH + 2, "");
	}
	fputc(':', out);
}

void print_code(const struct annotation *annotation, const char *text)
{
	AUTO_FREE char *copy = or_die(strdup(text));

	for (char *rest = copy; rest;) {
		print_cell(annotation->out, strsep(&rest, "\t"), 0);
		if (rest)
			fputc('\t', annotation->out);
	}
}

void print_total(const struct annotation *annotation, const struct table_row *function)
{
	fputs(" /* ", annotation->out);
	print_cell(annotation->out, function->symbol->name, 0);
	fputs(" total: ", annotation->out);
	print_counts(annotation, function->counts);
	fputs(" */", annotation->out);
}

void add_counts(const struct annotation *annotation, u64 *sum, const u64 *counts)
{
	for (size_t i = 0; i < annotation->table.columns.count; i++)
		sum[i] += counts[i];
}
