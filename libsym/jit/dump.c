// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads perf's jitdump and libopagent's dump. Both are in the writer's byte order, and begin with
 * a magic, a version and the header's size; each record begins with an id, its size and a time.
 */
#include <byteswap.h>
#include <inttypes.h>

#include "libsym/jit/read.h"
#include "libutil/clock.h"

#define VERSION 1
#define MIN_HEADER_SIZE 32
#define PREFIX_SIZE 16

/* No more of a header or record is needed: the rest is code, or a table of lines. */
#define MAX_NEEDED (64 + JIT_MAX_NAME)

#define PERF_CYCLE_COUNTER 1 /* a header flag: the times are not of any clock */
#define AGENT_NANOSECONDS 0x6f6e616e

/* time() can lag by a tick. */
#define SECOND_SPAN_NS (NSEC_PER_SEC + 10 * NSEC_PER_MSEC)

/* A time that cannot be true is of some other clock, and leaves the event untimed. */
static void set_time(const struct jit_reader *reader, struct jit_event *event, u64 time, u64 span)
{
	const struct jit_times *times = &reader->times;
	u64 end = time + span;

	if (reader->untimed || (s64)(end - times->began_ns) < 0 ||
	    (s64)(times->read_ns - time) < 0 || end > times->read_ns + span)
		return;
	event->timed = true;
	event->earliest_ns = end < span ? 0 : time;
	event->latest_ns = MIN(end, MAX(times->before_ns, event->earliest_ns));
}

static void perf_header(struct jit_reader *reader, struct cursor *header)
{
	cursor_bytes(header, 20); /* machine, padding, pid and time */
	reader->untimed = cursor_uint(header, 8) & PERF_CYCLE_COUNTER;
}

static void perf_record(const struct jit_reader *reader, u32 id, u64 time, struct cursor *record,
			struct jit_event *event)
{
	event->kind = id ? JIT_MOVE : JIT_LOAD;
	cursor_bytes(record, 16); /* pid, tid and an address that repeats the code's */
	if (event->kind == JIT_MOVE)
		event->from = cursor_uint(record, 8);
	event->start = cursor_uint(record, 8);
	event->size = cursor_uint(record, 8);
	cursor_bytes(record, 8); /* a serial number */
	if (event->kind == JIT_LOAD)
		event->name = cursor_string(record);
	set_time(reader, event, time - reader->times.monotonic_ahead, 0);
}

/*
 * An i386 writer puts its time at byte 20 and its target's name at 28. Others pad up to a time at
 * 24, and our own marks that padding. The header's size is right for all of them.
 */
static void agent_header(struct jit_reader *reader, struct cursor *header)
{
	u32 padding;
	u64 time;

	cursor_bytes(header, 8); /* BFD's architecture and machine */
	padding = cursor_uint(header, 4);
	time = cursor_uint(header, 8);
	reader->nanoseconds = padding == AGENT_NANOSECONDS && time <= UINT32_MAX;
	cursor_bytes(header, 16); /* the target's name */
	reader->ahead = cursor_uint(header, 8);
	reader->steady = reader->nanoseconds && !header->failed;
}

static void agent_record(const struct jit_reader *reader, u32 id, u64 time, struct cursor *record,
			 struct jit_event *event)
{
	const struct jit_times *times = &reader->times;
	u64 fraction = 0;

	event->kind = id ? JIT_UNLOAD : JIT_LOAD;
	event->start = cursor_uint(record, 8);
	if (event->kind == JIT_LOAD) {
		cursor_bytes(record, 8); /* where the code was copied from */
		event->size = cursor_uint(record, 4);
		fraction = cursor_uint(record, 4);
		event->name = cursor_string(record);
	} else if (reader->nanoseconds) {
		fraction = cursor_uint(record, 4);
	}
	time *= NSEC_PER_SEC;
	if (reader->steady)
		set_time(reader, event, time + fraction - reader->ahead - times->monotonic_ahead,
			 0);
	else if (times->stepped) /* nothing says on which side of the step it was written */
		return;
	else if (reader->nanoseconds)
		set_time(reader, event, time + fraction - times->real_ahead, 0);
	else
		set_time(reader, event, time - times->real_ahead, SECOND_SPAN_NS);
}

/* In both, ids 0 and 1 are all that bear on names. */
#define LAST_ID_NEEDED 1

static const struct dialect {
	const char *name;
	u32 magic;
	void (*header)(struct jit_reader *reader, struct cursor *header);
	void (*record)(const struct jit_reader *reader, u32 id, u64 time, struct cursor *record,
		       struct jit_event *event);
} dialects[] = {
	[JIT_PERF_DUMP] = { "jitdump", 0x4a695444, perf_header, perf_record },
	[JIT_AGENT_DUMP] = { "libopagent dump", 0x4f74496a, agent_header, agent_record },
};

/* Narrows @input to the needed part of something of @size bytes. False if that is not all there. */
static bool narrow(struct jit_reader *reader, struct cursor *input, u32 size)
{
	size_t needed = MIN(size, MAX_NEEDED);

	if (input->size < needed)
		return false;
	input->size = needed;
	reader->skip = size - needed;
	return true;
}

static size_t read_header(struct jit_reader *reader, struct cursor input)
{
	const struct dialect *dialect = &dialects[reader->format];
	u32 magic = cursor_uint(&input, 4), version, size;

	reader->big_endian = input.big_endian = magic == bswap_32(dialect->magic);
	version = cursor_uint(&input, 4);
	size = cursor_uint(&input, 4);
	if (input.failed)
		return 0;
	if ((magic != dialect->magic && !input.big_endian) || version != VERSION ||
	    size < MIN_HEADER_SIZE) {
		jit_complain(reader, "it is not a %s of version %d", dialect->name, VERSION);
		reader->broken = true;
		return 0;
	}
	if (!narrow(reader, &input, size))
		return 0;
	dialect->header(reader, &input);
	return input.size;
}

static void complain_of_record(struct jit_reader *reader)
{
	jit_complain(reader, "the record at byte %" PRIu64 " is damaged", reader->offset);
}

static size_t read_record(struct jit_reader *reader, struct cursor input)
{
	struct jit_event event = { .name = "" };
	u32 id = cursor_uint(&input, 4);
	u32 size = cursor_uint(&input, 4);
	u64 time = cursor_uint(&input, 8);

	/* Some writers fill in the size last. */
	if (input.failed || !size)
		return 0;
	if (size < PREFIX_SIZE) {
		complain_of_record(reader);
		reader->broken = true;
		return 0;
	}
	if (!narrow(reader, &input, size))
		return 0;
	if (id > LAST_ID_NEEDED)
		return input.size;
	dialects[reader->format].record(reader, id, time, &input, &event);
	if (input.failed || !jit_emit(reader, &event))
		complain_of_record(reader);
	return input.size;
}

size_t jit_dump_step(struct jit_reader *reader, struct cursor input)
{
	size_t skipped = MIN(reader->skip, input.size);

	reader->skip -= skipped;
	if (skipped)
		return skipped;
	if (!reader->offset)
		return read_header(reader, input);
	input.big_endian = reader->big_endian;
	return read_record(reader, input);
}
