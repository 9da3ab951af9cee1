/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples whose walk waits, each with its task and mappings as they were. */
#pragma once

#include "daemon/pipeline/pipeline.h"
#include "daemon/stack/walk.h"

#define BACKLOG_MAX_BYTES (64 << 20)

/* A zeroed one is empty. */
struct backlog {
	struct pipeline *pipeline;
	struct map queues; /* by the address of the image whose table is awaited; 0 for snapshots */
	size_t bytes;
};

/* Keeps the sample of a walk that waits. False if there is no room. */
bool backlog_add(struct backlog *backlog, struct walk *walk);

/*
 * Finishes the walks whose table has come, in the way of @model, and adds them to the pipeline.
 * They wait only for jobs submitted by the time they first waited for a table, so whoever waits for
 * the worker after a round has waited for them too. Returns whether any was added.
 */
bool backlog_resume(struct backlog *backlog, const struct walk *model);

/* The same for all that wait for snapshots. */
void backlog_resume_generated(struct backlog *backlog, const struct walk *model);

void backlog_free(struct backlog *backlog);
