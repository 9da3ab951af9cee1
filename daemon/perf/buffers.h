/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each CPU's two rings, and when to read them. Samples have one ring. The side band (mmap, comm,
 * fork and exit) has the other, so that a flood of samples costs no mapping.
 */
#pragma once

#include "daemon/perf/ring.h"
#include "daemon/process/procfs.h"
#include "libutil/error.h"

/* A CPU, and the descriptors of the events that own its rings. */
struct cpu_rings {
	u32 cpu;
	int side_band, samples;
};

struct buffers {
	VEC(struct cpu_rings) cpus;
	VEC(struct ring) rings;
	VEC(int) owners;    /* each ring's descriptor */
	struct map layouts; /* as in struct ring; its user adds to it */
	u64 fields;
	size_t size; /* of a ring of samples */

	int epoll; /* polls readable when a round is due */
	int side_band_epoll, timer;
	bool muted, timed;
	u64 news_ns; /* the last round with anything in the side band */
};

/* Makes rings as large as may be locked. Close @buffers even after a failure. */
int buffers_open(struct buffers *buffers, u64 fields, struct error *error);
void buffers_close(struct buffers *buffers);

/* Between rounds: gives rings to a CPU that has been plugged in. */
int buffers_add_cpu(struct buffers *buffers, u32 cpu, struct error *error);

/* Adds the one ring of RING_CPU_TIMES, on @cpu. Returns the descriptor of its owner. */
int buffers_add_cpu_times(struct buffers *buffers, u32 cpu);

/* Sends the output of the event @fd to the ring of the event @owner, which has the same CPU. */
int buffers_connect(int fd, int owner);

/* As ring_was_crowded(), of any ring of samples. */
bool buffers_were_crowded(struct buffers *buffers);

/* Reads a round, and sets the time of the next. Returns the time up to which it read. */
u64 buffers_read_round(struct buffers *buffers, const struct ring_reader *reader);
