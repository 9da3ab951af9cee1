// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The perf callback, which may be in NMI or hold a runqueue lock. It takes no lock and wakes
 * nobody: it notes what will not last, and irq_work makes a sample of that.
 *
 * The queue is used by one CPU only. A callback fills its slot with interrupts off, so irq_work
 * never finds one half filled. An NMI can land in either, hence the cmpxchg on the head, and a
 * tail that moves only when its slot is done with.
 */
#include "kernel/trigger/pmu_overflow.h"

#include <linux/slab.h>

#include "kernel/arch.h"
#include "kernel/compat.h"
#include "kernel/sample/ibs_lbr.h"
#include "kernel/stats.h"
#include "kernel/trigger/budget.h"
#include "kernel/trigger/counters.h"

#define IBS_CHECKS_ADDRESS BIT(7)
#define IBS_ADDRESS_INVALID BIT_ULL(38)

/* A storm is a run of dropped interrupts this long and this many, with no longer gap. */
#define STORM_NS (5 * NSEC_PER_MSEC)
#define STORM_DROPS 64
#define STORM_GAP_NS (1 * NSEC_PER_MSEC)

/* Interrupts that were never to be samples are normal, unless they come back to back. */
#define IDLE_STORM_GAP_NS (20 * NSEC_PER_USEC)

static void drain(struct irq_work *work)
{
	struct op_hits *hits = container_of(work, struct op_hits, work);
	/* Later hits have queued this work again, and other interrupts get their turn first. */
	unsigned long head = local_read(&hits->head);
	ktime_t began = ktime_get();

	while (hits->tail != head) {
		const struct op_hit *hit = &hits->queue[hits->tail % OP_QUEUED_HITS];
		ktime_t entry =
			clamp_t(ktime_t, began - hit->origin.time_ns, 0, OP_MAX_ENTRY_COST_NS);
		ktime_t now;

		WRITE_ONCE(hits->current_hit, hit);
		barrier();
		op_sample_hit(hit);
		now = ktime_get();
		op_budget_charge(began, now - began + entry);
		began = now;
		WRITE_ONCE(hits->current_hit, NULL);
		barrier();
		WRITE_ONCE(hits->tail, hits->tail + 1);
	}
}

/*
 * Silences a paused counter, so that the worker which disables it can get a CPU.
 * perf_event_disable() sleeps, and the callback must not stop its own event, nor have perf do so
 * through event_limit: stopping a clock waits for the hrtimer that the callback runs in, on
 * Linux 6.16 and 6.17 for ever.
 *
 * irq_work has what pmu->stop() asks for: the event's CPU, interrupts off, and none of perf's code
 * under way. To perf the event stays active, as one that it has throttled does.
 */
static void stop_storm(struct irq_work *work)
{
	struct perf_event *event = container_of(work, struct op_counter, stop_work)->event;
	struct pmu *pmu = event->pmu;

	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE &&
	    READ_ONCE(event->oncpu) == smp_processor_id()) {
		pmu->pmu_disable(pmu);
		pmu->stop(event, PERF_EF_UPDATE);
		pmu->pmu_enable(pmu);
	}
	op_counters_disable_paused();
}

struct op_hits *op_hits_create(unsigned int cpu)
{
	struct op_hits *hits = kvzalloc_node(sizeof(*hits), GFP_KERNEL, cpu_to_node(cpu));

	if (!hits)
		return NULL;
	init_irq_work(&hits->work, drain);
	for (unsigned int sampler = 0; sampler < OP_NR_PMU_SAMPLERS; sampler++) {
		hits->counters[sampler] = (struct op_counter){ .hits = hits, .sampler = sampler };
		init_irq_work(&hits->counters[sampler].stop_work, stop_storm);
	}
	return hits;
}

void op_hits_destroy(struct op_hits *hits)
{
	if (hits)
		irq_work_sync(&hits->work);
	kvfree(hits);
}

/* Adds a dropped interrupt to the current run of them. */
static bool completes_storm(struct op_counter *counter, unsigned int cause, u64 now)
{
	bool busy = cause == OP_LOST_THROTTLED || cause == OP_LOST_OVERFLOW;

	if (now - counter->storm_last_ns > (busy ? STORM_GAP_NS : IDLE_STORM_GAP_NS)) {
		counter->storm_began_ns = now;
		counter->storm_drops = 0;
	}
	counter->storm_last_ns = now;
	return ++counter->storm_drops >= STORM_DROPS && now - counter->storm_began_ns >= STORM_NS;
}

/* Dropping a sample does not save its interrupt, and those alone can fill a CPU. */
static void drop(struct op_counter *counter, unsigned int cause, u64 now)
{
	op_count(cause, 1);
	if (!in_nmi() && !in_hardirq())
		return;
	if (!READ_ONCE(counter->paused)) {
		if (!completes_storm(counter, cause, now))
			return;
		local_inc(&counter->throttles);
		smp_store_release(&counter->paused,
				  true); /* pairs with is_paused() in counters.c */
	}
	/* Also if it was paused before: perf starts it when its turn comes or its throttle ends. */
	irq_work_queue(&counter->stop_work);
}

static struct op_hit *reserve(struct op_hits *hits)
{
	unsigned long head;

	do {
		head = local_read(&hits->head);
		if (head - READ_ONCE(hits->tail) >= OP_QUEUED_HITS)
			return NULL;
	} while (local_cmpxchg(&hits->head, head, head + 1) != (long)head);
	return &hits->queue[head % OP_QUEUED_HITS];
}

/* The raw data is 32 bits of capabilities, then the registers. False if they give no address. */
static bool read_ibs(struct op_origin *origin, const struct perf_sample_data *data)
{
	const struct perf_raw_frag *raw =
		(data->sample_flags & PERF_SAMPLE_RAW) && data->raw ? &data->raw->frag : NULL;
	const u64 *registers = origin->ibs.registers;
	struct op_ibs *head = &origin->ibs.head;

	if (!raw || raw->size < sizeof(u32) + (OP_IBS_OP_DATA + 1) * sizeof(u64))
		return false;
	*head = (struct op_ibs){ .family = OP_CPU_FAMILY, .model = OP_CPU_MODEL };
	memcpy(&head->capabilities, raw->data, sizeof(u32));
	origin->nr_registers =
		min_t(size_t, (raw->size - sizeof(u32)) / sizeof(u64), OP_MAX_IBS_REGISTERS);
	memcpy(origin->ibs.registers, raw->data + sizeof(u32), origin->nr_registers * sizeof(u64));
	origin->pc = registers[OP_IBS_ADDRESS];
	if (origin->sampler == OP_IBS_OP && (head->capabilities & IBS_CHECKS_ADDRESS) &&
	    (registers[OP_IBS_OP_DATA] & IBS_ADDRESS_INVALID))
		return false;
	return origin->pc;
}

static void read_branches(struct op_hit *hit, const struct perf_event *event,
			  const struct perf_sample_data *data)
{
	hit->nr_branches = 0;
	if (!(event->attr.sample_type & data->sample_flags & PERF_SAMPLE_BRANCH_STACK) ||
	    !data->br_stack)
		return;
	hit->nr_branches = min_t(u64, data->br_stack->nr, OP_MAX_BRANCHES);
	for (unsigned int i = 0; i < hit->nr_branches; i++) {
		const struct perf_branch_entry *entry = &data->br_stack->entries[i];

		hit->branches[i].from = entry->from;
		hit->branches[i].to = entry->to;
		hit->branches[i].mispredicted = entry->mispred;
	}
}

/* The scheduler calls perf with made-up registers, which no walk can start from. */
static bool is_from_scheduler(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* Walks our own stack, and keeps what lies beyond the sampled address. */
static enum op_trace_end walk_from_here(struct op_hit *hit, unsigned int room)
{
	unsigned long entries[OP_HIT_FRAMES / 2];
	unsigned int count = stack_trace_save(entries, ARRAY_SIZE(entries), 0);
	unsigned int at = 0;

	while (at < count && entries[at] != hit->origin.pc)
		at++;
	if (at == count)
		return OP_END_BAD_FRAME;
	while (++at < count && hit->nr_frames < room)
		hit->frames[hit->nr_frames++] = entries[at] - 1;
	return at < count || count == ARRAY_SIZE(entries) ? OP_END_DEPTH : OP_END_ROOT;
}

static void read_kernel_stack(struct op_hit *hit, const struct op_counter *counter,
			      const struct perf_event *event, struct pt_regs *regs)
{
	unsigned int room =
		min_t(unsigned long, op_session.settings.backtrace_depth, OP_HIT_FRAMES);

	hit->nr_frames = 0;
	hit->end = OP_END_BAD_FRAME;
	/* After a skid, @regs has the address of one moment and the stack of another. */
	if (!room || !hit->in_kernel || counter->skids)
		return;
	hit->end = is_from_scheduler(&event->attr)
			   ? walk_from_here(hit, room)
			   : op_arch_walk_kernel(regs, hit->frames, room, &hit->nr_frames);
}

static void queue_hit(struct op_counter *counter, struct perf_event *event,
		      const struct perf_sample_data *data, struct pt_regs *regs,
		      const struct op_origin *origin, bool in_kernel)
{
	struct op_hits *hits = counter->hits;
	const struct op_hit *interrupted = READ_ONCE(hits->current_hit);
	struct op_hit *hit;

	/* Our own work is sampled like any other, but not the work that such a sample causes. */
	if (READ_ONCE(counter->paused) || (interrupted && interrupted->echo) ||
	    (ktime_t)origin->time_ns < op_budget_free_at()) {
		drop(counter, OP_LOST_THROTTLED, origin->time_ns);
		return;
	}
	hit = reserve(hits);
	if (!hit) {
		drop(counter, OP_LOST_OVERFLOW, origin->time_ns);
		return;
	}
	hit->origin = *origin;
	hit->in_kernel = in_kernel;
	hit->echo = interrupted;
	op_sample_note_task(hit);
	read_branches(hit, event, data);
	read_kernel_stack(hit, counter, event, regs);
	irq_work_queue(&hits->work);
}

/* perf stops an event that it throttles until the next tick, but goes on calling it running. */
static void note_throttling(struct op_counter *counter, const struct perf_event *event, u64 now)
{
	if (counter->throttled_at_ns)
		local64_add(min_t(u64, now - counter->throttled_at_ns, TICK_NSEC),
			    &counter->stalled_ns);
	counter->throttled_at_ns = 0;
	if (event->hw.interrupts == MAX_INTERRUPTS) {
		local_inc(&counter->throttles);
		counter->throttled_at_ns = now;
	}
}

static void on_overflow(struct op_counter *counter, struct perf_event *event,
			const struct perf_sample_data *data, struct pt_regs *regs)
{
	struct op_origin origin = { .time_ns = ktime_get_mono_fast_ns(),
				    .pc = instruction_pointer(regs),
				    .sampler = counter->sampler,
				    .skids = counter->skids };
	u64 modes = op_session.samplers[counter->sampler].event.modes;
	bool valid = counter->sampler < OP_NR_COUNTERS || read_ibs(&origin, data);
	bool in_kernel = origin.skids && valid ? op_is_kernel_address(origin.pc) : !user_mode(regs);
	bool wanted = modes & (in_kernel ? OP_MODE_KERNEL : OP_MODE_USER);
	bool in_guest = current->flags & PF_VCPU;

	note_throttling(counter, event, origin.time_ns);
	/* Where the hardware filters, every overflow of the host's was due to be a sample. */
	if (!wanted && (in_guest || !(event->attr.exclude_kernel || event->attr.exclude_user))) {
		drop(counter, OP_STAT_OTHER_MODE, origin.time_ns);
		return;
	}
	op_count(OP_STAT_RECEIVED, 1);
	if (!wanted)
		drop(counter, OP_LOST_SKID, origin.time_ns);
	else if (!valid || (origin.skids && in_guest)) /* a guest's address means nothing here */
		drop(counter, OP_LOST_INVALID_PC, origin.time_ns);
	else
		queue_hit(counter, event, data, regs, &origin, in_kernel);
}

void op_hits_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	unsigned long flags;

	local_irq_save(flags);
	on_overflow(event->overflow_handler_context, event, data, regs);
	local_irq_restore(flags);
}
