/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each CPU's two rings, and when to read them. Samples have one ring. The side band (mmap, comm,
 * fork and exit) has the other, so that a flood of samples costs no mapping.
 */
#pragma once

#include "daemon/perf/proc.h"
#include "daemon/perf/ring.h"
#include "libutil/error.h"

struct buffers {
	struct ids cpus;
	VEC(struct ring) rings; /* the side band of each of @cpus, then the samples of each */
	VEC(int) owners;	/* each ring's descriptor */
	struct map layouts;	/* as in struct ring; its user adds to it */

	int epoll; /* polls readable when a round is due */
	int side_band_epoll, timer;
	bool muted, timed;
	u64 news_ns; /* the last round with anything in the side band */
};

/* Makes rings as large as may be locked. Close @buffers even after a failure. */
int buffers_open(struct buffers *buffers, u64 fields, struct error *error);
void buffers_close(struct buffers *buffers);

/* Sends the output of the event @fd, which is on the CPU at @index, to its ring. */
int buffers_connect(const struct buffers *buffers, int fd, size_t index, bool side_band);

static inline bool buffers_is_side_band(const struct buffers *buffers, const struct ring *ring)
{
	return ring < buffers->rings.items + buffers->cpus.all.count;
}

static inline size_t buffers_sample_ring_size(const struct buffers *buffers)
{
	return buffers->rings.items[buffers->cpus.all.count].size;
}

/* As ring_was_crowded(), of any ring of samples. */
bool buffers_were_crowded(struct buffers *buffers);

/* Reads a round, and sets the time of the next. Returns the time up to which it read. */
u64 buffers_read_round(struct buffers *buffers, const struct ring_reader *reader);
