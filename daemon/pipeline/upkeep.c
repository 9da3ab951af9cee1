// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides when a pass of retention runs, and tells it what the recorder still needs. */
#include "daemon/pipeline/upkeep.h"

#include "daemon/perf/clocks.h"

/* By how much a file's time can lag. */
#define FILE_TIME_NS (3 * NSEC_PER_SEC)

/* What is left then is for the next recording to do. */
#define LAST_PASS_MS 10000

/* The cache is pruned whenever it has grown by this much. */
#define PRUNE_EVERY_BYTES (RETENTION_CACHE_BYTES / 16)

/* A recording that added nothing to the cache reads no more epochs than these to prune it. */
#define CHEAP_EPOCHS 256

/* Less than a step of the clock, and more than two readings differ by. */
#define CLOCK_JITTER_NS (250 * NSEC_PER_MSEC)

void upkeep_date_epoch(struct upkeep *upkeep)
{
	const struct settings *settings = upkeep->settings;
	u64 ahead_ns = upkeep->store->clock.epoch_ahead_ns,
	    drift_ns = ahead_ns - upkeep->dated_ahead_ns;
	s64 boot_ns = (s64)ahead_ns;
	char text[24];

	if (!upkeep->store->writer || !upkeep->store->clock.read_ns ||
	    (settings->source.is_foreign && !settings->keep.age_ns))
		return;
	if (TAKE_AND_SET(upkeep->dated_epoch, upkeep->store->epoch) == upkeep->store->epoch &&
	    MIN(drift_ns, -drift_ns) < CLOCK_JITTER_NS)
		return;
	upkeep->dated_ahead_ns = ahead_ns;
	if (!settings->source.is_foreign) {
		boot_ns -= retention_uptime_ns() - (s64)perf_now();
		db_set_property(upkeep->store->writer, BOOT_ID_PROPERTY, upkeep->host->boot_id);
	}
	upkeep->first_boot_ns = upkeep->first_boot_ns ?: boot_ns;
	retention_format_boot_time(text, boot_ns);
	db_set_property(upkeep->store->writer, BOOT_TIME_PROPERTY, text);
}

static int mark_in_use(struct map *in_use, const struct image *image)
{
	return image ? retention_mark_image(in_use, &image->db, CACHE_NEEDED | CACHE_LASTING) : 0;
}

/* We remember a file long after its last process. Another that we know nothing of may run it. */
static int mark_file(const struct upkeep *upkeep, struct map *in_use, const struct image *image)
{
	if (backup_is_running(upkeep->host->backup, &image->db.identity.digest))
		return mark_in_use(in_use, image);
	return retention_mark_image(in_use, &image->db, CACHE_NAMES_NEEDED);
}

static int list_in_use(const struct upkeep *upkeep, struct map *in_use)
{
	const struct host *host = upkeep->host;
	int ret = mark_in_use(in_use, host->kernel.core.image);
	const struct image *image;

	vec_for_each(module, &host->kernel.modules)
		ret = ret ?: mark_in_use(in_use, module->image);
	for (size_t i = 0; i < ARRAY_SIZE(host->vdsos); i++)
		ret = ret ?: mark_in_use(in_use, host->vdsos[i]);
	LIST_FOREACH(image, &upkeep->images->files, link)
		ret = ret ?: mark_file(upkeep, in_use, image);
	return ret ?: backup_mark_growing(host->backup, in_use);
}

/* For how long a new file in the cache may be needed, though nothing says so yet. */
static u64 longest_lag_ns(void)
{
	return worker_default_limits.deadline_ns + FILE_TIME_NS;
}

/* Files that were saved just before the clock jumped forward are no older for it. */
static u64 slowest_time_ns(struct upkeep *upkeep)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	s64 ahead_ns = (s64)(clock_ns(CLOCK_REALTIME) - now);

	if (now > upkeep->least_until_ns ||
	    ahead_ns < upkeep->least_ahead_ns + (s64)CLOCK_JITTER_NS) {
		upkeep->least_ahead_ns = ahead_ns;
		upkeep->least_until_ns = now + longest_lag_ns();
	}
	return now + upkeep->least_ahead_ns;
}

static u64 cached_bytes(const struct upkeep *upkeep)
{
	return upkeep->jobs->saved_bytes + jit_saved_bytes(upkeep->jit);
}

static struct retention_task task_for(const struct upkeep *upkeep, int store_fd)
{
	const struct settings *settings = upkeep->settings;
	bool live = !settings->source.has_own_clock;

	return (struct retention_task){
		.limits = settings->keep,
		.session_fd = upkeep->store->session->dirfd,
		.store_fd = store_fd,
		.open_sequence = UINT64_MAX,
		.now_ns = live ? clock_ns(CLOCK_REALTIME) : upkeep->real_ns,
		.uptime_ns = live ? retention_uptime_ns() : (s64)upkeep->time_ns,
		.first_boot_ns = upkeep->first_boot_ns,
		.boot_id = settings->source.is_foreign ? "" : upkeep->host->boot_id,
		.host = map_get(&upkeep->store->properties, "host", strlen("host")),
		.spared_ns = UINT64_MAX,
		.most_epochs = SIZE_MAX,
		.in_process = settings->in_process,
	};
}

static void begin_pass(struct upkeep *upkeep, struct retention_task *task)
{
	int ret = host_mark_kernel_symbols(upkeep->host, &task->in_use);

	if (!ret && upkeep->store->writer)
		ret = list_in_use(upkeep, &task->in_use);
	if (!ret)
		retention_begin(&upkeep->retention, task, upkeep->host->backup);
	map_clear(&task->in_use, NULL);
}

void upkeep_begin_restoring(struct upkeep *upkeep)
{
	struct retention_task task = task_for(upkeep, -1);

	task.restores = task.awaited = true;
	retention_begin(&upkeep->retention, &task, upkeep->host->backup);
}

static void begin_pass_if_due(struct upkeep *upkeep, u64 time_ns, u64 slowest_ns)
{
	struct retention *retention = &upkeep->retention;
	u64 cached = cached_bytes(upkeep),
	    written = cached + db_writer_sealed_bytes(upkeep->store->writer);
	bool prunes = upkeep->store_closed || cached - upkeep->pruned_bytes >= PRUNE_EVERY_BYTES;
	u64 lag_ns = upkeep->jobs->awaited.count ? longest_lag_ns() : FILE_TIME_NS;
	struct retention_task task;

	if (!prunes && !retention_is_due(retention, &upkeep->settings->keep, time_ns, written))
		return;
	retention->began_ns = MAX(time_ns, 1);
	retention->written_bytes = written;
	if (prunes)
		upkeep->pruned_bytes = cached;
	upkeep->store_closed = false;
	task = task_for(upkeep, upkeep->store->fd);
	task.open_sequence = db_writer_sequence(upkeep->store->writer);
	task.spared_ns = slowest_ns - MIN(slowest_ns, lag_ns);
	task.prunes = prunes;
	begin_pass(upkeep, &task);
	/* Such a source would otherwise run far ahead. */
	if (upkeep->settings->source.can_wait)
		retention_collect(retention, -1);
}

void upkeep_run(struct upkeep *upkeep, u64 time_ns, u64 real_time_ns)
{
	const struct settings *settings = upkeep->settings;
	struct retention *retention = &upkeep->retention;
	u64 slowest_ns = slowest_time_ns(upkeep);

	upkeep->time_ns = time_ns;
	upkeep->real_ns = real_time_ns;
	if (time_ns >= upkeep->log_due_ns && !settings->source.is_foreign) {
		upkeep->log_due_ns = time_ns + NSEC_PER_SEC;
		retention_cut_log(upkeep->store->session->samples_fd, &settings->keep);
	}
	upkeep_date_epoch(upkeep);
	upkeep_watch_cache(upkeep);
	if (upkeep->store->writer && !upkeep_cache_is_damaged(upkeep) &&
	    retention_collect(retention, 0))
		begin_pass_if_due(upkeep, time_ns, slowest_ns);
}

static void stop_pass(struct retention *retention)
{
	retention_collect(retention, 0);
	retention_stop(retention);
}

void upkeep_leave_store(struct upkeep *upkeep)
{
	struct retention *retention = &upkeep->retention;

	/* That one has nothing to do with the store. */
	if (!upkeep->watch.restoring)
		stop_pass(retention);
	retention->began_ns = 0;
	upkeep->store_closed = true;
}

/* The recording is over, and nothing more will be needed. */
static void run_last_pass(struct upkeep *upkeep, int store_fd)
{
	struct retention_task task = task_for(upkeep, store_fd);
	const struct retention_limits *keep = &task.limits;

	task.prunes = task.awaited = true;
	if (!cached_bytes(upkeep) && !keep->bytes && !keep->age_ns)
		task.most_epochs = CHEAP_EPOCHS;
	begin_pass(upkeep, &task);
	retention_collect(&upkeep->retention,
			  upkeep->settings->source.can_wait ? -1 : LAST_PASS_MS);
}

void upkeep_await_pass(struct upkeep *upkeep)
{
	retention_collect(&upkeep->retention, LAST_PASS_MS);
}

void upkeep_finish(struct upkeep *upkeep, int store_fd)
{
	stop_pass(&upkeep->retention);
	if (store_fd >= 0 && !upkeep_cache_is_damaged(upkeep))
		run_last_pass(upkeep, store_fd);
	stop_pass(&upkeep->retention);
}
