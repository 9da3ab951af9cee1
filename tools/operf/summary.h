/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What operf says when a recording is over. */
#pragma once

#include "daemon/perf/source.h"

struct summary {
	const struct perf_request *request;
	const struct totals *totals;
	const struct perf_coverage *coverage;
	const char *command, *session_dir; /* as given, or NULL */
	bool chose_events;
};

void print_summary(const struct summary *summary);
