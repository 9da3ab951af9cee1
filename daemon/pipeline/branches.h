/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stores the taken branches that come with a sample, such as a CPU's last-branch records. */
#pragma once

#include "daemon/pipeline/pipeline.h"

struct branch {
	struct frame from, to; /* the branch instruction itself, and its target */
	bool mispredicted;
};

/* It holds nothing that must be freed. */
struct branches {
	struct pipeline *pipeline;
	struct counter taken, mispredicted;
};

/* @event is the one whose samples carry the branches. */
void branches_init(struct branches *branches, struct pipeline *pipeline, const struct event *event);

/*
 * Uses the task, CPU and time of @sample, which goes to the pipeline by itself. A branch is not a
 * sample: one that has an end in no mapping is simply not added.
 */
void branches_add(struct branches *branches, const struct sample *sample,
		  const struct branch *branch);
