/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When kernel modules were loaded and freed, from the kernel's tracepoints. It takes privilege. */
#pragma once

#include "daemon/perf/ring.h"

#define MODULE_NAME_SIZE 64

struct module_notice {
	u64 time_ns;
	bool load; /* before any of its code runs; otherwise after all of it, as it is freed */
	char name[MODULE_NAME_SIZE];
};

/* A zeroed one is closed, and knows nothing. */
struct module_log {
	VEC(struct ring) rings;
	VEC(int) fds;
	u64 load_id;			   /* of that tracepoint */
	VEC(struct module_notice) notices; /* in the order of time */
	u64 complete_ns;		   /* none is missing from here on */
};

/* It stays closed if that fails. */
void module_log_open(struct module_log *log);
void module_log_close(struct module_log *log);

/* Takes in what has happened up to now. */
void module_log_read(struct module_log *log);

/* When the module of this name that is there now was loaded; or 0. */
u64 module_log_arrival(const struct module_log *log, const char *name);

/* When the one that was there at @time_ns was freed; or 0. */
u64 module_log_departure(const struct module_log *log, const char *name, u64 time_ns);
