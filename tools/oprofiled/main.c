// SPDX-License-Identifier: GPL-2.0-or-later
/* oprofiled: its command line, and how it starts. */
#include <signal.h>

#include "daemon/messages.h"
#include "daemon/perf/source.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "tools/oprofiled/serve.h"
#include "tools/oprofiled/systemd.h"

#define EXIT_NO_DAEMON 3

static struct {
	char *session_dir, *vmlinux, *kernel_range, *images, *events, *verbose;
	char *separate_lib, *separate_kernel, *separate_thread, *separate_cpu;
	char *epoch_seconds, *epoch_size, *capture, *replay, *control;
	char *source, *callgraph, *stack_bytes, *extension, *map;
	char *max_size, *max_age;
	int no_vmlinux, foreground, service, branches;
} given;

#define TEXT(name, letter, variable, help, what)                              \
	{                                                                     \
		name, letter, POPT_ARG_STRING, &given.variable, 0, help, what \
	}
#define FLAG(name, variable, help)                                     \
	{                                                              \
		name, 0, POPT_ARG_NONE, &given.variable, 0, help, NULL \
	}

static struct poptOption options[] = {
	TEXT("session-dir", 0, session_dir, "Where to record (default /var/lib/oprofile)", "DIR"),
	TEXT("source", 0, source, "Where samples come from (default module)", "module|perf"),
	TEXT("events", 'e', events,
	     "What the perf source samples (default CYCLES, or TIMER without a PMU); else names for the counters that a stream leaves unnamed",
	     "EVENT,..."),
	TEXT("ext-feature", 'x', extension, "The original's way to choose derived IBS events",
	     "ibs:..."),
	TEXT("map-events", 0, map, "More event names for the perf source", "FILE"),
	FLAG("branches", branches, "Have the perf source record taken branches"),
	TEXT("callgraph", 0, callgraph, "The depth of the perf source's stacks", "DEPTH"),
	TEXT("stack-bytes", 0, stack_bytes, "How much of a user stack the perf source walks",
	     "BYTES"),
	TEXT("vmlinux", 'k', vmlinux, "The running kernel's ELF file", "FILE"),
	FLAG("no-vmlinux", no_vmlinux, "Count the kernel and its modules as one"),
	TEXT("kernel-range", 'r', kernel_range, "The kernel's text, where kallsyms cannot tell",
	     "START,END"),
	TEXT("separate-lib", 0, separate_lib, "Report libraries under their programs", "0|1"),
	TEXT("separate-kernel", 0, separate_kernel, "And the kernel too", "0|1"),
	TEXT("separate-thread", 0, separate_thread, "Keep threads apart", "0|1"),
	TEXT("separate-cpu", 0, separate_cpu, "Keep CPUs apart", "0|1"),
	TEXT("image", 0, images, "Keep only the samples of these images", "PATH,..."),
	TEXT("epoch-seconds", 0, epoch_seconds, "Seal an epoch at this age (default 60)", "N"),
	TEXT("epoch-size", 0, epoch_size, "Or at this size (default 16777216)", "BYTES"),
	TEXT("max-size", 0, max_size, MAX_SIZE_HELP, "SIZE"),
	TEXT("max-age", 0, max_age, MAX_AGE_HELP, "AGE"),
	TEXT("capture", 0, capture, "Also save the driver's stream", "FILE"),
	TEXT("replay", 0, replay, "Record a saved stream, and exit", "FILE"),
	FLAG("foreground", foreground, "Do not detach, and log to standard error"),
	FLAG("service", service, "Report to systemd, and log to the journal"),
	TEXT("control", 0, control,
	     "Tell the running daemon to start, stop, dump, reset, save:NAME, shutdown or give its status",
	     "REQUEST"),
	TEXT("verbose", 'V', verbose, "Log all, sfile, arcs, samples, module or misc", "LIST"),
	POPT_TABLEEND
};

static const char help_text[] =
	"[OPTION...]\n"
	"Record samples of the whole system, as the daemon that opcontrol runs.\n"
	"\n"
	"Examples:\n"
	"  oprofiled --source=perf --session-dir=data    Start by hand, paused\n"
	"  oprofiled --session-dir=data --control=start  Have that daemon sample\n"
	"  oprofiled --replay=run --session-dir=again    Record a saved stream\n";

static bool is_on(const char *option, const char *text)
{
	return text && option_number(option, text, 0, 1);
}

static void parse_kernel_range(struct settings *settings, char *text)
{
	char *comma = strchr(text, ',');

	if (comma)
		*comma = '\0';
	if (!comma || parse_u64(text, 16, &settings->kernel_start) ||
	    parse_u64(comma + 1, 16, &settings->kernel_end) ||
	    settings->kernel_end <= settings->kernel_start)
		die("--kernel-range takes START,END in hexadecimal, with START below END");
}

/* The driver names files without links, so a path is taken the same way. */
static void parse_images(struct settings *settings, char *list)
{
	for (char *image; (image = strsep(&list, ","));)
		if (*image &&
		    vec_push(&settings->images,
			     (strchr(image, '/') ? realpath(image, NULL) : NULL) ?: image))
			die("out of memory");
}

static void parse_settings(struct settings *settings)
{
	struct error error;

	*settings = (struct settings){
		.session_dir = given.session_dir ?: "/var/lib/oprofile",
		.no_vmlinux = given.no_vmlinux,
		.separate_lib = is_on("--separate-lib", given.separate_lib),
		.separate_kernel = is_on("--separate-kernel", given.separate_kernel),
		.separate_thread = is_on("--separate-thread", given.separate_thread),
		.separate_cpu = is_on("--separate-cpu", given.separate_cpu),
		.epoch_ns = DEFAULT_EPOCH_SECONDS * NSEC_PER_SEC,
		.epoch_bytes = DEFAULT_EPOCH_BYTES,
		.capture = given.capture,
	};
	if (given.replay)
		settings->source = (struct source_traits)REPLAY_TRAITS;
	if (given.vmlinux && given.no_vmlinux)
		die("--vmlinux and --no-vmlinux exclude each other");
	if (given.replay && (given.capture || given.vmlinux))
		die("--replay excludes --capture and --vmlinux: a capture names its own kernel");
	if (given.vmlinux) {
		settings->vmlinux = realpath(given.vmlinux, NULL);
		if (!settings->vmlinux)
			die("cannot find the vmlinux %s: %s", given.vmlinux, strerror(errno));
	}
	if (given.kernel_range)
		parse_kernel_range(settings, given.kernel_range);
	if (given.images && strcmp(given.images, "all") != 0)
		parse_images(settings, given.images);
	if (given.epoch_seconds)
		settings->epoch_ns =
			option_duration("--epoch-seconds", given.epoch_seconds, NSEC_PER_SEC,
					MAX_EPOCH_SECONDS * NSEC_PER_SEC);
	if (given.epoch_size)
		settings->epoch_bytes =
			option_size("--epoch-size", given.epoch_size, 4096, 64 << 20);
	if (retention_parse_limits(&settings->keep, given.max_size, given.max_age, &error))
		die("%s", error.text);
	if (given.verbose && log_choose_topics(given.verbose, &error))
		die("%s", error.text);
}

/* False for the module, which oprofilefs programs and whose stream describes its events. */
static bool parse_perf_request(struct perf_request *request)
{
	struct error error;

	if (!given.source || !strcmp(given.source, "module"))
		return false;
	if (strcmp(given.source, "perf") != 0)
		die("--source takes module or perf, not '%s'", given.source);
	if (given.capture)
		die("--capture saves the driver's stream, so it excludes --source=perf");
	if (given.map && event_add_map(given.map, &error))
		die("%s", error.text);
	request->branches = given.branches;
	if (perf_request_events(request, given.events ?: "default", &error))
		die("%s", error.text);
	if (given.callgraph)
		request->depth = option_number("--callgraph", given.callgraph, 0, PERF_MAX_DEPTH);
	if (given.stack_bytes)
		request->stack_bytes = option_size("--stack-bytes", given.stack_bytes,
						   PERF_MIN_STACK_BYTES, PERF_MAX_STACK_BYTES);
	return true;
}

static const struct given_events *parse_given_events(void)
{
	static struct given_events events;
	struct error error;

	if ((given.events && given_events_add(&events, given.events, &error)) ||
	    (given.extension && given_events_add_ibs(&events, given.extension, &error)))
		die("%s", error.text);
	return &events;
}

static int control(const char *session_dir, const char *text)
{
	struct request request;
	struct error reply;
	int ret;

	if (request_parse(&request, text, &reply))
		die("%s", reply.text);
	ret = control_request(session_dir, text, &reply);
	if (ret == -ESRCH) {
		if (request.kind != REQUEST_RESET && request.kind != REQUEST_SAVE)
			return EXIT_NO_DAEMON;
		ret = serve_alone(session_dir, &request, &reply);
	}
	if (ret)
		die("%s", reply.text);
	if (request.kind == REQUEST_STATUS)
		puts(reply.text);
	return EXIT_SUCCESS;
}

static int replay(const struct settings *settings, const char *path)
{
	const struct given_events *events = parse_given_events();
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct recorder recorder;
	struct error error;
	bool failed;

	if (fd < 0)
		die("cannot read the capture %s: %s", path, strerror(errno));
	if (recorder_open(&recorder, settings, &error))
		die("%s", error.text);
	if (replay_source_open(&recorder.source, &recorder.services, events, fd, path, &error) ||
	    recorder_begin(&recorder, &error)) {
		recorder_close(&recorder, NULL);
		die("%s", error.text);
	}
	failed = recorder_run(&recorder, NULL, 0, &error);
	if (failed)
		complain("%s", error.text);
	if (recorder_dump(&recorder, &error) | recorder_close(&recorder, &error))
		die("%s", error.text);
	return failed;
}

/* The parent exits when the child has said whether it is ready. Returns the pipe for saying so. */
static int detach(void)
{
	char ready = 0;
	int ends[2];
	pid_t child;

	/* What the caller left open must not stay so for weeks. */
	close_range(STDERR_FILENO + 1, ~0U, 0);
	child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		die("cannot detach: %s", strerror(errno));
	if (child) {
		close(ends[1]);
		_exit(TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) == 1 ? EXIT_SUCCESS
									: EXIT_FAILURE);
	}
	close(ends[0]);
	setsid();
	return ends[1];
}

static void report_ready(int parent)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (chdir("/") || write(parent, "", 1) != 1)
		log_line("cannot finish detaching: %s", strerror(errno));
	close(parent);
}

static int run_daemon(const struct settings *settings)
{
	struct perf_request request = { 0 };
	bool perf = parse_perf_request(&request);
	const struct given_events *events = perf ? NULL : parse_given_events();
	int parent = given.foreground ? -1 : detach();
	int signals = serve_block_signals();
	struct listener listener = LISTENER_CLOSED;
	struct recorder recorder;
	struct error error;
	int ret;

	if (signals < 0)
		die("cannot take signals: %s", strerror(errno));
	if (recorder_open(&recorder, settings, &error))
		die("%s", error.text);
	if (given.service)
		service_begin(&recorder);
	ret = perf ? perf_source_open(&recorder.source, &recorder.services, &request, &error)
		   : module_source_open(&recorder.source, &recorder.services, events, &error);
	ret = ret ?: recorder_begin(&recorder, &error) ?: recorder_prepare(&recorder, &error);
	if (!ret)
		ret = control_listen(&listener, &recorder.session, &error);
	if (!ret && !given.foreground && !given.service)
		ret = session_open_log(&recorder.session, DAEMON_LOG, &error);
	if (ret) {
		control_unlisten(&listener, &recorder.session);
		recorder_close(&recorder, NULL);
		die("%s", error.text);
	}
	if (!given.foreground)
		report_ready(parent);
	return serve(&recorder, &listener, signals) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, const char **argv)
{
	const char **rest = parse_options(argc, argv, options, help_text, 0);
	static struct settings settings;

	if (*rest)
		die("unexpected argument '%s'; see 'oprofiled --help'", *rest);
	parse_settings(&settings);
	/* A closed pipe or a file size limit is an error to report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (given.control)
		return control(settings.session_dir, given.control);
	return given.replay ? replay(&settings, given.replay) : run_daemon(&settings);
}
