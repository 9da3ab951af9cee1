// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps each enabled sampler open on every CPU that has it.
 *
 * Creating or releasing an event can take the hotplug lock, so a hotplug callback does neither:
 * it marks the CPU for a worker. perf itself stops the events of a CPU that goes offline.
 */
#include "kernel/trigger/counters.h"

#include <linux/cpuhotplug.h>
#include <linux/workqueue.h>

#include "kernel/compat.h"
#include "kernel/trigger/multiplex.h"
#include "kernel/trigger/pmu.h"

#define TEND_INTERVAL HZ
#define PAUSE_MS 15

static void tend(struct work_struct *work);
static void update_pauses(struct work_struct *work);

static DECLARE_DELAYED_WORK(tend_work, tend);
static DECLARE_WORK(pause_work, update_pauses);
static DECLARE_DELAYED_WORK(resume_work, update_pauses);
static DEFINE_PER_CPU(struct op_hits *, cpu_hits);
static struct cpumask plugged; /* came or went since its events were opened */
static int hotplug_state;      /* 0 unless open */

static DEFINE_MUTEX(lock); /* over the events; taken inside the session's */
static bool running;

#define for_each_counter(counter, hits)                                     \
	for (struct op_counter *counter = (hits) ? (hits)->counters : NULL; \
	     counter && counter < (hits)->counters + OP_NR_PMU_SAMPLERS; counter++)

static void for_each_event(void (*action)(struct op_counter *counter))
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		for_each_counter(counter, per_cpu(cpu_hits, cpu)) if (counter->event)
			action(counter);
}

static void account(struct op_counter *counter)
{
	unsigned long throttles = local_read(&counter->throttles);
	u64 stalled_ns = local64_read(&counter->stalled_ns) - counter->stalled_ns_read;
	u64 enabled_ns, running_ns;

	perf_event_read_value(counter->event, &enabled_ns, &running_ns);
	/* A stall is known only once it is over, so the rest of it is taken off next time. */
	stalled_ns = min(stalled_ns, running_ns - counter->running_ns);
	op_coverage_add(counter->sampler, enabled_ns - counter->enabled_ns,
			running_ns - counter->running_ns - stalled_ns,
			throttles - counter->throttles_read);
	counter->stalled_ns_read += stalled_ns;
	counter->enabled_ns = enabled_ns;
	counter->running_ns = running_ns;
	counter->throttles_read = throttles;
}

static void enable(struct op_counter *counter)
{
	if (!counter->enabled)
		perf_event_enable(counter->event);
	counter->enabled = true;
}

static bool is_paused(const struct op_counter *counter)
{
	return smp_load_acquire(&counter->paused); /* pairs with drop() in hits.c */
}

static u64 ns_since(u64 then_ns)
{
	return max_t(s64, ktime_get_ns() - then_ns, 0);
}

/* Up to here perf has called the counter running, although hits.c had stopped it. */
static void disable_if_paused(struct op_counter *counter)
{
	if (!is_paused(counter) || counter->disabled_at_ns)
		return;
	perf_event_disable(counter->event);
	counter->disabled_at_ns = ktime_get_ns();
	local64_add(ns_since(counter->storm_last_ns), &counter->stalled_ns);
}

/* perf's clocks stand still for a disabled event, so the pause is added as time not running. */
static void end_pause(struct op_counter *counter)
{
	perf_event_disable(counter->event);
	/* Nothing queues this now, and it must not meet the event enabled again, or freed. */
	irq_work_sync(&counter->stop_work);
	disable_if_paused(counter);
	if (counter->disabled_at_ns)
		op_coverage_add(counter->sampler, ns_since(counter->disabled_at_ns), 0, 0);
	counter->disabled_at_ns = 0;
	counter->enabled = false;
	WRITE_ONCE(counter->paused, false);
}

static void resume_when_due(struct op_counter *counter)
{
	if (!counter->disabled_at_ns)
		return;
	if (ns_since(counter->storm_last_ns) < PAUSE_MS * NSEC_PER_MSEC) {
		queue_delayed_work(system_dfl_wq, &resume_work, msecs_to_jiffies(PAUSE_MS) + 1);
		return;
	}
	end_pause(counter);
	enable(counter);
}

static void update_pauses(struct work_struct *work)
{
	mutex_lock(&lock);
	if (running) {
		for_each_event(disable_if_paused);
		for_each_event(resume_when_due);
	}
	mutex_unlock(&lock);
}

void op_counters_disable_paused(void)
{
	queue_work(system_dfl_wq, &pause_work);
}

static void release(struct op_counter *counter)
{
	end_pause(counter);
	account(counter);
	perf_event_release_kernel(counter->event);
	counter->event = NULL;
	counter->enabled_ns = counter->running_ns = 0;
}

static int open_on(unsigned int sampler, unsigned int cpu)
{
	struct op_hits **hits = &per_cpu(cpu_hits, cpu);

	op_session_prepare_cpu(cpu);
	if (!*hits)
		*hits = op_hits_create(cpu);
	if (!*hits)
		return op_pmu_refuse(sampler, -ENOMEM, "there is no memory for it");
	return op_pmu_open(&(*hits)->counters[sampler], cpu);
}

/* For a CPU that came online after the start, when a refusal can no longer fail that. */
static void open_late(unsigned int sampler, unsigned int cpu)
{
	int ret = cpu_online(cpu) && op_session_uses(sampler) ? open_on(sampler, cpu) : 0;
	struct op_hits *hits = per_cpu(cpu_hits, cpu);

	if (hits)
		hits->counters[sampler].refused_at_ns = ret && ret != -ENOENT ? ktime_get_ns() : 0;
}

/* The wait counts as time not running. */
static void retry_refused(unsigned int cpu)
{
	for_each_counter(counter, per_cpu(cpu_hits, cpu))
	{
		if (counter->refused_at_ns) {
			op_coverage_add(counter->sampler, ktime_get_ns() - counter->refused_at_ns,
					0, 0);
			open_late(counter->sampler, cpu);
		}
	}
}

static void reopen(unsigned int cpu)
{
	for_each_counter(counter, per_cpu(cpu_hits, cpu)) if (counter->event) release(counter);
	for (unsigned int sampler = 0; sampler < OP_NR_PMU_SAMPLERS; sampler++)
		open_late(sampler, cpu);
}

static void tend(struct work_struct *work)
{
	unsigned int cpu;

	mutex_lock(&lock);
	if (running) {
		for_each_possible_cpu(cpu) {
			retry_refused(cpu);
			if (cpumask_test_and_clear_cpu(cpu, &plugged))
				reopen(cpu);
		}
		for_each_event(enable);
		for_each_event(account);
		queue_delayed_work(system_dfl_wq, &tend_work, TEND_INTERVAL);
	}
	mutex_unlock(&lock);
}

static int on_hotplug(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &plugged);
	mod_delayed_work(system_dfl_wq, &tend_work, 0);
	return 0;
}

/* Each kind of core of a hybrid CPU has its own PMU, so one CPU is enough. */
static int open_everywhere(unsigned int sampler)
{
	bool served = false;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		int ret = open_on(sampler, cpu);

		if (ret && ret != -ENOENT)
			return ret;
		served |= !ret;
	}
	return served ? 0
		      : op_pmu_refuse(
				sampler, -ENOENT,
				"no PMU of an online CPU has this event; a virtual machine often has no PMU");
}

static int describe_all(void)
{
	int count = 0;

	op_pmu_forget_refusal();
	for (unsigned int sampler = 0; sampler < OP_NR_PMU_SAMPLERS; sampler++) {
		int ret = op_counter_settings[sampler].enabled ? op_pmu_describe(sampler) : 0;

		if (ret)
			return ret;
		op_coverage_begin(sampler);
		count += op_session_uses(sampler);
	}
	return count;
}

int op_counters_open(void)
{
	int count = describe_all();
	int ret;

	if (count <= 0)
		return count;
	cpumask_clear(&plugged);
	ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "oprofile/counters:online", on_hotplug,
					on_hotplug);
	if (ret < 0)
		return ret;
	hotplug_state = ret;

	ret = 0;
	mutex_lock(&lock);
	for (unsigned int sampler = 0; sampler < OP_NR_PMU_SAMPLERS && !ret; sampler++)
		if (op_session_uses(sampler))
			ret = open_everywhere(sampler);
	mutex_unlock(&lock);
	if (ret)
		op_counters_close();
	return ret ?: count;
}

void op_counters_enable(void)
{
	if (!hotplug_state)
		return;
	mutex_lock(&lock);
	running = true;
	mutex_unlock(&lock);
	tend(NULL);
}

void op_counters_close(void)
{
	unsigned int cpu;

	if (!hotplug_state)
		return;
	cpuhp_remove_state_nocalls(hotplug_state);
	hotplug_state = 0;
	mutex_lock(&lock);
	running = false;
	for_each_event(release);
	mutex_unlock(&lock);

	/* A software event's callback that was interrupted by the release is still running. */
	synchronize_rcu();
	for_each_possible_cpu(cpu) {
		op_hits_destroy(per_cpu(cpu_hits, cpu));
		per_cpu(cpu_hits, cpu) = NULL;
	}
	cancel_delayed_work_sync(&tend_work);
	cancel_work_sync(&pause_work);
	cancel_delayed_work_sync(&resume_work);
}
