/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc and /sys say of tasks and CPUs now. A task may go at any moment, so any call may fail.
 */
#pragma once

#include <limits.h>

#include "daemon/perf/record.h"
#include "daemon/sample.h"
#include "libutil/vec.h"

#define PROC_MAX_BYTES (256 << 20) /* of one file */

struct ids {
	VEC(u32) all;
};

static inline void ids_free(struct ids *ids)
{
	vec_free(&ids->all);
}

/* These add to @ids. @which is "present" or "online". */
int proc_list_processes(struct ids *ids);
int proc_list_threads(u32 pid, struct ids *ids);
int proc_list_cpus(const char *which, struct ids *ids);
int proc_read_cpus(const char *path, struct ids *ids); /* a list such as "0-3,8" */

struct proc_status {
	u32 inner_tgid, uid;
	u64 start_ns; /* CLOCK_BOOTTIME, in whole clock ticks */
	u64 start_code, end_code;
	bool exited;
};

int proc_read_status(u32 pid, u32 tid, struct proc_status *status);
u32 proc_read_parent(u32 pid); /* 0 if the process is gone */
int proc_read_comm(u32 pid, u32 tid, char comm[COMM_SIZE]);

/*
 * Cuts the next mapping out of @text, the rest of a "maps" file. Returns its name as the file has
 * it, or NULL at the end. @executable may be NULL.
 */
char *proc_next_mapping(char **text, struct announced_mapping *mapping, bool *executable);

struct proc_maps {
	VEC(struct announced_mapping) executable;
	struct announced_mapping program; /* any mapping of it; the name is NULL if there is none */
	char *text;			  /* which the names point into */
	size_t lines;			  /* of that text */
};

/*
 * -ESRCH for a thread with no address space, such as a main thread that has exited. -ETIMEDOUT if
 * the process keeps its mappings locked.
 */
int proc_read_maps(u32 tid, struct proc_maps *maps);
void proc_maps_free(struct proc_maps *maps);

/*
 * An O_PATH descriptor for the file that is mapped at just that range, which takes privilege.
 * Otherwise -1, and @path is the file's present name, or "".
 */
int proc_follow_mapping(u32 pid, u32 tid, u64 start, u64 end, char path[PATH_MAX]);

/* The size of the mappings that are executable and not writable, or 0. It takes no lock. */
u64 proc_code_bytes(u32 pid, u32 tid);

/* The number in a file of /proc/sys or /sys, or @otherwise. */
s64 proc_read_number(const char *path, s64 otherwise);

/* Changes whenever a CPU or a module has come or gone, and for other devices too. */
u64 proc_device_changes(void);
