// SPDX-License-Identifier: GPL-2.0-or-later
/* From a sample to its counts in the open epoch, or to the tally that says why it has none. */
#include <fnmatch.h>
#include <inttypes.h>

#include "daemon/messages.h"
#include "daemon/pipeline/state.h"

static const char *const unseen_names[NR_UNSEEN] = {
	[UNSEEN_KERNEL] = DB_UNSEEN_KERNEL,
	[UNSEEN_BRIEF] = DB_UNSEEN_BRIEF,
	[UNSEEN_HIDDEN] = DB_UNSEEN_HIDDEN,
	[UNSEEN_OTHER] = DB_UNSEEN_OTHER,
};

/* A pattern with no slash is for the base name. */
static bool is_selected(const struct settings *settings, const char *path)
{
	vec_for_each(pattern, &settings->images)
		if (!strcmp(*pattern, path) ||
		    !fnmatch(*pattern, strchr(*pattern, '/') ? path : basename(path), 0))
			return true;
	return false;
}

/* --image keeps an image's own samples and, with separation, those of what it uses. */
static bool is_wanted(const struct pipeline *pipeline, const struct sample *sample)
{
	const struct settings *settings = pipeline->settings;
	struct image *image = sample->frames[0].image;
	bool kernel = image_is_kernel(image);

	if (!image->selection)
		image->selection = is_selected(settings, image->db.name) ? SELECTED : NOT_SELECTED;
	if (image->selection == SELECTED)
		return true;
	if (!settings->separate_kernel &&
	    (kernel || (!settings->separate_lib && image->db.kind != DB_IMAGE_ANON)))
		return false;
	if (!sample->task->selection)
		sample->task->selection =
			is_selected(settings, sample->task->executable) ? SELECTED : NOT_SELECTED;
	return sample->task->selection == SELECTED;
}

static int intern_context(struct pipeline *pipeline, struct task *task, u32 cpu)
{
	const struct settings *settings = pipeline->settings;
	const struct db_context context = {
		.executable = task->executable,
		.comm = task->comm,
		.cgroup = host_cgroup(pipeline->host, task->cgroup, task->tid),
		.tgid = settings->separate_thread ? task->process.tgid : DB_MERGED,
		.tid = settings->separate_thread ? task->tid : DB_MERGED,
		.cpu = cpu,
	};
	int ret = db_intern_context(pipeline->store->writer, &context, &task->context.id);

	task->context.epoch = ret ? 0 : pipeline->store->epoch;
	task->context_cpu = cpu;
	return ret;
}

static int intern_image(struct pipeline *pipeline, struct image *image, u64 time_ns)
{
	if (image->stored.epoch != pipeline->store->epoch) {
		int ret = images_add_to_epoch(pipeline->images, image);

		if (ret)
			return ret;
	}
	if (image->db.kind == DB_IMAGE_ANON)
		db_touch_image(pipeline->store->writer, image->stored.id, time_ns);
	return 0;
}

/* Returns how many there are. A run of kernel frames that have no image counts as one. */
static int intern_frames(struct pipeline *pipeline, const struct sample *sample)
{
	const struct frame *frame = sample->frames, *end = frame + sample->nr_frames;
	struct db_frame *out = pipeline->frames;

	while (frame < end) {
		struct image *image = frame->image;
		struct db_frame *first = out;
		int ret = intern_image(pipeline, image, sample->time_ns);
		u32 id = image->stored.id;

		if (ret)
			return ret;
		do {
			out->image = id;
			out++->offset = frame++->offset;
		} while (frame < end && frame->image == image);
		if (image == pipeline->host->kernel.elsewhere)
			out = first + 1;
		for (; image->db.kind == DB_IMAGE_ANON && first < out; first++)
			jit_note_code(pipeline->jit, sample->task, first->offset);
	}
	return (int)(out - pipeline->frames);
}

static int intern_event(struct pipeline *pipeline, struct counter *counter)
{
	int ret;

	if (counter->stored.epoch == pipeline->store->epoch)
		return 0;
	ret = db_intern_event(pipeline->store->writer, &counter->db, &counter->stored.id);
	counter->stored.epoch = ret ? 0 : pipeline->store->epoch;
	return ret;
}

/* The stack is looked up once, however many amounts there are. */
static int add_rows(struct pipeline *pipeline, const struct sample *sample,
		    const struct amount *amounts, size_t count)
{
	u32 cpu = pipeline->settings->separate_cpu ? sample->cpu : DB_MERGED;
	struct db_sample row = { .frames = pipeline->frames, .end = sample->end };
	struct task *task = sample->task;
	int ret;

	if (!pipeline->store->writer)
		return -ENOSPC;
	if (task->context.epoch != pipeline->store->epoch || task->context_cpu != cpu) {
		ret = intern_context(pipeline, task, cpu);
		if (ret)
			return ret;
	}
	ret = intern_frames(pipeline, sample);
	if (ret < 0)
		return ret;
	row.context = task->context.id;
	row.nr_frames = ret;
	for (size_t i = 0; i < count; i++) {
		ret = intern_event(pipeline, amounts[i].counter);
		row.event = amounts[i].counter->stored.id;
		row.weight = amounts[i].weight;
		ret = ret ?: (i ? db_repeat_sample : db_add_sample)(pipeline->store->writer, &row);
		if (ret)
			return ret;
	}
	return 0;
}

static void log_sample(const struct sample *sample)
{
	for (u32 i = 0; i < (log_topics & LOG_FRAMES ? sample->nr_frames : 1); i++)
		log_line("cpu %u, %s (%u): %s %s+%#" PRIx64, sample->cpu, sample->task->comm,
			 sample->task->tid, i ? "from" : "in", sample->frames[i].image->db.name,
			 sample->frames[i].offset);
}

/* Accounts for the sample, and returns whether it was stored. */
static bool add(struct pipeline *pipeline, const struct sample *sample,
		const struct amount *amounts, size_t count)
{
	int ret;

	if (log_topics & (LOG_SAMPLES | LOG_FRAMES))
		log_sample(sample);
	store_note_time(pipeline->store, sample->time_ns);
	jit_note_sample(pipeline->jit, sample->task, sample->time_ns);
	if (!count || (pipeline->settings->images.count && !is_wanted(pipeline, sample))) {
		store_count_filtered(pipeline->store);
		return false;
	}
	ret = add_rows(pipeline, sample, amounts, count);
	if (ret)
		store_count_refused(pipeline->store, ret, 1);
	else
		store_count_stored(pipeline->store, 1);
	return !ret;
}

void pipeline_add(struct pipeline *pipeline, const struct sample *sample)
{
	pipeline->stored_last =
		add(pipeline, sample, &(struct amount){ sample->counter, sample->weight }, 1);
}

size_t pipeline_add_alike(struct pipeline *pipeline, const __u64 *offsets, size_t count,
			  size_t stride)
{
	size_t done;

	if (!pipeline->stored_last || log_topics & (LOG_SAMPLES | LOG_FRAMES))
		return 0;
	done = db_add_alike(pipeline->store->writer, offsets, count, stride);
	store_count_stored(pipeline->store, done);
	return done;
}

void pipeline_add_derived(struct pipeline *pipeline, const struct sample *sample,
			  const struct amount *amounts, size_t count)
{
	if (add(pipeline, sample, amounts, count))
		store_add_tally(pipeline->store, DB_DERIVED_FROM, 1);
}

/* A failure is not counted: the sample that carried the branch meets the same one. */
void pipeline_add_branch(struct pipeline *pipeline, const struct sample *ends,
			 const struct amount *amounts, size_t count)
{
	if (!pipeline->settings->images.count || is_wanted(pipeline, ends))
		add_rows(pipeline, ends, amounts, count);
}

void pipeline_lose(struct pipeline *pipeline, enum loss cause, u64 count)
{
	store_count_lost(pipeline->store, cause, count);
}

/* For want of room it counts as lost samples, so that the total still holds. */
void pipeline_add_unseen(struct pipeline *pipeline, const struct sample *row)
{
	int ret = add_rows(pipeline, row, &(struct amount){ row->counter, row->weight }, 1);

	pipeline->stored_last = false;
	if (ret)
		store_count_refused(pipeline->store, ret, row->weight);
}

void pipeline_tally_unseen(struct pipeline *pipeline, enum unseen_cause cause, u64 ns, u64 time_ns)
{
	if (!ns || !pipeline->store->writer)
		return;
	store_note_time(pipeline->store, MAX(time_ns, pipeline->store->round_ns));
	store_add_tally(pipeline->store, unseen_names[cause], ns);
}

static void tally_counter(struct pipeline *pipeline, const char *prefix, const char *event,
			  u64 amount)
{
	char name[sizeof(DB_ENABLED_PREFIX) + EVENT_NAME_SIZE];

	if (!amount)
		return;
	snprintf(name, sizeof(name), "%s%s", prefix, event);
	store_add_tally(pipeline->store, name, amount);
}

void pipeline_note_counter(struct pipeline *pipeline, const char *event,
			   const struct counter_usage *more)
{
	tally_counter(pipeline, DB_ENABLED_PREFIX, event, more->enabled_ns);
	tally_counter(pipeline, DB_RUNNING_PREFIX, event, more->running_ns);
	tally_counter(pipeline, DB_THROTTLES_PREFIX, event, more->throttles);
}
