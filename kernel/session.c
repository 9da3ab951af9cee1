// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening, starting, stopping and closing. */
#include <linux/cpumask.h>
#include <linux/mm.h>
#include <linux/poll.h>

#include "kernel/sample/deferred.h"
#include "kernel/sample/unwind_tables.h"
#include "kernel/session.h"
#include "kernel/stats.h"
#include "kernel/stream/cpu_buffer.h"
#include "kernel/trigger/budget.h"
#include "kernel/trigger/counters.h"
#include "kernel/trigger/multiplex.h"
#include "kernel/trigger/timer.h"

/* The rings may ask for an eighth of the available memory, which rounding can double. */
#define MAX_MEMORY_SHARE 8

struct op_session op_session = {
	.lock = __MUTEX_INITIALIZER(op_session.lock),
	.reader = __WAIT_QUEUE_HEAD_INITIALIZER(op_session.reader),
};

DEFINE_PER_CPU(struct op_channel *, op_channel);
DEFINE_PER_CPU(ktime_t, op_budget_paid_at);

/* The timer and the counters may both ask for a CPU that has just come online. */
static struct op_channel *channel_for(unsigned int cpu)
{
	struct op_channel **place = &per_cpu(op_channel, cpu);
	struct op_channel *channel;

	if (READ_ONCE(*place))
		return *place;
	channel = op_channel_create(cpu, op_session.settings.cpu_buffer_size);
	/* Pairs with the acquire in the reader, which may be running. */
	if (cmpxchg(place, NULL, channel))
		op_channel_destroy(channel);
	return READ_ONCE(*place);
}

static void destroy_channels(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		op_channel_destroy(per_cpu(op_channel, cpu));
		per_cpu(op_channel, cpu) = NULL;
	}
}

/* Without memory the CPU still comes online, and its samples count as overflow. */
void op_session_prepare_cpu(unsigned int cpu)
{
	channel_for(cpu);
}

static int open_locked(void)
{
	const struct op_settings *settings = &op_session.settings;
	u64 ring_bytes = (u64)settings->cpu_buffer_size * sizeof(struct op_sample_record);
	unsigned int cpu;

	if (op_session.state != OP_CLOSED)
		return -EBUSY;
	if (settings->buffer_watershed >= settings->buffer_size)
		return -EINVAL;
	/* A mistyped size must not wake the out-of-memory killer. */
	if (ring_bytes * num_online_cpus() >> PAGE_SHIFT > si_mem_available() / MAX_MEMORY_SHARE)
		return -ENOMEM;
	for_each_online_cpu(cpu) {
		if (!channel_for(cpu)) {
			destroy_channels();
			return -ENOMEM;
		}
	}
	op_session.wake_words = settings->buffer_size - settings->buffer_watershed;
	op_session.wake_step = op_session.wake_words / (8 * num_online_cpus());
	atomic_long_set(&op_session.waiting, 0);
	atomic_set(&op_session.woken, 0);
	atomic_set(&op_session.dumped, 0);
	op_stats_forget_losses();
	op_coverage_forget();
	op_session.state = OP_OPEN;
	return 0;
}

int op_session_open(void)
{
	int ret;

	mutex_lock(&op_session.lock);
	ret = open_locked();
	mutex_unlock(&op_session.lock);
	return ret;
}

static void describe_timer(bool alone)
{
	const struct op_settings *settings = &op_session.settings;

	if (alone || settings->timer_enabled)
		op_session.samplers[OP_TIMER].event = (struct op_event){
			.counter = op_session_uses(0) ? OP_TIMER : 0,
			.kind = OP_EVENT_TIMER,
			.period = settings->timer_period_ns,
			.modes = (settings->timer_kernel ? OP_MODE_KERNEL : 0) |
				 (settings->timer_user ? OP_MODE_USER : 0),
		};
}

/* Every sampler is described anew, since it may now be another event. */
static void reset_cpus(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct op_channel *channel = per_cpu(op_channel, cpu);

		per_cpu(op_budget_paid_at, cpu) = 0;
		if (channel) {
			channel->context_sent = false;
			channel->described = 0;
		}
	}
}

/* The counters are opened first and enabled last, so that a start that fails takes no sample. */
static int start_locked(void)
{
	int counters, ret;

	if (op_session.state != OP_OPEN)
		return op_session.state == OP_SAMPLING ? 0 : -EINVAL;
	op_stats_zero();
	reset_cpus();
	memset(op_session.samplers, 0, sizeof(op_session.samplers));
	counters = op_counters_open();
	if (counters < 0)
		return counters;
	describe_timer(!counters);
	ret = op_session_uses(OP_TIMER) ? op_timer_start() : 0;
	if (ret) {
		op_counters_close();
		return ret;
	}
	op_counters_enable();
	WRITE_ONCE(op_session.state, OP_SAMPLING);
	return 0;
}

/* Afterwards no CPU touches its channel. */
static void stop_locked(void)
{
	if (op_session.state != OP_SAMPLING)
		return;
	if (op_session_uses(OP_TIMER))
		op_timer_stop();
	op_counters_close();
	op_deferred_abandon();
	WRITE_ONCE(op_session.state, OP_OPEN);
	op_session_dump();
}

int op_session_enable(bool enable)
{
	int ret = 0;

	mutex_lock(&op_session.lock);
	if (enable)
		ret = start_locked();
	else
		stop_locked();
	mutex_unlock(&op_session.lock);
	return ret;
}

void op_session_close(void)
{
	mutex_lock(&op_session.lock);
	stop_locked();
	destroy_channels();
	op_tables_clear();
	op_session.state = OP_CLOSED;
	mutex_unlock(&op_session.lock);
}

void op_session_dump(void)
{
	atomic_set_release(&op_session.dumped, 1); /* pairs with begin_round() */
	op_session_wake();
}

void op_session_wake(void)
{
	/* A full barrier, paired with begin_round(): it sees our records, or we see its 0. */
	if (!atomic_xchg(&op_session.woken, 1))
		wake_up_interruptible_poll(&op_session.reader, EPOLLIN | EPOLLRDNORM);
}
