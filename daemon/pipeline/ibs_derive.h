/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stores an IBS sample under every chosen event that its registers meet. */
#pragma once

#include "daemon/pipeline/pipeline.h"
#include "events/ibs.h"

struct ibs;

/*
 * Of @events, takes those of the units EVENT_IBS_FETCH and EVENT_IBS_OP, of which there may be
 * none. EVENT_IBS_ALL stands for all that @cpu reports. Refuses a named event that it does not
 * report, and events of one unit that differ in count, unit mask or modes.
 */
int ibs_create(struct ibs **result, struct pipeline *pipeline, const struct event *events,
	       size_t nr_events, const struct ibs_cpu *cpu, struct error *error);
void ibs_destroy(struct ibs *ibs);

/* Otherwise they are stored only with IBS_OP_TAKEN_BRANCH, or bit 0x4 of the unit mask. */
void ibs_store_targets(struct ibs *ibs);

/* Whether an op's branch target would be stored, and so is worth resolving. */
bool ibs_wants_target(const struct ibs *ibs, const struct ibs_op_registers *registers);

/*
 * Each takes the place of pipeline_add(), and ignores the sample's counter and weight. A sample is
 * stored once, filtered (it meets no chosen event, or is of a mode that was left out), or lost (its
 * address is not valid). @address is IbsFetchLinAd. @target may be NULL.
 */
void ibs_add_fetch(struct ibs *ibs, const struct sample *sample, u64 control, u64 address);
void ibs_add_op(struct ibs *ibs, const struct sample *sample,
		const struct ibs_op_registers *registers, const struct frame *target);
