// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a sample out of its ring, and goes on with its walk when the wait is over. */
#include "daemon/stack/deferred.h"

struct waiting {
	STAILQ_ENTRY(waiting) link;
	size_t size;
	u64 mark; /* the last job's ticket, once all its tables were asked for; until then 0 */
	struct unwind_cursor cursor;
	struct sample sample;
	struct task task;
	struct space space; /* also holds the task's executable */
	/* Those before the cursor's, whose images it holds. The stack follows. */
	struct frame frames[];
};

struct queue {
	struct image *image;
	STAILQ_HEAD(, waiting) samples;
};

static struct waiting *copy(struct backlog *backlog, const struct walk *walk, u64 mark)
{
	const struct unwind_window *stack = &walk->cursor.window;
	u32 count = walk->sample->nr_frames - 1;
	size_t size = sizeof(struct waiting) + count * sizeof(struct frame) + stack->size;
	struct waiting *waiting = backlog->bytes + size <= BACKLOG_MAX_BYTES ? malloc(size) : NULL;

	if (!waiting)
		return NULL;
	*waiting = (struct waiting){
		.size = size,
		.mark = mark,
		.cursor = walk->cursor,
		.sample = *walk->sample,
		.task = *walk->sample->task,
		.space = { .maps = maps_share(walk->space->maps),
			   .program = mapped_file_ref(walk->space->program) },
	};
	waiting->cursor.window.bytes = memcpy(waiting->frames + count, stack->bytes, stack->size);
	waiting->sample.nr_frames = count;
	waiting->sample.task = &waiting->task;
	for (u32 i = 0; i < count; i++)
		waiting->frames[i] =
			(struct frame){ image_ref(walk->frames[i].image), walk->frames[i].offset };
	backlog->bytes += size;
	return waiting;
}

static void discard(struct backlog *backlog, struct waiting *waiting)
{
	for (u32 i = 0; i < waiting->sample.nr_frames; i++)
		image_unref(waiting->frames[i].image);
	space_free(&waiting->space);
	backlog->bytes -= waiting->size;
	free(waiting);
}

static bool enqueue(struct backlog *backlog, struct image *image, struct waiting *waiting)
{
	const uintptr_t key = (uintptr_t)image;
	struct queue *queue = map_get(&backlog->queues, &key, sizeof(key));

	if (!queue) {
		queue = malloc(sizeof(*queue));
		if (!queue || map_put(&backlog->queues, &key, sizeof(key), queue)) {
			free(queue);
			return false;
		}
		*queue =
			(struct queue){ image_ref(image), STAILQ_HEAD_INITIALIZER(queue->samples) };
	}
	STAILQ_INSERT_TAIL(&queue->samples, waiting, link);
	return true;
}

static struct waiting *dequeue(struct queue *queue)
{
	struct waiting *waiting = STAILQ_FIRST(&queue->samples);

	if (waiting)
		STAILQ_REMOVE_HEAD(&queue->samples, link);
	return waiting;
}

static bool keep(struct backlog *backlog, const struct walk *walk, u64 mark)
{
	struct waiting *waiting = copy(backlog, walk, mark);

	if (waiting && !enqueue(backlog, walk->awaited, waiting))
		discard(backlog, TAKE_PTR(waiting));
	return waiting;
}

bool backlog_add(struct backlog *backlog, struct walk *walk)
{
	const struct task *task = walk->sample->task;

	/* Its path is learned through a task that is still in it. */
	host_cgroup(walk->host, task->cgroup, task->tid);
	/* Waits for snapshots are common and short, and need seldom be followed by another. */
	if (!walk->awaited)
		return keep(backlog, walk, 0);
	walk_ask_ahead(walk);
	return keep(backlog, walk, walk->tables->jobs->last_ticket);
}

/* Returns whether the sample was added, and does not wait again. */
static bool resume(struct backlog *backlog, struct waiting *waiting, struct walk walk)
{
	struct sample sample = waiting->sample;
	bool kept = false;

	memcpy(walk.frames, waiting->frames, sample.nr_frames * sizeof(struct frame));
	sample.frames = walk.frames;
	walk.cursor = waiting->cursor;
	walk.sample = &sample;
	walk.space = &waiting->space;
	/* It makes room for its own next copy. */
	backlog->bytes -= TAKE_AND_SET(waiting->size, 0);
	sample.end = walk_user(&walk);
	if (walk.waits && !waiting->mark)
		kept = backlog_add(backlog, &walk);
	else if (walk.waits && tables_ticket(walk.tables, walk.awaited) <= waiting->mark)
		kept = keep(backlog, &walk, waiting->mark);
	if (!kept && sample.nr_frames)
		pipeline_add(backlog->pipeline, &sample);
	else if (!kept)
		pipeline_lose(backlog->pipeline, LOSS_NO_MEMORY, 1);
	discard(backlog, waiting);
	tables_trim(walk.tables);
	return !kept;
}

/* @queue has been taken out of the backlog. */
static bool resume_queue(struct backlog *backlog, struct queue *queue, const struct walk *model)
{
	bool added = false;

	for (struct waiting *waiting; (waiting = dequeue(queue));)
		added |= resume(backlog, waiting, *model);
	image_unref(queue->image);
	free(queue);
	return added;
}

static struct queue *take_ready_queue(struct backlog *backlog, const struct tables *tables)
{
	map_for_each(entry, &backlog->queues) {
		const struct queue *queue = entry->value;

		if (queue->image && !tables_awaits(tables, queue->image))
			return map_remove(&backlog->queues, entry->key, entry->key_size);
	}
	return NULL;
}

bool backlog_resume(struct backlog *backlog, const struct walk *model)
{
	bool added = false;

	for (struct queue *queue; (queue = take_ready_queue(backlog, model->tables));)
		added |= resume_queue(backlog, queue, model);
	return added;
}

void backlog_resume_generated(struct backlog *backlog, const struct walk *model)
{
	const uintptr_t key = 0;
	struct queue *queue = map_remove(&backlog->queues, &key, sizeof(key));

	if (queue)
		resume_queue(backlog, queue, model);
}

void backlog_free(struct backlog *backlog)
{
	map_for_each(entry, &backlog->queues) {
		struct queue *queue = entry->value;

		for (struct waiting *waiting; (waiting = dequeue(queue));)
			discard(backlog, waiting);
		image_unref(queue->image);
	}
	map_clear(&backlog->queues, free);
}
