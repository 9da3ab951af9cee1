// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream's framing, its escape codes and its samples. */
#include <inttypes.h>

#include "daemon/module/decoder_state.h"

#define SAMPLE_WORDS 2
#define MAX_ALIKE 256 /* bounds the scanning that a full disk can waste */

#define LEGACY_IBS_FETCH_WORDS 7
#define LEGACY_IBS_OP_WORDS 13

/* With this bit of the unit mask, an op has one more word: its branch target, unresolved. */
#define LEGACY_MASK_TARGETS 0x4

/* The words of each code's record, the escape and the code included. 0 for no such code. */
static const u8 record_words[] = {
	[OP_CODE_CONTEXT] = 4,
	[OP_CODE_CPU] = 3,
	[OP_CODE_COOKIE] = 3,
	[OP_CODE_KERNEL_ENTER] = 2,
	[OP_CODE_KERNEL_EXIT] = 2,
	[OP_CODE_MODULE_LOADED] = 2,
	[OP_CODE_TGID] = 3,
	[OP_CODE_TRACE_BEGIN] = 2,
	[OP_CODE_IBS_FETCH] = 2 + LEGACY_IBS_FETCH_WORDS,
	[OP_CODE_IBS_OP] = 2 + LEGACY_IBS_OP_WORDS,
	[OP_CODE_MULTI] = 3,
};

struct decoder *decoder_create(const struct services *services, struct uploader *uploader,
			       const struct given_events *given)
{
	struct decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder || cookies_init(&decoder->cookies, services, uploader, &decoder->task)) {
		free(decoder);
		return NULL;
	}
	decoder->pipeline = services->pipeline;
	decoder->host = services->host;
	decoder->kernel = &services->host->kernel;
	decoder->task.executable = "";
	decoder->given = given;
	decoder_assume_events(decoder);
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	decoder_drop_symbols(decoder);
	decoder_free_events(decoder);
	image_unref(decoder->program);
	cookies_free(&decoder->cookies);
	free(decoder);
}

struct decoder_rounds decoder_rounds(const struct decoder *decoder)
{
	return decoder->rounds;
}

static struct frame locate(struct decoder *decoder, u64 pc)
{
	if (decoder->in_kernel)
		return kernel_map_find(decoder->kernel, pc, decoder->time_ns);
	if (!decoder->cookie)
		decoder->cookie = cookies_find(&decoder->cookies, decoder->cookie_value);
	return cookies_frame(&decoder->cookies, decoder->cookie, pc, &decoder->task,
			     decoder->time_ns);
}

/* Sends frames[0] and its callers on their way. */
static void emit(struct decoder *decoder, struct sampler *sampler)
{
	const struct sample sample = {
		.task = &decoder->task,
		.counter = &sampler->counter,
		.cpu = decoder->cpu,
		.time_ns = decoder->time_ns,
		.weight = 1,
		.frames = decoder->frames,
		.nr_frames = 1 + decoder->callers,
		.end = decoder->end,
	};

	if (decoder->short_of_memory)
		pipeline_lose(decoder->pipeline, LOSS_NO_MEMORY, 1);
	else
		decoder_store(decoder, sampler, &sample);
	decoder->ibs.unit = EVENT_TIMER;
	decoder->nr_branches = 0;
	decoder->callers = 0;
	decoder->end = DB_END_FLAT;
	decoder->short_of_memory = false;
}

void decoder_finish(struct decoder *decoder)
{
	if (decoder->legacy != IN_TRACE)
		return;
	decoder->legacy = NO_TRACE;
	decoder->end = DB_END_UNKNOWN;
	emit(decoder, decoder->legacy_sampler);
}

static const char *on_sample(struct decoder *decoder, u64 pc, u64 counter)
{
	if (counter >= MAX_COUNTERS)
		return "a sample has an impossible counter number";
	switch (decoder->legacy) {
	case NO_TRACE:
		decoder_set_frame(decoder, 0, locate(decoder, pc));
		emit(decoder, &decoder->samplers[counter]);
		break;
	case TRACE_BEGUN:
		decoder_set_frame(decoder, 0, locate(decoder, pc));
		decoder->legacy = IN_TRACE;
		decoder->legacy_sampler = &decoder->samplers[counter];
		break;
	case IN_TRACE:
		/* The original's frames are plain return addresses. */
		if (decoder->callers < DB_MAX_FRAMES - 1)
			decoder_set_frame(decoder, ++decoder->callers, locate(decoder, pc - 1));
		break;
	}
	return NULL;
}

static void on_context(struct decoder *decoder, u32 tid, u64 cookie)
{
	struct image *program = cookies_find(&decoder->cookies, cookie)->image;

	/* An exiting task has no executable any more, but is still that program. */
	if (program || tid != decoder->task.tid) {
		image_ref(program);
		image_unref(decoder->program);
		decoder->program = program;
	}
	decoder->task = (struct task){
		.tid = tid,
		.process.tgid = tid,
		.executable = decoder->program ? decoder->program->db.name : "",
	};
}

/* After the program counter, each register takes two words, the low half first. */
static u64 legacy_register(const __u64 *payload, unsigned int index)
{
	return (u32)payload[1 + 2 * index] | payload[2 + 2 * index] << 32;
}

static void on_legacy_ibs(struct decoder *decoder, bool op, const __u64 *payload)
{
	u64 *registers = decoder->ibs.registers;

	decoder->ibs.unit = op ? EVENT_IBS_OP : EVENT_IBS_FETCH;
	decoder->ibs.cpu = (struct ibs_cpu){ 0 };
	registers[IBS_ADDRESS] = legacy_register(payload, 0);
	if (op)
		for (unsigned int i = IBS_DATA; i <= IBS_DATA3; i++)
			registers[i] = legacy_register(payload, i - IBS_ADDRESS);
	else
		registers[IBS_CONTROL] = legacy_register(payload, 1);
	decoder_set_frame(decoder, 0, locate(decoder, payload[0]));
	emit(decoder, op ? &decoder->legacy_op : &decoder->legacy_fetch);
}

static const char *on_code(struct decoder *decoder, u64 code, const __u64 *payload)
{
	if (code != OP_CODE_COOKIE && code != OP_CODE_KERNEL_ENTER && code != OP_CODE_KERNEL_EXIT)
		decoder_finish(decoder);

	switch (code) {
	case OP_CODE_CONTEXT:
		on_context(decoder, payload[0], payload[1]);
		break;
	case OP_CODE_TGID:
		decoder->task.process.tgid = payload[0];
		task_changed(&decoder->task);
		break;
	case OP_CODE_CPU:
		decoder->cpu = payload[0];
		break;
	case OP_CODE_COOKIE:
		decoder->cookie_value = payload[0];
		decoder->cookie = NULL;
		break;
	case OP_CODE_KERNEL_ENTER:
	case OP_CODE_KERNEL_EXIT:
		decoder->in_kernel = code == OP_CODE_KERNEL_ENTER;
		break;
	case OP_CODE_TRACE_BEGIN:
		decoder->legacy = TRACE_BEGUN;
		break;
	case OP_CODE_IBS_FETCH:
	case OP_CODE_IBS_OP:
		on_legacy_ibs(decoder, code == OP_CODE_IBS_OP, payload);
		break;
	case OP_CODE_MULTI:
		return decoder_multi(decoder, OP_MULTI_SUB_CODE(payload[0]), payload + 1,
				     OP_MULTI_WORDS(payload[0]));
	}
	return NULL;
}

/* The words of the record at @words, which may be more than @count; 0 if it is no record. */
static u64 measure(const struct decoder *decoder, const __u64 *words, size_t count)
{
	if (count < 2 || words[0] != OP_ESCAPE)
		return SAMPLE_WORDS;
	if (words[1] >= ARRAY_SIZE(record_words))
		return 0;
	if (words[1] == OP_CODE_IBS_OP &&
	    (decoder->legacy_op.event.unit_mask & LEGACY_MASK_TARGETS))
		return record_words[OP_CODE_IBS_OP] + 1;
	if (words[1] != OP_CODE_MULTI || count < record_words[OP_CODE_MULTI])
		return record_words[words[1]];
	if (OP_MULTI_WORDS(words[2]) > CAPTURE_MAX_WORDS - record_words[OP_CODE_MULTI])
		return 0;
	return record_words[OP_CODE_MULTI] + OP_MULTI_WORDS(words[2]);
}

static bool is_backtrace(const __u64 *record)
{
	return record[1] == OP_CODE_MULTI && OP_MULTI_SUB_CODE(record[2]) == OP_SUB_BACKTRACE;
}

/* Whether another sample of @counter would be stored as the next one will, but for its offset. */
static bool may_begin_run(const struct decoder *decoder, u64 counter, bool after_backtrace)
{
	return !decoder->in_kernel && decoder->legacy == NO_TRACE && counter < MAX_COUNTERS &&
	       (after_backtrace || decoder->end == DB_END_FLAT) &&
	       decoder_is_plain(decoder, &decoder->samplers[counter]);
}

/*
 * While a loop runs, samples differ only in their program counter. The words from @first to @next
 * are a sample that was just stored, with any backtrace. Returns how many more words it could take.
 */
static size_t take_alike(struct decoder *decoder, const __u64 *first, const __u64 *next,
			 const __u64 *end)
{
	const size_t stride = next - first, pc = stride - SAMPLE_WORDS;
	const size_t most = MIN((end - next) / stride, MAX_ALIKE);
	size_t count = 0;

	for (const __u64 *other = next; count < most; other += stride, count++)
		if (other[pc] == OP_ESCAPE || other[pc + 1] != first[pc + 1] ||
		    (pc && memcmp(other, first, pc * sizeof(*first)) != 0))
			break;
	if (!count || decoder->cookie == &decoder->cookies.unknown)
		return 0;
	return stride * pipeline_add_alike(decoder->pipeline, next + pc, count, stride);
}

int decoder_feed(struct decoder *decoder, const __u64 *words, size_t count, size_t *used,
		 struct error *error)
{
	const __u64 *backtrace = NULL; /* the last record, if it was one */
	const char *fault = NULL;
	size_t at = 0;

	for (;;) {
		const __u64 *record = words + at;
		u64 length = measure(decoder, record, count - at);

		if (length > count - at)
			break;
		if (!length) {
			fault = "a record has an unknown code or an impossible length";
		} else if (record[0] == OP_ESCAPE) {
			fault = on_code(decoder, record[1], record + 2);
			backtrace = is_backtrace(record) ? record : NULL;
		} else {
			bool run = may_begin_run(decoder, record[1], backtrace);

			fault = on_sample(decoder, record[0], record[1]);
			if (run && decoder->frames[0].image)
				length += take_alike(decoder, backtrace ?: record, record + length,
						     words + count);
			backtrace = NULL;
		}
		if (fault)
			break;
		at += length;
	}
	*used = at;
	decoder->position += at;
	if (fault)
		return error_set(error, EBADMSG, "at byte %" PRIu64 ", %s",
				 decoder->position * sizeof(u64), fault);
	return 0;
}
