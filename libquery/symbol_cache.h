/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The symbols of the offsets that were resolved in one image. A report asks once for each frame of
 * each epoch, so what counts is cache misses: one small answer is kept for all the offsets of a
 * function, beside those of its neighbours.
 */
#pragma once

#include "libquery/profile.h"

struct address_range {
	const struct profile_symbol *symbol;
	u16 first, last; /* within its window */
	u32 frame;	 /* the symbol's as an outermost one, in the profile's frames; or 0 */
};

/* A zeroed one is empty. */
struct addresses {
	struct address_window *windows;
	unsigned int bits; /* of their number */
	size_t used;
	/* The last answer: a sealed epoch lists siblings by offset. */
	struct address_range *range;
	u64 start, size;
};

/* The range of the last answer, if it holds @offset; else NULL. */
static inline struct address_range *addresses_recent(const struct addresses *addresses, u64 offset)
{
	return offset - addresses->start < addresses->size ? addresses->range : NULL;
}

struct address_range *addresses_search(struct addresses *addresses, u64 offset);

/* NULL if @offset is not known yet. */
static inline const struct profile_symbol *addresses_find(struct addresses *addresses, u64 offset)
{
	const struct address_range *range =
		addresses_recent(addresses, offset) ?: addresses_search(addresses, offset);

	return range ? range->symbol : NULL;
}

/* Keeps what lies near @offset, which is not known yet, of the range that holds it. Or -ENOMEM. */
int addresses_add(struct addresses *addresses, u64 offset, u64 start, u64 size,
		  const struct profile_symbol *symbol);

void addresses_forget_frames(struct addresses *addresses);
void addresses_clear(struct addresses *addresses);
