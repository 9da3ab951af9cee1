// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives the reader of a JIT file's format. */
#include "libsym/jit/read.h"

#include <inttypes.h>
#include <stdarg.h>

/* A writer that dies with a stdio buffer unflushed leaves a multiple of this. */
#define STDIO_BLOCK 4096

void jit_complain(struct jit_reader *reader, const char *format, ...)
{
	va_list args;

	if (reader->problem.text[0])
		return;
	va_start(args, format);
	vsnprintf(reader->problem.text, sizeof(reader->problem.text), format, args);
	va_end(args);
}

bool jit_emit(struct jit_reader *reader, struct jit_event *event)
{
	if (event->start + event->size < event->start || strlen(event->name) > JIT_MAX_NAME)
		return false;
	if (!event->timed) {
		event->earliest_ns = reader->times.after_ns;
		event->latest_ns = reader->times.before_ns;
	}
	if (event->size || event->kind == JIT_UNLOAD)
		reader->take(reader->context, event);
	return true;
}

void jit_read(struct jit_reader *reader, const void *data, size_t size)
{
	struct cursor input = cursor_over(data, size);

	while (!reader->broken && cursor_left(&input)) {
		struct cursor rest = cursor_over(input.data + input.at, cursor_left(&input));
		size_t taken = reader->format == JIT_PERF_MAP ? jit_map_step(reader, rest)
							      : jit_dump_step(reader, rest);

		if (!taken)
			break;
		cursor_bytes(&input, taken);
		reader->offset += taken;
	}
}

void jit_read_end(struct jit_reader *reader, const void *data, size_t size)
{
	u64 end = reader->offset + size;

	if (reader->broken || (!size && !reader->skip))
		return;
	if (reader->format == JIT_PERF_MAP && !reader->skip && end % STDIO_BLOCK)
		jit_map_line(reader, data, size);
	else
		jit_complain(reader, "it is cut short at byte %" PRIu64, end);
	reader->broken = true;
}
