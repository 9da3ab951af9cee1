/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shared by the decoder's parts: escape codes and samples, MULTI records, and events. */
#pragma once

#include "daemon/module/cookies.h"
#include "daemon/module/decoder.h"
#include "daemon/pipeline/branches.h"
#include "daemon/pipeline/ibs_derive.h"

#define MAX_COUNTERS 64

/* Those that events are derived from, where the driver's records have them. */
enum {
	IBS_CONTROL,
	IBS_ADDRESS,
	IBS_DATA,
	IBS_DATA2,
	IBS_DATA3,
	NR_IBS_REGISTERS
};

/* What a counter number stands for. */
struct sampler {
	/* As the stream last gave it. It has no padding. */
	struct description {
		struct op_event event;
		struct op_encoding encoding;
		char label[OP_NAME_SIZE];
	} description;
	struct event event;
	struct counter counter; /* has no name while its samples cannot be stored */
	struct branches branches;

	/* Made at the first sample, which tells the CPU. */
	struct ibs *ibs;
	struct ibs_cpu ibs_cpu;
	bool ibs_tried;
};

struct decoder {
	struct pipeline *pipeline;
	struct host *host;
	struct kernel_map *kernel;
	struct cookies cookies;
	struct decoder_rounds rounds;
	u64 position; /* in words, for messages */

	/* What the stream has announced. */
	u32 cpu;
	u64 time_ns;
	bool in_kernel;
	u64 cookie_value;
	const struct cookie *cookie; /* NULL until it is looked up */
	struct task task;
	struct image *program; /* holds task.executable */
	struct sampler samplers[MAX_COUNTERS];
	struct sampler legacy_fetch, legacy_op;
	const struct given_events *given;

	/* The symbols of the next module. Their names are our own copies. */
	struct symbol_list module;

	/* The next sample. Its callers are in place, from frames[1], before it comes. */
	struct frame frames[DB_MAX_FRAMES];
	u32 callers;
	enum db_stack_end end;
	bool short_of_memory;
	struct branch branches[OP_MAX_BRANCHES];
	u32 nr_branches;
	struct {
		enum event_unit unit; /* EVENT_TIMER unless the registers have come */
		struct ibs_cpu cpu;
		u64 registers[NR_IBS_REGISTERS];
	} ibs;

	/* The original sends a backtrace as further samples, after the one that it belongs to. */
	enum {
		NO_TRACE,
		TRACE_BEGUN,
		IN_TRACE
	} legacy;
	struct sampler *legacy_sampler;
};

static inline void decoder_set_frame(struct decoder *decoder, u32 index, struct frame frame)
{
	decoder->frames[index] = frame;
	decoder->short_of_memory |= !frame.image;
}

/* Returns NULL, or what is wrong with the record. */
const char *decoder_multi(struct decoder *decoder, u32 sub_code, const __u64 *payload,
			  size_t words);

void decoder_drop_symbols(struct decoder *decoder);

/* Until the stream says otherwise, the samplers are the given ones. */
void decoder_assume_events(struct decoder *decoder);
void decoder_free_events(struct decoder *decoder);

/* Its counter number is below MAX_COUNTERS. */
void decoder_describe(struct decoder *decoder, const struct description *description);

/* Whether the next sample of @sampler is no more than a sample: no registers, and no branches. */
bool decoder_is_plain(const struct decoder *decoder, const struct sampler *sampler);

/* Stores a sample with the registers and branches that came before it. */
void decoder_store(struct decoder *decoder, struct sampler *sampler, const struct sample *sample);
