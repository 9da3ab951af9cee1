// SPDX-License-Identifier: GPL-2.0-or-later
/* The sheet of a function's source lines. Debug information is read only for this one function. */
#include "libsym/dwarf/lines.h"

#include <inttypes.h>

#include "libquery/source/file.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/optop/view.h"

#define CONTEXT_LINES 3
#define TAB_WIDTH 8

struct spot {
	const struct profile_place *place;
	struct sym_line at; /* without a file, the address tells spots apart */
	u64 count;
};

typedef VEC(struct spot) spot_list;

static struct sym_line line_of(const struct profile_place *place)
{
	const struct profile_symbol *symbol = place->symbol;

	if (!symbol->contents)
		return (struct sym_line){ 0 };
	return sym_image_line(symbol->contents, symbol->offset + (place->vma - symbol->vma));
}

static int by_line(const void *first, const void *second)
{
	const struct spot *a = first, *b = second;

	if (!a->at.file || !b->at.file)
		return COMPARE(!a->at.file, !b->at.file) ?: COMPARE(a->place->vma, b->place->vma);
	return strcmp(a->at.file, b->at.file) ?: COMPARE(a->at.line, b->at.line);
}

static spot_list collect(const hit_list *hits)
{
	spot_list spots = { 0 };
	size_t kept = 0;

	vec_for_each(hit, hits) {
		const struct profile_place *place = hit->stack->place;

		if (vec_push(&spots, (struct spot){ place, line_of(place), hit->stack->count }))
			die("out of memory");
	}
	vec_sort(&spots, by_line);
	vec_for_each(spot, &spots) {
		if (kept && !by_line(&spots.items[kept - 1], spot))
			spots.items[kept - 1].count =
				db_sum(spots.items[kept - 1].count, spot->count);
		else
			spots.items[kept++] = *spot;
	}
	spots.count = kept;
	return spots;
}

static void add_line(struct sheet *sheet, const struct source_file *file, u32 line, u64 count)
{
	const char *text = source_file_line(file, line) ?: "";
	char expanded[512];
	size_t length = 0;

	for (; *text && length + TAB_WIDTH < sizeof(expanded); text++) {
		do
			expanded[length++] = *text == '\t' ? (char)' ' : *text;
		while (*text == '\t' && length % TAB_WIDTH);
	}
	sheet_add(sheet, count, NULL, sheet_text("%5u  %.*s", line, (int)length, expanded));
}

static const char *caveat_of(const struct source_file *file, const struct profile_place *place)
{
	if (!file->path)
		return file->problem;
	return source_file_is_newer(file, place) ? "it is newer than the binary" : NULL;
}

/* The spots from @first up to @end are in one file. */
static void add_file(struct sheet *sheet, struct source_search *search, const struct spot *first,
		     const struct spot *end)
{
	const struct source_file *file = or_die(
		(void *)source_file_of(search, first->at.file, place_function(first->place)));
	const char *caveat = caveat_of(file, first->place);
	u64 shown = 0;

	sheet_add(sheet, 0, NULL,
		  sheet_text("%s%s%s", file->path ?: file->name, caveat ? ": " : "", caveat ?: ""));
	for (const struct spot *spot = first; spot < end; spot++) {
		u64 line = spot->at.line, next = spot + 1 < end ? spot[1].at.line : UINT64_MAX;
		u64 from = MAX(shown + 1, line - MIN(line, CONTEXT_LINES));

		if (file->path && shown && from > shown + 1)
			sheet_add(sheet, 0, NULL, sheet_text("  ..."));
		for (shown = from; shown < MIN(next, line + CONTEXT_LINES + 1); shown++)
			if (shown == line || source_file_line(file, shown))
				add_line(sheet, file, shown, shown == line ? spot->count : 0);
		shown--;
	}
}

void sheet_add_lines(struct sheet *sheet, const hit_list *hits, const struct profile_query *query)
{
	CLEANUP(source_search_clear) struct source_search search = { .root = query->search.root };
	spot_list spots = collect(hits);
	size_t at = 0;

	for (size_t end = 0; at < spots.count && spots.items[at].at.file; at = end) {
		while (end < spots.count && spots.items[end].at.file &&
		       !strcmp(spots.items[end].at.file, spots.items[at].at.file))
			end++;
		add_file(sheet, &search, &spots.items[at], &spots.items[end]);
	}
	if (at < spots.count)
		sheet_add(sheet, 0, NULL, sheet_text("by address, for want of debug information:"));
	for (; at < spots.count; at++)
		sheet_add(sheet, spots.items[at].count, NULL,
			  sheet_text("  0x%" PRIx64, spots.items[at].place->vma));
	for (size_t i = 0; i < sheet->rows.count; i++)
		if (sheet->rows.items[i].count > sheet->rows.items[sheet->hottest].count)
			sheet->hottest = i;
	vec_free(&spots);
}
