// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins the chain that the kernel gives of its own frames to the walk of the user's. */
#include "daemon/stack/stack.h"

#include "daemon/perf/registers.h"
#include "libutil/clock.h"

#define DUMP_TIMEOUT_NS (5 * NSEC_PER_MSEC)

void stack_init(struct stack *stack, const struct services *services, u32 depth, u32 kernel_limit)
{
	stack->host = services->host;
	stack->files.images = services->images;
	stack->backlog.pipeline = services->pipeline;
	stack->kernel_wait.jobs = services->jobs;
	stack->kernel_wait.pipeline = services->pipeline;
	stack->depth = depth;
	stack->kernel_limit = kernel_limit;
	tables_init(&stack->tables, services->host->cache, services->jobs, TABLES_MAX_BYTES);
}

void stack_free(struct stack *stack)
{
	backlog_free(&stack->backlog);
	kernel_wait_free(&stack->kernel_wait);
	snapshots_free(&stack->snapshots);
	tables_free(&stack->tables);
	files_free(&stack->files);
	modules_free(&stack->modules);
}

static struct walk describe_walk(struct stack *stack, bool may_defer)
{
	return (struct walk){ .host = stack->host,
			      .files = &stack->files,
			      .tables = &stack->tables,
			      .snapshots = &stack->snapshots,
			      .depth = stack->depth,
			      .may_defer = may_defer,
			      .frames = stack->frames };
}

static void add_kernel_frame(struct stack *stack, struct sample *sample, u64 address)
{
	stack->frames[sample->nr_frames++] =
		modules_find(&stack->modules, address, sample->time_ns);
}

/*
 * Among markers, the chain has the interrupted address and then return addresses, of which PowerPC
 * zeroes those that it doubts. False if it was cut.
 */
static bool add_kernel_callers(struct stack *stack, struct sample *sample,
			       const struct perf_record *record)
{
	const u64 *chain = record->sample.chain;
	u32 count = 0;

	for (u32 i = 0; i < record->sample.chain_length && count < stack->kernel_limit; i++)
		if (chain[i] < (u64)PERF_CONTEXT_MAX && count++ && chain[i])
			add_kernel_frame(stack, sample, chain[i] - 1);
	return count < stack->kernel_limit;
}

static int add_user_frames(struct stack *stack, struct walk *walk)
{
	struct sample *sample = walk->sample;

	sample->end = walk_user(walk);
	if (walk->waits && backlog_add(&stack->backlog, walk))
		return -EINPROGRESS;
	if (walk->waits && !walk->awaited) {
		walk->may_defer = false;
		sample->nr_frames--;
		sample->end = walk_user(walk);
	}
	return sample->nr_frames ? 0 : -EFAULT;
}

static int walk_from_kernel(struct stack *stack, struct walk *walk,
			    const struct perf_record *record)
{
	struct tracked_process *process = walk->process;
	struct sample *sample = walk->sample;
	bool has_user = record->sample.user.abi;

	if (!add_kernel_callers(stack, sample, record))
		sample->end = DB_END_DEPTH;
	else if (!has_user && (process ? !process->space.program : !record->pid))
		sample->end = DB_END_ROOT; /* of a kernel thread */
	else if (!has_user || !process ||
		 !space_is_entered(&process->space, record, walk->cursor.address))
		sample->end = DB_END_NO_USER;
	else
		return add_user_frames(stack, walk);
	return 0;
}

int stack_resolve(struct stack *stack, struct sample *sample, struct tracked_process *process,
		  const struct perf_record *record)
{
	const struct user_state *user = &record->sample.user;
	struct walk walk = describe_walk(stack, true);
	bool whole = stack->depth && record->sample.chain;

	if (user->abi)
		registers_begin_walk(&walk.cursor, user);
	walk.sample = sample;
	walk.process = process;
	walk.space = process ? &process->space : NULL;
	sample->frames = stack->frames;
	sample->nr_frames = 0;
	sample->end = whole ? DB_END_UNREADABLE : DB_END_FLAT;
	tables_trim(&stack->tables);
	if (perf_record_mode(record) == PERF_RECORD_MISC_KERNEL) {
		if (kernel_wait_keep(&stack->kernel_wait, sample,
				     process ? process->space.program : NULL, record->sample.ip))
			return -EINPROGRESS;
		add_kernel_frame(stack, sample, record->sample.ip);
		return whole ? walk_from_kernel(stack, &walk, record) : 0;
	}
	if (!process || !space_is_entered(&process->space, record, record->sample.ip))
		return -EFAULT;
	/* A counter may give an earlier address, but the stack is that of the registers' own. */
	return user->abi ? add_user_frames(stack, &walk) : walk_add_frame(&walk, record->sample.ip);
}

int stack_locate(struct stack *stack, const struct sample *sample, struct tracked_process *process,
		 u64 address, bool kernel, struct frame *frame)
{
	struct walk walk = describe_walk(stack, false);
	struct sample lone = *sample;

	if (kernel) {
		*frame = modules_find(&stack->modules, address, sample->time_ns);
		return 0;
	}
	if (!process || process->space.loading)
		return -EFAULT;
	lone.nr_frames = 0;
	walk.sample = &lone;
	walk.frames = frame;
	walk.process = process;
	walk.space = &process->space;
	return walk_add_frame(&walk, address);
}

static void resume_generated(struct stack *stack, bool may_defer)
{
	const struct walk model = describe_walk(stack, may_defer);

	backlog_resume_generated(&stack->backlog, &model);
}

void stack_begin_round(struct stack *stack)
{
	snapshots_collect(&stack->snapshots, 0);
	resume_generated(stack, true);
}

void stack_end_round(struct stack *stack, bool everything)
{
	snapshots_take(&stack->snapshots);
	if (everything) {
		snapshots_collect(&stack->snapshots, DUMP_TIMEOUT_NS);
		resume_generated(stack, false);
	}
}

bool stack_resume(struct stack *stack)
{
	const struct walk model = describe_walk(stack, false);
	bool added = backlog_resume(&stack->backlog, &model);

	tables_forget_requests(&stack->tables);
	return kernel_wait_resume(&stack->kernel_wait) || added;
}
