// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices that kernel modules come and go, by comparing /proc/modules with what it was. */
#include "daemon/host/kernel_modules.h"

#include <limits.h>

#include "daemon/messages.h"
#include "daemon/perf/clocks.h"
#include "daemon/process/procfs.h"
#include "libutil/file.h"

#define MAX_LIST_BYTES (16 << 20)

/* Closing the log takes tens of milliseconds, which a brief recording without modules is spared. */
#define LOG_DELAY_NS NSEC_PER_SEC

/* Maps each module's address to the inode of its folder in sysfs, which is new for each load. */
static void list_loads(struct map *loads, const struct map *before)
{
	AUTO_FREE char *text = NULL;

	if (read_file(AT_FDCWD, "/proc/modules", MAX_LIST_BYTES, &text, NULL))
		return;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		/* One that is still loading can fail, and go without any sign. */
		const char *live = strstr(line, " Live 0x");
		const char *address = live ?: strstr(line, " Unloading 0x");
		u64 start = address ? strtoull(strstr(address, "0x"), NULL, 16) : 0;
		char path[PATH_MAX];
		struct stat folder;

		snprintf(path, sizeof(path), "/sys/module/%s", strsep(&line, " "));
		if (!start || stat(path, &folder))
			continue;
		/* So can one that is unloading, unless it has been live. */
		if (live || (uintptr_t)map_get(before, &start, sizeof(start)) == folder.st_ino)
			map_put(loads, &start, sizeof(start), (void *)(uintptr_t)folder.st_ino);
	}
}

static bool has_stayed(const struct modules *modules, const struct map *loads, u64 start)
{
	const void *load = map_get(loads, &start, sizeof(start));

	return load && load == map_get(&modules->loads, &start, sizeof(start));
}

/* Ends each module that was not there both at the last check and now. */
static void end_departed(struct modules *modules, const struct map *loads)
{
	vec_for_each(range, &modules->host->kernel.modules) {
		if (range->until_ns != FOREVER || has_stayed(modules, loads, range->start))
			continue;
		range->until_ns = module_log_departure(&modules->log, range->image->db.name,
						       modules->checked_ns);
		range->until_ns = range->until_ns ?: modules->checked_ns;
	}
}

/* Of the modules that were entered at @time_ns, the new ones begin when they were loaded. */
static void begin_arrived(struct modules *modules, const struct map *loads, u64 time_ns, u64 now)
{
	module_log_read(&modules->log);
	vec_for_each(range, &modules->host->kernel.modules) {
		if (range->from_ns != time_ns)
			continue;
		if (!map_get(loads, &range->start, sizeof(u64)))
			range->until_ns = now; /* it came after the list was read */
		else if (!has_stayed(modules, loads, range->start))
			range->from_ns =
				module_log_arrival(&modules->log, range->image->db.name) ?: time_ns;
	}
}

static bool has_arrivals(const struct modules *modules, const struct map *loads)
{
	map_for_each(load, loads)
		if (load->value != map_get(&modules->loads, load->key, load->key_size))
			return true;
	return false;
}

static int check(struct modules *modules)
{
	u64 now = perf_now(), changes = proc_device_changes();
	struct map loads = { 0 };
	int ret = 0;

	if (changes != modules->changes || !modules->checked_ns) {
		list_loads(&loads, &modules->loads);
		module_log_read(&modules->log);
		end_departed(modules, &loads);
		if (has_arrivals(modules, &loads) || !modules->checked_ns) {
			u64 time_ns = perf_now();

			ret = host_learn_kernel(modules->host, time_ns);
			begin_arrived(modules, &loads, time_ns, now);
		}
		map_clear(&modules->loads, NULL);
		modules->loads = loads;
	}
	modules->changes = changes;
	modules->checked_ns = now;
	return ret;
}

int modules_init(struct modules *modules, struct host *host)
{
	*modules = (struct modules){ .host = host, .log_ns = perf_now() + LOG_DELAY_NS };
	return check(modules);
}

void modules_defer(struct modules *modules, struct host *host)
{
	*modules = (struct modules){ .host = host, .checked_ns = perf_now() };
	modules->changes = proc_device_changes();
	list_loads(&modules->loads, &(struct map){ 0 });
	modules->log_ns = modules->checked_ns + LOG_DELAY_NS;
}

void modules_catch_up(struct modules *modules)
{
	int ret = host_learn_kernel(modules->host, modules->checked_ns);

	if (ret)
		log_line("cannot read the kernel's symbols: %s", strerror(-ret));
	/* Those that came meanwhile are for the next check to find. */
	end_departed(modules, &modules->loads);
}

void modules_free(struct modules *modules)
{
	map_clear(&modules->loads, NULL);
	module_log_close(&modules->log);
}

struct frame modules_find(struct modules *modules, u64 address, u64 time_ns)
{
	const struct kernel_map *map = &modules->host->kernel;
	bool in_module = map->core.size && address - map->core.start >= map->core.size;
	bool opening = modules->log_ns != FOREVER && (in_module || time_ns >= modules->log_ns);

	if (opening) {
		modules->log_ns = FOREVER;
		if (map->core.size && !access("/proc/modules", R_OK))
			module_log_open(&modules->log);
	}
	/* The log speaks only of modules that a check has found since it was opened. */
	if ((in_module && time_ns >= modules->checked_ns) ||
	    (opening && modules->log.rings.count)) {
		int ret = check(modules);

		if (ret)
			log_line("cannot read the symbols of a new module: %s", strerror(-ret));
	}
	return kernel_map_find(map, address, time_ns);
}
