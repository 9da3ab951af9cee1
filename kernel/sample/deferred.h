/* SPDX-License-Identifier: GPL-2.0-or-later */
/* User-mode samples that found the mmap lock busy, finished before the task runs on. */
#pragma once

#include "kernel/sample/sample.h"

int op_deferred_init(void);
void op_deferred_exit(void);

/* From the interrupt that sampled current in user mode. False if the sample cannot be kept. */
bool op_deferred_queue(const struct op_origin *origin);

/* Once nothing queues any more: counts what is unfinished as lost. None of it is recorded later. */
void op_deferred_abandon(void);
