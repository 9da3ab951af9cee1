/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each CPU's time budget, which the timer and the counters share. */
#pragma once

#include <linux/ktime.h>
#include <linux/percpu.h>

/* Sampling may take a quarter of a CPU, and save up for a short burst. */
#define OP_BUDGET_SHARE 4
#define OP_BUDGET_BURST_NS (1 * NSEC_PER_MSEC)

/*
 * The delay before the work begins is charged too, as the cost of the interrupt. Beyond this much
 * it has other causes: interrupts that were off, deep idle, a hypervisor.
 */
#define OP_MAX_ENTRY_COST_NS (20 * NSEC_PER_USEC)

DECLARE_PER_CPU(ktime_t, op_budget_paid_at);

/* When the time spent so far will be within the budget. An NMI that reads half of it drops a
 * sample. */
static inline ktime_t op_budget_free_at(void)
{
	return *this_cpu_ptr(&op_budget_paid_at);
}

/* Needs interrupts off, and is not for NMI. */
static inline void op_budget_charge(ktime_t began, ktime_t cost)
{
	ktime_t *paid_at = this_cpu_ptr(&op_budget_paid_at);

	*paid_at = max_t(ktime_t, *paid_at, began - OP_BUDGET_BURST_NS) + cost * OP_BUDGET_SHARE;
}
