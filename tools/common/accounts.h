/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What became of every sample that was taken. */
#pragma once

#include "tools/common/rows.h"

/*
 * Samples taken, stored and lost; of those selected, the truncated and the unnamed; the CPU time
 * that was not sampled; and how long each counter ran.
 */
void print_accounts(FILE *out, const struct profile *profile, bool header);
void write_accounts(struct rows *rows, const struct profile *profile);
