/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Generated code as it was when a sample was taken. A sample carries none, a process's memory can
 * take for ever to read, and by then it may hold other code. So a thread takes snapshots of the
 * pieces that walks ask for, and bytes are vouched for only if a snapshot from before the sample
 * and one from after it agree on them.
 */
#pragma once

#include <pthread.h>

#include "daemon/process/maps.h"
#include "libutil/vec.h"
#include "unwind/walker.h"

/* A zeroed one is empty. */
struct snapshots {
	struct map pieces;
	VEC(void *) wanted;	      /* pieces */
	struct snapshot_batch *batch; /* which @reader is at, or NULL */
	pthread_t reader;
	struct unwind_proofs proofs; /* what walks need not read again */
};

/*
 * Copies bytes within a page of @mapping, as @sample's task had them. Fails with -EAGAIN if a
 * snapshot that is on its way may tell; with -ESTALE if it has copied bytes that it cannot vouch
 * for; and otherwise with -EFAULT.
 */
int snapshots_read(struct snapshots *snapshots, const struct sample *sample,
		   const struct mapping *mapping, u64 address, void *to, size_t size);

/* Has the pieces that were asked for read, unless the last ones are still being. */
void snapshots_take(struct snapshots *snapshots);

/* Takes in what has been read, after waiting for it up to @patience_ns. */
void snapshots_collect(struct snapshots *snapshots, u64 patience_ns);

void snapshots_free(struct snapshots *snapshots);
