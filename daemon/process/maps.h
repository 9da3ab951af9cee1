/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The executable mappings of an address space. NULL is an empty one. A fork shares them at no cost,
 * and a change copies only O(log n) nodes.
 */
#pragma once

#include "daemon/process/file_images.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_VDSO,
	MAPPING_ANON,
	MAPPING_HEAP,
	MAPPING_STACK,
};

/* Programs put a copy of their code on anonymous pages at the same address, to have huge pages. */
enum mapping_copy {
	COPY_NONE,
	COPY_ASSUMED, /* the pages are anonymous, and have not been compared with the file */
	COPY_ACCEPTED,
};

struct mapping {
	u64 start, end;
	u64 bias;    /* an address plus this is its offset in the image */
	u64 time_ns; /* it says nothing of earlier samples */
	u64 gone_ns; /* nor of those after this, when it was found to be gone; or 0 */
	enum mapping_kind kind;
	enum mapping_copy copy;
	struct mapped_file *file; /* or NULL */
};

struct maps;

struct maps *maps_share(struct maps *maps);
void maps_clear(struct maps **maps);

/* Replaces what it overlaps, and takes its own reference to the file. -ENOMEM empties @maps. */
int maps_insert(struct maps **maps, const struct mapping *mapping);

/* Takes linear time. */
size_t maps_count(const struct maps *maps);

/* NULL if there is none. It lasts until @maps is changed. */
const struct mapping *maps_find(const struct maps *maps, u64 address);

/* The same for the first mapping that ends above @address. */
const struct mapping *maps_next(const struct maps *maps, u64 address);
