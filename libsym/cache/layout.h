/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The image cache's folder, for the files that implement libsym/cache/cache.h. */
#pragma once

#include <limits.h>

#include "libsym/cache/cache.h"
#include "libutil/vec.h"

#define CACHE_FOLDER "images"
#define CACHE_NAMES_MAGIC "OPNAMES1"

/* Where a file that is not ours has an entry's name, the entry is NAME~1, and so on. */
#define CACHE_VARIANTS 4

struct image_cache {
	int dirfd; /* -1 if there is no folder */
};

/* An image, a part or a key. */
struct cache_entry {
	struct digest digest;
	const char *part; /* NULL for the image */
};

struct cache_name {
	char text[NAME_MAX + 1];
};

/* cache_name.c */

struct cache_name cache_name_of(const struct cache_entry *entry, unsigned int variant);

/* Parses the digest that @text begins with. */
bool cache_parse_digest(const char *text, struct digest *digest);

/* False unless cache_name_of() could have made it. The part is left in @name, which is cut. */
bool cache_parse_name(struct cache_name *name, struct cache_entry *entry);

/* Opens a regular file, through no link. */
int cache_open_file(int dirfd, const char *name, int flags);

/* Opens the variant that holds the entry or, failing that, a file that only has its name. */
int cache_open_entry(int dirfd, const struct cache_entry *entry, int flags);

/* cache_proof.c */

/* Whether the content shows that the cache made the file. For an image, that means reading it. */
bool cache_made(int dirfd, int fd, const struct cache_entry *entry);

/* The same, but an image with a stamp is taken on trust. Not enough to remove or replace it. */
bool cache_recognises(int dirfd, int fd, const struct cache_entry *entry);

/* Gives an image the last second as its time, with a fraction that any write would undo. */
void cache_stamp(int fd, const struct digest *digest);
bool cache_has_stamp(const struct stat *status, const struct digest *digest);

/* Whether this kind of part ends in a seal, having nothing else to be recognised by. */
bool cache_is_sealed(const char *part);
struct digest cache_seal_of(const struct cache_entry *entry, const void *data, size_t size);

/* cache_draft.c */

/* A file that is being written. Begin with @fd at -1. */
struct cache_draft {
	int dirfd, fd;
	struct cache_name name; /* "" while it has none */
};

int cache_draft_begin(struct cache_draft *draft, int dirfd, u64 size);

/* The descriptor stays open. -EEXIST if others' files have all the entry's names. */
int cache_draft_publish(struct cache_draft *draft, const struct cache_entry *entry,
			enum cache_access access);
void cache_draft_end(struct cache_draft *draft);
#define AUTO_DRAFT CLEANUP(cache_draft_end)

/* Writes, seals and publishes in one call. */
int cache_write_entry(int dirfd, const struct cache_entry *entry, const void *data, size_t size,
		      enum cache_access access, bool durable);

/* Removes the file if it is the draft of a writer that died. */
void cache_remove_if_abandoned(int dirfd, const char *name);

/* cache_access.c */

/* Sets the mode and the owner of a file in the folder @dirfd. */
int cache_grant(int dirfd, int fd, enum cache_access access);

/* Opens a folder through no link, after making it if it is missing. */
int cache_make_folder(int dirfd, const char *name, mode_t mode);

/* cache_keys.c */

#define CACHE_KEY_PART "key"
#define CACHE_MAX_SEALED (PATH_MAX + 128)

/* Says whether to keep a key to @digest. */
struct cache_origin;
typedef bool cache_key_fn(void *context, const struct digest *digest,
			  const struct cache_origin *origin);

/* Removes the keys that @keep refuses, and the oldest beyond @most. Returns how many are left. */
size_t cache_sift_keys(const struct image_cache *cache, cache_key_fn *keep, void *context,
		       size_t most);

/* Whether the file that was read is still in its place, unchanged. */
bool cache_origin_is_intact(const struct cache_origin *origin);

/* cache_list.c */

struct cache_file {
	char *name;
	u64 bytes;
	enum {
		CACHE_COPY,
		CACHE_TABLE, /* of no use to reports, and made again when it is missed */
		CACHE_NAMES,
		CACHE_OTHER,
	} role;
};

/* All the files of one digest. */
struct cache_item {
	struct digest digest;
	VEC(struct cache_file) files;
	u64 bytes;
	u64 used_ns;
	enum cache_worth worth;
	bool lasting;
	bool intact; /* the file that it is a copy of */
};

/* Fills @items, by digest, with the files that the cache made. Removes abandoned drafts. */
int cache_list(const struct image_cache *cache, struct map *items);
void cache_list_free(struct map *items);
