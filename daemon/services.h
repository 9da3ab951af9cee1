/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stages that a source may use. It hands each of its parts only those that the part needs. */
#pragma once

#include "daemon/pipeline/images.h"
#include "daemon/pipeline/pipeline.h"

struct services {
	struct host *host;
	struct jobs *jobs;
	struct jit *jit;
	struct images *images;
	struct pipeline *pipeline; /* where its samples go */
};
