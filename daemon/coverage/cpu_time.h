/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time that the kernel accounts, whether or not it was sampled. */
#pragma once

#include "daemon/perf/buffers.h"
#include "daemon/perf/source.h"

/* Two idle, inherited events on a thread, whose clocks run while their task does. */
struct task_clock {
	int reporting; /* an heir leaves a PERF_RECORD_READ when it ends, though not on every kernel
			*/
	int total;
};

struct task_clocks {
	VEC(struct task_clock) threads;
};

/* Before any other event is opened on those threads. Close even after a failure. */
int task_clocks_open(struct task_clocks *clocks, const struct perf_request *request,
		     struct buffers *buffers, struct error *error);
void task_clocks_close(struct task_clocks *clocks);

/* The time of all of the request's tasks, living or not, but for hidden programs. */
u64 task_clocks_read(const struct task_clocks *clocks);

/* Of all the threads that a process has had. */
struct process_time {
	u64 ran_ns;
	u64 ticked_ns, ticked_user_ns; /* counted at the ticks, so good only for their ratio */
};

/* Updates @time. It works for any user's process, and fails once that has been waited for. */
int process_time_read(u32 pid, struct process_time *time);
