/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's perf events, and the queue between their callback and irq_work. */
#pragma once

#include <asm/local.h>
#include <asm/local64.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>

#include "kernel/sample/sample.h"

#define OP_QUEUED_HITS 16

/* A sampler on one CPU: the context of its perf event. */
struct op_counter {
	struct op_hits *hits;
	unsigned int sampler;
	bool skids; /* the sampled address is not that of the interrupt */

	/* Written by the callback. */
	unsigned int storm_drops;
	u64 storm_began_ns, storm_last_ns;
	bool paused; /* since storm_last_ns, until counters.c clears this */
	struct irq_work stop_work;
	local_t throttles;
	u64 throttled_at_ns; /* by perf, at the last overflow; else 0 */
	local64_t stalled_ns;

	/* Under the lock of counters.c. */
	struct perf_event *event;
	bool enabled;
	u64 disabled_at_ns;			     /* for the rest of a pause; else 0 */
	u64 enabled_ns, running_ns, stalled_ns_read; /* as last read */
	unsigned long throttles_read;
	u64 refused_at_ns; /* if its CPU came online and would not open it; else 0 */
};

struct op_hits {
	struct op_counter counters[OP_NR_PMU_SAMPLERS];
	struct irq_work work;
	const struct op_hit *current_hit; /* the one that irq_work is at, or NULL */
	local_t head;
	unsigned long tail;
	struct op_hit queue[OP_QUEUED_HITS];
};

/* NULL when out of memory. */
struct op_hits *op_hits_create(unsigned int cpu);

/* Once no callback can run: lets the queue drain, then frees it. */
void op_hits_destroy(struct op_hits *hits);

void op_hits_overflow(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs);
