/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --max-size and --max-age ask for. doc/retention.md says how they are kept. */
#pragma once

#include "libutil/error.h"

/* 0 is no limit. */
struct retention_limits {
	u64 bytes;
	u64 age_ns;
};

#define RETENTION_LEAST_BYTES (4 << 20)

/* Each limit is looked at whenever this part of it has been used up. */
#define RETENTION_STEPS 32

#define MAX_SIZE_HELP "Keep samples and saved binaries within this, such as 2G (default none)"
#define MAX_AGE_HELP "Drop samples that are older than this, such as 30d (default none)"

/* The size at which an epoch is sealed: an open one must leave room for the others. */
static inline u64 retention_epoch_bytes(const struct retention_limits *limits, u64 wanted)
{
	return limits->bytes ? MIN(wanted, limits->bytes / RETENTION_STEPS) : wanted;
}

/* Either text may be NULL. */
int retention_parse_limits(struct retention_limits *limits, const char *size, const char *age,
			   struct error *error);
