// SPDX-License-Identifier: GPL-2.0-or-later
/* Creates the stages, and runs the drain loop. */
#include "daemon/recorder.h"

#include <sys/timerfd.h>
#include <sys/utsname.h>

#include "daemon/messages.h"
#include "daemon/perf/clocks.h"
#include "libutil/file.h"

/* How stale a live report can be: while samples keep coming, and for the first after a pause. */
#define BUSY_INTERVAL_MS 100
#define DRAIN_INTERVAL_MS 200

/* The worker is waited for that long, and then for as long as each extension sees a job done. */
#define JOBS_TIMEOUT_NS (35 * NSEC_PER_SEC)
#define JOBS_EXTENSION_NS (5 * NSEC_PER_SEC)

/* Short, since the rings fill meanwhile. */
#define FINISH_JOBS_NS NSEC_PER_SEC
#define MAX_DUMPS 3

enum watch {
	WATCH_SOURCE,
	WATCH_WORKER,
	WATCH_JIT,
	WATCH_CLOCK,
	NR_WATCHES,
};

/* Stands in until the caller opens one. */
static struct source no_source = {
	.ops = &(const struct source_ops){ 0 }, .name = "none", .fd = -1, .has_ended = true
};

/* Each is handed only stages that come before it. */
static void connect_stages(struct recorder *recorder)
{
	const struct settings *settings = recorder->settings;
	struct upkeep *upkeep = &recorder->upkeep;
	struct host *host = &recorder->host;
	struct jobs *jobs = &recorder->jobs;
	struct jit *jit = recorder->jit;
	struct store *store = &recorder->store;
	struct images *images = &recorder->images;

	jobs->backup = host->backup;
	store_init(store, settings, &recorder->session);
	*images = (struct images){ host->cache, jobs, jit, .store = store };
	*upkeep = (struct upkeep){ settings, host, jobs, jit, store, .images = images };
	upkeep->retention.channel = -1;
	recorder->pipeline =
		(struct pipeline){ settings, host, jobs, jit, images, store, .upkeep = upkeep };
	recorder->services = (struct services){ host, jobs, jit, images, &recorder->pipeline };
}

static void free_stages(struct recorder *recorder)
{
	jobs_free(&recorder->jobs);
	jit_destroy(TAKE_PTR(recorder->jit));
	images_free(&recorder->images);
	store_free(&recorder->store);
	host_free(&recorder->host);
	session_release(&recorder->session);
}

int recorder_open(struct recorder *recorder, const struct settings *settings, struct error *error)
{
	struct session *session = &recorder->session;
	int ret;

	*recorder = (struct recorder){ .settings = settings,
				       .session = SESSION_CLOSED,
				       .jobs.fd = -1,
				       .source = &no_source,
				       .clock_fd = -1 };
	ret = host_check_vmlinux(settings, error);
	ret = ret ?: session_acquire(session, settings->session_dir, error);
	ret = ret ?: jobs_init(&recorder->jobs, session->dirfd, settings, error);
	ret = ret ?: host_init(&recorder->host, settings, session->dirfd, error);
	ret = ret ?: jit_create(&recorder->jit, &recorder->host, session->dirfd, error);
	if (ret) {
		free_stages(recorder);
		return ret;
	}
	connect_stages(recorder);
	/* Until a source says otherwise. */
	store_set_property(&recorder->store, "cpu_type", "timer");
	return 0;
}

static void describe(struct recorder *recorder, const char *key, const char *value)
{
	char text[256];

	store_set_property(&recorder->store, key, value);
	snprintf(text, sizeof(text), "%s=%s", key, value);
	capture_record(recorder->host.capture, CAPTURE_PROPERTY, NULL, 0, text, strlen(text) + 1);
}

static void describe_machine(struct recorder *recorder)
{
	AUTO_FCLOSE FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char line[256], mhz[16];
	struct utsname names;

	uname(&names);
	describe(recorder, "host", names.nodename);
	describe(recorder, "kernel", names.release);
	describe(recorder, "arch", names.machine);
	while (cpuinfo && fgets(line, sizeof(line), cpuinfo)) {
		if (sscanf(line, "cpu MHz : %15[0-9.]", mhz) == 1) {
			describe(recorder, "cpu_mhz", mhz);
			break;
		}
	}
}

static void note_clock(struct recorder *recorder)
{
	u64 now = perf_now();

	store_note_clock(&recorder->store, now, perf_time_by(CLOCK_REALTIME, now));
}

/* Without the timer, a step is noticed only when the next round ends. */
static void watch_clock(struct recorder *recorder)
{
	const struct itimerspec never = { .it_value.tv_sec = LONG_MAX };

	recorder->clock_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	timerfd_settime(recorder->clock_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
			NULL);
	note_clock(recorder);
}

int recorder_begin(struct recorder *recorder, struct error *error)
{
	store_set_property(&recorder->store, "source", recorder->source->name);
	if (!recorder->settings->source.is_foreign)
		describe_machine(recorder);
	if (!recorder->settings->source.has_own_clock)
		watch_clock(recorder);
	return pipeline_open_store(&recorder->pipeline, error);
}

static void seal_at_clock_step(struct recorder *recorder)
{
	if (!store_clock_has_stepped(&recorder->store))
		return;
	recorder_finish_jobs(recorder);
	if (store_clock_has_stepped(&recorder->store))
		pipeline_seal(&recorder->pipeline);
}

static int drain(struct recorder *recorder, bool everything, struct error *error)
{
	const struct totals *totals = &recorder->store.totals;
	u64 began_ns = clock_ns(CLOCK_MONOTONIC), stored = totals->stored;
	int ret = 0;

	if (!recorder->source->has_ended)
		ret = recorder->source->ops->drain(recorder->source, everything, error);
	seal_at_clock_step(recorder);
	recorder->due_ns =
		began_ns +
		(totals->stored != stored ? BUSY_INTERVAL_MS : DRAIN_INTERVAL_MS) * NSEC_PER_MSEC;
	return ret;
}

static void resume_source(struct recorder *recorder)
{
	if (recorder->source->ops->resume)
		recorder->source->ops->resume(recorder->source);
}

/* The clock has been set, or the machine has woken: what the rings hold is from before that. */
static int on_clock_step(struct recorder *recorder, struct error *error)
{
	u64 expirations;
	int ret;

	(void)!read(recorder->clock_fd, &expirations, sizeof(expirations));
	ret = drain(recorder, true, error);
	note_clock(recorder);
	seal_at_clock_step(recorder);
	return ret;
}

/* Waits once, and serves the source and the helpers. Returns as a source's drain() does. */
static int step(struct recorder *recorder, struct pollfd *watched, size_t count,
		struct error *error)
{
	u64 due_ns = recorder->due_ns;
	u64 wait_ns = due_ns - MIN(due_ns, clock_ns(CLOCK_MONOTONIC));
	struct pollfd fds[NR_WATCHES + RECORDER_MAX_WATCHED] = {
		[WATCH_SOURCE] = { .fd = recorder->source->fd, .events = POLLIN },
		[WATCH_WORKER] = { .fd = recorder->jobs.fd, .events = POLLIN },
		[WATCH_JIT] = { .fd = jit_fd(recorder->jit), .events = POLLIN },
		[WATCH_CLOCK] = { .fd = recorder->clock_fd, .events = POLLIN },
	};

	for (size_t i = 0; i < count; i++)
		fds[NR_WATCHES + i] = (struct pollfd){ watched[i].fd, watched[i].events, 0 };
	if (poll(fds, NR_WATCHES + count, (int)howmany(wait_ns, NSEC_PER_MSEC)) < 0 &&
	    errno != EINTR)
		return error_errno(error, errno, "cannot wait for samples");
	for (size_t i = 0; i < count; i++)
		watched[i].revents = fds[NR_WATCHES + i].revents;
	if (recorder->heartbeat)
		recorder->heartbeat(recorder);

	if (fds[WATCH_CLOCK].revents)
		return on_clock_step(recorder, error);
	recorder_watch_session(recorder);
	if (fds[WATCH_JIT].revents)
		jit_collect(recorder->jit);
	if (fds[WATCH_WORKER].revents) {
		jobs_collect(&recorder->jobs);
		resume_source(recorder);
		pipeline_seal_if_due(&recorder->pipeline);
	}
	if (!recorder->settings->source.has_own_clock)
		pipeline_enforce_retention(&recorder->pipeline, clock_ns(CLOCK_MONOTONIC),
					   clock_ns(CLOCK_REALTIME));
	if (fds[WATCH_SOURCE].revents || clock_ns(CLOCK_MONOTONIC) >= due_ns)
		return drain(recorder, false, error);
	return 0;
}

/*
 * Goes on recording meanwhile, so a slow image costs no samples. Returns the number of jobs that
 * it gave up waiting for, or the source's failure.
 */
static int await_results(struct recorder *recorder, struct error *error)
{
	struct jobs *jobs = &recorder->jobs;
	struct jit *jit = recorder->jit;
	u64 mark = jobs->last_ticket, deadline_ns = clock_ns(CLOCK_MONOTONIC) + JOBS_TIMEOUT_NS;
	size_t left, left_before = SIZE_MAX;

	jit_flush(jit);
	while ((left = jobs_left_up_to(jobs, mark)) || !jit_is_flushed(jit)) {
		u64 now = clock_ns(CLOCK_MONOTONIC);
		int ret;

		if (left && now >= deadline_ns) {
			if (left >= TAKE_AND_SET(left_before, left))
				return (int)left;
			deadline_ns = now + JOBS_EXTENSION_NS;
		}
		ret = step(recorder, NULL, 0, error);
		if (ret < 0)
			return ret;
		/* Someone else's dump that comes meanwhile has to be waited for too. */
		if (ret) {
			mark = jobs->last_ticket;
			jit_flush(jit);
		}
	}
	return 0;
}

/* Without draining, so that no more are added. Returns whether all are done. */
static bool finish_jobs(struct recorder *recorder, u64 timeout_ns)
{
	struct jobs *jobs = &recorder->jobs;
	u64 deadline_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;

	while (jobs->awaited.count && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		if (jobs_wait(jobs, DRAIN_INTERVAL_MS))
			resume_source(recorder);
	}
	return !jobs->awaited.count;
}

void recorder_finish_jobs(struct recorder *recorder)
{
	finish_jobs(recorder, JOBS_EXTENSION_NS);
}

int recorder_prepare(struct recorder *recorder, struct error *error)
{
	int left;

	if (recorder->source->ops->prepare)
		recorder->source->ops->prepare(recorder->source);
	left = await_results(recorder, error);
	if (left > 0)
		log_line("starting without %d unwind tables, whose files are slow to read", left);
	return MIN(left, 0);
}

static int finish_dump(struct recorder *recorder, int jobs_left, struct error *error)
{
	int ret = recorder_repair(recorder, error);

	if (ret)
		return ret;
	ret = pipeline_sync(&recorder->pipeline, error);
	session_note_dump(&recorder->session);
	if (ret || !jobs_left)
		return ret;
	return error_set(
		error, ETIMEDOUT,
		"gave up waiting for %d sampled files to be read, so some names and stacks are missing; look in the log for a slow or hung file system",
		jobs_left);
}

int recorder_dump(struct recorder *recorder, struct error *error)
{
	int ret;

	/* First, so that images are saved again while we wait. A failure shows at the end. */
	recorder_repair(recorder, NULL);
	ret = drain(recorder, true, error);
	if (ret >= 0)
		ret = await_results(recorder, error);
	return ret < 0 ? ret : finish_dump(recorder, ret, error);
}

int recorder_dump_all(struct recorder *recorder, struct error *error)
{
	for (int i = 0; i < MAX_DUMPS; i++) {
		int ret = recorder_dump(recorder, error);

		if (finish_jobs(recorder, FINISH_JOBS_NS) || ret)
			return ret;
	}
	/* Samples that this costs are counted, whereas a name would be missing for good. */
	finish_jobs(recorder, JOBS_TIMEOUT_NS);
	return 0;
}

int recorder_run(struct recorder *recorder, struct pollfd *watched, size_t count,
		 struct error *error)
{
	for (;;) {
		int ret = step(recorder, watched, count, error);

		if (ret > 0) {
			ret = await_results(recorder, error);
			if (ret >= 0 && finish_dump(recorder, ret, error))
				log_line("%s", error->text);
		}
		if (ret < 0 || recorder->source->has_ended)
			return MIN(ret, 0);
		for (size_t i = 0; i < count; i++)
			if (watched[i].revents)
				return 0;
	}
}

int recorder_close(struct recorder *recorder, struct error *error)
{
	struct jobs *jobs = &recorder->jobs;
	int ret;

	/* Stacks that still wait for a table are stored as far as they go. */
	if (jobs->awaited.count) {
		jobs_abandon(jobs);
		resume_source(recorder);
	}
	recorder_repair(recorder, NULL);
	recorder->totals = recorder->store.totals;
	ret = pipeline_finish_store(&recorder->pipeline, error);
	if (recorder->source->ops->close)
		recorder->source->ops->close(recorder->source);
	recorder->source = &no_source;
	free_stages(recorder);
	closep(&recorder->clock_fd);
	return ret;
}
