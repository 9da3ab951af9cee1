// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up samples by source line, and lists whole files or the hottest lines. */
#include <inttypes.h>

#include "libquery/intern.h"
#include "libquery/selection.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/opannotate/annotate.h"

#define IMAGES_NAMED 3

/* A line that has samples or starts a function; with number 0, the whole file. */
struct line {
	const struct source_file *file;
	u32 number;
	bool sampled;
	VEC(const struct table_row *) functions; /* that start here */
	VEC(struct line *) lines;		 /* of a whole file */
	u64 counts[];
};

typedef VEC(struct line *) line_list;

struct tally {
	struct annotation *annotation;
	struct map lines;
	line_list files, sampled;
	VEC(const struct profile_image *) unplaced; /* images with samples that have no line */
	struct map seen_images;
	u64 *unplaced_counts;
	const struct profile_symbol *merged; /* the first that has no lines for that reason */
};

#define push_or_die(vec, item) (vec_push(vec, item) ? die("out of memory") : (void)0)

/* NOLINTBEGIN(bugprone-sizeof-expression): the items of every list here are pointers */

static struct line *line_at(struct tally *tally, const struct source_file *file, u32 number)
{
	size_t size = sizeof(struct line) + tally->annotation->table.columns.count * sizeof(u64);
	u64 key[] = { KEY_PTR(file), number };

	return or_die(intern_object(&tally->lines, key, sizeof(key), size));
}

static struct line *add_line(struct tally *tally, const struct source_file *file, u32 number)
{
	struct line *whole = line_at(tally, file, 0), *line = line_at(tally, file, number);

	if (!TAKE_AND_SET(whole->file, file))
		push_or_die(&tally->files, whole);
	if (!TAKE_AND_SET(line->file, file))
		push_or_die(&whole->lines, line);
	line->number = number;
	return line;
}

static void add_unplaced(struct tally *tally, const struct table_row *address)
{
	add_counts(tally->annotation, tally->unplaced_counts, address->counts);
	or_die(map_intern(&tally->seen_images, &address->image, sizeof(void *)));
	if (tally->seen_images.count > tally->unplaced.count)
		push_or_die(&tally->unplaced, address->image);
}

static void add_address(struct tally *tally, const struct table_row *address)
{
	struct annotation *annotation = tally->annotation;
	const struct profile_place *place = address->place;
	struct line *line;

	if (profile_is_unseen(place->symbol) || !file_is_wanted(annotation, place->file))
		return;
	if (!place->file) {
		add_unplaced(tally, address);
		if (!tally->merged && profile_symbol_merged(place->symbol))
			tally->merged = place->symbol;
		return;
	}
	line = add_line(tally, open_source(annotation, place->file, place->symbol), place->line);
	if (!TAKE_AND_SET(line->sampled, true))
		push_or_die(&tally->sampled, line);
	add_counts(annotation, line->counts, address->counts);
	add_counts(annotation, line_at(tally, line->file, 0)->counts, address->counts);
}

static void add_function(struct tally *tally, const struct table_row *function)
{
	struct annotation *annotation = tally->annotation;
	struct sym_line first = { 0 };
	struct line *line;

	vec_for_each(address, &function->parts)
		add_address(tally, *address);
	if (!annotation->summary)
		first = first_line_of(function->symbol);
	if (!first.file || !file_is_wanted(annotation, first.file))
		return;
	line = add_line(tally, open_source(annotation, first.file, function->symbol), first.line);
	push_or_die(&line->functions, function);
}

static void free_line(void *value)
{
	struct line *line = value;

	vec_free(&line->functions);
	vec_free(&line->lines);
	free(line);
}

static void tally_clear(struct tally *tally)
{
	map_clear(&tally->lines, free_line);
	map_clear(&tally->seen_images, NULL);
	vec_free(&tally->files);
	vec_free(&tally->sampled);
	vec_free(&tally->unplaced);
	free(tally->unplaced_counts);
}

static int by_number(const void *first, const void *second)
{
	return COMPARE((*(struct line *const *)first)->number,
		       (*(struct line *const *)second)->number);
}

static int hottest_first(const void *first, const void *second, void *table)
{
	const struct line *a = *(struct line *const *)first, *b = *(struct line *const *)second;

	for (size_t i = 0; i < ((struct table *)table)->columns.count; i++)
		if (a->counts[i] != b->counts[i])
			return COMPARE(b->counts[i], a->counts[i]);
	return strcmp(a->file->name, b->file->name) ?: COMPARE(a->number, b->number);
}

static void sort_by_heat(struct tally *tally, line_list *list)
{
	qsort_r(list->items, list->count, sizeof(struct line *), hottest_first,
		&tally->annotation->table);
}

static void print_line(const struct annotation *annotation, const struct line *line)
{
	const char *text = source_file_line(line->file, line->number);

	print_margin(annotation, line->sampled ? line->counts : NULL);
	if (text)
		print_code(annotation, text);
	else
		fprintf(annotation->out, "<line %" PRIu32 "%s>", line->number,
			line->file->path ? ", past the end of the file" : "");
	vec_for_each(function, &line->functions)
		print_total(annotation, *function);
	fputc('\n', annotation->out);
}

/* Of a file that was not found, only the lines that there is something to say about. */
static void print_lines(const struct annotation *annotation, struct line *whole)
{
	const struct source_file *file = whole->file;
	size_t next = 0;

	vec_sort(&whole->lines, by_number);
	for (u32 number = 1; number <= file->lines.count; number++) {
		if (next < whole->lines.count && whole->lines.items[next]->number == number)
			print_line(annotation, whole->lines.items[next++]);
		else
			print_line(annotation, &(struct line){ .file = file, .number = number });
	}
	while (next < whole->lines.count)
		print_line(annotation, whole->lines.items[next++]);
}

static void print_file_total(const struct annotation *annotation, const struct line *whole)
{
	FILE *out = annotation->out;

	fputs("/* \n * Total samples for file : \"", out);
	print_cell(out, whole->file->name, 0);
	fputs("\"\n * \n * ", out);
	print_counts(annotation, whole->counts);
	fputs("\n */\n", out);
}

/* The comments come last, so that line numbers are those of the source. */
static bool save_file(const struct annotation *annotation, struct line *whole)
{
	struct annotation to_file = *annotation;
	AUTO_FREE char *text = NULL;
	size_t size;

	to_file.out = or_die(open_memstream(&text, &size));
	print_lines(&to_file, whole);
	print_file_total(&to_file, whole);
	print_preamble(&to_file);
	if (fclose(to_file.out))
		die("out of memory");
	return save_listing(annotation, whole->file, text, size);
}

static bool save_files(struct tally *tally)
{
	bool saved = true;

	vec_for_each(whole, &tally->files)
		saved &= save_file(tally->annotation, *whole);
	return saved;
}

static void print_files(struct tally *tally)
{
	const struct annotation *annotation = tally->annotation;

	sort_by_heat(tally, &tally->files);
	vec_for_each(whole, &tally->files) {
		print_file_total(annotation, *whole);
		fputs("\n\n", annotation->out);
		print_lines(annotation, *whole);
	}
}

static void print_summary(struct tally *tally)
{
	const struct annotation *annotation = tally->annotation;
	const struct table *table = &annotation->table;

	sort_by_heat(tally, &tally->sampled);
	vec_for_each(item, &tally->sampled) {
		const struct line *line = *item;
		const char *text = source_file_line(line->file, line->number) ?: "";

		if (!table_reaches(table, line->counts, table->root->counts, annotation->threshold))
			continue;
		text += strspn(text, " \t");
		print_margin(annotation, line->counts);
		print_cell(annotation->out, line->file->path ?: line->file->name, 0);
		fprintf(annotation->out, ":%" PRIu32 ":%s", line->number, *text ? " " : "");
		print_code(annotation, text);
		fputc('\n', annotation->out);
	}
}

static void warn_of_unplaced(const struct tally *tally)
{
	const struct table *table = &tally->annotation->table;
	AUTO_FREE char *names = NULL;
	u64 count = 0, total = 0;
	size_t size;
	FILE *out;

	if (!tally->unplaced.count)
		return;
	for (size_t i = 0; i < table->columns.count; i++) {
		count += tally->unplaced_counts[i];
		total += table->root->counts[i];
	}
	out = or_die(open_memstream(&names, &size));
	for (size_t i = 0; i < MIN(tally->unplaced.count, IMAGES_NAMED); i++)
		fprintf(out, "%s%s", i ? ", " : "",
			profile_short_name(tally->unplaced.items[i]->name));
	if (tally->unplaced.count > IMAGES_NAMED)
		fprintf(out, " and %zu more", tally->unplaced.count - IMAGES_NAMED);
	fclose(out);
	complain("%" PRIu64 " of %" PRIu64 " samples have no source line, in %s", count, total,
		 names);
	if (tally->merged)
		complain(
			"merged functions, such as '%s', share their code and so have no lines of their own; try --assembly",
			tally->merged->name);
}

bool list_sources(struct annotation *annotation)
{
	CLEANUP(tally_clear)
	struct tally tally = {
		.annotation = annotation,
		.unplaced_counts = or_die(calloc(annotation->table.columns.count, sizeof(u64))),
	};

	vec_for_each(function, &annotation->table.root->parts)
		add_function(&tally, *function);
	warn_of_unplaced(&tally);
	if (!tally.sampled.count && !annotation->profile->accounts.stored)
		die("none of the CPU time was sampled, so it has no source lines");
	if (!tally.sampled.count && (annotation->include_files || !tally.unplaced.count))
		die("no samples are in the chosen files; --summary alone lists those that have some");
	if (!tally.sampled.count)
		die("there are no source lines to show; compile with -g, install debug information, or use --assembly");
	if (annotation->output_dir)
		return save_files(&tally);
	print_preamble(annotation);
	if (annotation->summary)
		print_summary(&tally);
	else
		print_files(&tally);
	return true;
}

/* NOLINTEND(bugprone-sizeof-expression) */
