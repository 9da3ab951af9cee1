/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For how much of its time each counter ran: totals for stats/, and increments for the stream. */
#pragma once

#include "kernel/session.h"

#ifdef CONFIG_PERF_EVENTS

/* At a start, when op_session describes the sampler. */
void op_coverage_begin(unsigned int sampler);

void op_coverage_add(unsigned int sampler, u64 enabled_ns, u64 running_ns, u64 throttles);
struct op_coverage op_coverage_total(unsigned int sampler);

/* For the reader: what one sampler has not reported yet. False if none has anything. */
bool op_coverage_take(struct op_description *description, struct op_coverage *coverage);
void op_coverage_forget(void);

#else

static inline bool op_coverage_take(struct op_description *description,
				    struct op_coverage *coverage)
{
	return false;
}

static inline void op_coverage_forget(void)
{
}

#endif
