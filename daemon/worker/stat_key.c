// SPDX-License-Identifier: GPL-2.0-or-later
/* The stat key: what stands for one version of one file, where its status can be relied on. */
#include <linux/magic.h>
#include <sys/statfs.h>

#include "daemon/worker/internal.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define BOOT_ID_LENGTH 36
#define COARSEST_STAMP_NS (2 * NSEC_PER_SEC) /* FAT's */

static bool read_boot_id(char *id)
{
	AUTO_CLOSE int fd = open(BOOT_ID, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, id, BOOT_ID_LENGTH) == BOOT_ID_LENGTH;
}

bool stat_key_of(const struct found_file *file, struct digest *key)
{
	const struct stat *status = &file->status;
	struct {
		u64 device, inode, size, mtime_ns, ctime_ns;
		char boot_id[ALIGN_UP(BOOT_ID_LENGTH, sizeof(u64))];
	} fields = { status->st_dev,
		     status->st_ino,
		     status->st_size,
		     timespec_ns(status->st_mtim),
		     timespec_ns(status->st_ctim),
		     "" };
	bool whole_seconds = !status->st_ctim.tv_nsec;
	struct statfs system;

	/* A FUSE server says what it likes. */
	if (fstatfs(file->fd, &system) || system.f_type == FUSE_SUPER_MAGIC)
		return false;
	/* Until the clock has moved on, another write would get the same stamp. */
	if (fields.ctime_ns + (whole_seconds ? COARSEST_STAMP_NS : 0) >=
	    clock_ns(CLOCK_REALTIME_COARSE))
		return false;
	/*
	 * Whole seconds come from a tool that builds file system images, and its next image may
	 * have the same stamps. Only the root file system is sure to stay, and only until a reboot.
	 */
	if (whole_seconds && !(on_same_mount(file->fd, "/") && read_boot_id(fields.boot_id)))
		return false;
	*key = digest_of(&fields, sizeof(fields));
	return true;
}
