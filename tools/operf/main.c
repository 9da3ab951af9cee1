// SPDX-License-Identifier: GPL-2.0-or-later
/* operf: profiles a command, a process or the system through perf_event_open, without the module.
 */
#include <inttypes.h>

#include "daemon/messages.h"
#include "daemon/perf/source.h"
#include "daemon/recorder.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "tools/operf/child.h"
#include "tools/operf/pids.h"
#include "tools/operf/summary.h"

#define DEFAULT_SESSION_DIR "oprofile_data"
#define LOG_NAME "operf.log"
#define MAX_FREQUENCY 100000
#define STACK_EPOCH_BYTES_PER_CPU (768 << 10)

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static struct {
	char *frequency, *session_dir, *vmlinux, *verbose, *stack_bytes, *epoch_seconds;
	char *max_size, *max_age;
	const char **pids, **events, **maps;
	int system_wide, callgraph, branches, separate_thread, separate_cpu, append, lazy, help;
} given;

static struct poptOption options[] = {
	{ "pid", 'p', POPT_ARG_ARGV, &given.pids, 0,
	  "Profile running processes, until they have all ended or Ctrl-C", "PID,..." },
	{ "system-wide", 's', POPT_ARG_NONE, &given.system_wide, 0,
	  "Profile everything, while COMMAND runs or until Ctrl-C", NULL },
	{ "events", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "What to sample, each as NAME[:COUNT[:UNITMASK[:KERNEL[:USER[:PRECISE]]]]] (default CYCLES, or TIMER without a PMU); see ophelp",
	  "EVENT,..." },
	{ "map-events", 0, POPT_ARG_ARGV, &given.maps, 0,
	  "More event names: 'name encoding' lines, or a vendor's JSON", "FILE" },
	{ "frequency", 0, POPT_ARG_STRING, &given.frequency, 0,
	  "Sample by the timer, this often in a second of CPU time", "HZ" },
	{ "callgraph", 'g', POPT_ARG_NONE, &given.callgraph, 0, "Record stacks", NULL },
	{ "branches", 'b', POPT_ARG_NONE, &given.branches, 0,
	  "Record taken branches, from last-branch records or ibs_op", NULL },
	{ "stack-bytes", 0, POPT_ARG_STRING, &given.stack_bytes, 0,
	  "How much of the user stack to walk (default: up to 62 KiB)", "BYTES" },
	{ "separate-thread", 't', POPT_ARG_NONE, &given.separate_thread, 0, "Keep threads apart",
	  NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, &given.separate_cpu, 0, "Keep CPUs apart", NULL },
	{ "session-dir", 'd', POPT_ARG_STRING, &given.session_dir, 0,
	  "Where to record (default ./" DEFAULT_SESSION_DIR ")", "DIR" },
	{ "append", 'a', POPT_ARG_NONE, &given.append, 0,
	  "Add to the last recording, which otherwise becomes session:previous", NULL },
	{ "epoch-seconds", 0, POPT_ARG_STRING, &given.epoch_seconds, 0,
	  "The resolution of --since and timelines (default: 1, growing to 60)", "N" },
	{ "max-size", 0, POPT_ARG_STRING, &given.max_size, 0, MAX_SIZE_HELP, "SIZE" },
	{ "max-age", 0, POPT_ARG_STRING, &given.max_age, 0, MAX_AGE_HELP, "AGE" },
	{ "vmlinux", 'k', POPT_ARG_STRING, &given.vmlinux, 0,
	  "The running kernel's ELF file (default: names from kallsyms)", "FILE" },
	{ "verbose", 'V', POPT_ARG_STRING, &given.verbose, 0,
	  "Log all, sfile, arcs, samples, module or misc to standard error", "LIST" },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, &given.lazy, 0,
	  "Does nothing: there is no conversion", NULL },
	{ NULL, 'h', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &given.help, 0, NULL, NULL },
	POPT_TABLEEND
};

struct operf {
	const char **arguments;
	struct settings settings;
	struct perf_request request;
	struct command command;
	struct recorder recorder;
	struct watched_pids watched;
};

static const char help_text[] =
	"[OPTION...] [--] COMMAND [ARGUMENT...] | --pid=PID | --system-wide\n"
	"Profile a command, a process or the whole system.\n\n"
	"Examples:\n"
	"  operf ./program               Sample a program and its children\n"
	"  operf --callgraph ./program   With their stacks\n"
	"  operf --pid=1234              A running process, until Ctrl-C\n"
	"  operf --system-wide sleep 10  Everything, for ten seconds\n"
	"  opreport -l                   Then see the result\n";

static const char **parse_command_line(int argc, const char **argv)
{
	const char **rest =
		parse_options(argc, argv, options, help_text, POPT_CONTEXT_POSIXMEHARDER);

	if (given.help)
		parse_options(2, (const char *[]){ argv[0], "--help", NULL }, options, help_text,
			      0);
	if (given.pids && (*rest || given.system_wide))
		die("--pid excludes a command and --system-wide");
	if (!*rest && !given.pids && !given.system_wide)
		die("nothing to profile: give a command, --pid or --system-wide; see 'operf --help'");
	if (given.frequency && given.events)
		die("--frequency excludes --events, where each event has its own count");
	if (given.stack_bytes && !given.callgraph)
		die("--stack-bytes needs --callgraph");
	return rest;
}

static void choose_events(struct perf_request *request)
{
	struct error error;
	struct event cycles;
	char spec[EVENT_NAME_SIZE] = "TIMER";

	for (const char **map = given.maps; map && *map; map++)
		if (event_add_map(*map, &error))
			die("%s", error.text);
	for (const char **list = given.events; list && *list; list++)
		if (perf_request_events(request, *list, &error))
			die("%s", error.text);
	if (given.events)
		return;
	if (given.frequency)
		snprintf(spec, sizeof(spec), "TIMER:%" PRIu64,
			 NSEC_PER_SEC /
				 option_number("--frequency", given.frequency, 1, MAX_FREQUENCY));
	else if (!event_parse("CYCLES", &cycles, NULL) && perf_can_sample(&cycles))
		snprintf(spec, sizeof(spec), "%s", cycles.name);
	if (perf_request_events(request, spec, &error))
		die("%s", error.text);
}

/*
 * Sealing takes four times an epoch's size in memory, and a time in which nobody reads the rings.
 * With stacks these are large, and yet last only some 250 samples each.
 */
static u64 epoch_bytes(void)
{
	u64 for_stacks = (u64)MAX(sysconf(_SC_NPROCESSORS_ONLN), 2) * STACK_EPOCH_BYTES_PER_CPU;

	return given.callgraph ? MIN(for_stacks, DEFAULT_EPOCH_BYTES) : DEFAULT_EPOCH_BYTES;
}

static void parse_settings(struct settings *settings)
{
	struct error error;

	*settings = (struct settings){
		.session_dir = given.session_dir ?: DEFAULT_SESSION_DIR,
		.separate_lib = true,
		.separate_kernel = true,
		.separate_thread = given.separate_thread,
		.separate_cpu = given.separate_cpu,
		.epoch_ns = DEFAULT_EPOCH_SECONDS * NSEC_PER_SEC,
		.epochs_grow = !given.epoch_seconds,
		.epoch_bytes = epoch_bytes(),
	};
	if (given.epoch_seconds)
		settings->epoch_ns =
			option_duration("--epoch-seconds", given.epoch_seconds, NSEC_PER_SEC,
					MAX_EPOCH_SECONDS * NSEC_PER_SEC);
	if (given.vmlinux) {
		settings->vmlinux = realpath(given.vmlinux, NULL);
		if (!settings->vmlinux)
			die("cannot find the vmlinux %s: %s", given.vmlinux, strerror(errno));
	}
	if (retention_parse_limits(&settings->keep, given.max_size, given.max_age, &error))
		die("%s", error.text);
	if (given.verbose && log_choose_topics(given.verbose, &error))
		die("%s", error.text);
}

static void choose_target(struct operf *operf)
{
	struct perf_request *request = &operf->request;

	if (given.pids) {
		watched_pids_open(&operf->watched, given.pids, request);
	} else if (!given.system_wide) {
		request->at_exec = true;
		request->pids[request->nr_pids++] = operf->command.pid;
	}
}

/* Returns the status to exit with if the command could not be run, and otherwise 0 or an errno. */
static int begin(struct operf *operf, struct error *error)
{
	struct recorder *recorder = &operf->recorder;
	int ret = recorder_begin(recorder, error);

	if (!ret && !given.verbose)
		ret = session_open_log(&recorder->session, LOG_NAME, error);
	if (!ret && !operf->request.at_exec)
		ret = recorder->source->ops->enable(recorder->source, true, error);
	if (ret)
		return ret;
	ret = command_start(&operf->command);
	if (ret)
		error_describe(error, ret, "cannot run %s", operf->arguments[0]);
	return !ret ? 0 : ret == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* As begin(). A failure leaves the last recordings as they were. */
static int start(struct operf *operf, struct error *error)
{
	struct recorder *recorder = &operf->recorder;
	struct rotation rotation;
	int ret = perf_source_open(&recorder->source, &recorder->services, &operf->request, error)
			  ?: session_rotate(&recorder->session, given.append, &rotation, error);

	if (ret)
		return ret;
	ret = begin(operf, error);
	if (ret)
		pipeline_close_store(&recorder->pipeline, NULL);
	session_end_rotation(&recorder->session, &rotation, !ret);
	return ret;
}

/* Returns when the command or the processes have ended, or a signal says so. */
static int run(struct operf *operf, struct error *error)
{
	for (;;) {
		struct pollfd watched[] = { { operf->command.signals, POLLIN, 0 },
					    { operf->command.witness.fd, POLLIN, 0 },
					    { operf->watched.epoll, POLLIN, 0 } };
		int ret = recorder_run(&operf->recorder, watched, ARRAY_SIZE(watched), error);

		if (ret)
			return ret;
		if (watched[2].revents && watched_pids_have_ended(&operf->watched))
			return 0;
		if ((watched[0].revents || watched[1].revents) && command_attend(&operf->command))
			return 0;
	}
}

static int record(struct operf *operf, struct error *error)
{
	struct source *source = operf->recorder.source;
	int ret;

	if (!*operf->arguments)
		complain("profiling; press Ctrl-C or run 'kill -INT %d' to stop", getpid());
	ret = run(operf, error);
	ret = ret ?: source->ops->enable(source, false, error);
	ret = ret ?: recorder_dump(&operf->recorder, error);
	if (!ret && operf->request.at_exec)
		perf_source_note_usage(source, &operf->command.usage);
	return ret;
}

static void summarize(const struct operf *operf, const struct perf_coverage *coverage)
{
	print_summary(&(struct summary){
		.request = &operf->request,
		.totals = &operf->recorder.totals,
		.coverage = coverage,
		.command = *operf->arguments,
		.session_dir = given.session_dir,
		.chose_events = given.events,
	});
}

int main(int argc, const char **argv)
{
	struct operf operf = { .arguments = parse_command_line(argc, argv), .watched.epoll = -1 };
	struct perf_coverage coverage;
	struct error error, sealing;
	int ret;

	parse_settings(&operf.settings);
	choose_events(&operf.request);
	operf.request.branches = given.branches;
	operf.request.depth = given.callgraph ? PERF_MAX_DEPTH : 0;
	if (given.stack_bytes)
		operf.request.stack_bytes = option_size("--stack-bytes", given.stack_bytes,
							PERF_MIN_STACK_BYTES, PERF_MAX_STACK_BYTES);
	if (command_prepare(&operf.command, operf.arguments, &error))
		die("%s", error.text);
	choose_target(&operf);
	if (recorder_open(&operf.recorder, &operf.settings, &error))
		die("%s", error.text);

	ret = start(&operf, &error);
	if (ret) {
		complain("%s", error.text);
		command_finish(&operf.command);
		recorder_close(&operf.recorder, NULL);
		return MAX(ret, EXIT_FAILURE);
	}
	ret = record(&operf, &error);
	if (ret)
		complain("%s", error.text);
	coverage = *perf_source_coverage(operf.recorder.source);
	/* An epoch that cannot be sealed has lost nothing. */
	if (recorder_close(&operf.recorder, &sealing))
		complain("%s", sealing.text);
	command_finish(&operf.command);
	summarize(&operf, &coverage);
	if (ret && !operf.command.status)
		return EXIT_FAILURE;
	command_exit(&operf.command);
}
