// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts back files that have left the image cache, from what their users still hold. */
#include "libsym/cache/layout.h"
#include "libutil/file.h"

/* @data may be a mapping of a file that has been cut short, so only the kernel reads it. */
static int write_back(struct cache_draft *draft, int dirfd, const struct cache_entry *entry,
		      const void *data, size_t size)
{
	int ret = cache_draft_begin(draft, dirfd, size);

	if (!ret)
		ret = write_all(draft->fd, data, size);
	if (ret)
		return ret == -EFAULT ? -EBADMSG : ret;
	if (!cache_made(dirfd, draft->fd, entry))
		return -EBADMSG;
	return fsync(draft->fd) ? -errno : 0;
}

int image_cache_restore(struct image_cache *cache, const struct digest *digest, const char *part,
			const void *data, size_t size, enum cache_access access)
{
	const struct cache_entry entry = { *digest, part };
	AUTO_DRAFT struct cache_draft draft = { .fd = -1 };
	int ret = write_back(&draft, cache->dirfd, &entry, data, size);

	return ret ?: cache_draft_publish(&draft, &entry, access);
}

static bool is_in_place(int dirfd, const struct cache_entry *entry, const struct stat *file)
{
	for (unsigned int variant = 0; variant < CACHE_VARIANTS; variant++) {
		struct cache_name name = cache_name_of(entry, variant);
		struct stat named;

		if (!fstatat(dirfd, name.text, &named, AT_SYMLINK_NOFOLLOW) &&
		    named.st_dev == file->st_dev && named.st_ino == file->st_ino)
			return true;
	}
	return false;
}

int image_cache_keep_part(struct image_cache *cache, const struct digest *digest, const char *part,
			  int fd)
{
	const struct cache_entry entry = { *digest, part };
	AUTO_DRAFT struct cache_draft draft = { .fd = -1 };
	AUTO_BLOB struct blob content = { 0 };
	struct stat status;
	int ret;

	if (fstat(fd, &status))
		return -errno;
	if (is_in_place(cache->dirfd, &entry, &status))
		return 0;
	ret = blob_from_fd(&content, fd, BLOB_STABLE);
	if (!ret)
		ret = write_back(&draft, cache->dirfd, &entry, content.data, content.size);
	if (!ret)
		ret = cache_draft_publish(&draft, &entry, cache_access_of(&status));
	if (ret)
		return ret;
	return fcntl(draft.fd, F_SETFL, O_APPEND) || dup3(draft.fd, fd, O_CLOEXEC) < 0 ? -errno : 0;
}
