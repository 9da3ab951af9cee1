// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate: the samples of a session beside source lines or instructions. */
#include "tools/common/flat_text.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/opannotate/annotate.h"

static int source, assembly, summary;
static char *output_dir, *threshold;
static char **search_dirs, **base_dirs, **include_files, **exclude_files, **objdump_params;

static struct poptOption options[] = {
	{ "source", 's', POPT_ARG_NONE, &source, 0, "List the sampled source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, &assembly, 0,
	  "Disassemble the sampled functions; with --source, show their lines too", NULL },
	{ "summary", 0, POPT_ARG_NONE, &summary, 0, "List only the sampled lines, hottest first",
	  NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold, 0,
	  "Leave out functions (with --summary, lines) below this share", "PERCENT" },
	{ "output-dir", 'o', POPT_ARG_STRING, &output_dir, 0,
	  "Write a listing for each source file below this folder", "DIR" },
	{ "search-dirs", 'd', POPT_ARG_ARGV, &search_dirs, 0,
	  "Look for moved sources in these folders", "DIR,..." },
	{ "base-dirs", 'b', POPT_ARG_ARGV, &base_dirs, 0,
	  "Replace these prefixes of source paths by the --search-dirs", "DIR,..." },
	{ "include-file", 0, POPT_ARG_ARGV, &include_files, 0, "Only these source files",
	  "GLOB,..." },
	{ "exclude-file", 0, POPT_ARG_ARGV, &exclude_files, 0, "Leave out these source files",
	  "GLOB,..." },
	{ "objdump-params", 0, POPT_ARG_ARGV, &objdump_params, 0,
	  "As for objdump: -M OPTIONS (such as -Mintel), -l, --show-raw-insn", "PARAMS" },
	SELECTION_OPTIONS,
	QUERY_OPTIONS,
	POPT_TABLEEND
};

/* The items of an option's comma-separated values, which are split in place; NULL if none. */
static const char **split_lists(char **lists)
{
	VEC(const char *) items = { 0 };

	for (; lists && *lists; lists++)
		for (char *rest = *lists, *item; (item = strsep(&rest, ","));)
			if (*item && vec_push(&items, item))
				die("out of memory");
	if (items.count && vec_push(&items, NULL))
		die("out of memory");
	return items.items;
}

static void refuse_conflicts(void)
{
	if (!source && !assembly && !summary)
		die("choose a listing: --source, --assembly, both, or --summary");
	if (summary && assembly)
		die("--summary and --assembly are different listings; choose one");
	if (output_dir && (assembly || summary))
		die("--output-dir holds copies of source files; for --%s, redirect standard output",
		    assembly ? "assembly" : "summary");
	if (output_dir && !*output_dir)
		die("--output-dir needs the name of a folder");
	if (objdump_params && !assembly)
		die("--objdump-params applies only to --assembly");
	if (base_dirs && !search_dirs)
		die("--base-dirs needs --search-dirs, to say where the sources are now");
}

static void read_options(struct annotation *annotation)
{
	refuse_conflicts();
	*annotation = (struct annotation){
		.sources.search_dirs = split_lists(search_dirs),
		.sources.base_dirs = split_lists(base_dirs),
		.source = source,
		.assembly = assembly,
		.summary = summary,
		.threshold = threshold ? option_percent("--threshold", threshold) : 0,
		.include_files = split_lists(include_files),
		.exclude_files = split_lists(exclude_files),
		.output_dir = output_dir,
		.out = stdout,
	};
	for (char **params = objdump_params; params && *params; params++)
		disassembly_style_add(&annotation->style, *params);
}

static void annotation_clear(struct annotation *annotation)
{
	table_clear(&annotation->table);
	source_search_clear(&annotation->sources);
	map_clear(&annotation->warned, NULL);
	free((void *)annotation->sources.search_dirs);
	free((void *)annotation->sources.base_dirs);
	free((void *)annotation->include_files);
	free((void *)annotation->exclude_files);
	free(annotation->style.options);
}

static int annotate(struct annotation *annotation, const struct profile *profile)
{
	struct table_options shape = {
		.by_symbol = true,
		.details = true,
		.threshold = summary ? 0 : annotation->threshold,
	};
	bool saved = true;

	require_samples(profile);
	annotation->profile = profile;
	annotation->sources.root = profile->query->search.root ?: profile->sessions.items->root;
	if (table_build(&annotation->table, profile, &shape))
		die(TOO_MANY_COLUMNS);
	if (!annotation->table.root->parts.count)
		die("no function reaches the threshold of %g%%", shape.threshold);
	choose_colour(annotation->out);
	if (assembly)
		list_assembly(annotation);
	else
		saved = list_sources(annotation);
	warn_of_missing(annotation);
	return close_output(stdout, NULL, profile) ?: !saved;
}

static const char help_text[] = QUERY_ARGUMENTS
	"\n"
	"Show samples beside source lines or instructions.\n\n"
	"Examples:\n"
	"  opannotate --summary -t 1            The hottest lines of everything\n"
	"  opannotate --source ./program        A program's source files\n"
	"  opannotate -s -a -i parse ./program  One function's instructions and lines\n";

int main(int argc, const char **argv)
{
	const char **words = parse_options(argc, argv, options, help_text, 0);
	CLEANUP(query_clear)
	struct profile_query query = {
		.detail = PROFILE_SYMBOLS,
		.places = PLACES_INNERMOST,
		.lines = !assembly,
		.merge = MERGE_LIB, /* a function is listed once, whoever ran it */
	};
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(annotation_clear) struct annotation annotation = { 0 };

	read_options(&annotation);
	annotation.argv = argv;
	profile = load_profile(&query, words);
	return annotate(&annotation, profile);
}
