/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What JIT compilers say about their code. The recorder reads each format into events and logs
 * them in the image cache; a report replays the logs.
 */
#pragma once

#include "libsym/cache/cache.h"
#include "libutil/cursor.h"
#include "libutil/vec.h"

#define JIT_MAX_NAME 16384
#define JIT_MAX_EVENTS (1U << 21) /* in one log */

/* Once a process has names, no anonymous image of it has samples across a multiple of this. */
#define JIT_GENERATION_NS UINT64_C(1000000000)

/* Sampled code is watched for changes in aligned pieces of this size. */
#define JIT_GRANULE_BYTES 32

/* Where a process has several, the first that knows an address decides. */
enum jit_format {
	JIT_PERF_DUMP,
	JIT_AGENT_DUMP,
	JIT_PERF_MAP,
	NR_JIT_FORMATS,
};

/* These numbers are stored. */
enum jit_kind {
	JIT_LOAD = 1,
	JIT_UNLOAD = 2,	 /* of the code that was last put at @start */
	JIT_MOVE = 3,	 /* of the code that was last put at @from */
	JIT_REWRITE = 4, /* the file was begun again */
	JIT_PATCH = 5,	 /* the recorder saw a granule change, as it may while its function stays */
	JIT_REPLACE = 6, /* the same, but so that it is likely another function's now */
};

struct jit_event {
	enum jit_kind kind;
	u64 start, size, from;
	const char *name;	    /* "" but for a load */
	u64 earliest_ns, latest_ns; /* between which it happened, by CLOCK_MONOTONIC */
	bool timed;		    /* the writer said so; else we infer it from when it wrote */
};

/* jit_log.c */

typedef VEC(u8) jit_log;

/* The part of a process's digest that holds the log of each format. */
extern const char *const jit_log_parts[NR_JIT_FORMATS];

/* Both append to @log, and return 0 or -ENOMEM. */
int jit_log_begin(jit_log *log);
int jit_log_add(jit_log *log, const struct jit_event *event);

/* False if the bytes are no log. */
bool jit_log_open(struct cursor *log);

/* False at the end, or at a torn record. The name points into the log. */
bool jit_log_next(struct cursor *log, struct jit_event *event);

/* Notes that the process went on to another program, which may have written after @time_ns. */
int jit_set_exec(struct image_cache *cache, const struct digest *process, u64 time_ns);

/* That time, or UINT64_MAX. */
u64 jit_get_exec(const struct image_cache *cache, const struct digest *process);

/* jit_read.c */

/* What the caller knows about the bytes that it passes, by CLOCK_MONOTONIC. */
struct jit_times {
	u64 began_ns;	     /* the process */
	u64 after_ns;	     /* what they describe happened after this, ... */
	u64 before_ns;	     /* ... and before this, if the file's time does not lag */
	u64 read_ns;	     /* certainly before this */
	u64 monotonic_ahead; /* by how much the writer's clocks are ahead, modulo 2^64 */
	u64 real_ahead;
	bool stepped; /* the wall clock was set since the last bytes */
};

/* Reads one file, as it grows. Set the first four members and zero the rest. */
struct jit_reader {
	enum jit_format format;
	void (*take)(void *context, const struct jit_event *event);
	void *context;
	struct jit_times times;

	u64 offset;	      /* of the next byte that it wants */
	struct error problem; /* the first, as a clause; else "" */
	bool broken;	      /* it will take no more */

	u64 line;
	u64 skip; /* what is left of a record, or 1 within a line that is too long */
	bool big_endian, untimed, nanoseconds;
	bool steady; /* its times are the writer's CLOCK_MONOTONIC plus @ahead */
	u64 ahead;
};

/* Given this many bytes, jit_read() stops short only where the writer has not finished. */
#define JIT_READ_SIZE 65536

/* Takes the file's bytes from @reader->offset on, and moves that past what was complete. */
void jit_read(struct jit_reader *reader, const void *data, size_t size);

/* Takes what jit_read() left, once nothing more will be written. */
void jit_read_end(struct jit_reader *reader, const void *data, size_t size);
