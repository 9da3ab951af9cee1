/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that the original OProfile keeps in a store: samples, JIT objects and statistics. */
#pragma once

#include "libutil/base.h"

/* Whether the entry @name of the store @store_fd is a folder with such files, and no others. */
bool legacy_fills(int store_fd, const char *name);

/*
 * Moves them to the store @to, or with -1 removes them; the folders that this empties go too.
 * Returns how many there were, or an error.
 */
int legacy_move_files(int from, int to);
