/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counters and IBS, as perf's kernel counters. A kernel without perf has only the timer. */
#pragma once

#include <linux/fs.h>

#ifdef CONFIG_PERF_EVENTS

/* Adds their folders to a new mount, and resets their settings. */
int op_counter_files_create(struct dentry *root, struct dentry *stats);

/*
 * These three need the session's lock. Opening describes the enabled samplers in op_session, and
 * returns how many there are, or an error. Once they are closed, nothing of theirs runs.
 */
int op_counters_open(void);
void op_counters_enable(void);
void op_counters_close(void);

/* From irq_work, when a counter has been paused: disables it soon, and resumes it later. */
void op_counters_disable_paused(void);

#else

static inline int op_counter_files_create(struct dentry *root, struct dentry *stats)
{
	return 0;
}

static inline int op_counters_open(void)
{
	return 0;
}

static inline void op_counters_enable(void)
{
}

static inline void op_counters_close(void)
{
}

#endif
