// SPDX-License-Identifier: GPL-2.0-or-later
/* The pipeline's life: its epochs and its images. */
#include <poll.h>

#include "daemon/messages.h"
#include "daemon/pipeline/upkeep.h"
#include "libutil/clock.h"

/* Sealing is put off for the disk, and for the worker, since a sealed image stays as it is. */
#define SEAL_PATIENCE_NS (60 * NSEC_PER_SEC)
#define SEAL_PATIENCE_BYTES (32 << 20)
#define SEAL_RETRY_NS (5 * NSEC_PER_SEC)

/* A growing epoch lasts this fraction of the time recorded before it. */
#define GROWTH_DIVISOR 8

/* The table is emptied with each epoch, or at this size if none can begin. */
#define MAX_ANONYMOUS 65536

/* The longest that a source holds a sample back after the round in which it was taken. */
#define STRAGGLER_NS NSEC_PER_SEC

static void set_separation(struct pipeline *pipeline)
{
	const struct settings *settings = pipeline->settings;
	char list[sizeof(",lib,kernel,thread,cpu")] = "";

	snprintf(list, sizeof(list), "%s%s%s%s",
		 settings->separate_lib || settings->separate_kernel ? ",lib" : "",
		 settings->separate_kernel ? ",kernel" : "",
		 settings->separate_thread ? ",thread" : "", settings->separate_cpu ? ",cpu" : "");
	pipeline_set_property(pipeline, "separate", list + (*list == ','));
}

int pipeline_create(struct pipeline **result, const struct settings *settings,
		    const struct session *session, struct error *error)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
	int ret;

	if (!pipeline)
		return error_set(error, ENOMEM, "out of memory");
	pipeline->settings = settings;
	pipeline->session = session;
	pipeline->store_fd = -1;
	pipeline->retention.channel = -1;
	pipeline->earliest_ns = FOREVER;
	ret = jobs_init(&pipeline->jobs, pipeline, session->dirfd, settings, error)
		      ?: host_init(&pipeline->host, settings, session->dirfd, error)
?: jit_create(&pipeline->jit, &pipeline->host, session->dirfd, error);
	if (ret) {
		pipeline_destroy(pipeline);
		return ret;
	}
	set_separation(pipeline);
	*result = pipeline;
	return 0;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	pipeline_close_store(pipeline, NULL);
	jobs_free(&pipeline->jobs);
	jit_destroy(pipeline->jit);
	map_clear(&pipeline->anonymous, image_release);
	map_clear(&pipeline->properties, free);
	image_chain_clear(&pipeline->files);
	vec_free(&pipeline->syncing.digests);
	host_free(&pipeline->host);
	free(pipeline);
}

void pipeline_begin_epoch(struct pipeline *pipeline)
{
	pipeline->epoch++;
	pipeline->began_ns = FOREVER;
	pipeline->sealed = pipeline->totals;
	pipeline->clock.epoch_ahead_ns = pipeline->clock.ahead_ns;
	map_clear(&pipeline->anonymous, image_release);
}

void pipeline_set_property(struct pipeline *pipeline, const char *key, const char *value)
{
	struct map_entry *property = map_intern(&pipeline->properties, key, strlen(key));
	char *copy = strdup(value);

	if (!property || !copy) {
		free(copy);
		free(map_remove(&pipeline->properties, key, strlen(key)));
		return;
	}
	free(property->value);
	property->value = copy;
	if (pipeline->writer)
		db_set_property(pipeline->writer, key, value);
}

struct host *pipeline_host(struct pipeline *pipeline)
{
	return &pipeline->host;
}

struct jobs *pipeline_jobs(struct pipeline *pipeline)
{
	return &pipeline->jobs;
}

struct jit *pipeline_jit(struct pipeline *pipeline)
{
	return pipeline->jit;
}

const struct totals *pipeline_totals(const struct pipeline *pipeline)
{
	return &pipeline->totals;
}

static void on_identified(struct pipeline *pipeline, void *context,
			  const struct worker_result *result)
{
	CLEANUP(image_unrefp) struct image *image = context;

	if (!result)
		return;
	log_verbose(LOG_IMAGES, "%s: %s", image->db.name,
		    result->identity.state == DB_IDENTIFIED ? "identified" : "not identified");
	image->db.identity = result->identity;
	if (result->identity.state == DB_TIMED_OUT || result->identity.state == DB_UNREADABLE)
		image->retry_ns = clock_ns(CLOCK_MONOTONIC) + IMAGE_RETRY_NS;
	if (pipeline->writer && image->stored.epoch == pipeline->epoch)
		db_identify_image(pipeline->writer, image->stored.id, &result->identity);
}

void pipeline_identify(struct pipeline *pipeline, struct image *image, struct worker_job *job)
{
	image_chain_add(&pipeline->files, image);
	jobs_submit(&pipeline->jobs, job, on_identified, image_ref(image));
}

void pipeline_set_identity(struct pipeline *pipeline, struct image *image,
			   const struct worker_result *result)
{
	image_chain_add(&pipeline->files, image);
	on_identified(pipeline, image_ref(image), result);
}

struct image *pipeline_anonymous(struct pipeline *pipeline, const struct task *task,
				 const char *name, u64 start, u64 end, u64 time_ns)
{
	struct db_identity identity;
	u64 generation = jit_identify(pipeline->jit, task, time_ns, &identity);
	struct {
		struct process process;
		struct digest digest;
		u64 generation, start, end;
		char name[8];
	} key = { task->process, identity.digest, generation, start, end, "" };
	struct image *image;

	snprintf(key.name, sizeof(key.name), "%s", name);
	image = map_get(&pipeline->anonymous, &key, sizeof(key));
	if (image)
		return image;
	image = image_create(&(struct db_image){
		.kind = DB_IMAGE_ANON,
		.name = name,
		.identity = identity,
		.tgid = task->process.tgid,
		.start = start,
		.end = end,
		.first_ns = time_ns,
		.last_ns = time_ns,
	});
	if (image && map_put(&pipeline->anonymous, &key, sizeof(key), image))
		image_unref(TAKE_PTR(image));
	return image;
}

static bool is_older_or_larger(const struct pipeline *pipeline, u64 age_ns, u64 bytes)
{
	return pipeline->round_ns - MIN(pipeline->began_ns, pipeline->round_ns) >= age_ns ||
	       db_writer_size(pipeline->writer) >= bytes;
}

static u64 epoch_length(const struct pipeline *pipeline)
{
	u64 grown =
		MAX((pipeline->began_ns - pipeline->first_began_ns) / GROWTH_DIVISOR, NSEC_PER_SEC);

	return MIN(pipeline->settings->epoch_ns, pipeline->settings->epochs_grow ? grown : FOREVER);
}

static bool should_seal(struct pipeline *pipeline)
{
	const struct settings *settings = pipeline->settings;
	u64 bytes = retention_epoch_bytes(&settings->keep, settings->epoch_bytes);
	bool prepared;

	if (pipeline->began_ns == FOREVER || pipeline->round_ns < pipeline->retry_ns)
		return false;
	if (!is_older_or_larger(pipeline, epoch_length(pipeline) / 2, bytes / 2))
		return false;
	prepared = settings->source.can_wait || db_writer_prepare_seal(pipeline->writer);
	if (!is_older_or_larger(pipeline, epoch_length(pipeline), bytes))
		return false;
	return settings->source.can_wait || (!pipeline->jobs.awaited.count && prepared) ||
	       is_older_or_larger(
		       pipeline, epoch_length(pipeline) + SEAL_PATIENCE_NS,
		       bytes + retention_epoch_bytes(&settings->keep, SEAL_PATIENCE_BYTES));
}

static void end_seal(struct pipeline *pipeline)
{
	struct error error;

	if (db_writer_end_seal(pipeline->writer, &error))
		log_line("%s; the epoch stays readable", error.text);
}

void pipeline_seal(struct pipeline *pipeline)
{
	struct pollfd worker = { pipeline->jobs.fd, POLLIN, 0 };
	struct error error;

	/* Where the source can wait, epochs do not depend on the worker's speed. */
	while (pipeline->settings->source.can_wait && pipeline->jobs.awaited.count &&
	       poll(&worker, 1, -1) > 0)
		jobs_collect(&pipeline->jobs);
	end_seal(pipeline);
	if (!pipeline_begin_seal(pipeline, &error)) {
		log_verbose(LOG_MISC, "sealed an epoch");
		pipeline->retry_ns = 0;
		pipeline_begin_epoch(pipeline);
		if (pipeline->settings->source.can_wait)
			end_seal(pipeline);
		return;
	}
	if (!pipeline->retry_ns)
		log_line("%s; the epoch stays open until there is room", error.text);
	pipeline->retry_ns = pipeline->round_ns + SEAL_RETRY_NS;
}

void pipeline_seal_if_due(struct pipeline *pipeline)
{
	if (pipeline->writer && !db_writer_is_busy(pipeline->writer))
		end_seal(pipeline);
	if (pipeline->writer && should_seal(pipeline))
		pipeline_seal(pipeline);
}

void pipeline_end_round(struct pipeline *pipeline, u64 time_ns, u64 real_time_ns)
{
	u64 earliest = TAKE_AND_SET(pipeline->earliest_ns, FOREVER);

	kernel_map_forget(&pipeline->host.kernel, time_ns - MIN(time_ns, STRAGGLER_NS));
	jit_end_round(pipeline->jit);
	if (pipeline->anonymous.count > MAX_ANONYMOUS)
		map_clear(&pipeline->anonymous, image_release);
	/* A reset can fail to make the next store. */
	if (!pipeline->writer) {
		pipeline_open_store(pipeline, NULL);
		return;
	}
	if (earliest != FOREVER) {
		earliest = MIN(earliest, time_ns);
		pipeline_date_round(pipeline, earliest, time_ns, real_time_ns);
		pipeline->began_ns = MIN(pipeline->began_ns, earliest);
		pipeline->first_began_ns = MIN(pipeline->first_began_ns ?: FOREVER, earliest);
	}
	pipeline->round_ns = time_ns;
	pipeline_note_clock(pipeline, time_ns, real_time_ns);
	if (pipeline->settings->source.has_own_clock && pipeline_clock_has_stepped(pipeline))
		pipeline_seal(pipeline);
	pipeline_seal_if_due(pipeline);
	if (pipeline->settings->source.has_own_clock)
		pipeline_tend(pipeline, time_ns, real_time_ns);
}

int pipeline_sync(struct pipeline *pipeline, struct error *error)
{
	int dropped = TAKE_AND_SET(pipeline->store_error, 0);
	int ret;

	pipeline_sync_images(pipeline);
	ret = pipeline->writer ? db_writer_sync(pipeline->writer, error) : 0;
	if (!ret && !dropped)
		ret = pipeline_check_cache(pipeline, error);
	if (ret || !dropped)
		return ret;
	return error_set(
		error, dropped,
		"samples were lost: cannot add to %s/samples/current (%s); what it holds is readable, and recording resumes when there is room",
		pipeline->session->path, strerror(-dropped));
}
