/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stretches of time, and which epochs stand for one. Samples keep no time of their own, so an epoch
 * is taken whole if its middle lies in the range: two ranges that meet then share no sample. A
 * range too short to hold any middle gets the epochs that it touches.
 */
#pragma once

#include "libutil/base.h"

/* By CLOCK_REALTIME. A zeroed one is not known. */
struct span {
	u64 first_ns, last_ns;
};

static inline void span_widen(struct span *span, struct span more)
{
	if (!more.first_ns)
		return;
	span->first_ns = MIN(span->first_ns ?: UINT64_MAX, more.first_ns);
	span->last_ns = MAX(span->last_ns, more.last_ns);
}

static inline bool span_holds_middle(struct span range, struct span epoch)
{
	u64 middle = epoch.first_ns + (epoch.last_ns - epoch.first_ns) / 2;

	return epoch.first_ns && middle >= range.first_ns && middle < range.last_ns;
}

static inline bool span_touches(struct span range, struct span epoch)
{
	return epoch.first_ns && epoch.last_ns > range.first_ns && epoch.first_ns < range.last_ns;
}
