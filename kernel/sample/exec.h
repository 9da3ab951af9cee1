/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time of each exec, which tells one program's JIT files from the next one's. */
#pragma once

#include <linux/types.h>

#ifdef CONFIG_TRACEPOINTS

/* If this fails, no time is known. */
void op_exec_init(void);
void op_exec_exit(void);

/* Of current, which has an address space, by CLOCK_MONOTONIC; 0 if unknown. For any context. */
u64 op_exec_time(void);

#else

static inline void op_exec_init(void)
{
}

static inline void op_exec_exit(void)
{
}

static inline u64 op_exec_time(void)
{
	return 0;
}

#endif
