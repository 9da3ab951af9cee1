/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records that go with a sample: IBS registers, and branches. */
#pragma once

#include "kernel/sample/sample.h"

/* Positions among the registers, for a fetch and an op alike; then for an op. */
#define OP_IBS_ADDRESS 1
#define OP_IBS_OP_DATA 2
#define OP_IBS_OP_TARGET 7

/*
 * Fills channel->details as a sample record has them, and returns the words, or 0. @hit may be
 * NULL. Without the mmap lock, a branch that has an end in user code is left out.
 */
unsigned int op_details(struct op_channel *channel, const struct op_origin *origin,
			const struct op_hit *hit, bool locked);
