/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the host's map of kernel modules true, though no perf record tells when one comes or goes.
 * A module is named for the time between two checks that both found it, and beyond those as far as
 * the log of loads says.
 */
#pragma once

#include "daemon/host/host.h"
#include "daemon/host/module_log.h"

struct modules {
	struct host *host;
	struct map loads; /* the set that the last check found */
	u64 changes;	  /* proc_device_changes() at that check */
	u64 checked_ns;	  /* when it began */
	struct module_log log;
	u64 log_ns; /* when to open that; FOREVER once it has been tried */
};

/* Learns the kernel and its modules. */
int modules_init(struct modules *modules, struct host *host);

/* The same in two steps, between which nothing may be looked up. The second is the slow one. */
void modules_defer(struct modules *modules, struct host *host);
void modules_catch_up(struct modules *modules);

void modules_free(struct modules *modules);

/* As kernel_map_find(). It checks at most once in a round, and only for an address that needs it.
 */
struct frame modules_find(struct modules *modules, u64 address, u64 time_ns);
