/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What daemon/retention/backup.c holds, and daemon/retention/backup_restore.c gives back. */
#pragma once

#include <sys/queue.h>

#include "daemon/retention/backup.h"
#include "libutil/vec.h"

struct held_file {
	const char *part; /* NULL for the image */
	enum cache_access access;
	u64 size;
	void *data; /* mapped; NULL if we have too many, or if it is open */
	int fd;	    /* of a log that grows; else -1 */
};

struct held {
	struct digest digest;
	VEC(struct held_file) files;
	struct worker_job *origin; /* with its path behind it; NULL if it is of no file */
	u64 removals;		   /* when that job last began */
	unsigned int attempts;	   /* to save it again, that have failed in a row */
	bool growing, missing, lost;
	TAILQ_ENTRY(held) link;
};

struct backup {
	struct image_cache *cache;
	struct map by_digest;
	TAILQ_HEAD(, held) all; /* those that were checked longest ago come first */
	size_t nr_mapped, nr_open;
	u64 mapped_bytes;
	u64 removals;
	u64 stamp;	  /* the folder's, when the last round of checks began */
	size_t unchecked; /* in that round */
	bool has_unsaved; /* that had a job, and so may get another ... */
	u64 scant_room;	  /* ... once there is much more room than this */
	bool has_missing;
	bool may_fetch; /* some job may have become due */
};

/* Changes over to the files that now have the same names, where there are any. */
void backup_hold_again(struct backup *backup, struct held *held);
