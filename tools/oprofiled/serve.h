/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon at work: it records, and answers requests and signals. */
#pragma once

#include "daemon/recorder.h"
#include "daemon/session/control.h"

#define DAEMON_LOG "oprofiled.log"

/* Blocks the signals that serve() handles, and returns a descriptor for them, or -1. */
int serve_block_signals(void);

/* Returns when asked to shut down, or when the source fails, with the recorder closed. */
int serve(struct recorder *recorder, struct listener *listener, int signals);

/* A reset or a save, with no daemon. */
int serve_alone(const char *session_dir, const struct request *request, struct error *error);
