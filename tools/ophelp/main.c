// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp: lists the events, and checks event specifications for people and for opcontrol. */
#include <inttypes.h>
#include <string.h>

#include "events/event.h"
#include "events/terms.h"
#include "libutil/command.h"
#include "libutil/vec.h"
#include "tools/ophelp/listing.h"

#define MAX_DEPTH 1024
#define SPEC "NAME[:COUNT[:UNITMASK[:KERNEL[:USER[:PRECISE]]]]]"

/* Each is a bit, so that two of them in one call can be told from either. */
enum query {
	QUERY_CHECK = 1 << 0,
	QUERY_UNIT_MASK = 1 << 1,
	QUERY_EXTRA = 1 << 2,
	QUERY_NORMALIZE = 1 << 3,
	QUERY_COUNTERS = 1 << 4,
	QUERY_ENCODE = 1 << 5,
	QUERY_DECODE = 1 << 6,
	/* These take no event. */
	QUERY_CPU_TYPE = 1 << 7,
	QUERY_DEFAULT = 1 << 8,
	QUERY_TYPES = 1 << 9,
};

#define QUERIES_OF_SETS (QUERY_CHECK | QUERY_NORMALIZE | QUERY_COUNTERS)

static int query, ignore_count, xml;
static char *cpu_type, *depth, *pattern;
static const char **maps;
static VEC(struct event) events;

#define QUERY(name, letter, bit, help)                              \
	{                                                           \
		name, letter, POPT_BIT_SET, &query, bit, help, NULL \
	}

static struct poptOption options[] = {
	{ "search", 's', POPT_ARG_STRING, &pattern, 0,
	  "List the events that have this in a name or description", "TEXT" },
	{ "xml", 'X', POPT_ARG_NONE, &xml, 0, "List in XML", NULL },
	{ "cpu-type", 'c', POPT_ARG_STRING, &cpu_type, 0,
	  "Use the events of this CPU type, not this machine's", "TYPE" },
	{ "map-events", 0, POPT_ARG_ARGV, &maps, 0,
	  "Add the events of a file of 'name encoding' lines, a JSON file or a folder of those",
	  "FILE" },
	QUERY("list-cpu-types", 0, QUERY_TYPES, "Show the CPU types"),
	QUERY("get-cpu-type", 'r', QUERY_CPU_TYPE, "Show the CPU type"),
	QUERY("get-default-event", 'd', QUERY_DEFAULT, "Show the default event"),
	QUERY("encode", 0, QUERY_ENCODE, "Show each event as perf_event_open takes it"),
	QUERY("decode", 0, QUERY_DECODE, "Show the name of each raw event, such as r01c2"),
	QUERY("check-events", 'e', QUERY_CHECK, "Check the events, and show the counter of each"),
	QUERY("normalize", 0, QUERY_NORMALIZE, "Check the events, and show each with all fields"),
	QUERY("counters", 0, QUERY_COUNTERS, "Check the events, and show each counter's settings"),
	QUERY("unit-mask", 'u', QUERY_UNIT_MASK, "Show each event's unit mask, or its name"),
	QUERY("extra-mask", 'E', QUERY_EXTRA, "Show each event's unit mask with its flags"),
	{ "callgraph", 0, POPT_ARG_STRING, &depth, 0, "Check for use with this call-graph depth",
	  "DEPTH" },
	{ "ignore-count", 'i', POPT_ARG_NONE, &ignore_count, 0,
	  "Take each event's default count in place of the one given", NULL },
	POPT_TABLEEND
};

static const char *const unit_names[] = {
	[EVENT_TIMER] = "timer",
	[EVENT_COUNTER] = "counter",
	[EVENT_IBS_FETCH] = "ibs_fetch",
	[EVENT_IBS_OP] = "ibs_op",
};

static bool is_ibs(const struct event *event)
{
	return event->unit == EVENT_IBS_FETCH || event->unit == EVENT_IBS_OP;
}

static void drop_count(char *spec)
{
	char *count = strchr(spec, ':');
	const char *rest = count ? strchrnul(count + 1, ':') : NULL;

	if (rest)
		memmove(count + 1, rest, strlen(rest) + 1);
}

static void add_events(const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	struct error error;
	struct event event;

	if (!copy)
		die("out of memory");
	for (char *rest = copy, *spec; (spec = event_split(&rest));) {
		if (ignore_count)
			drop_count(spec);
		if (event_parse(spec, &event, &error))
			die("%s", error.text);
		if (vec_push(&events, event))
			die("out of memory");
	}
}

static void print_normalized(const struct event *event)
{
	AUTO_FREE char *text = event_format(event);

	if (!text)
		die("out of memory");
	puts(text);
}

static void print_encoding(const struct event_encoding *encoding)
{
	printf("type=%" PRIu32 " config=0x%" PRIx64 " config1=0x%" PRIx64 " config2=0x%" PRIx64,
	       encoding->type, encoding->config, encoding->config1, encoding->config2);
}

static void end_encoding(const struct event_encoding *encoding)
{
	printf(*encoding->pmu ? " pmu=%s\n" : "%s\n", encoding->pmu);
}

static void print_encodings(const struct event *event)
{
	for (size_t i = 0; i < event->nr_encodings; i++) {
		print_encoding(&event->encodings[i]);
		end_encoding(&event->encodings[i]);
	}
}

static void print_counters(const struct event *event)
{
	/* The derived events of an IBS unit share its one counter. */
	for (const struct event *earlier = events.items; earlier < event; earlier++)
		if (is_ibs(event) && earlier->unit == event->unit)
			return;
	for (size_t i = 0; i < event->nr_encodings; i++) {
		printf("unit=%s spec=%td ", unit_names[event->unit], event - events.items);
		print_encoding(&event->encodings[i]);
		printf(" event=%" PRIu32 " unit_mask=%" PRIu32 " extra=%" PRIu32 " count=%" PRIu64
		       " kernel=%d user=%d precise=%d",
		       event->number, event->unit_mask, event->extra, event->count, event->kernel,
		       event->user, event->precise);
		end_encoding(&event->encodings[i]);
	}
}

static void print_counter_number(const struct event *event)
{
	static unsigned int next;

	if (is_ibs(event))
		fputs(unit_names[event->unit], stdout);
	else
		printf("%u", next++);
	putchar(event == events.items + events.count - 1 ? '\n' : ' ');
}

static void print_name(const struct event *event)
{
	AUTO_FREE char *name = event_full_name(event);
	char raw[EVENT_NAME_SIZE];

	if (!name)
		die("out of memory");
	raw_name(&event->encodings[0], raw);
	if (!strncmp(name, raw, strlen(raw)))
		die("no event of CPU type %s has the encoding %s; --map-events can name it",
		    event_cpu_type(), name);
	puts(name);
}

static void answer(const struct event *event)
{
	if (query == QUERY_NORMALIZE || query == QUERY_DEFAULT)
		print_normalized(event);
	else if (query == QUERY_CHECK)
		print_counter_number(event);
	else if (query == QUERY_COUNTERS)
		print_counters(event);
	else if (query == QUERY_ENCODE)
		print_encodings(event);
	else if (query == QUERY_DECODE)
		print_name(event);
	else if (query == QUERY_UNIT_MASK && *event->mask_name)
		puts(event->mask_name);
	else
		printf("%" PRIu32 "\n", query ? event->unit_mask : event->number);
}

static void answer_each(const char **specs)
{
	struct error error;

	for (; *specs; specs++)
		add_events(*specs);
	if ((query & QUERIES_OF_SETS) && event_check(events.items, events.count, &error) < 0)
		die("%s", error.text);
	vec_for_each(event, &events)
		answer(event);
}

static void check_options(const char **specs)
{
	if (query & (query - 1))
		die("give only one of the options that ask a question; see --help");
	if ((pattern || xml) && (query || *specs))
		die("--search and --xml are for the list, and take no event or question");
	/* Depth raises no event's least count, since the driver keeps to a time budget. */
	if (depth)
		option_number("--callgraph", depth, 0, MAX_DEPTH);
	if (*specs && query >= QUERY_CPU_TYPE)
		die("-r, -d and --list-cpu-types take no event, but '%s' was given", *specs);
	if (!*specs && query && query < QUERY_CPU_TYPE)
		die("no event was given; write " SPEC);
}

static const char help_text[] =
	"[OPTION...] [" SPEC "...]\n"
	"List and check the events that can be sampled.\n\n"
	"Examples:\n"
	"  ophelp                              This machine's events\n"
	"  ophelp --search=cache               Those that concern caches\n"
	"  ophelp --cpu-type=i386/ivybridge    Another CPU's\n"
	"  ophelp --check-events TIMER:100000  Check an event and its count\n";

int main(int argc, const char **argv)
{
	const char **specs = parse_options(argc, argv, options, help_text, 0);
	struct error error;

	check_options(specs);
	if (cpu_type && event_set_cpu_type(cpu_type, &error))
		die("%s", error.text);
	for (const char **map = maps; map && *map; map++)
		if (event_add_map(*map, &error))
			die("%s", error.text);

	if (*specs)
		answer_each(specs);
	else if (query == QUERY_DEFAULT)
		answer_each((const char *[]){ "default", NULL });
	else if (query == QUERY_CPU_TYPE)
		puts(event_describe(event_cpu_type(), NULL, 0).cpu);
	else if (query == QUERY_TYPES)
		list_cpu_types();
	else if (!list_events(pattern, xml) && !xml)
		die("no event of CPU type %s mentions '%s'", event_cpu_type(), pattern);
	finish_output(stdout, "standard output");
	return EXIT_SUCCESS;
}
