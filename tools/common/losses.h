/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user of samples that were lost, and of what was not sampled. */
#pragma once

#include "libquery/coverage.h"

/* On standard error, if more than 0.1% were lost: each cause and its remedy. */
void warn_of_losses(const struct profile_accounts *accounts);

/* Likewise, each counter that was multiplexed or throttled. */
void warn_of_counters(const struct profile *profile);

/* Likewise, the modes and the CPU time that were not sampled. */
void warn_of_scope(const struct profile *profile);

/* The same for a heading: each line begins with @prefix. */
void print_scope(FILE *out, const char *prefix, const struct profile *profile);

/* Those lines, for notes_free(). The second adds what warn_of_counters() says. */
note_list notes_of_scope(const struct profile *profile);
note_list notes_of_coverage(const struct profile *profile);
