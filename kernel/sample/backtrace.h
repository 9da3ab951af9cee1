/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A backtrace under construction, in its CPU's channel. Needs interrupts off, and RCU. */
#pragma once

#include <linux/ptrace.h>

#include "kernel/sample/cookie.h"
#include "kernel/sample/sample.h"

struct op_trace {
	struct op_channel *channel;
	enum op_trace_end end; /* 0 until there has been a walk */
	unsigned int kernel_frames;
	unsigned int words; /* in channel->trace, after the first */
	bool anonymous;	    /* some frame is */
};

/* The callers of user-mode @regs, whose program counter is in @place. Needs the mmap lock. */
void op_trace_user(struct op_trace *trace, struct pt_regs *regs, const struct op_place *place);

/* The callers of kernel-mode @regs, then the stack of the program that entered the kernel. */
void op_trace_kernel(struct op_trace *trace, struct pt_regs *regs);

/* The same for a hit, whose kernel stack has been walked. The user's must still be as it was. */
void op_trace_resume(struct op_trace *trace, const struct op_hit *hit, bool user_intact);
