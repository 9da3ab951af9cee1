// SPDX-License-Identifier: GPL-2.0-or-later
/* opexport: writes the stacks of a session as a page, or in a format that other tools read. */
#include "libquery/diff/missing.h"
#include "tools/common/baseline.h"
#include "tools/common/format.h"
#include "tools/common/heap.h"
#include "tools/common/losses.h"
#include "tools/common/options.h"
#include "tools/opexport/common.h"
#include "tools/opexport/export.h"
#include "tools/opexport/legacy/session.h"
#include "tools/opexport/progress.h"

/* Arcs are read only to say that they are left out. */
#define WHOLE_STACKS .detail = PROFILE_STACKS, .whole_processes = true, .arcs = true
#define STACKS_OF_PROGRAMS WHOLE_STACKS, .merge = MERGE_CPU | MERGE_TGID

static const struct format {
	const char *name;
	const char *endings[4];	    /* of the files that can only be in this format */
	struct profile_query query; /* what it needs to know, before the options add to that */
	bool binary;
	bool several_events;
	bool compares;
	bool untitled;
	/* One of these two. The second does its own loading, and returns the exit status. */
	void (*write)(FILE *out, const struct export_job *job);
	int (*write_folder)(const char *path, struct profile_query *query);
} formats[] = {
	{
		.name = "html",
		.endings = { ".html", ".htm" },
		.query = { WHOLE_STACKS, .merge = MERGE_CPU | MERGE_TID, .places = PLACES_INNERMOST,
			   .lines = true, .by_epoch = true },
		.several_events = true,
		.compares = true,
		.write = write_html,
	},
	{
		.name = "svg",
		.endings = { ".svg" },
		.query = { STACKS_OF_PROGRAMS },
		.write = write_svg,
	},
	{
		.name = "pprof",
		.endings = { ".pb.gz", ".pprof" },
		.query = { WHOLE_STACKS, .places = PLACES_ALL, .lines = true, .inlined = true },
		.binary = true,
		.several_events = true,
		.write = write_pprof,
	},
	{
		.name = "callgrind",
		.endings = { ".callgrind", "callgrind.out" },
		.query = { STACKS_OF_PROGRAMS, .places = PLACES_ALL, .lines = true },
		.several_events = true,
		.write = write_callgrind,
	},
	{
		.name = "speedscope",
		.endings = { ".speedscope.json" },
		.query = { STACKS_OF_PROGRAMS },
		.several_events = true,
		.write = write_speedscope,
	},
	{
		.name = "folded",
		.endings = { ".folded", ".collapsed" },
		.query = { STACKS_OF_PROGRAMS },
		.untitled = true,
		.write = write_folded,
	},
	{
		.name = "oprofile",
		.query = { .detail = PROFILE_IMAGES, .whole_processes = true },
		.write_folder = write_oprofile,
	},
};

static char *format_name, *output, *diff, *title, *search_dirs;
static int inlined, source;

static struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, &format_name, 0, NULL, "FORMAT" },
	{ "output", 'o', POPT_ARG_STRING, &output, 0, "Write here, not to standard output",
	  "FILE" },
	{ "inline", 0, POPT_ARG_NONE, &inlined, 0, "Give inlined functions frames of their own",
	  NULL },
	{ "title", 0, POPT_ARG_STRING, &title, 0, "The heading (default: the busiest program)",
	  "TEXT" },
	{ "diff", 0, POPT_ARG_STRING, &diff, 0,
	  "For html: compare with this earlier session, such as 'previous'", "SESSION" },
	{ "source", 0, POPT_ARG_VAL, &source, 1,
	  "For html: include the text of the hot source lines", NULL },
	{ "no-source", 0, POPT_ARG_VAL, &source, 0, "For html: leave it out (the default)", NULL },
	{ "search-dirs", 0, POPT_ARG_STRING, &search_dirs, 0,
	  "With --source: also look for source files in these folders", "DIR,..." },
	QUERY_OPTIONS,
	POPT_TABLEEND
};

static const char *format_names(void)
{
	static char names[128];
	char *end = names;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		end = stpcpy(stpcpy(end, i ? "|" : ""), formats[i].name);
	return names;
}

/* A new string, for --help. */
static char *describe_formats(void)
{
	char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	fputs("What to write, if the output's name does not say:", out);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		fprintf(out, "%s %s (%s)", i ? "," : "", formats[i].name,
			formats[i].endings[0] ?: "a folder");
	fclose(out);
	return or_die(text);
}

static bool suits(const struct format *format, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(format->endings) && format->endings[i]; i++) {
		size_t size = strlen(format->endings[i]);

		if (strlen(path) >= size && !strcasecmp(strchr(path, 0) - size, format->endings[i]))
			return true;
	}
	return false;
}

static const struct format *choose_format(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (format_name ? !strcasecmp(formats[i].name, format_name)
				: suits(&formats[i], output ?: ""))
			return &formats[i];
	if (format_name)
		die("--format takes %s, not '%s'", format_names(), format_name);
	if (output)
		die("the name '%s' does not say what to write; add --format=%s", output,
		    format_names());
	die("say what to write with --output=FILE.html, or --format=%s", format_names());
}

static void check_output(const struct format *format)
{
	if (output)
		return;
	if (format->write_folder)
		die("--format=%s writes a folder; name it with --output", format->name);
	if (!isatty(STDOUT_FILENO))
		return;
	if (format->binary)
		die("--format=%s is not text, and this is a terminal; add --output=FILE%s",
		    format->name, format->endings[0]);
	hide_progress();
}

static void require_one_event(const struct profile *profile)
{
	size_t count = 0;

	vec_for_each(event, &profile->events)
		count += (*event)->selected > 0;
	if (count > 1)
		die("samples of different events cannot be added up; choose one of %s",
		    describe_events(profile, true));
}

static void show_reading(size_t done, size_t total)
{
	show_progress("reading epochs", done, total);
}

static void require_comparable(const struct profile *baseline, const struct profile *profile)
{
	bool shared = false;
	struct error error;

	vec_for_each(event, &profile->events) {
		const struct run runs[] = { { baseline, same_event(baseline, *event) },
					    { profile, *event } };

		if (!(*event)->selected || !runs[0].event)
			continue;
		if (runs_check(runs, &error))
			die("%s", error.text);
		shared = true;
	}
	if (!shared)
		die("nothing to compare: %s has %s, but %s has %s", profile->path,
		    describe_events(profile, true), baseline->path,
		    describe_events(baseline, true));
}

/* The same selection of all of another session. @query must last as long as the result. */
static struct profile *load_comparable(const struct profile *profile, struct profile_query *query,
				       const char **words)
{
	struct profile *baseline;

	*query = (struct profile_query){
		STACKS_OF_PROGRAMS,
		.inlined = profile->query->inlined,
		.progress = show_reading,
	};
	baseline = load_baseline(query, diff, words);
	warn_of_scope(baseline);
	require_samples(baseline);
	require_comparable(baseline, profile);
	return baseline;
}

static int write_profile(const struct format *format, const struct profile *profile,
			 const struct profile *baseline)
{
	const char *program = format->untitled ? "" : profile_short_name(busiest_program(profile));
	AUTO_FREE char *heading = printable(title ?: *program ? program : "Kernel");
	AUTO_FREE const char **folders = split_folders(search_dirs);
	CLEANUP(notes_free) note_list notes = notes_of_coverage(profile);
	struct export_job job = { profile, baseline, notes, heading, source, folders };
	FILE *out = open_output(output);

	format->write(out, &job);
	return close_output(out, output, profile);
}

/* It frees nothing, since that took a tenth of the time. */
__attribute__((noreturn)) static void
write_file(const struct format *format, const struct profile_query *query, const char **words)
{
	struct profile *profile = load_query(query), *baseline = NULL;
	struct profile_query baseline_query;

	require_samples(profile);
	if (!format->several_events)
		require_one_event(profile);
	if (profile->arcs.count)
		complain(
			"the original's call graph has arcs but no stacks; exporting flat samples");
	if (diff)
		baseline = load_comparable(profile, &baseline_query, words);
	exit(write_profile(format, profile, baseline));
}

static const char help_text[] = QUERY_ARGUMENTS
	"\n"
	"Write a profile as a web page, a flame graph or input for other tools.\n\n"
	"Examples:\n"
	"  opexport -o profile.html               A page that needs no server\n"
	"  opexport --source -o profile.html      The same, with the hot source lines\n"
	"  opexport --diff=previous -o diff.html  A page against the run before\n"
	"  opexport --format=folded               Stacks, one a line\n";

int main(int argc, const char **argv)
{
	CLEANUP(query_clear) struct profile_query query = { 0 };
	const struct format *format;
	const char **words;

	prepare_heap();
	options[0].descrip = describe_formats();
	words = parse_options(argc, argv, options, help_text, 0);
	format = choose_format();
	if (diff && !format->compares)
		die("--format=%s cannot show a difference; --diff needs --format=html",
		    format->name);
	if (source && format->write != write_html)
		die("--format=%s has no place for source text; --source needs --format=html",
		    format->name);
	if (search_dirs && !source)
		complain("--search-dirs has no effect without --source");
	check_output(format);
	query = format->query;
	query.inlined |= inlined;
	/* No process is in both sessions. */
	query.merge |= diff ? MERGE_TGID : 0;
	query.progress = show_reading;
	complete_query(&query, words);
	if (format->write_folder)
		return format->write_folder(output, &query);
	write_file(format, &query, words);
}
