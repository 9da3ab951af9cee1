/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is new in one epoch. */
#pragma once

#include "libdb/load.h"
#include "libquery/profile.h"

/* One call of the follower. */
struct follow_pass {
	struct profile *profile;
	struct map *jit_sizes; /* by process: how long its logs were when the profile read them */
	u64 now_ns;	       /* CLOCK_MONOTONIC */
	bool recording;	       /* names may still arrive */
	bool skipping;
};

struct count_progress {
	struct db_count row; /* its count is how many were handed out */
	u64 waiting;	     /* up to this many go out at @due_ns, with or without names */
	u64 due_ns;
};

typedef VEC(struct count_progress) progress_list;

/* Open the file and zero the rest. */
struct followed_epoch {
	struct epoch_file file;
	bool final; /* set before a read: nothing more will be written */
	bool has_content, holds_back;

	progress_list counts;
	struct map tallies; /* by name, how many were handed out */
	u64 read_up_to_ns;  /* the end of its span at the last read */
	u64 changed_ns, recheck_ns;
};

/* Adds what is new to the pass's profile. Fails as epoch_file_load() does. */
int followed_epoch_read(struct followed_epoch *followed, const struct follow_pass *pass,
			struct error *error);
void followed_epoch_close(struct followed_epoch *followed);
