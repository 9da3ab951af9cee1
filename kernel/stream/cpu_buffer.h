/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's side of an open buffer: its ring, the records in it, and what it remembers between
 * samples. Only that CPU writes here, with interrupts off.
 */
#pragma once

#include "kernel/session.h"
#include "kernel/stream/ring.h"
#include "kernel/stream/words.h"
#include "uapi/oprofile.h"
#include "unwind/skim.h"

enum {
	OP_RECORD_COOKIE = OP_RECORD_PADDING + 1,
	OP_RECORD_TABLE_WANTED, /* a cookie record too */
	OP_RECORD_EVENT,
	OP_RECORD_CONTEXT,
	OP_RECORD_SAMPLE,
};

struct op_cookie_record {
	struct op_record header;
	struct op_cookie definition;
	struct file *file; /* a reference that the reader drops, or NULL */
};

/* Precedes a sampler's first sample after each start. */
struct op_event_record {
	struct op_record header;
	struct op_description description;
};

/* Holds for the samples up to the next one. */
struct op_context_record {
	struct op_record header;
	struct op_timed_task timed;
	u64 tid, tgid, program;
};

#define OP_SAMPLE_KERNEL 1
#define OP_SAMPLE_TIMED 2 /* has a frame whose name depends on the exact time */
#define OP_SAMPLE_DETAILED 4

/* In the flags of a sample or an event record. */
#define OP_SAMPLER_SHIFT 8

struct op_sample_record {
	struct op_record header;
	u64 time_ns;
	u64 cookie;
	u64 pc;
	/*
	 * If detailed, a count and that many words of the stream. Then the payload of
	 * OP_SUB_BACKTRACE, if there is one.
	 */
	u64 rest[];
};

/* The first word, then a cookie and an offset for each frame at worst. */
#define OP_MAX_TRACE_WORDS (1 + 2 * OP_MAX_DEPTH)

/* The count, then two MULTI records. */
#define OP_MAX_DETAIL_WORDS                                                                     \
	(1 + 2 * OP_MULTI_HEAD_WORDS + OP_WORDS(sizeof(struct op_ibs)) + OP_MAX_IBS_REGISTERS + \
	 OP_MAX_BRANCHES * OP_WORDS(sizeof(struct op_branch)))

#define OP_COOKIE_SET_BITS 7
#define OP_COOKIE_WAYS 4

/* Compared as words, so it has no padding. */
struct op_cookie_key {
	u64 kind;
	u64 start, end;
	u64 dentry; /* tells hard links apart; never followed */
	struct op_file_version file;
};

struct op_cookie_slot {
	u64 cookie;
	u64 used;	/* the last sample that needed it */
	u64 table_hash; /* 0 until a walk needs it */
	u64 ask_ns;	/* its unwind table is not asked for again before this */
	struct op_cookie_key key;
};

/* Whatever makes a context record out of date when it changes. Compared as words. */
struct op_task_key {
	u64 pid, tgid, start_ns, exec_count, exe_file, cgroup, uid;
	char comm[16];
};

/* All that a context record says of a task, but for its program. */
struct op_identity {
	struct op_task_key key;
	u64 start_ns, inner_tgid, exec_ns;
	bool in_exec;
};

/* A mapping that a walk has come to. */
struct op_site {
	struct unwind_mapping mapping;
	u64 cookie;
	enum op_trace_end end; /* 0, unless no walk can go on from here */
};

/* Most stacks go back and forth between a few mappings. */
#define OP_NR_SITES 4

/* And most of their words point into a few others. */
#define OP_NR_DATA_RANGES 8

struct op_range {
	unsigned long start, end;
};

struct op_channel {
	struct op_ring ring;
	unsigned int cpu ____cacheline_aligned;
	unsigned long untold; /* words not yet added to the count that wakes the reader */
	u64 samples;
	u64 time_ns; /* of the sample being taken */
	u64 cookies_made;

	u64 described; /* a bit for each sampler */
	bool context_sent;
	struct op_task_key task;
	u64 program; /* of that context; not to be retired while it holds */

	struct op_cookie_slot cookies[1 << OP_COOKIE_SET_BITS][OP_COOKIE_WAYS];
	struct unwind_memo memo;
	struct unwind_proofs proofs;

	/* For the walk under way; an interrupt's stack is small. */
	struct unwind_cursor cursor;
	struct op_site sites[OP_NR_SITES];
	int credit;				 /* for reads */
	unsigned long memory_start, memory_size; /* a mapping that is safe to read */
	struct op_range data[OP_NR_DATA_RANGES]; /* known to hold no code */
	unsigned int nr_data;
	u64 stack[OP_WORDS(1024)];
	u64 trace[OP_MAX_TRACE_WORDS];
	u64 details[OP_MAX_DETAIL_WORDS];

	/* The reader's own: the event records that it has come to. */
	struct op_description samplers[OP_NR_SAMPLERS];
};

/* For the keys. Inline, it is several times faster than memcmp(). */
static __always_inline bool op_words_equal(const void *a, const void *b, size_t size)
{
	const u64 *left = a, *right = b;

#pragma GCC unroll 16
	for (size_t i = 0; i < size / sizeof(u64); i++)
		if (left[i] != right[i])
			return false;
	return true;
}

/* NULL when out of memory. */
struct op_channel *op_channel_create(unsigned int cpu, unsigned long samples);
void op_channel_destroy(struct op_channel *channel);

/* As op_ring_reserve(). A ring that has no room wakes the reader, however full it is. */
static inline void *op_channel_reserve(struct op_channel *channel, u16 type, u32 words)
{
	void *record = op_ring_reserve(&channel->ring, type, words);

	if (unlikely(!record))
		op_session_wake();
	return record;
}

/* Publishes a record, and wakes the reader if enough is waiting. */
static inline void op_channel_commit(struct op_channel *channel, const struct op_record *record)
{
	bool wake;

	channel->untold += record->words;
	wake = op_ring_commit(&channel->ring, record);

	/* In steps, to keep the shared cache line out of most samples. */
	if (channel->untold >= op_session.wake_step) {
		wake |= atomic_long_add_return(channel->untold, &op_session.waiting) >=
			op_session.wake_words;
		channel->untold = 0;
	}
	if (wake)
		op_session_wake();
}
