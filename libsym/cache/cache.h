/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The image cache: SESSION_DIR/images, shared by every session under SESSION_DIR/samples.
 * It holds what reports need of each sampled image, under the digest of its content.
 *
 * A digest can also have named parts, such as "debug", which are dropped together with it. It
 * needs no image for that, so the digest of a process instance can hold its JIT data.
 * Any number of processes may use a cache at once. The folder may hold a user's files too, under
 * any name: none is changed, removed or counted. Functions return a negative errno on failure.
 */
#pragma once

#include <sys/stat.h>

#include "libsym/blob.h"
#include "libutil/digest.h"
#include "libutil/error.h"
#include "libutil/map.h"

struct image_cache;

/* With @create, makes the folder. Without, a missing folder is an empty cache. */
int image_cache_open(struct image_cache **cache, int session_dirfd, bool create,
		     struct error *error);
void image_cache_close(struct image_cache *cache);
DEFINE_CLEANUP(struct image_cache *, image_cache_close)

/* Whether the folder that is open is no longer the session's. */
bool image_cache_is_gone(const struct image_cache *cache, int session_dirfd);

/* Changes to the session's present folder, which it makes. Other threads may go on meanwhile. */
int image_cache_reopen(struct image_cache *cache, int session_dirfd, struct error *error);

/* A number that changes when a file enters or leaves the folder, unless within one clock tick. */
u64 image_cache_stamp(const struct image_cache *cache);

/* The most that one more file may take. */
u64 image_cache_room(const struct image_cache *cache);

/* Saves an image that is in memory, such as the vdso. Sets @digest even if saving fails. */
int image_cache_put(struct image_cache *cache, const void *data, size_t size,
		    struct digest *digest);

bool image_cache_has(const struct image_cache *cache, const struct digest *digest);
bool image_cache_has_part(const struct image_cache *cache, const struct digest *digest,
			  const char *part);

/* Makes the image count as used now. False if it is not there. */
bool image_cache_touch(struct image_cache *cache, const struct digest *digest);

/*
 * Makes these images, and every name in the cache, survive a power cut. What a cut leaves of a
 * file that was not synced is never taken for an image.
 */
void image_cache_sync(struct image_cache *cache, const struct digest *digests, size_t count);

/* A function of the kernel or of a module. */
struct listed_symbol {
	u64 offset;
	u64 size;
	const char *name;
	bool global; /* among aliases, a global name is preferred */
};

/* Saves a symbol list as an image, sorting @symbols. Sets @digest even if saving fails. */
int image_cache_put_symbols(struct image_cache *cache, struct listed_symbol *symbols, size_t count,
			    struct digest *digest);

/* Who may read a file of the cache. The & of two is the narrower. */
enum cache_access {
	CACHE_PRIVATE = 0, /* the recorder's user */
	CACHE_CALLER = 1,  /* the caller of sudo, if the folder is theirs; else private */
	CACHE_SHARED = 3,  /* whoever may read the sessions */
};

/* The access for what is derived from a file that only @owner is known to be able to read. */
enum cache_access cache_access_of_owner(uid_t owner);

/* The access that a file of the cache was given. */
enum cache_access cache_access_of(const struct stat *status);

/*
 * Saves the @size bytes of @fd, which the caller found to have @digest: -ESTALE if they no longer
 * do, -ENOSPC if they would take more than half of the free space. The copy is synced.
 */
int image_cache_put_file(struct image_cache *cache, int fd, u64 size, const struct digest *digest,
			 enum cache_access access);

/* Whether the image is there in full. If so, it counts as used now, and gains @access. */
bool image_cache_reuse(struct image_cache *cache, const struct digest *digest, u64 size,
		       enum cache_access access);

/* The image's content. -EBADMSG if that does not have the digest. */
int image_cache_get(const struct image_cache *cache, const struct digest *digest,
		    struct blob *content);

/*
 * Creates or replaces a part, atomically; with a NULL @part, the image. Only a kind of part that
 * libsym/cache/proof.c can recognise is ever replaced or removed.
 */
int image_cache_put_part(struct image_cache *cache, const struct digest *digest, const char *part,
			 const void *data, size_t size, enum cache_access access);

/*
 * Returns a descriptor for a part. @flags are O_RDONLY or, for a part that grows, have O_CREAT and
 * O_APPEND; @access applies if that creates it.
 */
int image_cache_open_part(const struct image_cache *cache, const struct digest *digest,
			  const char *part, int flags, enum cache_access access);

/*
 * Writes back, and syncs, the bytes of a file that has left the cache. -EBADMSG if they are no
 * longer what the cache wrote.
 */
int image_cache_restore(struct image_cache *cache, const struct digest *digest, const char *part,
			const void *data, size_t size, enum cache_access access);

/* If the growing part @fd has left the cache, copies it back, and turns @fd to the copy. */
int image_cache_keep_part(struct image_cache *cache, const struct digest *digest, const char *part,
			  int fd);

/* The parts that libsym itself reads and writes. */
#define CACHE_DEBUG_PART "debug" /* holds the debug file's digest, or notes a conflict */
#define CACHE_EXEC_PART "jit-exec"
#define CACHE_NAMES_PART "names" /* stands in for the image: see libsym/cache/skeleton.h */

/*
 * Notes that the image @debug is the separate debug file of @digest. If another one was noted
 * before, nothing tells which names are right: from then on both functions fail with -ENOTUNIQ.
 */
int image_cache_set_debug(struct image_cache *cache, const struct digest *digest,
			  const struct digest *debug);
int image_cache_get_debug(const struct image_cache *cache, const struct digest *digest,
			  struct digest *debug);

/* Notes such a conflict that another cache has met. */
int image_cache_distrust_debug(struct image_cache *cache, const struct digest *digest);

/* Digests by a key that stands for a file's state, so that a known file need not be read again. */
int image_cache_remember(struct image_cache *cache, const struct digest *key,
			 const struct digest *digest);
/* The same, and notes where the file is: while it stays as it is, its copy is CACHE_HANDY. */
int image_cache_remember_file(struct image_cache *cache, const struct digest *key,
			      const struct digest *digest, int fd);
bool image_cache_recall(const struct image_cache *cache, const struct digest *key,
			struct digest *digest);

/* A file counts as a multiple of this. */
#define CACHE_BLOCK_SIZE 4096

u64 image_cache_size(struct image_cache *cache);

/* The least goes first. */
enum cache_worth {
	CACHE_UNNEEDED,
	CACHE_HANDY,	    /* it only saves the next recording some work */
	CACHE_NAMES_NEEDED, /* the rest stays only for as long as it is handy */
	CACHE_NEEDED,
	CACHE_IRREPLACEABLE, /* no file on the machine could stand in for it */
	CACHE_WORTH_MASK = 7,
	CACHE_LASTING = 8, /* a flag: dropping old samples would not make it unneeded */
};

/* Notes in @needed that the digest is worth that much, or more. */
int image_cache_mark(struct map *needed, const struct digest *digest, enum cache_worth worth);

struct cache_pruning {
	struct map *needed; /* their debug files are too; NULL if any digest may be needed */
	u64 spared_ns;	    /* what was used since then, by CLOCK_REALTIME, counts as needed */
	u64 limit;
	u64 handy_bytes; /* of unneeded copies may stay, while their files are unchanged */

	/* Saves the names of a copy, or fails with -ENOEXEC if it has none. NULL keeps all copies.
	 */
	int (*save_names)(struct image_cache *cache, const struct digest *digest, int fd,
			  enum cache_access access);

	/* Called before a digest loses files. May be NULL. */
	void (*removing)(void *context, const struct digest *digest);
	void *context;

	size_t evicted;	   /* how many needed copies gave way to their names */
	u64 bytes;	   /* what is left */
	u64 lasting_bytes; /* of that, what is CACHE_LASTING */
};

/*
 * Drops the digests that are not needed. Then, until the cache is within the limit, drops what is
 * handy and cuts needed copies down to their names: by worth, and the least recently recorded
 * first. Needed names stay, whatever the limit.
 */
int image_cache_prune(struct image_cache *cache, struct cache_pruning *pruning);
