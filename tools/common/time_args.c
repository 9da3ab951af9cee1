// SPDX-License-Identifier: GPL-2.0-or-later
/* Moments as text. */
#include "tools/common/time_args.h"

#include <string.h>

#include "libutil/clock.h"

struct span_text moment_format(u64 ns)
{
	time_t seconds = (time_t)(ns / NSEC_PER_SEC);
	struct span_text moment;
	struct tm fields;
	size_t length;

	length =
		strftime(moment.text, sizeof(moment.text), "%F %T", localtime_r(&seconds, &fields));
	snprintf(moment.text + length, sizeof(moment.text) - length, ".%d",
		 (int)(ns % NSEC_PER_SEC / (NSEC_PER_SEC / 10)));
	return moment;
}

struct span_text span_format(struct span span)
{
	struct span_text first = moment_format(span.first_ns), last = moment_format(span.last_ns);
	const size_t date = strlen("2025-03-01 ");
	struct span_text both;

	snprintf(both.text, sizeof(both.text), "%.24s to %.24s (%.1f s)", first.text,
		 last.text + (strncmp(first.text, last.text, date) ? 0 : date),
		 (double)(span.last_ns - span.first_ns) / NSEC_PER_SEC);
	return both;
}
