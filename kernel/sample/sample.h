/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes one sample.
 *
 * This tries the mmap lock and wakes the reader, which a hard interrupt or irq_work may do.
 * An NMI or a perf callback, which can hold a runqueue lock, may not: it queues a hit, and comes
 * here from irq_work.
 */
#pragma once

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "kernel/stream/cpu_buffer.h"

/* The most kernel frames that a hit has room for. */
#define OP_HIT_FRAMES 128

/* Where a task last left user mode. While this holds, so does its user stack. */
struct op_user_position {
	unsigned long pc, sp;
};

/* What a sample keeps even when it is deferred. */
struct op_origin {
	u64 time_ns;
	unsigned long pc; /* not the interrupted one, for IBS and precise events */
	struct op_user_position user;
	unsigned int sampler;
	bool skids;		   /* so the stack is that of a later moment */
	unsigned int nr_registers; /* of IBS */
	struct {
		struct op_ibs head;
		u64 registers[OP_MAX_IBS_REGISTERS];
	} ibs;
};

/* All that a perf callback saw and that may be gone by the time of irq_work. */
struct op_hit {
	struct op_origin origin;
	bool in_kernel;
	bool echo; /* it landed in our own work on another hit */

	struct op_identity task;
	const struct mm_struct *mm; /* only compared */
	bool has_user_code;

	enum op_trace_end end; /* of the kernel stack */
	unsigned int nr_frames, nr_branches;
	u64 frames[OP_HIT_FRAMES];
	struct {
		unsigned long from, to;
		bool mispredicted;
	} branches[OP_MAX_BRANCHES];
};

static inline bool op_is_kernel_address(unsigned long address)
{
	return address >= TASK_SIZE_MAX;
}

/* The timer's sample of current. */
void op_sample(struct pt_regs *regs, u64 time_ns);

/* Fills in what a hit says of current. This alone is for any context. */
void op_sample_note_task(struct op_hit *hit);

/* Whichever task is current by now, the sample goes to the one that was hit, or is lost. */
void op_sample_hit(const struct op_hit *hit);

/* Finishes a user-mode sample of current. Needs interrupts off and the mmap lock. */
void op_sample_user_locked(const struct op_origin *origin);
