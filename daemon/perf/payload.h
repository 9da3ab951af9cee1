/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a PMU adds to a sample: the registers of IBS, or the last branches. */
#pragma once

#include "daemon/perf/record.h"
#include "daemon/pipeline/branches.h"
#include "daemon/pipeline/ibs_derive.h"

/* Finds the frame of an address of the sampled task or of the kernel. Returns 0 or an errno. */
struct locator {
	int (*locate)(struct locator *locator, u64 address, struct frame *frame);
};

/* The CPUs that have IBS or last-branch records keep the upper half for the kernel. */
static inline bool is_kernel_address(u64 address)
{
	return (s64)address < 0;
}

/* The kernel gives the address that IBS saw, but the mode of the interrupt that came later. */
void payload_correct_mode(struct perf_record *record);

/* In place of pipeline_add(). False, and nothing is counted, if registers are missing. */
bool payload_add_ibs(struct ibs *ibs, enum event_unit unit, const struct sample *sample,
		     const struct perf_record *record, struct locator *locator);

/* Adds each branch whose ends are both known, and in modes that the event asks for. */
void payload_add_branches(struct branches *branches, const struct sample *sample,
			  const struct perf_record *record, struct locator *locator);
