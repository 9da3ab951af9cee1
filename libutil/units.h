/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Durations and sizes as people write them; doc/units.md has the grammar. An amount beyond 64 bits
 * becomes UINT64_MAX. On failure the result is untouched, and the error is one of two:
 *
 *   -ENOTUNIQ  The text has several readings, which @error names in a clause.
 *   -EINVAL    It has none. @error is not set: the caller knows best what to suggest.
 */
#pragma once

#include "libutil/error.h"

#define DURATION_UNITS "ms, s, min, h, d, w, month and y"

/* "90s", "1h 30min". A lone number counts in @implied_ns; if that is 0, only zero needs no unit. */
int duration_parse(const char *text, u64 implied_ns, u64 *ns, struct error *error);

/* The same for the start of *@text, which is moved past the duration and any blanks. */
int duration_take(const char **text, u64 implied_ns, u64 *ns, struct error *error);

/* "4096", "1.5 GiB" */
int size_parse(const char *text, u64 *bytes, struct error *error);

/* Moves *@text past a decimal number and any blanks. The locale has no say. */
bool decimal_take(const char **text, long double *number);
