// SPDX-License-Identifier: GPL-2.0-or-later
/* Stores each branch as a stack of two frames. */
#include "daemon/pipeline/branches.h"

void branches_init(struct branches *branches, struct pipeline *pipeline, const struct event *event)
{
	struct counter counter = counter_of(event);

	counter.db.role = DB_BRANCHES;
	*branches = (struct branches){ pipeline, counter, counter };
	branches->taken.db.name = DB_TAKEN;
	branches->mispredicted.db.name = DB_TAKEN "_" DB_MISPREDICTED;
}

void branches_add(struct branches *branches, const struct sample *sample,
		  const struct branch *branch)
{
	const struct amount amounts[] = { { &branches->taken, 1 }, { &branches->mispredicted, 1 } };
	const struct frame ends[] = { branch->to, branch->from };
	struct sample transfer = *sample;

	transfer.frames = ends;
	transfer.nr_frames = ARRAY_SIZE(ends);
	transfer.end = DB_END_FLAT;
	pipeline_add_branch(branches->pipeline, &transfer, amounts, 1 + branch->mispredicted);
}
