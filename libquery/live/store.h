/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is new in one store, under whatever name it has by now. */
#pragma once

#include <sys/stat.h>

#include "libquery/live/epoch.h"

struct followed_store {
	int dirfd;
	struct stat status; /* when it was last listed */
	u64 changed_ns;	    /* CLOCK_MONOTONIC: when that modification time was first seen */
	bool listed;	    /* any change since then shows in its modification time */

	/* The last epoch seen with samples. The number of one without can be used again. */
	u64 sequence;
	u64 latest_ns;			   /* the end of all that was read */
	VEC(struct followed_epoch) epochs; /* those that may have more to give */
	u64 retired_ns;			   /* CLOCK_MONOTONIC; 0 while it has the followed name */
};

/* Close @store also after a failure. */
int followed_store_open(struct followed_store *store, int dirfd, const char *path);
void followed_store_close(struct followed_store *store);

/* Adds what is new to the pass's profile. Damage is noted there, and is no failure. */
int followed_store_read(struct followed_store *store, const struct follow_pass *pass);

bool followed_store_holds_back(const struct followed_store *store);

/* When its last sample was taken, or 0. */
u64 followed_store_end(const struct followed_store *store);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
