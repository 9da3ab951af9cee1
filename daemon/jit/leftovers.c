// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers where perf maps ended: those in /tmp when recording began, and those whose process has
 * exited since. A later process with the same pid may append to one before it is first sampled.
 */
#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "daemon/jit/internal.h"
#include "libutil/file.h"

#define MAX_LEFTOVERS 65536
#define TAIL_SIZE 1024

struct file_key {
	u64 device, inode;
};

struct digest jit_tail_before(int fd, u64 offset)
{
	u64 size = MIN(offset, TAIL_SIZE);
	u8 bytes[TAIL_SIZE];
	ssize_t got = pread(fd, bytes, size, offset - size);

	return digest_of(bytes, MAX(got, 0));
}

u64 jit_written_ns(const struct stat *status)
{
	u64 real = clock_ns(CLOCK_REALTIME), now = clock_ns(CLOCK_MONOTONIC);
	u64 age = real - MIN(real, timespec_ns(status->st_mtim));

	return now - MIN(now, age);
}

void jit_leftovers_note(struct jit_leftovers *leftovers, int fd)
{
	AUTO_FREE struct jit_leftover *leftover = malloc(sizeof(*leftover));
	struct map_entry *entry;
	struct file_key key;
	struct stat status;

	if (!leftover || fstat(fd, &status))
		return;
	key = (struct file_key){ status.st_dev, status.st_ino };
	*leftover = (struct jit_leftover){ status.st_size, jit_tail_before(fd, status.st_size),
					   jit_written_ns(&status) };
	pthread_mutex_lock(&leftovers->lock);
	if (leftovers->files.count == MAX_LEFTOVERS)
		map_clear(&leftovers->files, free);
	entry = map_intern(&leftovers->files, &key, sizeof(key));
	if (entry) {
		free(entry->value);
		entry->value = TAKE_PTR(leftover);
	}
	pthread_mutex_unlock(&leftovers->lock);
}

bool jit_leftovers_find(struct jit_leftovers *leftovers, const struct stat *status,
			struct jit_leftover *result)
{
	const struct file_key key = { status->st_dev, status->st_ino };
	const struct jit_leftover *leftover;

	pthread_mutex_lock(&leftovers->lock);
	leftover = map_get(&leftovers->files, &key, sizeof(key));
	if (leftover)
		*result = *leftover;
	pthread_mutex_unlock(&leftovers->lock);
	return leftover;
}

/* Never into another mount, whose server might not answer. */
static void note_name(struct jit_leftovers *leftovers, int folder, const char *name)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS };
	AUTO_CLOSE int found = syscall(SYS_openat2, folder, name, &how, sizeof(how));
	AUTO_CLOSE int fd = found < 0 ? -1 : reopen_regular(found, O_NONBLOCK);

	if (fd >= 0)
		jit_leftovers_note(leftovers, fd);
}

void jit_leftovers_scan(struct jit_leftovers *leftovers)
{
	AUTO_CLOSEDIR DIR *dir = opendir("/tmp");
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (!fnmatch("perf-[0-9]*.map", entry->d_name, 0))
			note_name(leftovers, dirfd(dir), entry->d_name);
}
