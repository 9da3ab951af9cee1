/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Defines struct pipeline, for its own two files and for the recorder, which fills it in. */
#pragma once

#include "daemon/pipeline/pipeline.h"
#include "daemon/pipeline/upkeep.h"

struct pipeline {
	const struct settings *settings;
	struct host *host;
	struct jobs *jobs;
	struct jit *jit;
	struct images *images;
	struct store *store;
	struct upkeep *upkeep;

	bool stored_last; /* the sample of the last pipeline_add() */
	struct db_frame frames[DB_MAX_FRAMES];
};
