// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for the PMUs that an emulated x86 lacks: "cpu", "ibs_fetch" and "ibs_op". Each has one
 * counter a CPU, which overflows in a real NMI when selftest/programs/fire.c says so.
 */
#include <asm/apic.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>

#include "kernel/compat.h"

/* Events of "cpu" that are special. */
#define EVENT_REJECTED 0xbad
#define EVENT_NO_BRANCHES 0xb0
#define EVENT_CPU_1_ONLY 0xe1
#define EVENT_NO_CPU 0xe2

#define IBS_CAPABILITIES 0x3ff
#define GAP_US 500
#define STORM_GAP_US 5

enum {
	CPU,
	FETCH,
	OP,
	NR_PMUS
};

static const char *const names[NR_PMUS] = { "cpu", "ibs_fetch", "ibs_op" };
static struct pmu pmus[NR_PMUS];
static DEFINE_PER_CPU(struct perf_event *[NR_PMUS], counting);

/* What the last event was opened with. */
static char opened[128];
module_param_string(opened, opened, sizeof(opened), 0444);

/* How often tasks left their CPU while they gave orders, by the scheduler's own count. */
static unsigned long switches;
module_param(switches, ulong, 0600);

static struct {
	int pmu, left;
	u64 address, target, data, data3;
	struct task_struct *task; /* whose user mode the timer waits for; only compared */
	struct pt_regs *regs;	  /* in place of the NMI's own */
	bool pending, throttles;
} order;

static struct hrtimer timer;

static int check_cpu_event(struct perf_event *event)
{
	u64 config = event->attr.config;

	if (config == EVENT_NO_CPU || (config == EVENT_CPU_1_ONLY && event->cpu != 1))
		return -ENOENT;
	if (event->attr.precise_ip > 1 || (config == EVENT_NO_BRANCHES && has_branch_stack(event)))
		return -EOPNOTSUPP;
	return config == EVENT_REJECTED ? -EINVAL : 0;
}

static int init_event(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	snprintf(opened, sizeof(opened), "%s %llx %llx %llx %llu", event->pmu->name, attr->config,
		 attr->config1, attr->config2, attr->sample_period);
	if (event->pmu == &pmus[CPU])
		return check_cpu_event(event);
	return attr->sample_period % 16 || has_branch_stack(event) ? -EINVAL : 0;
}

static int add_event(struct perf_event *event, int flags)
{
	event->hw.state = 0;
	return this_cpu_cmpxchg(counting[event->pmu - pmus], NULL, event) ? -EAGAIN : 0;
}

static void delete_event(struct perf_event *event, int flags)
{
	this_cpu_write(counting[event->pmu - pmus], NULL);
}

static void start_event(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

/* A clock that is stopped from its own overflow waits for itself. */
static void stop_event(struct perf_event *event, int flags)
{
	WARN_ON(in_nmi() || !irqs_disabled() || event->oncpu != smp_processor_id());
	event->hw.state = PERF_HES_STOPPED;
}

static void read_event(struct perf_event *event)
{
}

static void overflow_ibs(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	u64 address = order.address ?: regs->ip;
	struct {
		u32 capabilities;
		u64 registers[8];
	} __packed ibs = { IBS_CAPABILITIES,
			   { order.pmu == FETCH ? order.data : 0, address, order.data, 0,
			     order.data3, 0, 0, order.target } };
	struct perf_raw_record raw = {
		.frag = { .data = &ibs,
			  .size = sizeof(u32) + (order.pmu == FETCH ? 4 : 8) * sizeof(u64) },
	};

	if (event->attr.sample_type & PERF_SAMPLE_RAW) {
		data->raw = &raw;
		data->sample_flags |= PERF_SAMPLE_RAW;
	}
	event->overflow_handler(event, data, regs);
}

/* The branches: to the target, mispredicted; back; to no mapping; and into the kernel. */
static void overflow_counter(struct perf_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	const struct perf_branch_entry entries[] = {
		{ .from = order.address, .to = order.target, .mispred = 1 },
		{ .from = order.target, .to = order.address },
		{ .from = order.address, .to = PAGE_SIZE },
		{ .from = order.address, .to = (unsigned long)read_event },
	};
	u64 room[(sizeof(struct perf_branch_stack) + sizeof(entries)) / sizeof(u64)];

	if (has_branch_stack(event)) {
		data->br_stack = (struct perf_branch_stack *)room;
		data->br_stack->nr = ARRAY_SIZE(entries);
		memcpy(data->br_stack->entries, entries, sizeof(entries));
		data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
	}
	event->hw.interrupts = order.throttles ? MAX_INTERRUPTS : 0;
	event->overflow_handler(event, data, regs);
	event->hw.interrupts = 0;
}

static void overflow(struct pt_regs *regs)
{
	struct perf_event *event = this_cpu_read(counting[order.pmu]);
	struct perf_sample_data data;

	if (!event || event->hw.state)
		return;
	/* With a limit, Linux 6.16 and 6.17 stop the event from its overflow. */
	WARN_ON(atomic_read(&event->event_limit));
	perf_sample_data_init(&data, 0, event->attr.sample_period);
	(order.pmu == CPU ? overflow_counter : overflow_ibs)(event, &data, regs);
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!smp_load_acquire(&order.pending))
		return NMI_DONE;
	overflow(order.regs ?: regs);
	smp_store_release(&order.pending, false);
	return NMI_HANDLED;
}

static noinline void raise_nmi(unsigned int cpu, struct pt_regs *regs)
{
	order.regs = regs;
	smp_store_mb(order.pending, true);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	while (smp_load_acquire(&order.pending))
		cpu_relax();
	WRITE_ONCE(order.left, order.left - 1);
}

/* One CPU cannot aim an NMI at its own user mode, so this passes on what the timer interrupted. */
static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	if (current == order.task && user_mode(get_irq_regs()))
		raise_nmi(smp_processor_id(), get_irq_regs());
	hrtimer_forward_now(&timer, GAP_US * NSEC_PER_USEC);
	return order.left ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void fire_in_call(void)
{
	raise_nmi(get_cpu(), NULL);
	put_cpu();
}

static void fire_at_cpu_1(void)
{
	raise_nmi(1, NULL);
}

/* To the driver, the task has begun another program between the NMI and its irq_work. */
static void fire_across_exec(void)
{
	local_irq_disable();
	raise_nmi(smp_processor_id(), task_pt_regs(current));
	current->self_exec_id++;
	local_irq_enable();
}

/* No task gets the CPU meanwhile. Halfway the event is started again, as when its turn comes. */
static void fire_storm(void)
{
	unsigned int cpu = get_cpu();
	int half = order.left / 2;

	while (order.left) {
		struct perf_event *event = this_cpu_read(counting[order.pmu]);

		if (event && order.left == half)
			start_event(event, 0);
		raise_nmi(cpu, NULL);
		udelay(STORM_GAP_US);
	}
	put_cpu();
}

static int on_drivers_work(struct kprobe *probe, struct pt_regs *regs)
{
	overflow(regs);
	return 0;
}

/* As with a count so low that the driver's work on any sample reaches it. */
static void fire_with_echoes(void)
{
	struct kprobe probe = { .symbol_name = "op_sample_hit", .pre_handler = on_drivers_work };

	if (WARN_ON(register_kprobe(&probe)))
		order.left = 0;
	while (order.left) {
		fire_in_call();
		msleep(20);
	}
	unregister_kprobe(&probe);
}

static const struct {
	const char *name;
	void (*fire)(void);
} ways[] = {
	{ "user", NULL },	   { "call", fire_in_call },	 { "throttled", fire_in_call },
	{ "cpu1", fire_at_cpu_1 }, { "exec", fire_across_exec }, { "echo", fire_with_echoes },
	{ "storm", fire_storm },
};

/* "PMU WAY COUNT ADDRESS TARGET DATA DATA3". An ADDRESS of 1 is that of read_event(). */
static int set_order(const char *text, const struct kernel_param *parameter)
{
	unsigned long switches_before = current->nvcsw + current->nivcsw;
	char pmu[16], way[16];
	size_t i = 0;

	hrtimer_cancel(&timer);
	/* NOLINTNEXTLINE(cert-err34-c): only our own tests write this */
	if (sscanf(text, "%15s %15s %d %llx %llx %llx %llx", pmu, way, &order.left, &order.address,
		   &order.target, &order.data, &order.data3) != 7 ||
	    order.left < 1)
		return -EINVAL;
	while (i < ARRAY_SIZE(ways) && strcmp(ways[i].name, way) != 0)
		i++;
	order.pmu = match_string(names, NR_PMUS, pmu);
	if (order.pmu < 0 || i == ARRAY_SIZE(ways))
		return -EINVAL;
	if (order.address == 1)
		order.address = (unsigned long)read_event;
	order.throttles = !strcmp(way, "throttled");
	order.task = current;
	if (!ways[i].fire)
		hrtimer_start(&timer, GAP_US * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
	while (ways[i].fire && order.left) {
		ways[i].fire();
		usleep_range(GAP_US, GAP_US + 1);
	}
	switches += current->nvcsw + current->nivcsw - switches_before;
	return 0;
}

static int get_left(char *text, const struct kernel_param *parameter)
{
	return sprintf(text, "%d\n", READ_ONCE(order.left));
}

static const struct kernel_param_ops order_ops = { .set = set_order, .get = get_left };

module_param_cb(order, &order_ops, NULL, 0600);

/* With no exit function it stays until the guest ends, so nothing needs undoing. */
static int __init fake_init(void)
{
	int ret = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "fake_pmu");

	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	for (int i = 0; i < NR_PMUS && !ret; i++) {
		pmus[i] = (struct pmu){
			.module = THIS_MODULE,
			.capabilities = i == CPU ? 0 : PERF_PMU_CAP_NO_EXCLUDE,
			.task_ctx_nr = perf_invalid_context,
			.event_init = init_event,
			.add = add_event,
			.del = delete_event,
			.start = start_event,
			.stop = stop_event,
			.read = read_event,
		};
		ret = perf_pmu_register(&pmus[i], names[i], i == CPU ? PERF_TYPE_RAW : -1);
	}
	WARN_ON(ret);
	return 0;
}

module_init(fake_init);
MODULE_DESCRIPTION("Simulated PMUs for OProfile's tests");
MODULE_LICENSE("GPL");
