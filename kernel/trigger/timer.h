/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Timer mode. Starting and stopping need the session's lock. */
#pragma once

/* Samples every CPU that is online, now or later. */
int op_timer_start(void);

/* Returns when no callback is running. */
void op_timer_stop(void);
