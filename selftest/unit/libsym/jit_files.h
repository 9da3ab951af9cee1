/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes JIT files in memory, reads them into a log, and asks that for names. */
#pragma once

#include "selftest/unit/unit.h"

#include "libsym/jit/index.h"
#include "libutil/clock.h"

#define SECOND NSEC_PER_SEC
#define EPOCH 1700000000 /* the wall clock's seconds when the monotonic one reads 0 */
#define NOW (1000 * SECOND)

struct file {
	jit_log bytes;
	bool big_endian;
};

static inline void put(struct file *file, size_t width, u64 value)
{
	for (size_t i = 0; i < width; i++)
		assert_false(vec_push(&file->bytes,
				      value >> 8 * (file->big_endian ? width - 1 - i : i) & 0xff));
}

/* Then zeros, up to @size. */
static inline void put_text(struct file *file, const char *text, size_t size)
{
	size_t length = strlen(text);

	for (size_t i = 0; i < size; i++)
		put(file, 1, i < length ? text[i] : 0);
}

static inline void put_prefix(struct file *file, u32 id, u32 size, u64 time)
{
	put(file, 4, id);
	put(file, 4, size);
	put(file, 8, time);
}

static inline void perf_header(struct file *file, u64 flags)
{
	put(file, 4, 0x4a695444);
	put(file, 4, 1);
	put(file, 4, 40);
	put_text(file, "", 20);
	put(file, 8, flags);
}

static inline void perf_load(struct file *file, u64 time, u64 start, u64 size, const char *name)
{
	put_prefix(file, 0, 56 + strlen(name) + 1 + size, time);
	put(file, 8, 0);
	put(file, 8, start);
	put(file, 8, start);
	put(file, 8, size);
	put(file, 8, 0);
	put_text(file, name, strlen(name) + 1 + size);
}

static inline void perf_move(struct file *file, u64 time, u64 from, u64 to, u64 size)
{
	put_prefix(file, 1, 64, time);
	put(file, 8, 0);
	put(file, 8, to);
	put(file, 8, from);
	put(file, 8, to);
	put(file, 8, size);
	put(file, 8, 0);
}

/* The original's. A 64-bit writer leaves rubbish in its padding. */
static inline void agent_header(struct file *file, bool i386_layout)
{
	put(file, 4, 0x4f74496a);
	put(file, 4, 1);
	put(file, 4, i386_layout ? 40 : 48);
	put(file, 4, 9);
	put(file, 4, i386_layout ? 4 : 8);
	if (!i386_layout)
		put(file, 4, 0xdeadbeef);
	put(file, 8, EPOCH);
	put_text(file, i386_layout ? "elf32-i386" : "elf64-x86-64", i386_layout ? 12 : 16);
}

static inline void agent_load(struct file *file, u64 second, u64 start, u32 size, const char *name)
{
	size_t rest = ALIGN_UP(strlen(name) + 1 + size, 8);

	put_prefix(file, 0, 40 + rest, EPOCH + second);
	put(file, 8, start);
	put(file, 8, start);
	put(file, 4, size);
	put(file, 4, 0xdeadbeef);
	put_text(file, name, rest);
}

static inline void agent_unload(struct file *file, u64 second, u64 start)
{
	put_prefix(file, 1, 24, EPOCH + second);
	put(file, 8, start);
}

struct names {
	struct jit_reader reader;
	jit_log log;
	struct jit_index index;
};

static inline void log_event(void *log, const struct jit_event *event)
{
	assert_false(jit_log_add(log, event));
}

static inline void names_begin(struct names *names, enum jit_format format)
{
	*names = (struct names){
		.reader = { .format = format, .take = log_event, .context = &names->log }
	};
	names->reader.times = (struct jit_times){
		.began_ns = SECOND, .read_ns = NOW, .before_ns = NOW, .real_ahead = EPOCH * SECOND
	};
	assert_false(jit_log_begin(&names->log));
}

/* Reads a file that has grown to @size bytes, from copies whose ends the sanitizer guards. */
static inline void names_read(struct names *names, const void *file, size_t size, bool last)
{
	for (;;) {
		u64 offset = names->reader.offset;
		size_t count = MIN(size - offset, JIT_READ_SIZE);
		AUTO_FREE void *copy = malloc(count ?: 1);

		memcpy(copy, (const u8 *)file + offset, count);
		jit_read(&names->reader, copy, count);
		if (names->reader.offset != offset)
			continue;
		if (last)
			jit_read_end(&names->reader, copy, count);
		return;
	}
}

static inline void names_index(struct names *names, u64 exec_ns)
{
	struct cursor log = cursor_over(names->log.items, names->log.count);

	jit_index_free(&names->index);
	assert_true(jit_log_open(&log));
	assert_false(jit_index_build(&names->index, log, exec_ns));
}

static inline void names_of(struct names *names, enum jit_format format, const void *file,
			    size_t size)
{
	names_begin(names, format);
	names_read(names, file, size, true);
	names_index(names, UINT64_MAX);
}

static inline void names_free(struct names *names)
{
	jit_index_free(&names->index);
	vec_free(&names->log);
}

/* "-" for no name. */
static inline const char *name_during(const struct names *names, u64 address, u64 first_ns,
				      u64 last_ns)
{
	const struct jit_claim *claim;

	jit_index_find(&names->index, address, first_ns, last_ns, &claim);
	return claim ? claim->name : "-";
}

static inline const char *name_at(const struct names *names, u64 address, u64 time_ns)
{
	return name_during(names, address, time_ns, time_ns);
}
