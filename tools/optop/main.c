// SPDX-License-Identifier: GPL-2.0-or-later
/* optop: the hottest functions of the last seconds, from a recorder that is running. */
#include <inttypes.h>

#include "libutil/clock.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/optop/screen.h"

#define DEFAULT_DELAY_NS (2 * NSEC_PER_SEC)
#define LONGEST_STEP_NS (60 * NSEC_PER_SEC) /* that the keys can make the window */
#define SHORTEST_NS (100 * NSEC_PER_MSEC)
#define LONGEST_NS (600 * NSEC_PER_SEC)
#define DEFAULT_ROWS 20
#define WAITING_DELAY_NS (100 * NSEC_PER_MSEC)

static char *delay, *window, *iterations, *rows, *by, *filter;
static int batch;

/* Those of query_options that have a meaning for the present. */
static struct poptOption finding_options[16];

static struct poptOption options[] = {
	{ "delay", 'd', POPT_ARG_STRING, &delay, 0, "Refresh this often (default: 2)", "SECONDS" },
	{ "window", 'w', POPT_ARG_STRING, &window, 0,
	  "Show the samples of this long (default: since the last refresh)", "SECONDS" },
	{ "by", 0, POPT_ARG_STRING, &by, 0, "What to list (default: function)",
	  "function|image|process|event" },
	{ "filter", 'f', POPT_ARG_STRING, &filter, 0,
	  "Only functions, images or commands whose name contains this", "TEXT" },
	{ "iterations", 'n', POPT_ARG_STRING, &iterations, 0, "Exit after this many refreshes",
	  "N" },
	{ "batch", 'b', POPT_ARG_NONE, &batch, 0,
	  "Print plain text until the recorder stops; the default without a terminal", NULL },
	{ "rows", 0, POPT_ARG_STRING, &rows, 0,
	  "With --batch, print this many (default: 20; 0 for all)", "N" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, finding_options, 0,
	  "Finding samples and symbols:", NULL },
	POPT_TABLEEND
};

static void choose_finding_options(void)
{
	static const char *const wanted[] = { "session-dir", "image-path", "root", "demangle" };
	size_t count = 0;

	for (const struct poptOption *option = query_options; option->longName; option++)
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
			if (!strcmp(option->longName, wanted[i]))
				finding_options[count++] = *option;
}

static u64 option_seconds(const char *option, const char *text)
{
	return option_duration(option, text, SHORTEST_NS, LONGEST_NS);
}

static enum view_kind option_view(const char *text)
{
	for (enum view_kind kind = 0; kind < NR_GROUPINGS; kind++)
		if (!strcasecmp(text, view_names[kind]))
			return kind;
	die("--by takes function, image, process or event, not '%s'", text);
}

static void configure(struct top *top, const char **words)
{
	struct profile_query *query = &top->query;

	top->delay_ns = delay ? option_seconds("--delay", delay) : DEFAULT_DELAY_NS;
	top->iterations = iterations ? option_number("--iterations", iterations, 1, UINT32_MAX) : 0;
	top->view.window_ns = window ? option_seconds("--window", window) : top->delay_ns;
	top->view.kind = by ? option_view(by) : VIEW_FUNCTIONS;
	if (filter && strlen(filter) >= sizeof(top->view.filter))
		die("--filter takes at most %zu bytes", sizeof(top->view.filter) - 1);
	snprintf(top->view.filter, sizeof(top->view.filter), "%s", filter ?: "");

	query->detail = batch ? PROFILE_SYMBOLS : PROFILE_STACKS;
	query->places = batch ? PLACES_NONE : PLACES_INNERMOST;
	query->merge = MERGE_CPU | MERGE_TID;
	query->whole_processes = true;
	complete_query(query, words);
	if (spec_archive(&query->spec) || query->spec.values[SPEC_SESSION].count ||
	    query->spec.values[SPEC_NOT_SESSION].count)
		die("only the current session is recorded into; read another with opreport");
	/* An old ./oprofile_data must not hide a daemon that is running. */
	if (!query->session_dir && !is_being_recorded(session_default_dir()) &&
	    is_being_recorded(SESSION_DAEMON_DIR))
		query->session_dir = SESSION_DAEMON_DIR;
}

static void print_sheet(const struct top *top, size_t most)
{
	CLEANUP(sheet_clear) struct sheet sheet;

	sheet_build(&sheet, &top->history, &top->view, &top->query);
	for (size_t i = 0; i < ARRAY_SIZE(sheet.header) && sheet.header[i]; i++)
		puts(sheet.header[i]);
	printf("%9s %7s ", "samples", "%");
	if (sheet.where_title)
		printf("%-22s ", sheet.where_title);
	puts(sheet.name_title);
	for (size_t i = 0; i < MIN(sheet.rows.count, most ?: SIZE_MAX); i++) {
		const struct row *row = &sheet.rows.items[i];

		printf("%9" PRIu64 " %s ", row->count,
		       sheet.total ? format_percent(row->count, sheet.total).text : "      -");
		if (row->where)
			printf("%-22s ", row->where);
		puts(row->name);
	}
	putchar('\n');
	finish_output(stdout, "standard output");
}

static void read_after(struct history *history, u64 delay_ns)
{
	u64 at = history->read_ns + delay_ns;

	clock_nanosleep(
		CLOCK_MONOTONIC, TIMER_ABSTIME,
		&(struct timespec){ (time_t)(at / NSEC_PER_SEC), (long)(at % NSEC_PER_SEC) }, NULL);
	if (history_read(history))
		die("%s", history->notice.text);
}

static void run_batch(struct top *top, size_t most)
{
	struct history *history = &top->history;
	const struct profile_query *query = &top->query;

	if (!history->saw_recorder)
		complain("waiting for operf or the daemon to record into %s",
			 query->session_dir ?: session_default_dir());
	while (!history->saw_recorder)
		read_after(history, WAITING_DELAY_NS);
	for (u64 done = 0; !top->iterations || done < top->iterations; done++) {
		if (follow_saw_recorder(history->follow))
			read_after(history, top->delay_ns);
		print_sheet(top, most);
		if (!follow_saw_recorder(history->follow))
			break;
	}
}

static const char help_text[] =
	"[OPTION...] [event:NAME] [comm:NAME] [cgroup:NAME] [IMAGE...]\n"
	"Watch the busiest functions while a recording runs.\n\n"
	"Examples:\n"
	"  optop                          The last two seconds, again and again\n"
	"  optop --by=process -w 60       The last minute, by process\n"
	"  optop --batch -n 3 comm:nginx  Three tables of one command, as text\n";

int main(int argc, const char **argv)
{
	struct top top = { 0 };
	const char **words;
	size_t most;

	choose_finding_options();
	words = parse_options(argc, argv, options, help_text, 0);
	batch = batch || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	most = rows ? option_number("--rows", rows, 0, UINT32_MAX) : DEFAULT_ROWS;
	configure(&top, words);
	history_open(&top.history, &top.query,
		     MAX(top.view.window_ns, batch ? 0 : LONGEST_STEP_NS));
	if (batch)
		run_batch(&top, most);
	else
		screen_run(&top);
	history_close(&top.history);
	query_clear(&top.query);
	return EXIT_SUCCESS;
}
