/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moments as people read them, in the local time zone. */
#pragma once

#include "libquery/span.h"

struct span_text {
	char text[96];
};

/* "2025-03-01 14:05:00.0", which date_parse() reads back. */
struct span_text moment_format(u64 ns);

/* "2025-03-01 14:05:00.0 to 14:06:30.5 (90.5 s)"; the end has a date if it is another. */
struct span_text span_format(struct span span);
