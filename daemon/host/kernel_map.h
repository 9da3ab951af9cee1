/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which image held a kernel address at a given time. */
#pragma once

#include "daemon/sample.h"
#include "libsym/cache/cache.h"
#include "libutil/vec.h"

struct kernel_range {
	u64 start, size;
	u64 from_ns, until_ns; /* CLOCK_MONOTONIC */
	struct image *image;
};

struct kernel_map {
	struct kernel_range core; /* never moves */
	VEC(struct kernel_range)
	modules; /* sorted by start; they overlap only at different times */
	u64 widest;
	struct image *elsewhere; /* BPF programs, trampolines, and all of it with --no-vmlinux */
	bool unnamed;
};

/* With @unnamed, every address belongs to "no-vmlinux". */
int kernel_map_init(struct kernel_map *map, bool unnamed);
void kernel_map_free(struct kernel_map *map);

/* Takes its own reference to @image, the kernel or a module. It evicts any module in the way. */
int kernel_map_load(struct kernel_map *map, struct image *image, u64 start, u64 size, u64 time_ns);

/* Ends, at @time_ns, every module that overlaps the range. */
void kernel_map_unload(struct kernel_map *map, u64 start, u64 size, u64 time_ns);

/* No sample from before @time_ns is still to come. */
void kernel_map_forget(struct kernel_map *map, u64 time_ns);

/* The frame's image lasts until kernel_map_forget(). */
struct frame kernel_map_find(const struct kernel_map *map, u64 address, u64 time_ns);
