// SPDX-License-Identifier: GPL-2.0-or-later
/* Names and lists the files of a store. */
#include "libdb/folder.h"

#include <fcntl.h>
#include <inttypes.h>

#include "libdb/schema.h"
#include "libutil/file.h"

struct epoch_name epoch_name(u64 sequence, const char *suffix)
{
	struct epoch_name name;

	snprintf(name.text, sizeof(name.text), "%0*" PRIu64 "%s", SEQUENCE_DIGITS, sequence,
		 suffix);
	return name;
}

u64 folder_free_sequence(int dirfd, u64 least)
{
	while (!faccessat(dirfd, epoch_name(least, EPOCH_SUFFIX).text, F_OK, AT_SYMLINK_NOFOLLOW))
		least++;
	return least;
}

static int scan(DIR *dir, const char *suffix, u64 ceiling, sequence_list *list)
{
	struct dirent *entry;

	rewinddir(dir);
	while (errno = 0, entry = readdir(dir)) {
		const char *name = entry->d_name;
		u64 sequence = strtoull(name, NULL, 10);

		if (strspn(name, "0123456789") != SEQUENCE_DIGITS ||
		    strcmp(name + SEQUENCE_DIGITS, suffix) != 0 || sequence > ceiling)
			continue;
		if (vec_push(list, sequence))
			return -ENOMEM;
	}
	return -errno;
}

static int compare_sequences(const void *a, const void *b)
{
	return compare_numbers(*(const u64 *)a, *(const u64 *)b);
}

/*
 * readdir() may skip a name that is renamed onto during the scan. That happens to an epoch once,
 * so one of two scans sees each epoch that existed before both.
 */
static int scan_twice(DIR *dir, const char *suffix, u64 ceiling, sequence_list *list)
{
	size_t kept = 1;
	int ret = 0;

	for (int i = 0; i < 2 && !ret; i++)
		ret = scan(dir, suffix, ceiling, list);
	if (ret || !list->count)
		return ret;
	qsort(list->items, list->count, sizeof(u64), compare_sequences);
	for (size_t i = 1; i < list->count; i++)
		if (list->items[i] != list->items[kept - 1])
			list->items[kept++] = list->items[i];
	list->count = kept;
	return 0;
}

int folder_list(int dirfd, const char *suffix, sequence_list *list)
{
	AUTO_CLOSEDIR DIR *dir = opendir_at(dirfd, ".");
	int ret;

	if (!dir)
		return -errno;
	ret = scan_twice(dir, suffix, MAX_SEQUENCE, list);
	/* Of the epochs that began meanwhile, a later one may have been seen and an earlier not. */
	if (!ret && list->count)
		ret = scan_twice(dir, suffix, list->items[list->count - 1], list);
	if (ret)
		vec_free(list);
	return ret;
}
