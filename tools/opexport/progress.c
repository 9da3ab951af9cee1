// SPDX-License-Identifier: GPL-2.0-or-later
/* Draws and wipes the line of progress. */
#include "tools/opexport/progress.h"

#include "libutil/clock.h"

/* A job that is done sooner shows nothing. */
#define QUIET_NS (500 * NSEC_PER_MSEC)
#define REDRAW_NS (100 * NSEC_PER_MSEC)

static u64 due_ns;
static int drawn; /* characters on the line */

void hide_progress(void)
{
	due_ns = UINT64_MAX;
}

void show_progress(const char *doing, size_t done, size_t total)
{
	u64 now = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (!due_ns)
		due_ns = isatty(STDERR_FILENO) ? now + QUIET_NS : UINT64_MAX;
	if (done < total && now < due_ns)
		return;
	if (drawn)
		fprintf(stderr, "\r%*s\r", TAKE_AND_SET(drawn, 0), "");
	if (done >= total)
		return;
	drawn = fprintf(stderr, "%s: %s: %.0f%%", program_invocation_short_name, doing,
			100.0 * done / total);
	due_ns = now + REDRAW_NS;
}
