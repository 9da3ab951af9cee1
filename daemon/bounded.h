/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System calls that are nearly always quick, but can wait for ever: for a process's mmap lock, or
 * for a file system's server. They are made in a thread, which is left behind if it blocks.
 */
#pragma once

#include "libutil/base.h"

struct bounded_call {
	void (*run)(void *argument);
	void (*release)(void *argument); /* frees the argument of a call that was given up */

	/* What it may wait for. While one call is stuck on that, the others fail at once. */
	enum {
		BOUNDED_PROCESS,
		BOUNDED_DEVICE
	} kind;
	u64 id;
};

/*
 * Returns 0 once @call has run. A thread that only waits for a CPU is waited for; one that is
 * asleep after @patience_ns is not. Then this fails with -ETIMEDOUT, and takes over @argument.
 */
int bounded_run(const struct bounded_call *call, void *argument, u64 patience_ns);
