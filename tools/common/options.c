// SPDX-License-Identifier: GPL-2.0-or-later
/* From the command line to a loaded profile, and where the result goes. */
#include "tools/common/options.h"

#include <math.h>

#include "libsym/debug/debuginfod.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"
#include "tools/common/time_args.h"

static char *session_dir, *since, *until, *image_path, *root, *demangle, *verbose;
static char **merge, **include_symbols, **exclude_symbols;
static int exclude_dependent;

struct poptOption query_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, &session_dir, 0,
	  "Where the recorder wrote (default: ./oprofile_data, else /var/lib/oprofile)", "DIR" },
	{ "since", 0, POPT_ARG_STRING, &since, 0,
	  "Only samples from then on: 14:05, '10 min ago', 2025-03-01", "TIME" },
	{ "until", 0, POPT_ARG_STRING, &until, 0, "Only samples from before then", "TIME" },
	{ "image-path", 'p', POPT_ARG_STRING, &image_path, 0,
	  "Also look for images in these folders", "DIR,..." },
	{ "root", 'R', POPT_ARG_STRING, &root, 0, "Look for images below this folder", "DIR" },
	{ "demangle", 'D', POPT_ARG_STRING, &demangle, 0,
	  "Demangle C++ and Rust (default: normal); smart shortens the standard library's names",
	  "none|normal|smart" },
	{ "verbose", 'V', POPT_ARG_STRING, &verbose, 0,
	  "Say which sessions and images were read; any LIST means all", "LIST" },
	POPT_TABLEEND
};

struct poptOption selection_options[] = {
	{ "merge", 'm', POPT_ARG_ARGV, &merge, 0,
	  "Add up what was recorded separately: cpu, lib, tid, tgid, unitmask or all", "WHAT,..." },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, &exclude_dependent, 0,
	  "Leave out the libraries and kernel code that a program used", NULL },
	{ "include-symbols", 'i', POPT_ARG_ARGV, &include_symbols, 0,
	  "Only samples in these functions", "GLOB,..." },
	{ "exclude-symbols", 'e', POPT_ARG_ARGV, &exclude_symbols, 0,
	  "Leave out samples in these functions", "GLOB,..." },
	POPT_TABLEEND
};

static unsigned int merge_flag(const char *name)
{
	static const struct {
		const char *name;
		unsigned int flag;
	} flags[] = {
		{ "cpu", MERGE_CPU },
		{ "lib", MERGE_LIB },
		{ "tid", MERGE_TID },
		{ "tgid", MERGE_TGID },
		{ "unitmask", MERGE_UNIT_MASK },
		{ "all", ~0U },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (!strcasecmp(flags[i].name, name))
			return flags[i].flag;
	die("--merge takes cpu, lib, tid, tgid, unitmask or all, not '%s'", name);
}

static unsigned int parse_merge(char **lists)
{
	unsigned int flags = 0;

	for (; lists && *lists; lists++)
		for (char *rest = strdupa(*lists); rest;)
			flags |= merge_flag(strsep(&rest, ","));
	return flags;
}

/* Negative if it is none. */
static double parse_percent(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	return end > text && (!*end || !strcmp(end, "%")) && isfinite(percent) ? percent : -1;
}

double option_percent(const char *option, const char *text)
{
	double percent = parse_percent(text);

	if (percent < 0 || percent > 100)
		die("%s takes a percentage from 0 to 100, not '%s'", option, text);
	return percent;
}

double option_growth(const char *option, const char *text)
{
	double percent = parse_percent(text);

	if (percent < 0)
		die("%s takes a percentage of 0 or more, not '%s'", option, text);
	return percent;
}

static bool wants_demangling(void)
{
	if (!demangle || !strcasecmp(demangle, "normal") || !strcasecmp(demangle, "smart"))
		return true;
	if (strcasecmp(demangle, "none"))
		die("--demangle takes none, normal or smart, not '%s'", demangle);
	return false;
}

const char **split_folders(char *list)
{
	const char **folders = or_die(calloc((list ? strlen(list) : 0) + 1, sizeof(char *)));
	size_t count = 0;

	for (const char *folder; (folder = strsep(&list, ","));)
		if (*folder)
			folders[count++] = folder;
	return folders;
}

static void add_symbols(struct spec *spec, enum spec_tag tag, char **lists)
{
	struct error error;

	for (; lists && *lists; lists++)
		if (spec_add_list(spec, tag, *lists, &error))
			die("%s", error.text);
}

static void say(const char *message)
{
	complain("%s", message);
}

void complete_query(struct profile_query *query, const char **words)
{
	static const char **folders;
	struct error error;

	debuginfod_report_to(say);
	folders = folders ?: split_folders(image_path);
	query->session_dir = session_dir;
	query->since_ns = option_date("--since", since);
	query->until_ns = option_date("--until", until);
	if (until && query->since_ns >= query->until_ns)
		die("--since (%s) is not before --until (%s)", moment_format(query->since_ns).text,
		    moment_format(query->until_ns).text);
	query->merge |= parse_merge(merge);
	query->exclude_dependent |= exclude_dependent;
	query->short_names = demangle && !strcasecmp(demangle, "smart");
	query->search = (struct sym_search){
		.root = root,
		.image_path = folders,
		.demangle = wants_demangling(),
	};
	for (; *words; words++)
		if (spec_add(&query->spec, *words, &error))
			die("%s", error.text);
	add_symbols(&query->spec, SPEC_SYMBOL, include_symbols);
	add_symbols(&query->spec, SPEC_NOT_SYMBOL, exclude_symbols);
	if ((include_symbols || exclude_symbols) && query->detail == PROFILE_IMAGES)
		die("--%sclude-symbols applies to symbols; add --symbols",
		    include_symbols ? "in" : "ex");
}

static void list_sources(const struct profile *profile)
{
	vec_for_each(session, &profile->sessions)
		complain("session %s", session->path);
	complain("read %zu epochs", profile->epochs.count);
	vec_for_each(image, &profile->images)
		complain("image %s %s", (*image)->name, (*image)->build);
}

struct profile *load_quietly(const struct profile_query *query)
{
	struct profile *profile;
	struct error error;

	if (profile_load(&profile, query, &error))
		die("%s", error.text);
	return profile;
}

void warn_of_problems(const struct profile *profile)
{
	if (verbose)
		list_sources(profile);
	vec_for_each(damage, &profile->damage)
		complain("skipped: %s", *damage);
	vec_for_each(image, &profile->images)
		if ((*image)->problem)
			complain("%s%s", (*image)->problem,
				 (*image)->one_row ? "" : "; showing offsets");
	warn_of_losses(&profile->accounts);
	warn_of_counters(profile);
}

struct profile *load_query(const struct profile_query *query)
{
	struct profile *profile = load_quietly(query);

	warn_of_problems(profile);
	warn_of_scope(profile);
	return profile;
}

struct profile *load_profile(struct profile_query *query, const char **words)
{
	complete_query(query, words);
	return load_query(query);
}

FILE *open_output(const char *path)
{
	static char buffer[256 << 10]; /* stdio's own takes a system call for each page */
	FILE *out = path ? fopen(path, "we") : stdout;

	if (!out)
		die("cannot write to %s: %s", path, strerror(errno));
	if (!isatty(fileno(out)))
		setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	return out;
}

int close_output(FILE *out, const char *path, const struct profile *profile)
{
	finish_output(out, path ?: "standard output");
	if (path && fclose(out))
		die("cannot write to %s: %s", path, strerror(errno));
	return profile->damage.count ? EXIT_FAILURE : EXIT_SUCCESS;
}
