// SPDX-License-Identifier: GPL-2.0-or-later
/* A pinned hrtimer on each CPU, which follows hotplug and keeps to the time budget. */
#include <asm/irq_regs.h>
#include <linux/cpuhotplug.h>

#include "kernel/compat.h"
#include "kernel/sample/sample.h"
#include "kernel/session.h"
#include "kernel/stats.h"
#include "kernel/trigger/budget.h"
#include "kernel/trigger/timer.h"

#define TIMED_ONE_IN 16

struct op_timer {
	struct hrtimer hrtimer;
	ktime_t flat_cost; /* of the last flat sample that was timed */
	unsigned int untimed;
};

static DEFINE_PER_CPU(struct op_timer, op_timer);
static enum cpuhp_state hotplug_state;

/* Flat samples all cost about the same, and a good part of that would be reading the clock. */
static ktime_t finished_at(struct op_timer *timer, ktime_t began)
{
	ktime_t now;

	if (!op_session.settings.backtrace_depth && timer->untimed++ % TIMED_ONE_IN)
		return began + timer->flat_cost;
	now = ktime_get();
	timer->flat_cost = min_t(ktime_t, now - began, OP_MAX_ENTRY_COST_NS);
	return now;
}

static void schedule_next(struct op_timer *timer, ktime_t began)
{
	ktime_t period = ns_to_ktime(op_session.settings.timer_period_ns);
	ktime_t delay = began - hrtimer_get_expires(&timer->hrtimer);
	ktime_t now = finished_at(timer, began);
	ktime_t cost = now - began + clamp_t(ktime_t, delay, 0, OP_MAX_ENTRY_COST_NS);
	u64 periods;

	if (likely(now - hrtimer_get_expires(&timer->hrtimer) < period))
		hrtimer_add_expires_ns(&timer->hrtimer, period);
	else
		op_count(OP_STAT_TIMER_OVERRUN, hrtimer_forward(&timer->hrtimer, now, period) - 1);

	op_budget_charge(began, cost);
	if (unlikely(op_budget_free_at() > hrtimer_get_expires(&timer->hrtimer))) {
		periods = hrtimer_forward(&timer->hrtimer, op_budget_free_at(), period);
		op_count(OP_STAT_RECEIVED, periods);
		op_count(OP_LOST_THROTTLED, periods);
	}
}

static enum hrtimer_restart on_expiry(struct hrtimer *hrtimer)
{
	const struct op_settings *settings = &op_session.settings;
	struct pt_regs *regs = get_irq_regs();
	ktime_t began = ktime_get();

	if (regs && (user_mode(regs) ? settings->timer_user : settings->timer_kernel))
		op_sample(regs, ktime_to_ns(began));
	schedule_next(container_of(hrtimer, struct op_timer, hrtimer), began);
	return HRTIMER_RESTART;
}

/* Hotplug runs both of these on the CPU concerned. */
static int start_on_cpu(unsigned int cpu)
{
	struct op_timer *timer = per_cpu_ptr(&op_timer, cpu);

	op_session_prepare_cpu(cpu);
	hrtimer_setup(&timer->hrtimer, on_expiry, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer->hrtimer, ns_to_ktime(op_session.settings.timer_period_ns),
		      HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_on_cpu(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&op_timer, cpu)->hrtimer);
	return 0;
}

int op_timer_start(void)
{
	int ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "oprofile/timer:online", start_on_cpu,
				    stop_on_cpu);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void op_timer_stop(void)
{
	cpuhp_remove_state(hotplug_state);
}
