// SPDX-License-Identifier: GPL-2.0-or-later
/* What keeps the store and the image cache in step: through a power cut, and within their limits.
 */
#include <fcntl.h>

#include "daemon/perf/clocks.h"
#include "daemon/pipeline/upkeep.h"

/* By how much a file's time can lag. */
#define FILE_TIME_NS (3 * NSEC_PER_SEC)

/* Without samples there are no rounds, which are what ends an epoch. */
#define IDLE_NS (10 * NSEC_PER_SEC)

/* What is left then is for the next recording to do. */
#define LAST_PASS_MS 10000

/* The cache is pruned whenever it has grown by this much. */
#define PRUNE_EVERY_BYTES (RETENTION_CACHE_BYTES / 16)

/* A recording that added nothing to the cache reads no more epochs than these to prune it. */
#define CHEAP_EPOCHS 256

/* Less than a step of the clock, and more than two readings differ by. */
#define CLOCK_JITTER_NS (250 * NSEC_PER_MSEC)

void pipeline_note_image(struct pipeline *pipeline, struct image *image)
{
	const struct digest *digest = &image->db.identity.digest;
	bool of_file = image->db.kind == DB_IMAGE_FILE || image->db.kind == DB_IMAGE_TEXT_COPY;

	if (image->db.kind == DB_IMAGE_ANON || image->db.identity.state != DB_IDENTIFIED)
		return;
	/* If the disk was full, or the copy has been dropped, a later mapping saves it again. */
	if (!image_cache_touch(pipeline->host.cache, digest) && of_file && !image->retry_ns)
		image->retry_ns = clock_ns(CLOCK_MONOTONIC) + IMAGE_RETRY_NS;
	/* The worker syncs what it saves. We save every module's symbols, and need few. */
	if (!of_file && !image->synced)
		image->synced = !vec_push(&pipeline->unsynced.digests, *digest);
}

/* Gives the open epoch the properties from which retention_date_epochs() knows its age. */
static void date_epoch(struct pipeline *pipeline)
{
	const struct settings *settings = pipeline->settings;
	struct retention *retention = &pipeline->retention;
	u64 ahead_ns = pipeline->clock.epoch_ahead_ns,
	    drift_ns = ahead_ns - retention->dated_ahead_ns;
	s64 boot_ns = (s64)ahead_ns;
	char text[24];

	if (!pipeline->writer || !pipeline->clock.read_ns ||
	    (settings->source.is_foreign && !settings->keep.age_ns))
		return;
	if (TAKE_AND_SET(retention->dated_epoch, pipeline->epoch) == pipeline->epoch &&
	    MIN(drift_ns, -drift_ns) < CLOCK_JITTER_NS)
		return;
	retention->dated_ahead_ns = ahead_ns;
	if (!settings->source.is_foreign) {
		boot_ns -= retention_uptime_ns() - (s64)perf_now();
		db_set_property(pipeline->writer, BOOT_ID_PROPERTY, pipeline->host.boot_id);
	}
	retention->first_boot_ns = retention->first_boot_ns ?: boot_ns;
	retention_format_boot_time(text, boot_ns);
	db_set_property(pipeline->writer, BOOT_TIME_PROPERTY, text);
}

static void sync_images(void *context)
{
	const struct unsynced *unsynced = context;

	if (unsynced->cache)
		image_cache_sync(unsynced->cache, unsynced->digests.items, unsynced->digests.count);
}

static struct unsynced take_unsynced(struct pipeline *pipeline)
{
	u64 saved = pipeline->jobs.saved_bytes;

	if (TAKE_AND_SET(pipeline->synced_bytes, saved) != saved ||
	    pipeline->unsynced.digests.count)
		pipeline->unsynced.cache = pipeline->host.cache;
	return TAKE_AND_SET(pipeline->unsynced, (struct unsynced){ 0 });
}

void pipeline_sync_images(struct pipeline *pipeline)
{
	struct unsynced unsynced;

	date_epoch(pipeline);
	pipeline_mend_cache(pipeline);
	unsynced = take_unsynced(pipeline);
	sync_images(&unsynced);
	vec_free(&unsynced.digests);
}

int pipeline_begin_seal(struct pipeline *pipeline, struct error *error)
{
	struct unsynced *syncing = &pipeline->syncing;
	int ret;

	date_epoch(pipeline);
	vec_free(&syncing->digests);
	*syncing = take_unsynced(pipeline);
	ret = db_writer_begin_seal(pipeline->writer, (struct db_prelude){ sync_images, syncing },
				   error);
	if (ret)
		pipeline->unsynced = TAKE_AND_SET(*syncing, (struct unsynced){ 0 });
	return ret;
}

static int mark_in_use(struct map *in_use, const struct image *image)
{
	return image ? retention_mark_image(in_use, &image->db, CACHE_NEEDED | CACHE_LASTING) : 0;
}

/* We remember a file long after its last process. Another that we know nothing of may run it. */
static int mark_file(const struct pipeline *pipeline, struct map *in_use, const struct image *image)
{
	if (backup_is_running(pipeline->host.backup, &image->db.identity.digest))
		return mark_in_use(in_use, image);
	return retention_mark_image(in_use, &image->db, CACHE_NAMES_NEEDED);
}

static int list_in_use(const struct pipeline *pipeline, struct map *in_use)
{
	const struct host *host = &pipeline->host;
	int ret = mark_in_use(in_use, host->kernel.core.image);
	const struct image *image;

	vec_for_each(module, &host->kernel.modules)
		ret = ret ?: mark_in_use(in_use, module->image);
	for (size_t i = 0; i < ARRAY_SIZE(host->vdsos); i++)
		ret = ret ?: mark_in_use(in_use, host->vdsos[i]);
	LIST_FOREACH(image, &pipeline->files, link)
		ret = ret ?: mark_file(pipeline, in_use, image);
	return ret ?: backup_mark_growing(host->backup, in_use);
}

/* For how long a new file in the cache may be needed, though nothing says so yet. */
static u64 longest_lag_ns(void)
{
	return worker_default_limits.deadline_ns + FILE_TIME_NS;
}

/* Files that were saved just before the clock jumped forward are no older for it. */
static u64 slowest_time_ns(struct retention *retention)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	s64 ahead_ns = (s64)(clock_ns(CLOCK_REALTIME) - now);

	if (now > retention->least_until_ns ||
	    ahead_ns < retention->least_ahead_ns + (s64)CLOCK_JITTER_NS) {
		retention->least_ahead_ns = ahead_ns;
		retention->least_until_ns = now + longest_lag_ns();
	}
	return now + retention->least_ahead_ns;
}

static u64 cached_bytes(const struct pipeline *pipeline)
{
	return pipeline->jobs.saved_bytes + jit_saved_bytes(pipeline->jit);
}

static struct retention_task task_for(const struct pipeline *pipeline, int store_fd)
{
	const struct settings *settings = pipeline->settings;
	const struct retention *retention = &pipeline->retention;
	bool live = !settings->source.has_own_clock;

	return (struct retention_task){
		.limits = settings->keep,
		.session_fd = pipeline->session->dirfd,
		.store_fd = store_fd,
		.open_sequence = UINT64_MAX,
		.now_ns = live ? clock_ns(CLOCK_REALTIME) : retention->real_ns,
		.uptime_ns = live ? retention_uptime_ns() : (s64)retention->time_ns,
		.first_boot_ns = retention->first_boot_ns,
		.boot_id = settings->source.is_foreign ? "" : pipeline->host.boot_id,
		.host = map_get(&pipeline->properties, "host", strlen("host")),
		.spared_ns = UINT64_MAX,
		.most_epochs = SIZE_MAX,
		.in_process = settings->in_process,
	};
}

static void begin_pass(struct pipeline *pipeline, struct retention_task *task)
{
	int ret = host_mark_kernel_symbols(&pipeline->host, &task->in_use);

	if (!ret && pipeline->writer)
		ret = list_in_use(pipeline, &task->in_use);
	if (!ret)
		retention_begin(&pipeline->retention, task, pipeline->host.backup);
	map_clear(&task->in_use, NULL);
}

void pipeline_begin_restoring(struct pipeline *pipeline)
{
	struct retention_task task = task_for(pipeline, -1);

	task.restores = task.awaited = true;
	retention_begin(&pipeline->retention, &task, pipeline->host.backup);
}

static void begin_pass_if_due(struct pipeline *pipeline, u64 time_ns, u64 slowest_ns)
{
	struct retention *retention = &pipeline->retention;
	u64 cached = cached_bytes(pipeline),
	    written = cached + db_writer_sealed_bytes(pipeline->writer);
	bool prunes =
		retention->store_closed || cached - retention->pruned_bytes >= PRUNE_EVERY_BYTES;
	u64 lag_ns = pipeline->jobs.awaited.count ? longest_lag_ns() : FILE_TIME_NS;
	struct retention_task task;

	if (!prunes && !retention_is_due(retention, &pipeline->settings->keep, time_ns, written))
		return;
	retention->began_ns = MAX(time_ns, 1);
	retention->written_bytes = written;
	if (prunes)
		retention->pruned_bytes = cached;
	retention->store_closed = false;
	task = task_for(pipeline, pipeline->store_fd);
	task.open_sequence = db_writer_sequence(pipeline->writer);
	task.spared_ns = slowest_ns - MIN(slowest_ns, lag_ns);
	task.prunes = prunes;
	begin_pass(pipeline, &task);
	/* Such a source would otherwise run far ahead. */
	if (pipeline->settings->source.can_wait)
		retention_collect(retention, -1);
}

void pipeline_tend(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns)
{
	const struct settings *settings = pipeline->settings;
	struct retention *retention = &pipeline->retention;
	u64 slowest_ns = slowest_time_ns(retention);

	retention->time_ns = time_ns;
	retention->real_ns = real_time_ns;
	if (time_ns >= retention->log_due_ns && !settings->source.is_foreign) {
		retention->log_due_ns = time_ns + NSEC_PER_SEC;
		retention_cut_log(pipeline->session->samples_fd, &settings->keep);
	}
	if (settings->keep.age_ns && time_ns > pipeline->round_ns + IDLE_NS)
		pipeline->round_ns = time_ns - IDLE_NS;
	/* It may also have been waiting for the disk. */
	pipeline_seal_if_due(pipeline);
	date_epoch(pipeline);
	pipeline_watch_cache(pipeline);
	if (pipeline->writer && !pipeline_cache_is_damaged(pipeline) &&
	    retention_collect(retention, 0))
		begin_pass_if_due(pipeline, time_ns, slowest_ns);
}

static void stop_pass(struct retention *retention)
{
	retention_collect(retention, 0);
	retention_stop(retention);
}

void pipeline_stop_tending(struct pipeline *pipeline)
{
	struct retention *retention = &pipeline->retention;

	/* That one has nothing to do with the store. */
	if (!retention->watch.restoring)
		stop_pass(retention);
	retention->began_ns = 0;
	retention->store_closed = true;
}

/* The recording is over, and nothing more will be needed. */
static void run_last_pass(struct pipeline *pipeline, int store_fd)
{
	struct retention_task task = task_for(pipeline, store_fd);
	const struct retention_limits *keep = &task.limits;

	task.prunes = task.awaited = true;
	if (!cached_bytes(pipeline) && !keep->bytes && !keep->age_ns)
		task.most_epochs = CHEAP_EPOCHS;
	begin_pass(pipeline, &task);
	retention_collect(&pipeline->retention,
			  pipeline->settings->source.can_wait ? -1 : LAST_PASS_MS);
}

int pipeline_finish_store(struct pipeline *pipeline, struct error *error)
{
	AUTO_CLOSE int store_fd =
		pipeline->writer ? fcntl(pipeline->store_fd, F_DUPFD_CLOEXEC, 0) : -1;
	int ret;

	retention_collect(&pipeline->retention, LAST_PASS_MS);
	ret = pipeline_close_store(pipeline, error);
	if (!ret && !pipeline->retention.watch.has_failed)
		ret = pipeline_check_cache(pipeline, error);
	stop_pass(&pipeline->retention);
	if (store_fd >= 0 && !pipeline_cache_is_damaged(pipeline))
		run_last_pass(pipeline, store_fd);
	stop_pass(&pipeline->retention);
	return ret;
}
