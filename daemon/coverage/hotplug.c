// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives rings and events to the CPUs that lack them. */
#include "daemon/coverage/hotplug.h"

#include "daemon/messages.h"

/* Rounds can come every few milliseconds, and looking in each would cost a tenth of the recorder's
 * time. */
#define LOOK_INTERVAL_NS (90 * NSEC_PER_MSEC)

void hotplug_init(struct hotplug *hotplug)
{
	hotplug->changes = proc_device_changes();
}

static const struct cpu_rings *find_rings(const struct buffers *buffers, u32 cpu)
{
	vec_for_each(rings, &buffers->cpus)
		if (rings->cpu == cpu)
			return rings;
	return NULL;
}

/* Returns how many it found. */
static size_t add_new_cpus(struct buffers *buffers)
{
	CLEANUP(ids_free) struct ids present = { 0 };
	size_t before = buffers->cpus.count;
	struct error error;

	proc_list_cpus("present", &present);
	vec_for_each(cpu, &present.all)
		if (!find_rings(buffers, *cpu) && buffers_add_cpu(buffers, *cpu, &error))
			log_line("CPU %u was plugged in, but is not sampled: %s", *cpu, error.text);
	return buffers->cpus.count - before;
}

static bool cover_online_cpus(struct samplers *samplers)
{
	CLEANUP(ids_free) struct ids online = { 0 };
	struct error error;
	bool missed = false;

	proc_list_cpus("online", &online);
	vec_for_each(cpu, &online.all) {
		const struct cpu_rings *rings = find_rings(samplers->buffers, *cpu);

		if (!rings || samplers_observe_cpu(samplers, *cpu))
			continue;
		if (samplers_reopen_cpu(samplers, rings, &error))
			log_line("CPU %u came online, but is not sampled: %s", *cpu, error.text);
		missed = true;
	}
	return missed;
}

/* Children inherit only what their parents had, so each task needs events of its own. */
static void cover_tasks(struct samplers *samplers, struct family *family)
{
	CLEANUP(ids_free) struct ids pids = { 0 };
	struct error error;

	/* Those that were forked on the new CPU left no record. */
	family_find_children(family);
	if (family_list(family, &pids))
		log_line("a CPU was plugged in, but is not sampled: out of memory");
	else if (samplers_reopen(samplers, &pids, &error))
		log_line("a CPU was plugged in, but is not sampled: %s", error.text);
}

bool hotplug_follow(struct hotplug *hotplug, struct samplers *samplers, struct family *family)
{
	u64 now = clock_ns(CLOCK_MONOTONIC), changes;
	size_t added;

	if (samplers->request.nr_pids && now < hotplug->look_ns)
		return false;
	hotplug->look_ns = now + LOOK_INTERVAL_NS;
	changes = proc_device_changes();
	if (TAKE_AND_SET(hotplug->changes, changes) == changes)
		return false;
	added = add_new_cpus(samplers->buffers);
	if (samplers->whole_cpus)
		return cover_online_cpus(samplers);
	/* The events of a task are not tied to a CPU's life. */
	if (added)
		cover_tasks(samplers, family);
	return added;
}
