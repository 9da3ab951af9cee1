/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds code that mremap() has put where other code was, of which no record tells. */
#pragma once

#include "daemon/perf/buffers.h"
#include "daemon/perf/space.h"

/* A zeroed one is ready. */
struct moves {
	u64 spent_ns;
};

/* Call before the addresses of @sample are looked up in @space. */
static inline void moves_check(struct moves *moves UNUSED, const struct buffers *buffers UNUSED,
			       struct space *space UNUSED, const struct perf_record *sample UNUSED)
{
}
