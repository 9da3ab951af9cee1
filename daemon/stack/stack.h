/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a sample's record to its frames. */
#pragma once

#include "daemon/services.h"
#include "daemon/stack/deferred.h"
#include "daemon/stack/kernel_wait.h"

struct stack {
	struct host *host;
	struct files files;
	struct modules modules;
	struct kernel_wait kernel_wait;
	struct tables tables;
	struct snapshots snapshots;
	struct backlog backlog;
	u32 depth;	  /* the most callers; 0 for a flat profile */
	u32 kernel_limit; /* a kernel chain of this many frames was cut */
	struct frame frames[DB_MAX_FRAMES];
};

/* @stack is zeroed. Its modules are left to the caller. */
void stack_init(struct stack *stack, const struct services *services, u32 depth, u32 kernel_limit);
void stack_free(struct stack *stack);

/*
 * Sets the frames of @sample, which last until the next call, and why they end. @process is NULL if
 * the task is not tracked. Returns 0, -EFAULT if the sample lies in no mapping, -ENOMEM, or
 * -EINPROGRESS if it is kept, and will be added to the pipeline by one of the calls below.
 */
int stack_resolve(struct stack *stack, struct sample *sample, struct tracked_process *process,
		  const struct perf_record *record);

/* The frame of any address that @sample's task could run. Returns 0, -EFAULT or -ENOMEM. */
int stack_locate(struct stack *stack, const struct sample *sample, struct tracked_process *process,
		 u64 address, bool kernel, struct frame *frame);

/* Around each round. After one with @everything, samples wait for nothing but the worker. */
void stack_begin_round(struct stack *stack);
void stack_end_round(struct stack *stack, bool everything);

/* After the worker's results: adds the samples that waited for them. False if there were none. */
bool stack_resume(struct stack *stack);
