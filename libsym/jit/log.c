// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The saved form of JIT events: a magic, then records. A record is a byte for the kind, one for
 * whether it is timed, five little-endian 64-bit numbers, and the name with its NUL.
 */
#include <endian.h>
#include <fcntl.h>

#include "libsym/jit/jit.h"

static const char magic[8] = "OPJIT1\n";

const char *const jit_log_parts[NR_JIT_FORMATS] = {
	[JIT_PERF_DUMP] = "jit-dump",
	[JIT_AGENT_DUMP] = "jit-agent",
	[JIT_PERF_MAP] = "jit-map",
};

static int append(jit_log *log, const void *data, size_t size)
{
	if (vec_reserve(log, size))
		return -ENOMEM;
	memcpy(log->items + log->count, data, size);
	log->count += size;
	return 0;
}

int jit_log_begin(jit_log *log)
{
	return append(log, magic, sizeof(magic));
}

int jit_log_add(jit_log *log, const struct jit_event *event)
{
	const u8 head[] = { event->kind, event->timed };
	const u64 numbers[] = { htole64(event->start), htole64(event->size), htole64(event->from),
				htole64(event->earliest_ns), htole64(event->latest_ns) };

	if (append(log, head, sizeof(head)) || append(log, numbers, sizeof(numbers)))
		return -ENOMEM;
	return append(log, event->name, strlen(event->name) + 1);
}

bool jit_log_open(struct cursor *log)
{
	const void *found = cursor_bytes(log, sizeof(magic));

	return found && !memcmp(found, magic, sizeof(magic));
}

bool jit_log_next(struct cursor *log, struct jit_event *event)
{
	event->kind = cursor_uint(log, 1);
	event->timed = cursor_uint(log, 1);
	event->start = cursor_uint(log, 8);
	event->size = cursor_uint(log, 8);
	event->from = cursor_uint(log, 8);
	event->earliest_ns = cursor_uint(log, 8);
	event->latest_ns = cursor_uint(log, 8);
	event->name = cursor_string(log);
	return !log->failed && event->kind >= JIT_LOAD && event->kind <= JIT_REPLACE;
}

int jit_set_exec(struct image_cache *cache, const struct digest *process, u64 time_ns)
{
	u64 stored = htole64(time_ns);

	return image_cache_put_part(cache, process, CACHE_EXEC_PART, &stored, sizeof(stored),
				    CACHE_SHARED);
}

u64 jit_get_exec(const struct image_cache *cache, const struct digest *process)
{
	AUTO_CLOSE int fd =
		image_cache_open_part(cache, process, CACHE_EXEC_PART, O_RDONLY, CACHE_PRIVATE);
	u64 stored;

	if (fd == -ENOENT)
		return UINT64_MAX;
	return read(fd, &stored, sizeof(stored)) == sizeof(stored) ? le64toh(stored) : 0;
}
