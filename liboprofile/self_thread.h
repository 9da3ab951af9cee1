/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that records. One other thread at a time may call these. */
#pragma once

#include "libutil/error.h"

struct self_thread;

enum self_request {
	SELF_PAUSE,
	SELF_RESUME,
	SELF_FLUSH,
	SELF_STOP,
	SELF_DISCARD, /* stop, without waiting for names */
};

/* Returns once it is sampling. @dir must outlive it, and is kept within @max_bytes unless 0. */
int self_thread_start(struct self_thread **result, const char *dir, u64 max_bytes,
		      const char *events, bool stacks, struct error *error);

/* A request that stops the recording also ends and frees the thread, and clears @thread. */
int self_thread_ask(struct self_thread **thread, enum self_request request, struct error *error);
