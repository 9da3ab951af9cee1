/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Identifies files and saves them in the image cache, in other processes, so that the drain loop
 * never opens or parses an image and no binary can stall or crash it.
 */
#pragma once

#include "libdb/model.h"
#include "libutil/error.h"

/* Which file was mapped. What is not known is 0, and is not compared. */
struct worker_job {
	u64 ticket;	  /* comes back in the result */
	const char *path; /* as the process or the driver named it, without " (deleted)" */

	/* The driver's O_PATH descriptor, or -1. worker_submit() takes it over, even on failure. */
	int fd;

	/*
	 * A task that mapped it and where, for looking under /proc. Give what is known even with a
	 * descriptor: it leads to a container's debug files, and stands in if the descriptor is
	 * lost.
	 */
	u32 pid, tid;
	u64 start, end;
	u64 device; /* as makedev() gives it */
	u64 inode, generation;

	/* The version. Either the file's state when it was sampled, ... */
	u64 size, mtime_ns, ctime_ns;
	/* ... or when, by CLOCK_REALTIME, it was mapped and was first sampled. */
	u64 mapped_ns, sampled_ns;
	/* Take any version: the recorder watches the file, and judges the result. */
	bool watched;

	/* Save the file's unwind table, for table_load(), in place of the file itself. */
	bool table_only;

	/* No file at all: do as host_save_kernel_symbols(). The result says nothing. */
	bool kernel_symbols;

	/* No file either: the descriptor is the session folder, for all later jobs. */
	bool new_session;

	bool trusted; /* set by the worker: the job may parse the file itself */
};

struct worker_result {
	u64 ticket;
	struct db_identity identity;
	u64 ctime_ns;	   /* of the version that was identified */
	u64 saved_bytes;   /* by which the cache grew */
	bool no_table;	   /* the parser refused the file, so there is no use in asking again */
	char problem[512]; /* for the log, or ""; an identified image can have one too */
};

struct worker;

/* Forks, so call it before starting threads or opening what a child should not keep. */
int worker_start(struct worker **worker, int session_dirfd, struct error *error);

struct worker_limits {
	u64 deadline_ns; /* for one file */
	u64 file_bytes;	 /* of a larger file, only the names are kept */
	int niceness;	 /* beyond the recorder's, as far as that is allowed */
	bool in_process; /* a thread runs the jobs, with no deadline, and trusts their files */
};

/* What worker_start() uses: 30 seconds and 512 MiB. */
extern const struct worker_limits worker_default_limits;

int worker_start_with(struct worker **worker, int session_dirfd, const struct worker_limits *limits,
		      struct error *error);

/* Abandons unfinished jobs, and leaves no process behind. */
void worker_stop(struct worker *worker);

/* Never blocks. Unless it fails, exactly one result follows, within a bounded time. */
int worker_submit(struct worker *worker, const struct worker_job *job);

/* For when the session folder has been made again. A result with the ticket 0 follows. */
int worker_change_session(struct worker *worker, int session_dirfd);

/* Polls readable when worker_collect() should be called. The same for the worker's whole life. */
int worker_fd(const struct worker *worker);

/* Never blocks. False when no result is waiting. */
bool worker_collect(struct worker *worker, struct worker_result *result);
