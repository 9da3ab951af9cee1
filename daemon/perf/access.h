/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel lets this process sample, and what to tell the user when it refuses. */
#pragma once

#include "daemon/perf/probes.h"

#define ACCESS_EVERY_TASK (-1)

/* Returns a descriptor or a negative errno. @pid is 0 for ourselves. */
int access_open(const struct perf_event_attr *attr, pid_t pid, u32 cpu);

/* The same for one of many, which must leave descriptors for the store, the worker and /proc. */
int access_open_sparingly(const struct perf_event_attr *attr, pid_t pid, u32 cpu);

/* To the hard limit. */
void access_raise_descriptor_limit(void);

/* The threads of @pid, but for the recorder's own. */
int perf_list_threads(const struct perf_request *request, u32 pid, struct ids *tids);

/* Whether we may sample whole CPUs. */
bool access_allows_cpus(void);

/*
 * Lowers @request as perf_source_open() says, chooses the @fields of ordinary samples, and makes
 * the @probes, which are to be freed even after a failure.
 */
int access_negotiate(struct perf_request *request, u64 *fields, struct probes *probes,
		     struct error *error);

/* These return @code. The first is for an event that takes no samples. @pid is 0 for a CPU. */
int access_explain(const struct perf_request *request, u32 pid, int code, struct error *error);
int access_explain_probe(const struct perf_request *request, u32 pid, const struct probe *probe,
			 u32 cpu, int code, struct error *error);
int access_explain_rings(size_t bytes_per_cpu, int code, struct error *error);
