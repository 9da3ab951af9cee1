// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Offsets are cut into windows, each with a sorted array of ranges that do not overlap. Windows
 * are hashed by their number, with linear probing, in a table that is at most half full.
 */
#include "libquery/symbol_cache.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* The size of a window bounds the cost of an insertion. */
#define WINDOW_BITS 16
#define WINDOW_SIZE (1U << WINDOW_BITS)
#define FETCH_RANGES 128

struct address_window {
	u64 number;
	VEC(struct address_range) ranges; /* none in a free slot */
};

/* That window, else the free slot where it belongs. */
static struct address_window *window_of(const struct addresses *addresses, u64 number)
{
	size_t index = number * GOLDEN_RATIO >> (64 - addresses->bits);

	while (addresses->windows[index].number != number && addresses->windows[index].ranges.count)
		index = (index + 1) & (((size_t)1 << addresses->bits) - 1);
	return &addresses->windows[index];
}

static size_t nr_slots(const struct addresses *addresses)
{
	return addresses->windows ? (size_t)1 << addresses->bits : 0;
}

static int grow(struct addresses *addresses)
{
	struct addresses larger = { .bits = MAX(3, addresses->bits + 1), .used = addresses->used };

	larger.windows = calloc((size_t)1 << larger.bits, sizeof(*larger.windows));
	if (!larger.windows)
		return -ENOMEM;
	for (size_t i = 0; i < nr_slots(addresses); i++)
		if (addresses->windows[i].ranges.count)
			*window_of(&larger, addresses->windows[i].number) = addresses->windows[i];
	free(addresses->windows);
	*addresses = larger;
	return 0;
}

/* The last range that starts at or below @at, else the first. Its steps need no branch. */
static struct address_range *nearest(const struct address_window *window, u16 at)
{
	struct address_range *range = window->ranges.items;

	for (size_t count = window->ranges.count; count > 1; count -= count / 2)
		range += range[count / 2].first <= at ? count / 2 : 0;
	return range;
}

/* @range lies in the same window as @offset. */
static void remember(struct addresses *addresses, u64 offset, struct address_range *range)
{
	addresses->range = range;
	addresses->start = offset - offset % WINDOW_SIZE + range->first;
	addresses->size = range->last - range->first + 1;
}

struct address_range *addresses_search(struct addresses *addresses, u64 offset)
{
	const struct address_window *window =
		addresses->windows ? window_of(addresses, offset >> WINDOW_BITS) : NULL;

	if (!window || !window->ranges.count)
		return NULL;
	/* Most of a window will be asked for, so its cache misses may as well overlap. */
	if ((offset ^ addresses->start) >> WINDOW_BITS && offset - addresses->start < WINDOW_SIZE)
		for (size_t i = 0; i < MIN(window->ranges.count, FETCH_RANGES);
		     i += CACHE_LINE / sizeof(struct address_range))
			__builtin_prefetch(&window->ranges.items[i]);
	remember(addresses, offset, nearest(window, offset % WINDOW_SIZE));
	return addresses_recent(addresses, offset);
}

/* Cuts @range to the gap that holds @at. There is room for it. */
static struct address_range *insert(struct address_window *window, u16 at,
				    struct address_range range)
{
	struct address_range *ranges = window->ranges.items;
	size_t index = 0;

	if (window->ranges.count && ranges[0].first <= at) {
		index = nearest(window, at) - ranges + 1;
		range.first = MAX(range.first, ranges[index - 1].last + 1);
	}
	if (index < window->ranges.count)
		range.last = MIN(range.last, ranges[index].first - 1);
	memmove(&ranges[index + 1], &ranges[index], (window->ranges.count - index) * sizeof(range));
	ranges[index] = range;
	window->ranges.count++;
	return &ranges[index];
}

int addresses_add(struct addresses *addresses, u64 offset, u64 start, u64 size,
		  const struct profile_symbol *symbol)
{
	u16 at = offset % WINDOW_SIZE;
	struct address_range range = {
		.symbol = symbol,
		.first = at - MIN(offset - start, at),
		.last = at + MIN(start + size - offset, WINDOW_SIZE - at) - 1,
	};
	struct address_window *window;

	if (2 * addresses->used >= nr_slots(addresses) && grow(addresses))
		return -ENOMEM;
	window = window_of(addresses, offset >> WINDOW_BITS);
	if (vec_reserve(&window->ranges, 1))
		return -ENOMEM;
	window->number = offset >> WINDOW_BITS;
	addresses->used += !window->ranges.count;
	remember(addresses, offset, insert(window, at, range));
	return 0;
}

void addresses_forget_frames(struct addresses *addresses)
{
	for (size_t i = 0; i < nr_slots(addresses); i++)
		vec_for_each(range, &addresses->windows[i].ranges)
			range->frame = 0;
}

void addresses_clear(struct addresses *addresses)
{
	for (size_t i = 0; i < nr_slots(addresses); i++)
		vec_free(&addresses->windows[i].ranges);
	free(addresses->windows);
	*addresses = (struct addresses){ 0 };
}
