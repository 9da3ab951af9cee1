/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwind tables, as the image cache keeps them. */
#pragma once

#include "daemon/mapped_image.h"
#include "libsym/cache/cache.h"
#include "uapi/unwind.h"

#define TABLE_PART_OF(version) "unwind-" #version
#define TABLE_PART_AT(version) TABLE_PART_OF(version)
#define TABLE_PART TABLE_PART_AT(OP_UNWIND_VERSION)

bool table_is_cached(const struct image_cache *cache, const struct digest *digest);

/*
 * The table that a worker job with table_only made, checked. It is empty for a file that is not
 * ELF, whose code is walked like a JIT compiler's. -ENOENT if there is none.
 */
int table_load(const struct image_cache *cache, const struct digest *digest, struct blob *table);

/* It is not synced, since stacks are truncated until it is there; a torn one fails to load. */
int table_save(struct image_cache *cache, const struct digest *digest, const struct blob *table,
	       enum cache_access access);

/* Compiles it here and now: the kernel is trusted, and a vdso is small. */
int table_of_vdso(const struct image_cache *cache, const struct image *vdso, struct blob *table);
