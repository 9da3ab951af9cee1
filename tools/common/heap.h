/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The heap of a command that loads a profile, prints it and exits. */
#pragma once

/* Spares it most page faults, for a few megabytes. Call it first. Only hints, which may be refused.
 */
void prepare_heap(void);
