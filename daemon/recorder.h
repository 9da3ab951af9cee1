/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Owns a session, the stages of a recording and its source: what every recorder has in common. */
#pragma once

#include <poll.h>

#include "daemon/pipeline/state.h"
#include "daemon/source.h"

struct listener;

struct recorder {
	const struct settings *settings;
	struct session session;

	struct host host;
	struct jobs jobs;
	struct jit *jit;
	struct store store;
	struct images images;
	struct upkeep upkeep;
	struct pipeline pipeline;
	struct services services; /* those of them that a source may use */

	struct source *source; /* opened by the caller, closed here */
	u64 due_ns;	       /* the next drain, unless the source calls for one sooner */
	int clock_fd;	       /* polls readable when the wall clock jumps */
	struct totals totals;  /* set by recorder_close() */

	struct listener *listener; /* a daemon's, for a repair to put back */
	u64 look_ns;		   /* the next look at the session folder */
	bool seems_damaged, repair_failed;

	/* If the caller sets it, it is called after every wait, also during a long dump. */
	void (*heartbeat)(struct recorder *recorder);
};

/* Takes the session's lock and forks the worker. On failure there is nothing to close. */
int recorder_open(struct recorder *recorder, const struct settings *settings, struct error *error);

/* Opens samples/current for the source. */
int recorder_begin(struct recorder *recorder, struct error *error);

/* Returns when the source is ready to be enabled. */
int recorder_prepare(struct recorder *recorder, struct error *error);

#define RECORDER_MAX_WATCHED 4

/* Records until the source ends or a watched descriptor has an event. Fails only if the source
 * does. */
int recorder_run(struct recorder *recorder, struct pollfd *watched, size_t count,
		 struct error *error);

/*
 * Returns when every sample taken so far is readable, with its images identified, and on disk.
 * -ETIMEDOUT if the worker is too slow; what there is has then been synced all the same.
 */
int recorder_dump(struct recorder *recorder, struct error *error);

/* Before a store is left: a dump that also waits for the images that were first sampled during it.
 */
int recorder_dump_all(struct recorder *recorder, struct error *error);

/* Waits a few seconds at most, without draining, for the images that are being identified. */
void recorder_finish_jobs(struct recorder *recorder);

/* Makes again whatever has been removed of the session, or moved away. */
int recorder_repair(struct recorder *recorder, struct error *error);

/* The same, now and then, for the drain loop. */
void recorder_watch_session(struct recorder *recorder);

/* Seals the store and lets go of everything. */
int recorder_close(struct recorder *recorder, struct error *error);
