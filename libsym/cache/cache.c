// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the image cache, and reads and writes its images and their parts. */
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "libsym/cache/layout.h"
#include "libutil/clock.h"
#include "libutil/file.h"

/* What the drain loop may hash, of an image that has lost its stamp. */
#define QUICKLY_READ_BYTES (256 << 10)

static int make_folder(int session_dirfd, struct error *error)
{
	int fd = cache_make_folder(session_dirfd, CACHE_FOLDER, 0750);

	if (fd == -ENOTDIR || fd == -ELOOP)
		return error_set(
			error, fd,
			"cannot open the session's folder 'images': a file or a link has that name; name another --session-dir");
	return fd < 0 ? error_errno(error, fd, "cannot open the session's folder 'images'") : fd;
}

static int find_folder(int session_dirfd, struct error *error)
{
	int fd = openat(session_dirfd, CACHE_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? error_errno(error, errno, "cannot open the session's folder 'images'") : fd;
}

int image_cache_open(struct image_cache **cache, int session_dirfd, bool create,
		     struct error *error)
{
	AUTO_CLOSE int dirfd = (create ? make_folder : find_folder)(session_dirfd, error);
	struct image_cache *new;

	if (dirfd < 0 && (create || (dirfd != -ENOENT && dirfd != -ENOTDIR)))
		return dirfd;
	new = malloc(sizeof(*new));
	if (!new)
		return error_errno(error, ENOMEM, "cannot open the image cache");
	new->dirfd = dirfd < 0 ? -1 : TAKE_FD(dirfd);
	*cache = new;
	return 0;
}

void image_cache_close(struct image_cache *cache)
{
	if (cache)
		closep(&cache->dirfd);
	free(cache);
}

bool image_cache_is_gone(const struct image_cache *cache, int session_dirfd)
{
	struct stat ours, named;

	return fstat(cache->dirfd, &ours) ||
	       fstatat(session_dirfd, CACHE_FOLDER, &named, AT_SYMLINK_NOFOLLOW) ||
	       ours.st_dev != named.st_dev || ours.st_ino != named.st_ino;
}

int image_cache_reopen(struct image_cache *cache, int session_dirfd, struct error *error)
{
	AUTO_CLOSE int dirfd = make_folder(session_dirfd, error);

	if (dirfd < 0)
		return dirfd;
	if (dup3(dirfd, cache->dirfd, O_CLOEXEC) < 0)
		return error_errno(error, errno, "cannot open the image cache");
	return 0;
}

u64 image_cache_stamp(const struct image_cache *cache)
{
	struct stat folder;

	return fstat(cache->dirfd, &folder) ? 0 : timespec_ns(folder.st_ctim) + folder.st_ino;
}

int image_cache_put_part(struct image_cache *cache, const struct digest *digest, const char *part,
			 const void *data, size_t size, enum cache_access access)
{
	/* Names may be all that is left of an image. */
	bool durable = part && !strcmp(part, CACHE_NAMES_PART);

	return cache_write_entry(cache->dirfd, &(struct cache_entry){ *digest, part }, data, size,
				 access, durable);
}

int image_cache_put(struct image_cache *cache, const void *data, size_t size, struct digest *digest)
{
	AUTO_BLOB struct blob saved = { 0 };

	*digest = digest_of(data, size);
	/* This kind is synced only when it is needed, so a power cut may have torn it. */
	if (image_cache_reuse(cache, digest, size, CACHE_SHARED) &&
	    !image_cache_get(cache, digest, &saved))
		return 0;
	return image_cache_put_part(cache, digest, NULL, data, size, CACHE_SHARED);
}

static int write_piece(void *fd, const void *data, size_t size)
{
	return write_all(*(int *)fd, data, size);
}

int image_cache_put_file(struct image_cache *cache, int fd, u64 size, const struct digest *digest,
			 enum cache_access access)
{
	AUTO_DRAFT struct cache_draft draft = { .fd = -1 };
	int ret = cache_draft_begin(&draft, cache->dirfd, size);
	struct digest copied;

	if (ret)
		return ret;
	if (ioctl(draft.fd, FICLONE, fd))
		ret = stream_fd(fd, size, write_piece, &draft.fd);
	else if (ftruncate(draft.fd, size))
		ret = -errno;
	/* The copy is what must match: a file can read differently the second time. */
	if (!ret)
		ret = digest_of_fd(draft.fd, size, &copied);
	if (ret)
		return ret;
	if (!digest_equal(&copied, digest))
		return -ESTALE;
	if (fsync(draft.fd))
		return -errno;
	return cache_draft_publish(&draft, &(struct cache_entry){ *digest, NULL }, access);
}

static int open_entry(const struct image_cache *cache, const struct digest *digest,
		      const char *part)
{
	if (!cache || cache->dirfd < 0)
		return -ENOENT;
	return cache_open_entry(cache->dirfd, &(struct cache_entry){ *digest, part }, O_RDONLY);
}

/* Only a file of ours. It reads an image that has no stamp. */
static int open_own(const struct image_cache *cache, const struct digest *digest, const char *part)
{
	AUTO_CLOSE int fd = open_entry(cache, digest, part);

	if (fd >= 0 && !cache_recognises(cache->dirfd, fd, &(struct cache_entry){ *digest, part }))
		return -ENOENT;
	return TAKE_FD(fd);
}

bool image_cache_has_part(const struct image_cache *cache, const struct digest *digest,
			  const char *part)
{
	AUTO_CLOSE int fd = open_own(cache, digest, part);

	return fd >= 0;
}

bool image_cache_has(const struct image_cache *cache, const struct digest *digest)
{
	return image_cache_has_part(cache, digest, NULL);
}

bool image_cache_touch(struct image_cache *cache, const struct digest *digest)
{
	AUTO_CLOSE int fd = open_entry(cache, digest, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fd != -ENOENT;
	if (cache_has_stamp(&status, digest) ||
	    (status.st_size <= QUICKLY_READ_BYTES &&
	     cache_made(cache->dirfd, fd, &(struct cache_entry){ *digest, NULL })))
		cache_stamp(fd, digest);
	return true;
}

void image_cache_sync(struct image_cache *cache, const struct digest *digests, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_CLOSE int fd = open_entry(cache, &digests[i], NULL);

		if (fd >= 0)
			fdatasync(fd);
	}
	fsync(cache->dirfd);
}

bool image_cache_reuse(struct image_cache *cache, const struct digest *digest, u64 size,
		       enum cache_access access)
{
	AUTO_CLOSE int fd = open_own(cache, digest, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || (u64)status.st_size != size)
		return false;
	cache_stamp(fd, digest);
	/* Neither a stamp nor a link to some other file is reason to let anybody read it. */
	if (access & ~cache_access_of(&status) && status.st_nlink == 1 &&
	    cache_made(cache->dirfd, fd, &(struct cache_entry){ *digest, NULL }))
		cache_grant(cache->dirfd, fd, access);
	return true;
}

static int create_part(int dirfd, const struct cache_entry *entry, int flags,
		       enum cache_access access)
{
	for (unsigned int variant = 0; variant < CACHE_VARIANTS; variant++) {
		struct cache_name name = cache_name_of(entry, variant);
		int fd = openat(dirfd, name.text, flags | O_EXCL | O_CLOEXEC, 0600);

		if (fd >= 0)
			cache_grant(dirfd, fd, access);
		if (fd >= 0 || errno != EEXIST)
			return fd < 0 ? -errno : fd;
	}
	return -EEXIST;
}

int image_cache_open_part(const struct image_cache *cache, const struct digest *digest,
			  const char *part, int flags, enum cache_access access)
{
	const struct cache_entry entry = { *digest, part };
	AUTO_CLOSE int fd = -1;

	if (!(flags & O_CREAT) || !cache || cache->dirfd < 0)
		return open_entry(cache, digest, part);
	flags = (flags & ~O_ACCMODE) | O_RDWR;
	fd = cache_open_entry(cache->dirfd, &entry, flags & ~O_CREAT);
	if (fd >= 0 && cache_made(cache->dirfd, fd, &entry))
		return TAKE_FD(fd);
	return create_part(cache->dirfd, &entry, flags, access);
}

static int get_variant(const struct image_cache *cache, const struct digest *digest,
		       unsigned int variant, struct blob *content)
{
	struct cache_name name = cache_name_of(&(struct cache_entry){ *digest, NULL }, variant);
	AUTO_CLOSE int fd = cache_open_file(cache->dirfd, name.text, O_RDONLY);
	AUTO_BLOB struct blob blob = { 0 };
	int ret = fd < 0 ? fd : blob_from_fd(&blob, fd, BLOB_STABLE);
	struct digest found;

	if (ret)
		return ret;
	found = digest_of(blob.data, blob.size);
	if (!digest_equal(&found, digest))
		return -EBADMSG;
	*content = blob_take(&blob);
	return 0;
}

int image_cache_get(const struct image_cache *cache, const struct digest *digest,
		    struct blob *content)
{
	int ret = -ENOENT;

	if (!cache || cache->dirfd < 0)
		return ret;
	for (unsigned int variant = 0; ret && variant < CACHE_VARIANTS; variant++) {
		int found = get_variant(cache, digest, variant, content);

		if (found != -ENOENT)
			ret = found;
	}
	return ret;
}

/* A conflict is a seal alone or, from an earlier release, an empty file. */
int image_cache_get_debug(const struct image_cache *cache, const struct digest *digest,
			  struct digest *debug)
{
	const struct cache_entry entry = { *digest, CACHE_DEBUG_PART };
	struct digest conflict = cache_seal_of(&entry, "", 0), found;
	AUTO_CLOSE int fd = open_entry(cache, digest, entry.part);
	ssize_t got;

	if (fd < 0)
		return fd;
	got = read(fd, &found, sizeof(found));
	if (got <= 0 || (got == sizeof(found) && digest_equal(&found, &conflict)))
		return -ENOTUNIQ;
	/* Such a link of an earlier release holds, though the debug file has left the cache. */
	if (lseek(fd, 0, SEEK_END) != sizeof(found) && !cache_made(cache->dirfd, fd, &entry))
		return -ENOENT;
	*debug = found;
	return 0;
}

/* Synced, since a lost conflict could mean wrong names. */
static int put_debug_part(struct image_cache *cache, const struct digest *digest, const void *data,
			  size_t size)
{
	return cache_write_entry(cache->dirfd, &(struct cache_entry){ *digest, CACHE_DEBUG_PART },
				 data, size, CACHE_SHARED, true);
}

int image_cache_distrust_debug(struct image_cache *cache, const struct digest *digest)
{
	return put_debug_part(cache, digest, "", 0);
}

int image_cache_set_debug(struct image_cache *cache, const struct digest *digest,
			  const struct digest *debug)
{
	struct digest known = { 0 };
	int ret = image_cache_get_debug(cache, digest, &known);

	/* Root may have left one that we cannot read. */
	if (ret == -ENOENT || ret == -EACCES || ret == -EBADMSG)
		return put_debug_part(cache, digest, debug, sizeof(*debug));
	if (ret || digest_equal(&known, debug))
		return ret;
	return image_cache_distrust_debug(cache, digest) ?: -ENOTUNIQ;
}
