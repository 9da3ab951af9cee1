/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the store and the image cache within their limits, and puts back what leaves the cache. */
#pragma once

#include "daemon/pipeline/images.h"
#include "daemon/retention/retention.h"

struct cache_watch {
	u64 look_ns; /* the next */
	bool seems_damaged, restoring, has_logged;
	size_t fetching; /* jobs */
	size_t reported_losses;
	bool has_failed; /* and has said so */
	int failure;
	struct error error;
};

/* Its owner sets the pointers and the channel of @retention, and zeroes the rest. */
struct upkeep {
	const struct settings *settings;
	struct host *host;
	struct jobs *jobs;
	const struct jit *jit;
	const struct store *store;
	const struct images *images;

	struct retention retention;
	u64 time_ns, real_ns; /* at the last look */
	u64 log_due_ns;
	struct cache_watch watch;

	u64 pruned_bytes;  /* what had been added to the cache when it was last pruned */
	bool store_closed; /* since then, so that images may have become unneeded */

	u64 dated_epoch; /* the last that was given its properties */
	u64 dated_ahead_ns;
	s64 first_boot_ns;
	s64 least_ahead_ns; /* of CLOCK_REALTIME, within the time for which new files are spared */
	u64 least_until_ns;
};

/* upkeep.c */

/* Between rounds: begins a pass of retention if one is due, and looks at the cache. */
void upkeep_run(struct upkeep *upkeep, u64 time_ns, u64 real_time_ns);

/* Gives the open epoch the properties from which retention_date_epochs() knows its age. */
void upkeep_date_epoch(struct upkeep *upkeep);

/* Before the store is closed, or goes on in another folder. */
void upkeep_leave_store(struct upkeep *upkeep);

/* At the end of a recording, before the store is closed: gives a running pass time to end. */
void upkeep_await_pass(struct upkeep *upkeep);

/* And after: brings the store in @store_fd, unless that is negative, within its limits. */
void upkeep_finish(struct upkeep *upkeep, int store_fd);

/* Begins a pass that only puts back what has left the image cache. */
void upkeep_begin_restoring(struct upkeep *upkeep);

/* cache.c */

/* Between rounds: notices that files have left the cache, and begins to put them back. */
void upkeep_watch_cache(struct upkeep *upkeep);

/* Until it is repaired, the cache is not to be pruned. */
bool upkeep_cache_is_damaged(const struct upkeep *upkeep);

/* Puts back all that has left the cache, and waits until that is done. */
void upkeep_repair_cache(struct upkeep *upkeep);

/* Fails if that was impossible, or if more is lost for good than last time. */
int upkeep_check_cache(struct upkeep *upkeep, struct error *error);
