// SPDX-License-Identifier: GPL-2.0-or-later
/* From registers to a record. Nothing here allocates, waits, or takes a lock that could be held. */
#include <asm/irq_regs.h>
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "kernel/compat.h"
#include "kernel/sample/backtrace.h"
#include "kernel/sample/cookie.h"
#include "kernel/sample/deferred.h"
#include "kernel/sample/exec.h"
#include "kernel/sample/ibs_lbr.h"
#include "kernel/sample/sample.h"
#include "kernel/session.h"
#include "kernel/stats.h"

/*
 * irq_work normally comes before a task's next instruction. A task that has run on for longer than
 * this could have put other code at the sampled address.
 */
#define MAX_DRIFT_NS (20 * NSEC_PER_USEC)

struct draft {
	u64 time_ns, cookie, pc;
	u16 flags;
	unsigned int detail_words; /* in channel->details */
	struct op_trace trace;
};

/* A kernel thread that has borrowed an address space is not running that program. */
static struct mm_struct *program_mm(void)
{
	return current->flags & PF_KTHREAD ? NULL : current->mm;
}

static struct op_user_position user_position(void)
{
	struct pt_regs *regs = program_mm() ? task_pt_regs(current) : NULL;

	if (!regs)
		return (struct op_user_position){ 0 };
	return (struct op_user_position){ instruction_pointer(regs), user_stack_pointer(regs) };
}

static __always_inline void read_key(struct op_task_key *key)
{
	struct mm_struct *mm = program_mm();

	*key = (struct op_task_key){
		.pid = current->pid,
		.tgid = current->tgid,
		.start_ns = current->start_time,
		.exec_count = current->self_exec_id,
		.exe_file = mm ? (unsigned long)rcu_access_pointer(mm->exe_file) : 0,
		.cgroup = op_current_cgroup(),
		.uid = __kuid_val(__task_cred(current)->euid),
	};
	memcpy(key->comm, current->comm, sizeof(key->comm));
}

static void identify(struct op_identity *task)
{
	read_key(&task->key);
	task->start_ns = task->inner_tgid = task->exec_ns = 0;
	task->in_exec = current->in_execve;
	/* Once its address space has gone, a task can lose its leader and its pids at any time. */
	if (program_mm()) {
		const struct pid *tgid = task_tgid(current);

		task->start_ns = current->group_leader->start_boottime;
		task->inner_tgid = tgid->numbers[tgid->level].nr;
		task->exec_ns = op_exec_time();
	}
}

static __always_inline bool has_context(const struct op_channel *channel,
					const struct op_task_key *key)
{
	return channel->context_sent && op_words_equal(key, &channel->task, sizeof(*key));
}

static int send_context(struct op_channel *channel, const struct op_identity *task,
			struct mm_struct *mm)
{
	const struct op_task_key *key = &task->key;
	struct op_context_record *record;
	u64 program = OP_NO_COOKIE;

	if (mm && op_cookie_for_program(channel, mm, &program))
		return -ENOSPC;
	record = op_channel_reserve(channel, OP_RECORD_CONTEXT, OP_WORDS(sizeof(*record)));
	if (!record)
		return -ENOSPC;
	record->timed.task = (struct op_task){
		.cgroup = key->cgroup,
		.uid = key->uid,
		.start_ns = task->start_ns,
		.exec_count = task->inner_tgid ? key->exec_count : 0,
		.inner_tgid = task->inner_tgid,
	};
	memcpy(record->timed.task.comm, key->comm, sizeof(record->timed.task.comm));
	record->timed.task.comm[sizeof(record->timed.task.comm) - 1] = '\0';
	record->timed.exec_ns = task->exec_ns;
	record->tid = key->pid;
	record->tgid = key->tgid;
	record->program = program;
	op_channel_commit(channel, &record->header);

	channel->task = *key;
	channel->program = program;
	/* One that lacks its program, or the time of that, serves for this sample only. */
	channel->context_sent = (mm || !key->exe_file) && !task->in_exec;
	return 0;
}

static noinline int send_current(struct op_channel *channel)
{
	struct op_identity task;

	identify(&task);
	return send_context(channel, &task, program_mm());
}

static bool is_task_of(const struct task_struct *task, const struct op_hit *hit)
{
	const struct op_task_key *key = &hit->task.key;

	return task->pid == key->pid && task->start_time == key->start_ns &&
	       task->self_exec_id == key->exec_count && task->mm == hit->mm;
}

/* For a task that has left the CPU since, as one that is sampled at a context switch always has. */
static int send_departed(struct op_channel *channel, const struct op_hit *hit)
{
	struct task_struct *task = NULL;
	int ret;

	if (has_context(channel, &hit->task.key))
		return 0;
	if (hit->task.key.exe_file)
		task = pid_task(find_pid_ns(hit->task.key.pid, &init_pid_ns), PIDTYPE_PID);
	/* The task's lock keeps its address space in place. */
	if (!task || !spin_trylock(&task->alloc_lock))
		return send_context(channel, &hit->task, NULL);
	ret = send_context(channel, &hit->task, is_task_of(task, hit) ? task->mm : NULL);
	spin_unlock(&task->alloc_lock);
	return ret;
}

static noinline int send_event(struct op_channel *channel, unsigned int sampler)
{
	struct op_event_record *record =
		op_channel_reserve(channel, OP_RECORD_EVENT, OP_WORDS(sizeof(*record)));

	if (!record)
		return -ENOSPC;
	record->header.flags = sampler << OP_SAMPLER_SHIFT;
	record->description = op_session.samplers[sampler];
	op_channel_commit(channel, &record->header);
	channel->described |= BIT_ULL(sampler);
	return 0;
}

static __always_inline int announce(struct op_channel *channel, unsigned int sampler,
				    const struct op_hit *departed)
{
	struct op_task_key key __uninitialized;

	if (unlikely(!(channel->described & BIT_ULL(sampler))) && send_event(channel, sampler))
		return -ENOSPC;
	if (departed)
		return send_departed(channel, departed);
	read_key(&key);
	return likely(has_context(channel, &key)) ? 0 : send_current(channel);
}

/*
 * The sample is of current, unless @departed is given. Returns false, having counted the loss, if
 * it cannot be recorded.
 */
static __always_inline bool begin(struct draft *draft, unsigned int sampler, u64 time_ns,
				  const struct op_hit *departed)
{
	struct op_channel *channel = this_cpu_read(op_channel);

	*draft = (struct draft){
		.time_ns = time_ns,
		.flags = sampler << OP_SAMPLER_SHIFT,
		.trace.channel = channel,
	};
	if (likely(channel)) {
		channel->samples++;
		channel->time_ns = time_ns;
		if (likely(!announce(channel, sampler, departed)))
			return true;
	}
	op_count(OP_LOST_OVERFLOW, 1);
	return false;
}

static __always_inline void commit(const struct draft *draft)
{
	const struct op_trace *trace = &draft->trace;
	struct op_channel *channel = trace->channel;
	unsigned int trace_words = trace->end ? 1 + trace->words : 0;
	struct op_sample_record *record;

	record = op_channel_reserve(channel, OP_RECORD_SAMPLE,
				    OP_WORDS(sizeof(*record)) + draft->detail_words + trace_words);
	if (!record) {
		op_count(OP_LOST_OVERFLOW, 1);
		return;
	}
	record->header.flags = draft->flags | (trace->anonymous ? OP_SAMPLE_TIMED : 0);
	record->time_ns = draft->time_ns;
	record->cookie = draft->cookie;
	record->pc = draft->pc;
	if (draft->detail_words) {
		record->header.flags |= OP_SAMPLE_DETAILED | OP_SAMPLE_TIMED;
		memcpy(record->rest, channel->details, draft->detail_words * sizeof(u64));
	}
	if (trace_words) {
		channel->trace[0] = OP_TRACE(trace->end, trace->kernel_frames);
		memcpy(record->rest + draft->detail_words, channel->trace,
		       trace_words * sizeof(u64));
		if (trace->end != OP_END_ROOT) {
			op_count(OP_STAT_TRACE_ABORTED, 1);
			op_count(OP_STAT_TRUNCATED(trace->end), 1);
		}
	}
	op_channel_commit(channel, &record->header);
}

/* These two give the draft its program counter. They return false, having counted a loss. */
static __always_inline bool place_in_kernel(struct draft *draft, unsigned long pc)
{
	if (unlikely((u64)pc == OP_ESCAPE)) {
		op_count(OP_LOST_INVALID_PC, 1);
		return false;
	}
	draft->flags |= OP_SAMPLE_KERNEL | OP_SAMPLE_TIMED;
	draft->pc = pc;
	return true;
}

static __always_inline bool place_in_user(struct draft *draft, unsigned long pc,
					  struct op_place *place)
{
	int ret = op_cookie_for_address(draft->trace.channel, pc, place);

	if (ret) {
		op_count(ret == -EFAULT ? OP_LOST_NO_MAPPING : OP_LOST_OVERFLOW, 1);
		return false;
	}
	draft->trace.anonymous = place->anonymous;
	draft->cookie = place->cookie;
	draft->pc = (pc + place->bias) & ~OP_TRACE_COOKIE;
	return true;
}

static noinline void tick_in_kernel(struct pt_regs *regs, u64 time_ns)
{
	struct draft draft;

	if (!begin(&draft, OP_TIMER, time_ns, NULL) ||
	    !place_in_kernel(&draft, instruction_pointer(regs)))
		return;
	if (op_session.settings.backtrace_depth)
		op_trace_kernel(&draft.trace, regs);
	commit(&draft);
}

static __always_inline void tick_in_user(struct pt_regs *regs, u64 time_ns, bool traced)
{
	struct op_place place __uninitialized;
	struct draft draft __uninitialized;

	if (!begin(&draft, OP_TIMER, time_ns, NULL) ||
	    !place_in_user(&draft, instruction_pointer(regs), &place))
		return;
	if (traced)
		op_trace_user(&draft.trace, regs, &place);
	commit(&draft);
}

/* Apart, so that a flat sample's draft can stay in registers. */
static noinline void trace_in_user(struct pt_regs *regs, u64 time_ns)
{
	tick_in_user(regs, time_ns, true);
}

static void defer(const struct op_origin *origin)
{
	op_count(op_deferred_queue(origin) ? OP_STAT_DEFERRED : OP_LOST_MMAP_BUSY, 1);
}

static noinline void defer_tick(struct pt_regs *regs, u64 time_ns)
{
	defer(&(struct op_origin){ .sampler = OP_TIMER,
				   .time_ns = time_ns,
				   .pc = instruction_pointer(regs),
				   .user = user_position() });
}

void op_sample(struct pt_regs *regs, u64 time_ns)
{
	struct mm_struct *mm = current->mm;

	op_count(OP_STAT_RECEIVED, 1);
	rcu_read_lock();
	if (!user_mode(regs)) {
		tick_in_kernel(regs, time_ns);
	} else if (unlikely(!mm)) {
		op_count(OP_LOST_NO_MM, 1);
	} else if (likely(mmap_read_trylock(mm))) {
		if (op_session.settings.backtrace_depth)
			trace_in_user(regs, time_ns);
		else
			tick_in_user(regs, time_ns, false);
		/* May wake a writer, under locks that are only ever held with interrupts off. */
		mmap_read_unlock(mm);
	} else {
		defer_tick(regs, time_ns);
	}
	rcu_read_unlock();
}

static bool has_not_moved(const struct op_origin *origin)
{
	struct op_user_position now = user_position();

	return now.pc == origin->user.pc && now.sp == origin->user.sp;
}

/* Needs the mmap lock. A deferred sample has no @hit any more. */
static void finish_in_user(const struct op_origin *origin, const struct op_hit *hit)
{
	struct op_place place;
	struct draft draft;

	if (!begin(&draft, origin->sampler, origin->time_ns, NULL) ||
	    !place_in_user(&draft, origin->pc, &place))
		return;
	draft.detail_words = op_details(draft.trace.channel, origin, hit, true);
	if (op_session.settings.backtrace_depth) {
		/* A stack is only known to be that of the place where the task stands. */
		if (!origin->skids && origin->pc == origin->user.pc && has_not_moved(origin))
			op_trace_user(&draft.trace, task_pt_regs(current), &place);
		else
			draft.trace.end = OP_END_BAD_FRAME;
	}
	commit(&draft);
}

void op_sample_user_locked(const struct op_origin *origin)
{
	rcu_read_lock();
	finish_in_user(origin, NULL);
	rcu_read_unlock();
}

/* Whether the mappings of current are those that the hit's user addresses belong to. */
static bool can_resolve(const struct op_hit *hit)
{
	return is_task_of(current, hit) && program_mm() && !current->in_execve &&
	       (has_not_moved(&hit->origin) || ktime_get_ns() < hit->origin.time_ns + MAX_DRIFT_NS);
}

static bool interrupts_user(void)
{
	struct pt_regs *regs = get_irq_regs();

	return regs && user_mode(regs);
}

static void hit_in_user(const struct op_hit *hit)
{
	if (!can_resolve(hit)) {
		op_count(OP_LOST_NO_MM, 1);
	} else if (mmap_read_trylock(current->mm)) {
		finish_in_user(&hit->origin, hit);
		mmap_read_unlock(current->mm);
	} else if (interrupts_user()) {
		op_count(OP_STAT_BRANCHES_LOST, hit->nr_branches);
		defer(&hit->origin);
	} else {
		/* It has entered the kernel since, where it may change the mappings, or sleep for
		 * days. */
		op_count(OP_LOST_MMAP_BUSY, 1);
	}
}

static void hit_in_kernel(const struct op_hit *hit)
{
	const struct op_origin *origin = &hit->origin;
	bool present = is_task_of(current, hit);
	struct draft draft;
	bool locked;

	if (!begin(&draft, origin->sampler, origin->time_ns, present ? NULL : hit) ||
	    !place_in_kernel(&draft, origin->pc))
		return;
	locked = (hit->nr_branches || origin->nr_registers) && can_resolve(hit) &&
		 mmap_read_trylock(current->mm);
	draft.detail_words = op_details(draft.trace.channel, origin, hit, locked);
	if (locked)
		mmap_read_unlock(current->mm);
	if (op_session.settings.backtrace_depth)
		op_trace_resume(&draft.trace, hit, present && has_not_moved(origin));
	commit(&draft);
}

void op_sample_note_task(struct op_hit *hit)
{
	rcu_read_lock();
	identify(&hit->task);
	rcu_read_unlock();
	hit->mm = current->mm;
	hit->has_user_code = !(current->flags & OP_PF_NO_USER_CODE);
	hit->origin.user = user_position();
}

void op_sample_hit(const struct op_hit *hit)
{
	rcu_read_lock();
	if (hit->in_kernel)
		hit_in_kernel(hit);
	else
		hit_in_user(hit);
	rcu_read_unlock();
}
