/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a recording within --max-size and --max-age, and the image cache to what is needed. The
 * work is done in passes, each by a process of its own, so that the drain loop neither waits for it
 * nor keeps its memory.
 */
#pragma once

#include "daemon/mapped_image.h"
#include "daemon/retention/backup.h"
#include "daemon/retention/limits.h"

/* The image cache's limit without --max-size. */
#define RETENTION_CACHE_BYTES (UINT64_C(2) << 30)

/* The properties by which an epoch's age is known, whatever happens to the clock. */
#define BOOT_ID_PROPERTY "boot_id"
#define BOOT_TIME_PROPERTY "boot_time_ns" /* the epoch's times, less the uptime */

struct db_upkeep;

/* All that a pass needs. */
struct retention_task {
	struct retention_limits limits;
	int session_fd, store_fd;
	u64 open_sequence; /* the epochs from here on are the writer's */

	u64 now_ns; /* CLOCK_REALTIME; or the source's own clock */
	s64 uptime_ns;
	s64 first_boot_ns;   /* the one less the other, when the recorder started */
	const char *boot_id; /* "" for a foreign source */
	const char *host;

	u64 spared_ns; /* what was saved in the cache since may be needed, though none says so */
	bool prunes;   /* the cache, even if this pass drops nothing */
	size_t most_epochs; /* in all sessions, beyond which that is not worth the time */
	struct map
		in_use; /* the digests that the recorder may yet store, for image_cache_prune() */
	int pruned_fd;	/* gets the digest of all that loses files; set by retention_begin() */

	bool restores;	 /* from the backup, and does nothing else */
	bool awaited;	 /* it runs at the recorder's priority */
	bool in_process; /* it runs at once, in this thread, and parses no file */
};

struct retention_outcome {
	u64 bytes; /* afterwards */
	size_t merged;
	u64 dropped_samples, dropped_until_ns;
	size_t dropped_epochs, unreadable_epochs;
	size_t evicted; /* images that samples still refer to, and of which only names are left */
	int error;
	int restore_error;
};

/* pass.c */
void retention_run_pass(struct retention_task *task, struct retention_outcome *outcome);

/* needs.c: both fill a map for image_cache_prune(). */
int retention_mark_image(struct map *needed, const struct db_image *image, enum cache_worth worth);
/* -E2BIG if the sessions have more than @most_epochs. */
int retention_list_needs(int session_fd, struct map *needed, size_t most_epochs);

/* age.c */
s64 retention_uptime_ns(void);
void retention_format_boot_time(char text[static 24], s64 boot_ns);
/* Maps the sequence of each epoch that has a time to a new u64: what its clock would show now. */
int retention_date_epochs(const struct retention_task *task, const struct db_upkeep *store,
			  struct map *present_ns);

/* The recorder's side. Zero it, and set @channel to -1. */
struct retention {
	int channel, pidfd; /* of the pass that is running */
	u64 began_ns;	    /* of the last pass, by the clock of the samples; 0 before the first */
	u64 written_bytes;  /* by then */
	int pruned_fd;	    /* while a pass is running */
	struct backup *backup;
	int last_error;
};

/* @written_bytes is all that the recorder has ever added to the store and the cache. */
bool retention_is_due(const struct retention *retention, const struct retention_limits *limits,
		      u64 time_ns, u64 written_bytes);

/* No other pass may be running. */
void retention_begin(struct retention *retention, struct retention_task *task,
		     struct backup *backup);

/* Waits as poll() does for a running pass to end, and logs what it did. False if it runs on. */
bool retention_collect(struct retention *retention, int timeout_ms);

/* Ends a running pass, which leaves the store sound whenever that happens. */
void retention_stop(struct retention *retention);

/* Cuts a recorder's log in the folder @samples_fd to its newer half, if it has grown too large. */
void retention_cut_log(int samples_fd, const struct retention_limits *limits);

/* The size of the logs that it would cut. */
u64 retention_log_bytes(int samples_fd);
