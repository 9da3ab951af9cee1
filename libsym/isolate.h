/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs library code that input could make loop, crash or print, in a child process. */
#pragma once

#include "libsym/blob.h"

struct isolated {
	bool (*work)(FILE *output, const void *context);
	const void *context;
	unsigned int cpu_ms; /* or 0 for no limit */
	size_t max_output;
};

/*
 * -ECHILD unless the work ended in time and returned true; any other error is of starting it.
 * A NUL follows the bytes of @output.
 */
int run_isolated(const struct isolated *task, struct blob *output);

/* Makes every later run fail. Call it before any thread could start one. */
void isolate_forbid_fork(void);
bool isolate_may_fork(void);
