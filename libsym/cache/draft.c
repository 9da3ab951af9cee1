// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a file of the image cache, and names it once it is complete. Until then it has no name, so
 * a crash leaves nothing. Where it needs one, that has a checksum, and the writer holds a lock.
 */
#include <elf.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "libsym/cache/layout.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define PREFIX "draft."
#define DRAFT_MODE 0600

/* No writer of an earlier release lived longer than this. */
#define OLD_DRAFT_SECONDS 600

static struct cache_name draft_name(const struct digest *unique)
{
	struct digest check = cache_seal_of(&(struct cache_entry){ *unique, PREFIX }, "", 0);
	char first[DIGEST_HEX_SIZE], second[DIGEST_HEX_SIZE];
	struct cache_name name;

	snprintf(name.text, sizeof(name.text), PREFIX "%s.%s",
		 to_hex(first, unique, sizeof(*unique)), to_hex(second, &check, sizeof(check)));
	return name;
}

static struct cache_name new_draft_name(void)
{
	const u64 seed[] = { gettid(), clock_ns(CLOCK_REALTIME), clock_ns(CLOCK_MONOTONIC) };
	struct digest unique = digest_of(seed, sizeof(seed));

	return draft_name(&unique);
}

static int create_nameless(int dirfd)
{
	/* It is linked through there. */
	if (access("/proc/self/fd", F_OK))
		return -1;
	return openat(dirfd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, DRAFT_MODE);
}

/* Samples cannot be had again, so they get the last of the disk. */
static u64 room_in(int dirfd)
{
	struct statvfs disk;

	if (fstatvfs(dirfd, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	return (u64)disk.f_bavail * disk.f_frsize / 2;
}

u64 image_cache_room(const struct image_cache *cache)
{
	return room_in(cache->dirfd);
}

int cache_draft_begin(struct cache_draft *draft, int dirfd, u64 size)
{
	struct cache_name name = new_draft_name();

	if (size > room_in(dirfd))
		return -ENOSPC;
	*draft = (struct cache_draft){ .dirfd = dirfd, .fd = create_nameless(dirfd) };
	if (draft->fd < 0) {
		draft->fd =
			openat(dirfd, name.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DRAFT_MODE);
		if (draft->fd < 0)
			return -errno;
		draft->name = name;
	}
	flock(draft->fd, LOCK_EX | LOCK_NB);
	return 0;
}

static int link_nameless(const struct cache_draft *draft, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", draft->fd);
	return linkat(AT_FDCWD, path, draft->dirfd, name, AT_SYMLINK_FOLLOW) ? -errno : 0;
}

static int rename_draft(struct cache_draft *draft, const char *name, unsigned int flags)
{
	if (renameat2(draft->dirfd, draft->name.text, draft->dirfd, name, flags))
		return -errno;
	draft->name.text[0] = '\0';
	return 0;
}

static int take_vacant_name(struct cache_draft *draft, const char *name)
{
	int ret;

	if (!draft->name.text[0])
		return link_nameless(draft, name);
	ret = rename_draft(draft, name, RENAME_NOREPLACE);
	if (ret != -EINVAL)
		return ret;
	/* NFS does not know the flag. */
	if (!faccessat(draft->dirfd, name, F_OK, AT_SYMLINK_NOFOLLOW))
		return -EEXIST;
	return rename_draft(draft, name, 0);
}

/* -EEXIST unless an earlier file of the entry has the name. */
static int replace_own(struct cache_draft *draft, const struct cache_entry *entry, const char *name)
{
	AUTO_CLOSE int earlier = cache_open_file(draft->dirfd, name, O_RDONLY);

	if (earlier < 0 || !cache_made(draft->dirfd, earlier, entry))
		return -EEXIST;
	if (!draft->name.text[0]) {
		struct cache_name own = new_draft_name();
		int ret = link_nameless(draft, own.text);

		if (ret)
			return ret;
		draft->name = own;
	}
	return rename_draft(draft, name, 0);
}

/* Readers take the last variant that they recognise, so that is the one to replace. */
static int take_name(struct cache_draft *draft, const struct cache_entry *entry)
{
	int ret = -EEXIST;

	for (unsigned int variant = CACHE_VARIANTS; ret == -EEXIST && variant--;) {
		struct cache_name name = cache_name_of(entry, variant);

		ret = replace_own(draft, entry, name.text);
	}
	for (unsigned int variant = 0; ret == -EEXIST && variant < CACHE_VARIANTS; variant++) {
		struct cache_name name = cache_name_of(entry, variant);

		ret = take_vacant_name(draft, name.text);
		/* Another job may have saved the same just now. */
		if (ret == -EEXIST)
			ret = replace_own(draft, entry, name.text);
	}
	return ret;
}

int cache_draft_publish(struct cache_draft *draft, const struct cache_entry *entry,
			enum cache_access access)
{
	int ret;

	if (!entry->part)
		cache_stamp(draft->fd, &entry->digest);
	ret = cache_grant(draft->dirfd, draft->fd, access);
	return ret ?: take_name(draft, entry);
}

void cache_draft_end(struct cache_draft *draft)
{
	if (draft->fd >= 0 && draft->name.text[0])
		unlinkat(draft->dirfd, draft->name.text, 0);
	closep(&draft->fd);
}

static int write_seal(int fd, const struct cache_entry *entry, const void *data, size_t size)
{
	struct digest seal = cache_seal_of(entry, data, size);

	return write_all(fd, &seal, sizeof(seal));
}

int cache_write_entry(int dirfd, const struct cache_entry *entry, const void *data, size_t size,
		      enum cache_access access, bool durable)
{
	AUTO_DRAFT struct cache_draft draft = { .fd = -1 };
	int ret = cache_draft_begin(&draft, dirfd, size);

	if (!ret)
		ret = write_all(draft.fd, data, size);
	if (!ret && cache_is_sealed(entry->part))
		ret = write_seal(draft.fd, entry, data, size);
	if (!ret && durable && fsync(draft.fd))
		ret = -errno;
	return ret ?: cache_draft_publish(&draft, entry, access);
}

static bool has_checked_name(const char *name)
{
	struct cache_name expected;
	struct digest unique;

	if (!cache_parse_digest(name + strlen(PREFIX), &unique))
		return false;
	expected = draft_name(&unique);
	return !strcmp(name, expected.text);
}

/* An earlier release wrote a copy to draft.TID.NANOSECONDS, and so the file dates itself. */
static bool is_old_draft(int fd, const char *name)
{
	char magic[SELFMAG];
	struct stat status;
	s64 began;

	if (fnmatch(PREFIX "+([0-9]).+([0-9])", name, FNM_EXTMATCH) || fstat(fd, &status) ||
	    (status.st_mode & ALLPERMS) != DRAFT_MODE ||
	    pread(fd, magic, sizeof(magic), 0) != sizeof(magic) ||
	    memcmp(magic, ELFMAG, SELFMAG) != 0)
		return false;
	began = (s64)(strtoull(strrchr(name, '.') + 1, NULL, 10) / NSEC_PER_SEC);
	return status.st_mtime >= began - 1 && status.st_mtime < began + OLD_DRAFT_SECONDS;
}

void cache_remove_if_abandoned(int dirfd, const char *name)
{
	AUTO_CLOSE int fd = -1;

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return;
	fd = cache_open_file(dirfd, name, O_RDONLY);
	if (fd < 0 || !(has_checked_name(name) || is_old_draft(fd, name)))
		return;
	if (!flock(fd, LOCK_SH | LOCK_NB))
		unlinkat(dirfd, name, 0);
}
