/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that operf --pid names, and when they have ended. */
#pragma once

#include "daemon/perf/source.h"

struct watched_pids {
	int epoll; /* polls readable when one has ended */
	size_t living;
};

/* Adds to @request the pids in @lists, which commas or blanks separate. Dies on a bad one. */
void watched_pids_open(struct watched_pids *watched, const char **lists,
		       struct perf_request *request);

/* Whether all have. */
bool watched_pids_have_ended(struct watched_pids *watched);
