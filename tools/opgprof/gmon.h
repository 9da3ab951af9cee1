/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that gprof reads: version 1, in the word size and byte order of its program. */
#pragma once

#include "libsym/dwarf/lines.h"
#include "libutil/vec.h"

#define GMON_BIN_SIZE 2 /* bytes of code; gprof tells no finer */

struct gmon_count {
	u64 address; /* of a sample, or of a call */
	u64 callee;  /* 0 for a sample */
	u64 count;
};

typedef VEC(struct gmon_count) gmon_counts;

/* In any order, and with repeats. */
struct gmon {
	struct sym_machine machine;
	gmon_counts samples, arcs;
};

/* Sorts and merges the lists. Returns how many samples a unit in the file stands for: mostly 1. */
u64 gmon_write(struct gmon *gmon, FILE *out);

/* Whether opgprof, of this OProfile or of the original, wrote the file. */
bool gmon_is_ours(int fd);
