// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses and opens source files, and says what is doubtful about them. */
#include <fnmatch.h>

#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/opannotate/annotate.h"

/* A profile through the C library lacks hundreds of files. */
#define MISSING_NAMED 3

static bool matches(const char *const *globs, const char *name)
{
	for (; name && *globs; globs++)
		if (!fnmatch(*globs, name, 0) || !fnmatch(*globs, basename(name), 0))
			return true;
	return false;
}

bool file_is_wanted(const struct annotation *annotation, const char *name)
{
	return (!annotation->include_files || matches(annotation->include_files, name)) &&
	       !(annotation->exclude_files && matches(annotation->exclude_files, name));
}

struct sym_line first_line_of(const struct profile_symbol *symbol)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	size_t count;

	if (!symbol->contents)
		return (struct sym_line){ 0 };
	count = sym_image_inlined(symbol->contents, symbol->offset, chain);
	return count ? chain[count - 1].call : sym_image_line(symbol->contents, symbol->offset);
}

/* True once for each @file and @about. */
static bool is_news(struct annotation *annotation, const struct source_file *file,
		    const void *about)
{
	const void *key[] = { file, about };
	size_t known = annotation->warned.count;

	or_die(map_intern(&annotation->warned, key, sizeof(key)));
	return annotation->warned.count > known;
}

const struct source_file *open_source(struct annotation *annotation, const char *name,
				      const struct profile_symbol *symbol)
{
	const struct source_file *file =
		or_die((void *)source_file_of(&annotation->sources, name, symbol));

	if (!file->path && is_news(annotation, file, NULL) &&
	    annotation->nr_missing++ < MISSING_NAMED)
		complain("no text for %s: %s", name, file->problem);
	if (file->guessed && is_news(annotation, file, NULL))
		complain("%s is gone; showing %s in its place", name, file->path);
	if (source_file_is_newer(file, &(struct profile_place){ .symbol = symbol }) &&
	    is_news(annotation, file, symbol->image))
		complain("%s is newer than the %s that ran, so a line may have been edited",
			 file->path, profile_short_name(symbol->image->name));
	return file;
}

void warn_of_missing(const struct annotation *annotation)
{
	if (annotation->nr_missing > MISSING_NAMED)
		complain("no text for %zu more", annotation->nr_missing - MISSING_NAMED);
	if (annotation->nr_missing)
		complain("if you have the sources, name their folders with --search-dirs");
}
