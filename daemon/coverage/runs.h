/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much CPU time each run of a program has used while sampling was on. */
#pragma once

#include "daemon/coverage/cpu_time.h"
#include "daemon/perf/probes.h"
#include "daemon/process/tasks.h"

/* A process, until it ends or runs another program. */
struct run {
	struct task task; /* of no one thread; it owns its executable */
	u32 threads, exits;
	bool hidden; /* the kernel has ended its events */
	u64 ran_ns;
	u64 ticked_ns, ticked_user_ns; /* as in struct process_time */

	/* Its user's: what of @ran_ns has been accounted for, and how much of that by two causes.
	 */
	u64 explained_ns, excluded_ns, brief_ns;
	u64 samples[PERF_MAX_PROBES]; /* of each probe, since they were last compared */

	SLIST_ENTRY(run) link; /* once it has ended */

	/* The rest is private. */
	struct process_time clock;
	u64 read_ns, exit_ns; /* when it began or @clock was read; the last exit of a thread */
	u32 reports;	      /* PERF_RECORD_READ */
	s64 reported_ns;      /* their sum, less the time of the process's earlier runs */
	bool paused;	      /* they include time in which sampling was off */
	bool gone;	      /* its process is, but its last records may be unread */
	bool complete;	      /* @ran_ns is final */
};

struct runs {
	const struct perf_request *request;
	const struct tasks *tasks;
	struct task_clocks clocks;
	struct map living; /* by pid */
	SLIST_HEAD(, run) ended;
	bool enabled;
	u64 switched_ns;  /* when that last changed */
	u64 ran_ns;	  /* of all runs */
	u64 clocks_ns;	  /* the last reading of @clocks */
	u64 unclaimed_ns; /* by how much they and the runs have grown since runs_complete() */
	u64 claimed_ns;
	u64 spare_ns; /* what no run had claimed by then */
};

/* Takes the first two fields. Close even after a failure. */
int runs_open(struct runs *runs, struct buffers *buffers, struct error *error);
void runs_close(struct runs *runs);

/* Finds or begins the run. NULL when out of memory. */
struct run *runs_get(struct runs *runs, u32 pid);

/* Takes a record of the side band before the tasks do, or a PERF_RECORD_READ. */
void runs_follow(struct runs *runs, const struct perf_record *record);

/* Reads all clocks, and notes which processes are gone. */
void runs_read(struct runs *runs);

/* Calls runs_read(). */
void runs_enable(struct runs *runs, bool enable);

/*
 * A round after runs_read(): moves their runs to @ended, and gives each run there its last
 * moments. Each has used at least what is explained, but for @traded_ns.
 */
void runs_complete(struct runs *runs, u64 traded_ns);

/* Empties @ended. */
void runs_forget_ended(struct runs *runs);
