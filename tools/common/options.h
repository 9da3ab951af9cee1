/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every report and export does first: take the same options, load a profile, and warn. */
#pragma once

#include "libquery/profile.h"
#include "libutil/command.h"

#define QUERY_ARGUMENTS "[OPTION...] [session:NAME] [event:NAME] [comm:NAME] [IMAGE...]"

extern struct poptOption query_options[], selection_options[];

/* --session-dir, --since, --until, --image-path, --root, --demangle and --verbose */
#define QUERY_OPTIONS                                              \
	{                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, query_options, 0, \
			"Finding samples and symbols:", NULL       \
	}

/* --merge, --exclude-dependent, --include-symbols and --exclude-symbols */
#define SELECTION_OPTIONS                                              \
	{                                                              \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, selection_options, 0, \
			"Choosing among them:", NULL                   \
	}

/*
 * Completes @query from those options and the profile specification @words, or dies. A query lasts
 * as long as its profile; release it with query_clear().
 */
void complete_query(struct profile_query *query, const char **words);

static inline void query_clear(struct profile_query *query)
{
	spec_clear(&query->spec);
}

/* Loads a completed query, or dies. Says on standard error what is missing or unnamed. */
struct profile *load_query(const struct profile_query *query);

/* The same in steps, but for warn_of_scope(), which a heading can take the place of. */
struct profile *load_quietly(const struct profile_query *query);
void warn_of_problems(const struct profile *profile);

/* complete_query() and load_query() in one. */
struct profile *load_profile(struct profile_query *query, const char **words);

/* Splits "DIR,..." or NULL in place, into a new array that ends with NULL. */
const char **split_folders(char *list);

/* A number from 0 to 100, with or without its sign, or dies. */
double option_percent(const char *option, const char *text);

/* The same with no upper limit. */
double option_growth(const char *option, const char *text);

/* Dies, saying why, if the profile is empty. */
void require_samples(const struct profile *profile);

/* A new string with the words that select each event, for messages. */
char *describe_events(const struct profile *profile, bool selected_only);

/* Opens @path, or with NULL standard output; dies if it cannot. Call it only once. */
FILE *open_output(const char *path);

/* Closes it likewise, and returns the command's exit status. */
int close_output(FILE *out, const char *path, const struct profile *profile);
