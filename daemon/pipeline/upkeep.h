/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What daemon/pipeline/upkeep.c and daemon/pipeline/cache.c ask of each other. */
#pragma once

#include "daemon/pipeline/internal.h"

/* Begins a pass that only puts back what has left the image cache. */
void pipeline_begin_restoring(struct pipeline *pipeline);

/* Between rounds: notices that files have left the cache, and begins to put them back. */
void pipeline_watch_cache(struct pipeline *pipeline);

/* Until it is mended, the cache is not to be pruned. */
bool pipeline_cache_is_damaged(const struct pipeline *pipeline);

/* Puts back all that has left the cache, and waits until that is done. */
void pipeline_mend_cache(struct pipeline *pipeline);

/* Fails if that was impossible, or if more is lost for good than last time. */
int pipeline_check_cache(struct pipeline *pipeline, struct error *error);
