// SPDX-License-Identifier: GPL-2.0-or-later
/* The keys, by which the image cache knows a file without reading it. Losing one costs only that.
 */
#include "libsym/cache/layout.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/vec.h"

#define KEYS_FOLDER "keys"

/* It is of use on this machine only, so it has the machine's byte order. */
struct cache_origin {
	u64 inode, size, mtime_ns;
	char path[PATH_MAX]; /* stored up to its NUL; "" if it is not to be looked at */
};

struct key {
	struct digest digest;
	struct cache_origin origin;
};

#define KEY_HEAD_SIZE offsetof(struct key, origin.path)

_Static_assert(sizeof(struct key) + sizeof(struct digest) <= CACHE_MAX_SEALED, "a key is sealed");

struct kept_key {
	u64 made_ns;
	struct digest key;
	unsigned int variant;
};

/* Another file system may be a server's, and keep whoever looks there waiting for ever. */
static bool is_near(const struct image_cache *cache, const struct stat *file)
{
	struct stat other;

	return (!fstat(cache->dirfd, &other) && other.st_dev == file->st_dev) ||
	       (!stat("/", &other) && other.st_dev == file->st_dev);
}

static void describe(struct cache_origin *origin, const struct image_cache *cache, int fd)
{
	struct stat file;
	char link[32];

	if (fstat(fd, &file) || !is_near(cache, &file))
		return;
	origin->inode = file.st_ino;
	origin->size = file.st_size;
	origin->mtime_ns = timespec_ns(file.st_mtim);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, origin->path, sizeof(origin->path) - 1) < 0)
		origin->path[0] = '\0';
}

bool cache_origin_is_intact(const struct cache_origin *origin)
{
	struct stat file;

	return origin->path[0] == '/' && !lstat(origin->path, &file) &&
	       file.st_ino == origin->inode && (u64)file.st_size == origin->size &&
	       timespec_ns(file.st_mtim) == origin->mtime_ns;
}

int image_cache_remember_file(struct image_cache *cache, const struct digest *key,
			      const struct digest *digest, int fd)
{
	AUTO_CLOSE int folder = cache_make_folder(cache->dirfd, KEYS_FOLDER, 0700);
	struct key content = { .digest = *digest };

	if (folder < 0)
		return folder;
	describe(&content.origin, cache, fd);
	return cache_write_entry(folder, &(struct cache_entry){ *key, CACHE_KEY_PART }, &content,
				 KEY_HEAD_SIZE + strlen(content.origin.path) + 1, CACHE_SHARED,
				 false);
}

int image_cache_remember(struct image_cache *cache, const struct digest *key,
			 const struct digest *digest)
{
	return image_cache_remember_file(cache, key, digest, -1);
}

static bool read_key(int folder, int fd, const struct cache_entry *entry, struct key *key)
{
	*key = (struct key){ 0 };
	return fd >= 0 && cache_made(folder, fd, entry) &&
	       pread(fd, key, sizeof(*key) - 1, 0) > (ssize_t)KEY_HEAD_SIZE;
}

bool image_cache_recall(const struct image_cache *cache, const struct digest *key,
			struct digest *digest)
{
	AUTO_CLOSE int folder =
		openat(cache->dirfd, KEYS_FOLDER, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const struct cache_entry entry = { *key, CACHE_KEY_PART };
	AUTO_CLOSE int fd = cache_open_entry(folder, &entry, O_RDONLY);
	struct key content;

	if (!read_key(folder, fd, &entry, &content))
		return false;
	*digest = content.digest;
	return true;
}

/* An earlier release's key is a link that leads nowhere, from one digest to another. */
static void remove_if_old_key(int folder, const char *name)
{
	char target[DIGEST_HEX_SIZE + 1] = "";
	struct digest digest;

	if (readlinkat(folder, name, target, DIGEST_HEX_SIZE) == DIGEST_HEX_SIZE - 1 &&
	    cache_parse_digest(target, &digest) && faccessat(folder, name, F_OK, 0))
		unlinkat(folder, name, 0);
}

/* False for anything but a key. */
static bool open_key(int folder, const char *name, struct key *key, struct kept_key *kept)
{
	const char *variant = strchr(name, '~');
	struct cache_entry entry;
	struct cache_name parsed;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	cache_remove_if_abandoned(folder, name);
	snprintf(parsed.text, sizeof(parsed.text), "%s", name);
	if (!cache_parse_name(&parsed, &entry))
		return false;
	if (!entry.part && !variant)
		remove_if_old_key(folder, name);
	if (!entry.part || strcmp(entry.part, CACHE_KEY_PART) != 0)
		return false;
	fd = cache_open_file(folder, name, O_RDONLY);
	if (!read_key(folder, fd, &entry, key) || fstat(fd, &status))
		return false;
	*kept = (struct kept_key){ timespec_ns(status.st_mtim), entry.digest,
				   variant ? variant[1] - '0' : 0 };
	return true;
}

static void remove_key(int folder, const struct kept_key *kept)
{
	struct cache_name name =
		cache_name_of(&(struct cache_entry){ kept->key, CACHE_KEY_PART }, kept->variant);

	unlinkat(folder, name.text, 0);
}

static int newest_first(const void *left, const void *right)
{
	const struct kept_key *a = left, *b = right;

	return (a->made_ns < b->made_ns) - (a->made_ns > b->made_ns);
}

size_t cache_sift_keys(const struct image_cache *cache, cache_key_fn *keep, void *context,
		       size_t most)
{
	AUTO_CLOSEDIR DIR *folder = opendir_at(cache->dirfd, KEYS_FOLDER);
	VEC(struct kept_key) keys = { 0 };
	size_t count;

	for (struct dirent *file; folder && (file = readdir(folder));) {
		struct kept_key kept;
		struct key key;

		if (!open_key(dirfd(folder), file->d_name, &key, &kept))
			continue;
		if (!keep(context, &key.digest, &key.origin) || vec_push(&keys, kept))
			remove_key(dirfd(folder), &kept);
	}
	count = keys.count;
	if (keys.items && count > most) {
		qsort(keys.items, count, sizeof(*keys.items), newest_first);
		while (count > most)
			remove_key(dirfd(folder), &keys.items[--count]);
	}
	vec_free(&keys);
	return count;
}
