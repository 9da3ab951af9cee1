/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Points in time as people write them; doc/units.md has the grammar. */
#pragma once

#include "libutil/error.h"

/*
 * Gives CLOCK_REALTIME, kept between 1970 and 2262, and never 0. Times without a zone are local.
 * Fails as libutil/units.h says.
 */
int date_parse(const char *text, u64 now_ns, u64 *ns, struct error *error);
