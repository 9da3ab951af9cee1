// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Notices when sampled code changes, which a map that is written late or a dump that is not
 * flushed does not tell. It keeps the bytes around each sampled address, and reads them again.
 */
#include <fcntl.h>

#include "daemon/jit/internal.h"

#define PAGE_BYTES 4096
#define MAX_GRANULES 32768
#define MAX_CHANGES 65536
#define MAX_CHANGES_EACH 64 /* then it counts as changing for ever */
#define MAX_PATCH_BYTES 8   /* what one store can change */

#define MIN_PAUSE_NS (20 * NSEC_PER_MSEC)
#define PAUSE_FACTOR 100 /* times what a look has cost */

struct granule {
	u64 address;
	u64 seen_ns; /* when it last had these bytes */
	u32 nr_changes;
	u8 bytes[JIT_GRANULE_BYTES];
};

typedef VEC(struct granule) page_of_granules;

static void free_page(void *page)
{
	vec_free((page_of_granules *)page);
	free(page);
}

void jit_code_open(struct jit_code *code, const struct jit_target *target)
{
	*code = (struct jit_code){ .memory = openat(target->task, "mem", O_RDONLY | O_CLOEXEC) };
}

void jit_code_close(struct jit_code *code)
{
	closep(&code->memory);
	map_clear(&code->pages, free_page);
	vec_free(&code->changes);
}

static page_of_granules *page_for(struct jit_code *code, u64 address)
{
	u64 start = address - address % PAGE_BYTES;
	page_of_granules *page = map_get(&code->pages, &start, sizeof(start));

	if (page)
		return page;
	page = calloc(1, sizeof(*page));
	if (page && map_put(&code->pages, &start, sizeof(start), page))
		free(TAKE_PTR(page));
	return page;
}

void jit_code_watch(struct jit_code *code, u64 address)
{
	struct granule granule = { address, .seen_ns = clock_ns(CLOCK_MONOTONIC) };
	page_of_granules *page;

	if (code->memory < 0 || code->nr_granules == MAX_GRANULES ||
	    pread(code->memory, granule.bytes, JIT_GRANULE_BYTES, address) != JIT_GRANULE_BYTES)
		return;
	page = page_for(code, address);
	if (!page)
		return;
	vec_for_each(known, page)
		if (known->address == address)
			return;
	code->nr_granules += !vec_push(page, granule);
}

/* As freed code may be left. What counts is the code that comes next. */
static bool is_filler(const u8 *bytes)
{
	return !memcmp(bytes, bytes + 1, JIT_GRANULE_BYTES - 1);
}

/* From the first byte that differs to the last. */
static size_t changed_span(const u8 *old, const u8 *new)
{
	size_t start = 0, end = JIT_GRANULE_BYTES;

	while (start < end && old[start] == new[start])
		start++;
	while (start < end && old[end - 1] == new[end - 1])
		end--;
	return end - start;
}

static void compare(struct jit_code *code, struct granule *granule, const u8 *bytes, u64 began_ns)
{
	size_t span = changed_span(granule->bytes, bytes);
	struct jit_change change = { granule->address, granule->seen_ns, UINT64_MAX,
				     span > MAX_PATCH_BYTES };

	if (granule->nr_changes == MAX_CHANGES_EACH || is_filler(bytes))
		return;
	granule->seen_ns = began_ns;
	if (!span || code->changes.count == MAX_CHANGES)
		return;
	memcpy(granule->bytes, bytes, JIT_GRANULE_BYTES);
	if (++granule->nr_changes < MAX_CHANGES_EACH)
		change.latest_ns = clock_ns(CLOCK_MONOTONIC);
	vec_push(&code->changes, change);
}

void jit_code_look(struct jit_code *code)
{
	u64 began_ns = clock_ns(CLOCK_MONOTONIC), spent_ns;
	u8 bytes[PAGE_BYTES];

	if (!code->nr_granules || began_ns < code->next_look_ns)
		return;
	spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	map_for_each(entry, &code->pages) {
		page_of_granules *page = entry->value;
		u64 start;

		memcpy(&start, entry->key, sizeof(start));
		if (pread(code->memory, bytes, PAGE_BYTES, start) != PAGE_BYTES)
			continue;
		vec_for_each(granule, page)
			compare(code, granule, bytes + (granule->address - start), began_ns);
	}
	spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent_ns;
	code->next_look_ns = began_ns + MAX(MIN_PAUSE_NS, PAUSE_FACTOR * spent_ns);
}
