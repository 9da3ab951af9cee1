/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the reader which module held which addresses when, and what its functions are called. */
#pragma once

#include <linux/types.h>

int op_modules_watch(void);
void op_modules_unwatch(void);

/* Moves whole records to *@out, up to @end. Returns false if some did not fit. */
bool op_modules_drain(u64 **out, const u64 *end);
