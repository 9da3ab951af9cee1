/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads perf rings in rounds, as one stream in the order of time, straight from the kernel's pages.
 *
 * A round takes the time, then looks at the rings, and reads what is older than that time. An mmap,
 * fork or exec is in its ring before the task goes on, and so before any sample that depends on it
 * is taken: if the sample is old enough for this round, that record is visible to it too.
 */
#pragma once

#include "daemon/perf/record.h"
#include "libutil/map.h"
#include "libutil/vec.h"

/* Of two records with one time, that of the earlier kind comes first. */
enum ring_kind {
	RING_SIDE_BAND, /* mmap, comm, fork and exit */
	RING_SAMPLES,
	RING_CPU_TIMES, /* of threads that have ended */
};

struct ring {
	enum ring_kind kind;
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t size;		   /* a power of two */
	size_t margin;		   /* with no more room than this, the kernel may drop a record */
	u64 fields;		   /* as for perf_record_parse() */
	const struct map *layouts; /* from an event's id to u64 fields that differ; or NULL */
	u32 cpu;

	/* The reader's own. Positions count bytes from the start of the stream. */
	u64 tail, at, head; /* given back to the kernel; read; known to be written */
	u64 doubt;	    /* records may be missing from here on; or 0 */
	bool crowded;	    /* see ring_was_crowded() */
	u64 fetched;	    /* see fetch_ahead() */
	struct perf_record next;
	u16 next_size;
	VEC(u64) joined; /* for a record that wraps around */
};

struct ring_reader {
	/* @record, and what it points to, last until the call returns. */
	void (*record)(void *context, const struct ring *ring, const struct perf_record *record);

	/*
	 * From here in the stream until the round has returned, @ring may have dropped records. The
	 * kernel's PERF_RECORD_LOST says so too late: only with the next record that it does write.
	 */
	void (*gap)(void *context, const struct ring *ring);
	void *context;
};

/* Reads the records from before @until_ns. */
void rings_read_round(struct ring *rings, size_t count, u64 until_ns,
		      const struct ring_reader *reader);

/* Between rounds: whether @ring has had no more room than its margin since the last call. */
bool ring_was_crowded(struct ring *ring);
