// SPDX-License-Identifier: GPL-2.0-or-later
/* Ring records stand alone; the stream announces a task, mode or cookie only when it changes. */
#include <linux/slab.h>

#include "kernel/compat.h"
#include "kernel/sample/module_symbols.h"
#include "kernel/session.h"
#include "kernel/stats.h"
#include "kernel/stream/cpu_buffer.h"
#include "kernel/stream/stream.h"
#include "kernel/stream/words.h"
#include "kernel/trigger/multiplex.h"

/* How stale the time of a sample may be, when no name depends on it. */
#define TIME_SLACK_NS (10 * NSEC_PER_MSEC)

/* Enough for all that one ring record, or one CPU's losses, can add beside its own words or a path.
 */
#define FIXED_WORDS 128

static_assert(2 * FIXED_WORDS + OP_MAX_DETAIL_WORDS + OP_MAX_TRACE_WORDS <= OP_MIN_READ_WORDS);
static_assert(2 * FIXED_WORDS + OP_WORDS(PATH_MAX) <= OP_MIN_READ_WORDS);

struct cpu_stream {
	struct op_channel *channel;
	unsigned long head; /* where this round ends */
	struct op_context_record context;
};

/* What a run of one CPU's records has said so far. */
struct batch {
	u64 *out;
	const u64 *end;
	bool opened, context_told, mode_told, kernel;
	u64 cookie, time_ns;
	u64 events_told; /* a bit for each sampler */
};

struct op_stream {
	struct op_handover *handover;
	bool in_round, woken, modules_sent;
	unsigned int next_cpu;
	struct op_round round;
	char path[PATH_MAX];
	struct cpu_stream cpus[];
};

struct op_stream *op_stream_create(struct op_handover *handover)
{
	struct op_stream *stream = kvzalloc(struct_size(stream, cpus, nr_cpu_ids), GFP_KERNEL);

	if (stream)
		stream->handover = handover;
	return stream;
}

void op_stream_destroy(struct op_stream *stream)
{
	kvfree(stream);
}

bool op_stream_in_round(const struct op_stream *stream)
{
	return READ_ONCE(stream->in_round);
}

/* "" if the path is longer than PATH_MAX. */
static const char *path_of(struct op_stream *stream, struct file *file)
{
	static const char mark[] = " (deleted)";
	const struct path *path = file_user_path(file);
	char *text = d_path(path, stream->path, sizeof(stream->path));
	ssize_t kept;

	if (IS_ERR(text))
		return "";
	kept = strlen(text) - strlen(mark);
	if (d_unlinked(path->dentry) && kept > 0 && !strcmp(text + kept, mark))
		text[kept] = '\0';
	return text;
}

static u64 *put_event(u64 *out, const struct op_description *description)
{
	if (description->event.kind == OP_EVENT_TIMER)
		return op_put_multi(out, OP_SUB_EVENT, description, sizeof(struct op_event), NULL);
	return op_put_multi(out, OP_SUB_EVENT, description, offsetof(struct op_description, name),
			    description->name);
}

static void tell_context(struct batch *batch, const struct op_context_record *context)
{
	u64 *out = batch->out;

	if (batch->context_told)
		return;
	out = op_put_code_with(out, OP_CODE_CONTEXT, context->tid);
	*out++ = context->program;
	out = op_put_code_with(out, OP_CODE_TGID, context->tgid);
	batch->out = op_put_multi(out, OP_SUB_TASK, &context->timed, sizeof(context->timed), NULL);
	batch->context_told = true;
}

static void put_cookie(struct op_stream *stream, struct batch *batch,
		       const struct op_context_record *context,
		       const struct op_cookie_record *record)
{
	const struct op_cookie *definition = &record->definition;

	/* The task shows the reader where to look. A program's cookie precedes its own context. */
	if (definition->kind != OP_COOKIE_PROGRAM)
		tell_context(batch, context);
	if (record->header.type == OP_RECORD_TABLE_WANTED)
		batch->out = op_put_multi(batch->out, OP_SUB_TABLE_WANTED, &definition->cookie,
					  sizeof(u64), NULL);
	else
		batch->out =
			op_put_multi(batch->out, OP_SUB_COOKIE, definition, sizeof(*definition),
				     record->file ? path_of(stream, record->file) : "");
	if (definition->kind == OP_COOKIE_PROGRAM)
		op_handover_drop(stream->handover, record->file);
	else if (record->file)
		op_handover_add(stream->handover, definition->cookie, record->file);
}

static void put_sample(struct batch *batch, const struct cpu_stream *state,
		       const struct op_sample_record *sample)
{
	unsigned int sampler = sample->header.flags >> OP_SAMPLER_SHIFT;
	const struct op_description *description = &state->channel->samplers[sampler];
	size_t words = sample->header.words - OP_WORDS(sizeof(*sample));
	const u64 *rest = sample->rest;
	bool kernel = sample->header.flags & OP_SAMPLE_KERNEL;
	u64 *out;

	if (unlikely(!(batch->events_told & BIT_ULL(sampler)))) {
		batch->out = put_event(batch->out, description);
		batch->events_told |= BIT_ULL(sampler);
	}
	tell_context(batch, &state->context);
	out = batch->out;
	if (!batch->mode_told || kernel != batch->kernel) {
		out = op_put_code(out, kernel ? OP_CODE_KERNEL_ENTER : OP_CODE_KERNEL_EXIT);
		batch->mode_told = true;
		batch->kernel = kernel;
	}

	if (!kernel && sample->cookie != batch->cookie) {
		out = op_put_code_with(out, OP_CODE_COOKIE, sample->cookie);
		batch->cookie = sample->cookie;
	}
	if ((sample->header.flags & OP_SAMPLE_TIMED) ||
	    sample->time_ns - batch->time_ns > TIME_SLACK_NS) {
		out = op_put_multi(out, OP_SUB_TIME, &sample->time_ns, sizeof(u64), NULL);
		batch->time_ns = sample->time_ns;
	}
	if (sample->header.flags & OP_SAMPLE_DETAILED) {
		size_t count = *rest++;

		memcpy(out, rest, count * sizeof(u64));
		out += count;
		rest += count;
		words -= 1 + count;
	}
	if (words)
		out = op_put_multi(out, OP_SUB_BACKTRACE, rest, words * sizeof(u64), NULL);
	*out++ = sample->pc;
	*out++ = description->event.counter;
	batch->out = out;
}

/*
 * Most flat samples differ from the one before only in their address. Puts those that follow
 * @last, which is at the ring's tail and has been put, and returns their words in the ring.
 */
static unsigned long put_alike(struct batch *batch, const struct cpu_stream *state,
			       const struct op_sample_record *last)
{
	const size_t words = OP_WORDS(sizeof(*last));
	const struct op_sample_record *next = last + 1, *end;
	u64 counter = batch->out[-1], time_ns = batch->time_ns;
	u64 *out = batch->out;

	if (last->header.words != words || (last->header.flags & OP_SAMPLE_TIMED))
		return 0;
	end = next + min_t(size_t, op_ring_run(&state->channel->ring, state->head) / words - 1,
			   (batch->end - out) / 2);
	while (next < end && !memcmp(&next->header, &last->header, sizeof(last->header)) &&
	       next->cookie == last->cookie && next->time_ns - time_ns <= TIME_SLACK_NS) {
		*out++ = next++->pc;
		*out++ = counter;
	}
	batch->out = out;
	return (next - (last + 1)) * words;
}

static bool make_room(struct batch *batch, unsigned int cpu, size_t words)
{
	if (batch->end - batch->out < FIXED_WORDS + words)
		return false;
	if (!batch->opened)
		batch->out = op_put_code_with(batch->out, OP_CODE_CPU, cpu);
	batch->opened = true;
	return true;
}

/* These three return false when the read is full. */
static bool put_ring(struct op_stream *stream, struct batch *batch, unsigned int cpu)
{
	struct cpu_stream *state = &stream->cpus[cpu];
	struct op_record *record;

	while (state->channel && (record = op_ring_peek(&state->channel->ring, state->head))) {
		unsigned long words = record->words;

		if (likely(record->type == OP_RECORD_SAMPLE)) {
			if (!make_room(batch, cpu, record->words))
				return false;
			put_sample(batch, state, (void *)record);
			words += put_alike(batch, state, (void *)record);
		} else if (record->type == OP_RECORD_CONTEXT) {
			state->context = *(struct op_context_record *)record;
			batch->context_told = false;
		} else if (record->type == OP_RECORD_EVENT) {
			state->channel->samplers[record->flags >> OP_SAMPLER_SHIFT] =
				((struct op_event_record *)record)->description;
			batch->events_told = 0;
		} else {
			if (op_handover_full(stream->handover) ||
			    !make_room(batch, cpu, OP_WORDS(PATH_MAX)))
				return false;
			put_cookie(stream, batch, &state->context, (void *)record);
		}
		op_ring_skip(&state->channel->ring, words);
	}
	return true;
}

static bool put_losses(struct batch *batch, unsigned int cpu)
{
	if (batch->end - batch->out < 2 * FIXED_WORDS)
		return false;
	for (unsigned int cause = 0; cause < OP_NR_LOSSES; cause++) {
		const struct op_lost lost = { cause, op_stats_take_losses(cpu, cause) };

		if (lost.count && make_room(batch, cpu, 0))
			batch->out =
				op_put_multi(batch->out, OP_SUB_LOST, &lost, sizeof(lost), NULL);
	}
	return true;
}

static bool put_coverage(u64 **out, const u64 *end)
{
	struct op_description description;
	struct op_coverage coverage;

	while (end - *out >= FIXED_WORDS) {
		if (!op_coverage_take(&description, &coverage))
			return true;
		*out = op_put_multi(put_event(*out, &description), OP_SUB_COVERAGE, &coverage,
				    sizeof(coverage), NULL);
	}
	return false;
}

static void begin_round(struct op_stream *stream)
{
	unsigned int cpu;

	atomic_long_set(&op_session.waiting, 0);
	/* Full barriers, paired with op_session_wake(): what comes later wakes the reader again. */
	stream->woken = atomic_xchg(&op_session.woken, 0);
	stream->round.dumped = atomic_xchg(&op_session.dumped, 0);
	stream->round.time_ns = ktime_get_ns();
	stream->round.real_time_ns = ktime_get_real_ns();

	for_each_possible_cpu(cpu) {
		struct cpu_stream *state = &stream->cpus[cpu];

		state->channel = smp_load_acquire(&per_cpu(op_channel, cpu));
		if (state->channel)
			state->head = op_ring_head(&state->channel->ring);
	}
	stream->modules_sent = false;
	stream->next_cpu = cpumask_first(cpu_possible_mask);
	WRITE_ONCE(stream->in_round, true);
}

size_t op_stream_fill(struct op_stream *stream, u64 *words, size_t room)
{
	/* The end of the round always fits. */
	const u64 *end = words + room - op_multi_words(sizeof(stream->round), NULL);
	bool continued = stream->in_round;
	u64 *out = words;

	if (!continued)
		begin_round(stream);

	/* After noting the heads and before the rings, so a module precedes its samples. */
	stream->modules_sent = stream->modules_sent || op_modules_drain(&out, end);
	if (!stream->modules_sent)
		return out - words;

	while (stream->next_cpu < nr_cpu_ids) {
		struct batch batch = { .out = out, .end = end };
		bool done = put_ring(stream, &batch, stream->next_cpu) &&
			    put_losses(&batch, stream->next_cpu);

		out = batch.out;
		if (!done)
			return out - words;
		stream->next_cpu = cpumask_next(stream->next_cpu, cpu_possible_mask);
		cond_resched();
	}
	if (!put_coverage(&out, end))
		return out - words;

	WRITE_ONCE(stream->in_round, false);
	if (out > words || continued || stream->woken || stream->round.dumped)
		out = op_put_multi(out, OP_SUB_ROUND, &stream->round, sizeof(stream->round), NULL);
	return out - words;
}
