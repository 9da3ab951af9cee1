/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the daemon tells systemd. Until service_begin(), the other calls do nothing. */
#pragma once

#include "daemon/recorder.h"

/* Sends the log to the journal, and feeds the watchdog for as long as the recorder's loop turns. */
void service_begin(struct recorder *recorder);

/*
 * Sampling was turned on or off as asked. The first time, the daemon becomes the service's main
 * process and is ready; so systemd never supervises one whose events are refused.
 */
void service_switched(struct recorder *recorder);

void service_stopping(void);
