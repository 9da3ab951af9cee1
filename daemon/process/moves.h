/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds code that mremap() has put where other code was, of which no record tells. Before the
 * samples that a round has of a process are named, /proc is asked whether its mappings still hold.
 * Where they do not, nothing tells since when, so the samples since the last check are lost.
 */
#pragma once

#include "daemon/perf/buffers.h"
#include "daemon/process/address_space.h"

#define MOVES_KEPT_FILES 8

/* A zeroed one is ready. */
struct moves {
	u64 paid_ns;  /* the time by which the checks so far will be within their budget */
	u64 spare_ns; /* when a list may next be read without cause */
	struct kept_file {
		u32 pid; /* 0 if there is none */
		int fd;	 /* its /proc/PID/statm */
	} kept[MOVES_KEPT_FILES];
};

void moves_free(struct moves *moves);

void moves_check_slowly(struct moves *moves, const struct buffers *buffers, struct space *space,
			const struct perf_record *sample);

/* Call before the addresses of @sample are looked up in @space. */
static inline void moves_check(struct moves *moves, const struct buffers *buffers,
			       struct space *space, const struct perf_record *sample)
{
	if (sample->time_ns > space->checked_ns || space->has_copies)
		moves_check_slowly(moves, buffers, space, sample);
}
