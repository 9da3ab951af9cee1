/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one kind of sample that every source yields. */
#pragma once

#include "daemon/mapped_image.h"
#include "events/event.h"

#define COMM_SIZE 16

/* Later than any sample. */
#define FOREVER UINT64_MAX

/* One run of one program. It is hashed as bytes, so it has no padding. */
struct process {
	u32 tgid;
	u32 inner_tgid; /* in its own pid namespace */
	u64 start_ns;	/* by CLOCK_BOOTTIME */
	u64 exec_count;
};

/* Whoever changes a field calls task_changed(). */
struct task {
	struct process process;
	u32 tid;
	u32 uid;
	u64 exec_ns;		/* when its program began, by CLOCK_MONOTONIC; 0 if unknown */
	u64 cgroup;		/* its inode number, or 0 */
	const char *executable; /* never NULL */
	char comm[COMM_SIZE];

	/* The pipeline's own. */
	struct stored_id context;
	u32 context_cpu;
	enum selection selection;
};

static inline void task_changed(struct task *task)
{
	task->context.epoch = 0;
	task->selection = UNDECIDED;
}

/* Whoever changes @db zeroes @stored. */
struct counter {
	struct db_event db;
	struct stored_id stored;
};

/* It points to the event's name. */
static inline struct counter counter_of(const struct event *event)
{
	return (struct counter){ .db = { event->name, event->count, event->unit_mask, event->kernel,
					 event->user, DB_SAMPLES } };
}

/* What one sample adds to one of several counters. */
struct amount {
	struct counter *counter;
	u64 weight;
};

static inline bool image_is_kernel(const struct image *image)
{
	return image->db.kind == DB_IMAGE_KERNEL || image->db.kind == DB_IMAGE_MODULE;
}

/* As struct db_frame: a caller's offset lies inside its call instruction. */
struct frame {
	struct image *image;
	u64 offset;
};

struct sample {
	struct task *task;
	struct counter *counter;
	u32 cpu;
	u64 time_ns; /* CLOCK_MONOTONIC */
	u64 weight;
	const struct frame *frames; /* innermost first */
	u32 nr_frames;		    /* 1 to DB_MAX_FRAMES */
	enum db_stack_end end;
};

enum loss {
	LOSS_OVERFLOW,
	LOSS_THROTTLED,
	LOSS_MMAP_BUSY,
	LOSS_NO_MM,
	LOSS_NO_MAPPING,
	LOSS_INVALID_PC,
	LOSS_SKID,
	LOSS_DISK_FULL,
	LOSS_NO_MEMORY,
	LOSS_OTHER,
	NR_LOSSES,
};

/* Why CPU time was not sampled. */
enum unseen_cause {
	UNSEEN_KERNEL, /* the user may not sample it */
	UNSEEN_BRIEF,  /* a task's events count from its own start, and it ended within a period */
	UNSEEN_HIDDEN, /* the kernel ends a task's events when it runs a set-user-ID program */
	UNSEEN_OTHER,  /* interrupts that were held up, or a CPU that had no events yet */
	NR_UNSEEN,
};
