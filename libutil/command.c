// SPDX-License-Identifier: GPL-2.0-or-later
/* Options and messages. */
#include "libutil/command.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "libutil/clock.h"
#include "libutil/date.h"
#include "libutil/text.h"
#include "libutil/units.h"

PRINTF(1, 0) static void vcomplain(const char *format, va_list args)
{
	AUTO_FREE char *escaped = NULL;
	char text[8192];

	vsnprintf(text, sizeof(text), format, args);
	escaped = text_escape(text, "");
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, escaped ?: "out of memory");
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

/* Prints the options between the two parts of @help, or in brief beside its first line. */
__attribute__((noreturn)) static void show_help(poptContext context, const char *help, bool brief)
{
	const char *rest = strstr(help, brief ? "\n" : "\n\n") ?: strchr(help, 0);
	AUTO_FREE char *head = strndup(help, rest - help);

	if (!head)
		die("out of memory");
	poptSetOtherOptionHelp(context, head);
	if (brief) {
		poptPrintUsage(context, stdout, 0);
	} else {
		poptPrintHelp(context, stdout, 0);
		fputs(*rest ? rest + 1 : "", stdout);
	}
	finish_output(stdout, "standard output");
	exit(EXIT_SUCCESS);
}

/* popt returns this, and an index into the lists, for an option that takes a list. */
#define FIRST_LIST 256
#define MAX_LISTS 16

struct lists {
	struct {
		char **variable;
		char *joined;
	} items[MAX_LISTS];
	int count;
};

static bool takes_list(const struct poptOption *option)
{
	return (option->argInfo & POPT_ARG_MASK) == POPT_ARG_STRING && option->argDescrip &&
	       (strstr(option->argDescrip, ",...") || !strcmp(option->argDescrip, "LIST"));
}

static void find_lists(struct poptOption *option, struct lists *lists)
{
	for (; option->longName || option->shortName || option->arg; option++) {
		if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE) {
			find_lists(option->arg, lists);
		} else if (takes_list(option) && lists->count < MAX_LISTS) {
			option->val = FIRST_LIST + lists->count;
			lists->items[lists->count++].variable = option->arg;
		}
	}
}

/* popt has just stored another value. */
static void extend_list(char **variable, char **joined)
{
	if (*joined && asprintf(variable, "%s,%s", *joined, *variable) < 0)
		die("out of memory");
	free(TAKE_AND_SET(*joined, strdup(*variable)));
}

/* Returns as poptGetNextOpt(). */
static int read_options(poptContext context, struct poptOption *options)
{
	struct lists lists = { 0 };
	int ret;

	find_lists(options, &lists);
	while ((ret = poptGetNextOpt(context)) >= FIRST_LIST && ret < FIRST_LIST + lists.count)
		extend_list(lists.items[ret - FIRST_LIST].variable,
			    &lists.items[ret - FIRST_LIST].joined);
	for (int i = 0; i < lists.count; i++)
		free(lists.items[i].joined);
	return ret;
}

const char **parse_options(int argc, const char **argv, struct poptOption *options,
			   const char *help, unsigned int flags)
{
	/* Static, since the returned arguments belong to the context. */
	static poptContext context;
	static const char *none[1];
	static int version;
	static struct poptOption common[] = {
		{ "help", '?', POPT_ARG_NONE, NULL, '?', "Show this text", NULL },
		{ "usage", 0, POPT_ARG_NONE, NULL, 'u', "Show only the options' names", NULL },
		{ "version", 'v', POPT_ARG_NONE, &version, 0, "Show the version", NULL },
		POPT_TABLEEND
	};
	static struct poptOption all[] = { { NULL, 0, POPT_ARG_INCLUDE_TABLE, NULL, 0, NULL, NULL },
					   { NULL, 0, POPT_ARG_INCLUDE_TABLE, common, 0,
					     "Help options:", NULL },
					   POPT_TABLEEND };
	int ret;

	all[0].arg = options;
	all[0].descrip = options->longName ? "Options:" : NULL; /* else they begin with a heading */
	context = poptGetContext(NULL, argc, argv, all, flags);
	ret = read_options(context, options);
	if (ret == '?' || ret == 'u')
		show_help(context, help, ret == 'u');
	if (ret != -1)
		die("%s: %s; see '%s --help'", poptBadOption(context, 0), poptStrerror(ret),
		    program_invocation_short_name);
	if (version) {
		printf("%s: oprofile %s\n", program_invocation_short_name, OPROFILE_VERSION);
		exit(EXIT_SUCCESS);
	}
	return poptGetArgs(context) ?: none;
}

u64 option_number(const char *option, const char *text, u64 least, u64 most)
{
	u64 value;

	if (parse_u64(text, 0, &value) || value < least || value > most)
		die("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least,
		    most, text);
	return value;
}

static void refuse_ambiguity(int ret, const char *option, const char *text, const struct error *why)
{
	if (ret == -ENOTUNIQ)
		die("%s '%s' is ambiguous: %s", option, text, why->text);
}

u64 option_duration(const char *option, const char *text, u64 least_ns, u64 most_ns)
{
	struct error why;
	u64 ns = 0;
	int ret = duration_parse(text, NSEC_PER_SEC, &ns, &why);

	refuse_ambiguity(ret, option, text, &why);
	if (ret || ns < least_ns || ns > most_ns)
		die("%s takes seconds from %g to %g, or as long with a unit, such as 2min; not '%s'",
		    option, (double)least_ns / NSEC_PER_SEC, (double)most_ns / NSEC_PER_SEC, text);
	return ns;
}

u64 option_size(const char *option, const char *text, u64 least, u64 most)
{
	struct error why;
	u64 bytes = 0;
	int ret = strncasecmp(text, "0x", 2) ? size_parse(text, &bytes, &why)
					     : parse_u64(text, 16, &bytes);

	refuse_ambiguity(ret, option, text, &why);
	if (ret || bytes < least || bytes > most)
		die("%s takes a number from %" PRIu64 " to %" PRIu64
		    ", or as many bytes with K or M; not '%s'",
		    option, least, most, text);
	return bytes;
}

u64 option_date(const char *option, const char *text)
{
	static u64 now;
	struct error why;
	u64 ns = 0;
	int ret;

	now = now ?: clock_ns(CLOCK_REALTIME);
	ret = text ? date_parse(text, now, &ns, &why) : 0;
	refuse_ambiguity(ret, option, text, &why);
	if (ret)
		die("%s takes a time such as 14:05, '10 min ago', yesterday or '2025-03-01 14:05:30', not '%s'",
		    option, text);
	return ns;
}

void finish_output(FILE *stream, const char *name)
{
	if (fflush(stream) || ferror(stream))
		die("cannot write to %s: %s", name, strerror(errno));
}
