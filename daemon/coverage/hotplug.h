/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps every CPU sampled as CPUs are plugged in, and go offline and online. */
#pragma once

#include "daemon/coverage/family.h"
#include "daemon/perf/samplers.h"

struct hotplug {
	u64 changes; /* proc_device_changes() when the CPUs were last checked */
	u64 look_ns; /* when they next are, unless the whole system is sampled */
};

/* Before the CPUs are first listed. */
void hotplug_init(struct hotplug *hotplug);

/* Between rounds. True if a CPU had been running unobserved. */
bool hotplug_follow(struct hotplug *hotplug, struct samplers *samplers, struct family *family);
