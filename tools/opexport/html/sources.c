// SPDX-License-Identifier: GPL-2.0-or-later
/* The source text that a page carries: the lines that have samples, and a few around each. */
#include "libquery/source/file.h"
#include "libutil/text.h"
#include "tools/opexport/html/page.h"

#define CONTEXT_LINES 2
#define MAX_LINE_BYTES 240
#define TAB_WIDTH 8

/* Tabs become spaces first, since they would be escaped. */
static struct json_object *line_text(const char *raw)
{
	char text[MAX_LINE_BYTES + TAB_WIDTH];
	AUTO_FREE char *escaped = NULL;
	size_t size = 0;

	for (; *raw && size < MAX_LINE_BYTES; raw++) {
		do
			text[size++] = *raw == '\t' ? ' ' : *raw;
		while (*raw == '\t' && size % TAB_WIDTH);
	}
	text[size] = '\0';
	escaped = or_die(text_escape(text, ""));
	return json_object_new_string(escaped);
}

static void add_lines(struct json_object *texts, const struct source_file *file, u32 middle)
{
	for (int step = -CONTEXT_LINES; step <= CONTEXT_LINES; step++) {
		const char *raw = source_file_line(file, middle + step);
		char key[sizeof("4294967295")];

		snprintf(key, sizeof(key), "%u", middle + step);
		if (raw && !json_object_object_get(texts, key))
			json_set(texts, key, line_text(raw));
	}
}

static const char *doubt_about(const struct source_file *file, const struct profile_place *place)
{
	if (!file->path)
		return file->problem;
	if (source_file_is_newer(file, place))
		return "it is newer than the binary, so its lines may have moved";
	return file->guessed ? "it was found elsewhere by its name, and may be another version"
			     : NULL;
}

static struct json_object *new_source(const struct source_file *file,
				      const struct profile_place *place)
{
	struct json_object *source = or_die(json_object_new_object());
	const char *doubt = doubt_about(file, place);

	if (doubt)
		json_set(source, "doubt", json_name(doubt));
	json_set(source, "lines", json_object_new_object());
	return source;
}

struct json_object *page_sources(const struct page *page)
{
	struct json_object *sources = or_die(json_object_new_object());
	CLEANUP(source_search_clear)
	struct source_search search = {
		.search_dirs = page->job->source_dirs,
		.root = page->job->profile->query->search.root,
	};

	for (size_t i = 0; page->job->source && i < page->places.count; i++) {
		const struct page_line *line = page->lines.keys.items[i];
		const struct profile_place *place = page->places.items[i];
		const struct source_file *file = or_die((void *)source_file_find(&search, place));
		char key[sizeof("4294967295")];
		struct json_object *source;

		snprintf(key, sizeof(key), "%u", line->file);
		source = json_object_object_get(sources, key)
				 ?: json_set(sources, key, new_source(file, place));
		add_lines(json_object_object_get(source, "lines"), file, line->line);
	}
	return sources;
}
