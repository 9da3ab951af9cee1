/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the listings of opannotate share. Their functions die on failure. */
#pragma once

#include "libquery/source/file.h"
#include "libquery/view/flat.h"
#include "libsym/dwarf/lines.h"
#include "tools/opannotate/disassembler.h"

struct annotation {
	const struct profile *profile;
	struct table table; /* by symbol, with details */
	struct source_search sources;
	struct map warned; /* of source files */
	size_t nr_missing; /* of those */

	const char *const *argv;
	bool source, assembly, summary;
	double threshold;
	const char *const *include_files, *const *exclude_files; /* globs; NULL if not given */
	const char *output_dir;
	struct disassembly_style style;

	FILE *out;
};

/* listing.c */

/* The comment that says what was asked for, and what each column counts. */
void print_preamble(const struct annotation *annotation);

/* Each column's count and share, with spaces between. */
void print_counts(const struct annotation *annotation, const u64 *counts);

/* What every line starts with, up to its colon. @counts is NULL for a line without samples. */
void print_margin(const struct annotation *annotation, const u64 *counts);

/* Escaped, but for its tabs. */
void print_code(const struct annotation *annotation, const char *text);

/* The comment that ends a function's first line. */
void print_total(const struct annotation *annotation, const struct table_row *function);

void add_counts(const struct annotation *annotation, u64 *sum, const u64 *counts);

/* files.c */

/* Whether --include-file and --exclude-file let it through. @name is NULL if it is not known. */
bool file_is_wanted(const struct annotation *annotation, const char *name);

/* The line that a function's code starts with, in the function itself. */
struct sym_line first_line_of(const struct profile_symbol *symbol);

/* Finds a source file of @symbol, and says once if it is missing, was guessed or is too new. */
const struct source_file *open_source(struct annotation *annotation, const char *name,
				      const struct profile_symbol *symbol);

/* Says how many missing files open_source() kept quiet about. */
void warn_of_missing(const struct annotation *annotation);

/* output.c */

/* Saves the listing of @file below the output folder, or says why not and returns false. */
bool save_listing(const struct annotation *annotation, const struct source_file *file,
		  const char *text, size_t size);

/* source.c and assembly.c; the first returns false if a listing could not be saved. */
bool list_sources(struct annotation *annotation);
void list_assembly(struct annotation *annotation);

/* How a listing is known for one, so that it may be replaced. */
#define PREAMBLE_MARK "\n * Command line: opannotate"
