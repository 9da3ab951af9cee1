/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a source stores the CPU time that it could not sample. */
#pragma once

#include "daemon/pipeline/pipeline.h"

/* A row of a DB_IMAGE_UNSEEN, whose weight is in periods. It is no sample, and changes no total. */
void pipeline_add_unseen(struct pipeline *pipeline, const struct sample *row);

/* For @ns that were used since @time_ns, with or without such rows. */
void pipeline_tally_unseen(struct pipeline *pipeline, enum unseen_cause cause, u64 ns, u64 time_ns);
