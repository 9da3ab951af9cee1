// SPDX-License-Identifier: GPL-2.0-or-later
/* The counters that opcontrol and operf left in a store's folder "stats", as tallies. */
#include "libquery/legacy/legacy.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_COUNTER_SIZE 64

static const struct {
	const char *file, *tally;
} counters[] = {
	/* It counts words, of which a sample has at least two: an upper bound. */
	{ "event_lost_overflow", DB_LOST_PREFIX "buffer_words" },
	{ "sample_lost_overflow", DB_LOST_PREFIX "overflow" },
	{ "sample_lost_no_mm", DB_LOST_PREFIX "no_mm" },
	{ "sample_lost_no_mapping", DB_LOST_PREFIX "no_mapping" },
	{ "sample_invalid_eip", DB_LOST_PREFIX "invalid_pc" },
	{ "lost_records_by_kernel", DB_LOST_PREFIX "overflow" },
	{ "lost_no_mapping", DB_LOST_PREFIX "no_mapping" },
	{ "lost_invalid_domain", DB_LOST_PREFIX "invalid_pc" },
	{ "lost_invalid_hypervisor_addr", DB_LOST_PREFIX "invalid_pc" },
	{ "lost_kernel", DB_LOST_PREFIX "no_kernel_image" },
	{ "lost_samplefile", DB_LOST_PREFIX "no_sample_file" },
	{ "lost_no_app_for_kernel_sample", DB_LOST_PREFIX "no_application" },
	{ "lost_no_app_for_user_sample", DB_LOST_PREFIX "no_application" },
	/* These lost callers, but no sample. */
	{ "bt_lost_no_mapping", "backtraces_cut" },
	{ "lost_bt_no_mapping", "backtraces_cut" },
	{ "backtrace_aborted", "backtraces_cut" },
};

static int add_tally(struct db_epoch *epoch, const char *name, u64 count)
{
	vec_for_each(tally, &epoch->tallies) {
		if (!strcmp(tally->name, name)) {
			tally->count = db_sum(tally->count, count);
			return 0;
		}
	}
	return vec_push(&epoch->tallies, (struct db_tally){ name, count });
}

/* 0 for whatever is not a number. */
static u64 read_counter(int folder, const char *name)
{
	AUTO_CLOSE int fd = open_regular(folder, name);
	AUTO_FREE char *text = NULL;
	u64 count;

	if (fd < 0 || read_fd(fd, MAX_COUNTER_SIZE, &text, NULL))
		return 0;
	text[strcspn(text, " \r\n")] = '\0';
	return parse_u64(text, 10, &count) ? 0 : count;
}

static int add_counters(struct db_epoch *epoch, int folder)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		u64 count = read_counter(folder, counters[i].file);

		if (count && add_tally(epoch, counters[i].tally, count))
			return -ENOMEM;
	}
	return 0;
}

int legacy_read_stats(struct db_epoch *epoch, int store)
{
	int fd = openat(store, "stats", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *stats = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int ret;

	if (!stats) {
		closep(&fd);
		return 0;
	}
	ret = add_counters(epoch, fd);
	while (!ret && (entry = readdir(stats))) {
		AUTO_CLOSE int cpu = -1;

		if (!strncmp(entry->d_name, "cpu", strlen("cpu")))
			cpu = openat(fd, entry->d_name,
				     O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (cpu >= 0)
			ret = add_counters(epoch, cpu);
	}
	return ret;
}
