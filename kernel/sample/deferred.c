// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Task work runs on the way back to user mode, with the sampled registers still in place.
 * It cannot be cancelled, so its slots belong to the module and it holds a reference to that.
 */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include "kernel/compat.h"
#include "kernel/sample/deferred.h"
#include "kernel/sample/sample.h"
#include "kernel/session.h"
#include "kernel/stats.h"
#include "kernel/trigger/budget.h"

#define SLOTS_PER_CPU 16

/* A thread that needed no lock waits for a quarter of the timer's period at most; a real-time one,
 * never. */
#define WAIT_SHARE 4
#define MAX_WAIT_NS (2 * NSEC_PER_MSEC)
#define PAUSE_US 20

enum {
	FREE,
	WAITING,
	FINISHING,
	ABANDONED
};

struct slot {
	struct callback_head work;
	atomic_t state;
	struct op_origin origin;
};

struct slots {
	struct slot slot[SLOTS_PER_CPU];
};

static struct slots __percpu *slots;
static bool ever_queued;

/* Polls, because a queued reader would change the order in which the program gets its own lock. */
static bool lock_patiently(struct mm_struct *mm, const struct slot *slot)
{
	unsigned long period_ns = READ_ONCE(op_session.settings.timer_period_ns);
	u64 deadline_ns =
		slot->origin.time_ns + min_t(unsigned long, period_ns / WAIT_SHARE, MAX_WAIT_NS);

	while (!mmap_read_trylock(mm)) {
		if (current->prio < MAX_RT_PRIO ||
		    ktime_get_ns() + PAUSE_US * NSEC_PER_USEC > deadline_ns)
			return false;
		usleep_range(PAUSE_US, 2 * PAUSE_US);
	}
	return true;
}

static void finish(struct callback_head *work)
{
	struct slot *slot = container_of(work, struct slot, work);
	struct mm_struct *mm = current->mm;
	bool locked = mm && lock_patiently(mm, slot);

	/* Makes this the channel's only writer, and keeps op_deferred_abandon()'s wait short. */
	local_irq_disable();
	if (atomic_cmpxchg(&slot->state, WAITING, FINISHING) == WAITING) {
		ktime_t began = ktime_get();

		if (locked)
			op_sample_user_locked(&slot->origin);
		else
			op_count(mm ? OP_LOST_MMAP_BUSY : OP_LOST_NO_MM, 1);
		op_budget_charge(began, ktime_get() - began);
	}
	atomic_set_release(&slot->state, FREE); /* pairs with both acquires below */
	local_irq_enable();

	if (locked)
		mmap_read_unlock(mm);
	module_put(THIS_MODULE);
}

bool op_deferred_queue(const struct op_origin *origin)
{
	struct slot *slot = this_cpu_ptr(slots)->slot;
	struct slot *end = slot + SLOTS_PER_CPU;

	if (!OP_CAN_DEFER)
		return false;
	while (slot < end && atomic_read_acquire(&slot->state) != FREE)
		slot++;
	if (slot == end)
		return false;

	slot->origin = *origin;
	init_task_work(&slot->work, finish);
	/* The work cannot start before this interrupt returns. */
	if (task_work_add(current, &slot->work, TWA_RESUME))
		return false;
	atomic_set(&slot->state, WAITING);
	__module_get(THIS_MODULE); /* the open buffer holds a reference already */
	WRITE_ONCE(ever_queued, true);
	return true;
}

void op_deferred_abandon(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		for (unsigned int i = 0; i < SLOTS_PER_CPU; i++) {
			atomic_t *state = &per_cpu_ptr(slots, cpu)->slot[i].state;

			if (atomic_cmpxchg(state, WAITING, ABANDONED) == WAITING)
				op_count_anywhere(OP_LOST_MMAP_BUSY, 1);
			while (atomic_read_acquire(state) == FINISHING)
				cpu_relax();
		}
	}
}

int op_deferred_init(void)
{
	slots = alloc_percpu(struct slots);
	return slots ? 0 : -ENOMEM;
}

void op_deferred_exit(void)
{
	/* A task can still be between module_put() and the end of finish(). */
	if (ever_queued)
		synchronize_rcu_tasks();
	free_percpu(slots);
}
