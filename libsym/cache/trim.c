// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides what leaves the image cache, and removes it. */
#include <sys/file.h>

#include "libsym/cache/layout.h"
#include "libutil/clock.h"
#include "libutil/file.h"

/* A file gets a new key whenever it is touched. */
#define SPARE_KEYS 64
#define MAX_KEYS 65536

struct prune {
	struct image_cache *cache;
	struct cache_pruning *asked;
	struct map items;
	VEC(struct cache_item *) order;
};

static void prune_free(struct prune *prune)
{
	cache_list_free(&prune->items);
	vec_free(&prune->order);
}

static unsigned int mark_of(const struct map *needed, const struct digest *digest)
{
	return (uintptr_t)map_get(needed, digest, sizeof(*digest));
}

int image_cache_mark(struct map *needed, const struct digest *digest, enum cache_worth worth)
{
	unsigned int earlier = mark_of(needed, digest);
	unsigned int mark = MAX(earlier & CACHE_WORTH_MASK, (unsigned int)worth & CACHE_WORTH_MASK);

	mark |= (earlier | worth) & CACHE_LASTING;
	if (mark == earlier)
		return 0;
	return map_put(needed, digest, sizeof(*digest), (void *)(uintptr_t)mark);
}

static struct cache_item *item_of(const struct prune *prune, const struct digest *digest)
{
	return map_get(&prune->items, digest, sizeof(*digest));
}

static struct cache_item *debug_item_of(const struct prune *prune, const struct cache_item *item)
{
	struct digest debug;

	if (item->files.count < 2 || image_cache_get_debug(prune->cache, &item->digest, &debug))
		return NULL;
	return item_of(prune, &debug);
}

static void appraise(const struct prune *prune, struct cache_item *item)
{
	const struct cache_pruning *asked = prune->asked;
	unsigned int mark = CACHE_NEEDED | CACHE_LASTING;

	if (asked->needed)
		mark = mark_of(asked->needed, &item->digest);
	item->worth = mark & CACHE_WORTH_MASK;
	item->lasting = mark & CACHE_LASTING;
	if (item->worth < CACHE_NEEDED && item->used_ns >= asked->spared_ns) {
		item->worth = CACHE_NEEDED;
		item->lasting = true;
	}
}

static bool note_origin(void *prune, const struct digest *digest, const struct cache_origin *origin)
{
	struct cache_item *item = item_of(prune, digest);

	if (item && item->worth < CACHE_NEEDED && !item->intact)
		item->intact = cache_origin_is_intact(origin);
	return true;
}

static int by_worth_then_use(const void *left, const void *right)
{
	const struct cache_item *a = *(struct cache_item *const *)left;
	const struct cache_item *b = *(struct cache_item *const *)right;

	if (a->worth != b->worth)
		return a->worth < b->worth ? -1 : 1;
	if (a->used_ns != b->used_ns)
		return a->used_ns < b->used_ns ? -1 : 1;
	return memcmp(&a->digest, &b->digest, sizeof(a->digest));
}

static void sort(struct prune *prune)
{
	if (prune->order.items)
		qsort(prune->order.items, prune->order.count, sizeof(void *), by_worth_then_use);
}

/* The most recently recorded first. */
static void choose_handy(struct prune *prune)
{
	u64 room = prune->asked->handy_bytes;

	for (size_t i = prune->order.count; i--;) {
		struct cache_item *item = prune->order.items[i], *debug;
		u64 bytes;

		if (item->worth || !item->intact)
			continue;
		debug = debug_item_of(prune, item);
		bytes = item->bytes + (debug ? debug->bytes : 0);
		if (bytes > room)
			continue;
		room -= bytes;
		item->worth = CACHE_HANDY;
	}
}

static void share_with_debug_file(const struct prune *prune, const struct cache_item *item)
{
	struct cache_item *debug = item->worth ? debug_item_of(prune, item) : NULL;

	if (!debug)
		return;
	debug->worth = MAX(debug->worth, item->worth);
	debug->used_ns = MAX(debug->used_ns, item->used_ns);
	debug->lasting |= item->lasting;
	debug->intact |= item->intact;
}

static int survey(struct prune *prune)
{
	int ret = cache_list(prune->cache, &prune->items);

	if (ret)
		return ret;
	map_for_each(entry, &prune->items) {
		struct cache_item *item = entry->value;

		if (vec_push(&prune->order, item)) /* NOLINT(bugprone-sizeof-expression) */
			return -ENOMEM;
		appraise(prune, item);
		prune->asked->bytes += item->bytes;
	}
	prune->asked->bytes +=
		(u64)cache_sift_keys(prune->cache, note_origin, prune, SIZE_MAX) * CACHE_BLOCK_SIZE;
	sort(prune);
	choose_handy(prune);
	vec_for_each(item, &prune->order)
		share_with_debug_file(prune, *item);
	sort(prune);
	return 0;
}

static void remove_file(struct prune *prune, struct cache_item *item, struct cache_file *file)
{
	int dirfd = prune->cache->dirfd;
	AUTO_CLOSE int fd = cache_open_file(dirfd, file->name, O_RDONLY);
	bool ours = fd >= 0;

	/* A part was judged by its content when it was listed, but a copy only by its stamp. */
	if (ours && file->role == CACHE_COPY)
		ours = cache_made(dirfd, fd, &(struct cache_entry){ item->digest, NULL });
	if (ours && unlinkat(dirfd, file->name, 0))
		return;
	item->bytes -= file->bytes;
	prune->asked->bytes -= TAKE_AND_SET(file->bytes, 0);
}

static void announce(const struct prune *prune, const struct cache_item *item)
{
	if (prune->asked->removing)
		prune->asked->removing(prune->asked->context, &item->digest);
}

/* A copy that was used again since it was listed is needed after all. */
static bool is_in_use(const struct prune *prune, const struct cache_item *item)
{
	struct stat status;

	vec_for_each(file, &item->files)
		if (!fstatat(prune->cache->dirfd, file->name, &status, AT_SYMLINK_NOFOLLOW) &&
		    timespec_ns(status.st_mtim) > item->used_ns)
			return true;
	return false;
}

static void drop(struct prune *prune, struct cache_item *item)
{
	if (is_in_use(prune, item))
		return;
	announce(prune, item);
	vec_for_each(file, &item->files)
		remove_file(prune, item, file);
}

static struct cache_file *file_of(const struct cache_item *item, unsigned int role)
{
	vec_for_each(file, &item->files)
		if (file->role == role)
			return file;
	return NULL;
}

static int save_names(struct prune *prune, struct cache_item *item, const struct cache_file *copy)
{
	const struct cache_entry image = { item->digest, NULL },
				 names = { item->digest, CACHE_NAMES_PART };
	int dirfd = prune->cache->dirfd;
	AUTO_CLOSE int fd = cache_open_file(dirfd, copy->name, O_RDONLY);
	AUTO_CLOSE int saved = -1;
	struct stat status;
	int ret;

	if (!prune->asked->save_names || fd < 0 || fstat(fd, &status) ||
	    !cache_made(dirfd, fd, &image))
		return -EBADMSG;
	ret = prune->asked->save_names(prune->cache, &item->digest, fd, cache_access_of(&status));
	if (ret)
		return ret;
	/* Their name must be on the disk before the copy's leaves it. */
	fsync(dirfd);
	saved = cache_open_entry(dirfd, &names, O_RDONLY);
	if (saved < 0 || fstat(saved, &status))
		return -EIO;
	item->bytes += ALIGN_UP((u64)status.st_size, CACHE_BLOCK_SIZE);
	prune->asked->bytes += ALIGN_UP((u64)status.st_size, CACHE_BLOCK_SIZE);
	return 0;
}

/* Leaves what gives names. */
static void cut_down(struct prune *prune, struct cache_item *item)
{
	const struct cache_file *copy = file_of(item, CACHE_COPY);
	int ret = 0;

	if (copy && !file_of(item, CACHE_NAMES))
		ret = save_names(prune, item, copy);
	if (ret && ret != -ENOEXEC)
		return;
	if (copy)
		announce(prune, item);
	vec_for_each(file, &item->files)
		if (file->role == CACHE_COPY || file->role == CACHE_TABLE)
			remove_file(prune, item, file);
	prune->asked->evicted += copy && item->worth >= CACHE_NEEDED;
}

static void shrink(struct prune *prune, struct cache_item *item)
{
	bool over = prune->asked->bytes > prune->asked->limit;

	switch (item->worth) {
	case CACHE_UNNEEDED:
		drop(prune, item);
		break;
	case CACHE_HANDY:
		if (over)
			drop(prune, item);
		break;
	case CACHE_NAMES_NEEDED:
		if (over || !item->intact)
			cut_down(prune, item);
		break;
	default:
		if (over)
			cut_down(prune, item);
	}
}

/* A key may have come with its copy since the listing. */
static bool leads_somewhere(void *context, const struct digest *digest,
			    const struct cache_origin *origin UNUSED)
{
	const struct prune *prune = context;
	const struct cache_item *item = item_of(prune, digest);

	return item ? item->bytes : image_cache_has(prune->cache, digest);
}

static void settle_accounts(struct prune *prune)
{
	size_t most = MIN(2 * prune->order.count + SPARE_KEYS, MAX_KEYS);
	struct cache_pruning *asked = prune->asked;

	asked->bytes =
		(u64)cache_sift_keys(prune->cache, leads_somewhere, prune, most) * CACHE_BLOCK_SIZE;
	vec_for_each(item, &prune->order) {
		asked->bytes += (*item)->bytes;
		if ((*item)->lasting)
			asked->lasting_bytes += (*item)->bytes + CACHE_BLOCK_SIZE;
	}
	asked->lasting_bytes = MIN(asked->lasting_bytes, asked->bytes);
}

int image_cache_prune(struct image_cache *cache, struct cache_pruning *pruning)
{
	AUTO_CLOSE int lock = openat(cache->dirfd, ".", O_RDONLY | O_CLOEXEC);
	CLEANUP(prune_free) struct prune prune = { .cache = cache, .asked = pruning };
	int ret;

	pruning->bytes = pruning->lasting_bytes = 0;
	if (lock < 0)
		return -errno;
	/* Two at once would each drop the excess. */
	if (flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return -EBUSY;
	ret = survey(&prune);
	if (ret)
		return ret;
	vec_for_each(item, &prune.order)
		shrink(&prune, *item);
	settle_accounts(&prune);
	return 0;
}
