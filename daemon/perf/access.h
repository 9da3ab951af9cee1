/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel lets this process sample, and what to tell the user when it refuses. */
#pragma once

#include "daemon/perf/probes.h"

/* Returns a descriptor or a negative errno. @pid is 0 for ourselves, -1 for every task. */
int access_open(const struct perf_event_attr *attr, pid_t pid, u32 cpu);

/*
 * Lowers @request as perf_source_open() says, chooses the @fields of ordinary samples, and makes
 * the @probes, which are to be freed even after a failure.
 */
int access_negotiate(struct perf_request *request, u64 *fields, struct probes *probes,
		     struct error *error);

/* These return @code. The first is for an event that takes no samples. */
int access_explain(const struct perf_request *request, int code, struct error *error);
int access_explain_probe(const struct perf_request *request, const struct probe *probe, u32 cpu,
			 int code, struct error *error);
int access_explain_rings(size_t bytes_per_cpu, int code, struct error *error);
