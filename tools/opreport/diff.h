/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport --diff: what got better or worse since another session, beyond doubt. */
#pragma once

#include <popt.h>

#include "tools/common/flat_text.h"

extern struct poptOption diff_options[];

/* Set if --diff was given. */
extern int diff_chosen;

/* Loads the earlier side, and compares. Dies if the options or the sessions do not fit. */
void diff_prepare(const struct layout *layout, const char **words);

void print_diff(const struct layout *layout);
void write_diff(const struct layout *layout, struct rows *rows);

/* The exit status, given what it is so far. */
int diff_status(int status);
