/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Empties a store that no writer has, of its epochs and of nothing else. */
#pragma once

#include "libutil/base.h"

/*
 * Moves the epochs to the folder @to, or with -1 removes those that we can read. Where other files
 * there have their names, all get later sequences. Raises @last to the last sequence that left.
 * Returns how many did, or an error.
 */
int db_move_epochs(int from, int to, u64 *last);
