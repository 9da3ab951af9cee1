// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How old each epoch is, by the time that is known to have passed. The wall clock can be set, but
 * an epoch says of which boot it is and at what time that seemed to have begun, and so gives an
 * uptime.
 */
#include <endian.h>

#include "daemon/retention/retention.h"
#include "libdb/load.h"
#include "libdb/sealed.h"
#include "libdb/upkeep.h"
#include "libutil/file.h"

/* A clock that shows less than the year 2000 has not been set. */
#define EARLIEST_SET_NS (UINT64_C(946684800) * NSEC_PER_SEC)

/* So that recordings of one boot agree, and their epochs can be merged. */
#define BOOT_TIME_STEP_NS (100 * (s64)NSEC_PER_MSEC)

struct moment {
	u64 wall_ns;
	bool has_uptime;
	s64 uptime_ns;
	struct digest boot, host;
};

/* A time namespace shifts the uptime, though the boot is the same. */
static s64 namespace_shift_ns(void)
{
	AUTO_FREE char *offsets = NULL;
	char *field;
	s64 seconds;

	if (read_file(AT_FDCWD, "/proc/self/timens_offsets", 256, &offsets, NULL))
		return 0;
	field = strstr(offsets, "boottime");
	if (!field)
		return 0;
	seconds = strtoll(field + strlen("boottime"), &field, 10);
	return seconds * (s64)NSEC_PER_SEC + strtoll(field, NULL, 10);
}

s64 retention_uptime_ns(void)
{
	return (s64)clock_ns(CLOCK_BOOTTIME) - namespace_shift_ns();
}

void retention_format_boot_time(char text[static 24], s64 boot_ns)
{
	snprintf(text, 24, "%lld", (long long)(boot_ns - boot_ns % BOOT_TIME_STEP_NS));
}

static struct digest digest_of_text(const char *text)
{
	return digest_of(text ?: "", text ? strlen(text) : 0);
}

static struct db_epoch *read_properties(int store_fd, u64 sequence)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

	if (epoch_file_open(&file, store_fd, sequence, NULL))
		return NULL;
	if (le32toh(file.header.form) != FORM_SEALED)
		return epoch_file_load(&file, &epoch, NULL) ? NULL : TAKE_PTR(epoch);
	epoch = calloc(1, sizeof(*epoch));
	return epoch && !sealed_read_images(epoch, file.fd) ? TAKE_PTR(epoch) : NULL;
}

static struct moment end_of(const struct retention_task *task, const struct db_entry *entry)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	struct moment end = { .wall_ns = entry->last_ns };
	const char *boot_time, *boot_id;

	if (task->boot_id[0] || task->limits.age_ns)
		epoch = read_properties(task->store_fd, entry->sequence);
	if (!epoch)
		return end;
	boot_time = db_epoch_property(epoch, BOOT_TIME_PROPERTY);
	boot_id = db_epoch_property(epoch, BOOT_ID_PROPERTY);
	/* A replay's epochs have no boot, and mean something only to a replay. */
	end.has_uptime = boot_time && (boot_id || !task->boot_id[0]);
	if (end.has_uptime)
		end.uptime_ns = (s64)(entry->last_ns - strtoll(boot_time, NULL, 10));
	end.boot = digest_of_text(boot_id);
	end.host = digest_of_text(db_epoch_property(epoch, "host"));
	return end;
}

/* Negative if @earlier is not earlier after all. */
static s64 time_between(const struct moment *earlier, const struct moment *later, bool is_foreign)
{
	s64 by_wall = (s64)(later->wall_ns - earlier->wall_ns);
	s64 by_uptime = (s64)((u64)later->uptime_ns - earlier->uptime_ns);

	if (!earlier->has_uptime || !later->has_uptime) {
		bool was_unset = earlier->wall_ns < EARLIEST_SET_NS;

		return was_unset && later->wall_ns >= EARLIEST_SET_NS ? 0 : by_wall;
	}
	if (is_foreign)
		return by_wall < 0 ? by_uptime : MIN(by_uptime, by_wall);
	if (digest_equal(&earlier->boot, &later->boot))
		return by_uptime;
	/* Nothing tells for how long the machine was off. Two machines may have run at once. */
	if (digest_equal(&earlier->host, &later->host) &&
	    (by_wall < 0 || later->wall_ns < EARLIEST_SET_NS))
		return later->uptime_ns;
	return MIN(by_wall, later->uptime_ns);
}

static struct moment present(const struct retention_task *task)
{
	return (struct moment){ task->now_ns, true, task->uptime_ns, digest_of_text(task->boot_id),
				digest_of_text(task->host) };
}

/* From the newest epoch back, each adds the time between it and the next. */
int retention_date_epochs(const struct retention_task *task, const struct db_upkeep *store,
			  struct map *present_ns)
{
	struct moment later = present(task);
	bool is_newest = true;
	u64 age_ns = 0;

	for (size_t i = store->entries.count; i--;) {
		const struct db_entry *entry = &store->entries.items[i];
		struct moment end;
		u64 *now;
		s64 gap;

		if (!entry->last_ns)
			continue;
		end = end_of(task, entry);
		/* An earlier release noted no uptime, so the clock counts as we first found it. */
		if (is_newest && !end.has_uptime && task->boot_id[0])
			later.wall_ns = task->first_boot_ns + task->uptime_ns;
		gap = time_between(&end, &later, !task->boot_id[0]);
		if (gap >= 0) {
			age_ns += gap;
			later = end;
			is_newest = false;
		}
		now = malloc(sizeof(*now));
		if (!now || map_put(present_ns, &entry->sequence, sizeof(entry->sequence), now)) {
			free(now);
			return -ENOMEM;
		}
		*now = entry->last_ns + age_ns;
	}
	return 0;
}
