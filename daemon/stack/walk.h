/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user half of a stack: walks the copy that came with a sample. */
#pragma once

#include "daemon/process/tasks.h"
#include "daemon/stack/jit_snapshots.h"
#include "daemon/stack/unwind_tables.h"
#include "unwind/walker.h"

struct walk {
	struct unwind_cursor cursor; /* first; its window is the whole copy */

	struct host *host;
	struct files *files;
	struct tables *tables;
	struct snapshots *snapshots;
	u32 depth;	/* the most callers, the kernel's included */
	bool may_defer; /* it may end to wait for a snapshot */

	struct sample *sample;
	struct frame *frames; /* the sample's, with room for them all */
	const struct space *space;
	struct tracked_process *process; /* NULL once it may have changed or gone */

	/* Set by a walk that ends in DB_END_NO_TABLE: it waits for this table, or for a snapshot.
	 */
	struct image *awaited;
	bool waits;
};

/* Adds the one frame at @address. Returns 0, -EFAULT if that lies in no mapping, or -ENOMEM. */
int walk_add_frame(struct walk *walk, u64 address);

/*
 * Adds the frames from the cursor's on, and returns why they end. Even the first may lie in no
 * mapping. A walk that waits leaves the cursor at its last frame: drop that frame to go on.
 */
enum db_stack_end walk_user(struct walk *walk);

/*
 * Asks for all that the walk could come to need, while the process is likely to be there: for
 * whatever code a register or a word of the stack points into.
 */
void walk_ask_ahead(struct walk *walk);
