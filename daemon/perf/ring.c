// SPDX-License-Identifier: GPL-2.0-or-later
/* A merge of the rings, through a heap of those that have a record for this round. */
#include "daemon/perf/ring.h"

#include <string.h>

#define SPARSE_RECORD_BYTES 4096
#define FETCH_RECORDS 8
#define FETCH_BYTES 640 /* a sample's fields, its registers and its innermost frames */

/* Pairs with the kernel's barrier between a record and data_head, which may wrap at 32 bits. */
static void look(struct ring *ring, u64 tail)
{
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
	u64 crowded = tail + ring->size - ring->margin;

	ring->head = tail + (u32)(head - tail);
	ring->crowded |= ring->head >= crowded;
	if (ring->head >= crowded && ring->at < crowded && !ring->doubt)
		ring->doubt = crowded;
}

bool ring_was_crowded(struct ring *ring)
{
	look(ring, ring->tail);
	return TAKE_AND_SET(ring->crowded, false);
}

/* Looks again afterwards, since the kernel went by the old tail until this moment. */
static void release(struct ring *ring)
{
	if (ring->at == ring->tail)
		return;
	__atomic_store_n(&ring->control->data_tail, ring->at, __ATOMIC_SEQ_CST);
	look(ring, TAKE_AND_SET(ring->tail, ring->at));
}

/* A sample begins with its event's id, whatever its other fields. */
static u64 fields_of(const struct ring *ring, const struct perf_event_header *header, size_t size)
{
	const u64 *fields = NULL;

	if (ring->layouts && ring->layouts->count && size > sizeof(*header))
		fields = map_get(ring->layouts, header + 1, sizeof(u64));
	return fields ? *fields : ring->fields;
}

/*
 * Of a sample with a stack, only both ends are read, and each misses the cache and the TLB. The
 * next ones have about the same @size, so their misses can overlap.
 */
static void fetch_ahead(struct ring *ring, size_t size)
{
	u64 next = ring->at + size;

	if (size < SPARSE_RECORD_BYTES || next + size < ring->fetched)
		return;
	ring->fetched = MIN(next + FETCH_RECORDS * size - size / 2, ring->head);
	for (; next < ring->fetched; next += size)
		for (u64 at = next - CACHE_LINE; at < next + FETCH_BYTES; at += CACHE_LINE)
			__builtin_prefetch(ring->data + (at & (ring->size - 1)), 0, 2);
}

static bool parse_next(struct ring *ring)
{
	size_t offset = ring->at & (ring->size - 1), to_end = ring->size - offset;
	const void *bytes = ring->data + offset;
	size_t size = ((const struct perf_event_header *)bytes)->size;

	if (size % sizeof(u64) || size > MIN(ring->head - ring->at, ring->size))
		return false;
	if (size > to_end) {
		if (vec_reserve(&ring->joined, size / sizeof(u64)))
			return false;
		memcpy(ring->joined.items, bytes, to_end);
		memcpy((u8 *)ring->joined.items + to_end, ring->data, size - to_end);
		bytes = ring->joined.items;
	}
	ring->next_size = size;
	fetch_ahead(ring, size);
	return perf_record_parse(&ring->next, bytes, size, fields_of(ring, bytes, size));
}

/* Whether the ring has another record for this round. */
static bool advance(struct ring *ring, u64 until_ns, const struct ring_reader *reader)
{
	/* Nothing tells where the record after a bad one begins. */
	bool damaged = ring->at != ring->head && !parse_next(ring);

	if (damaged)
		ring->at = ring->head;
	if (damaged || (ring->doubt && ring->at >= ring->doubt)) {
		ring->doubt = 0;
		reader->gap(reader->context, ring);
	}
	return ring->at != ring->head && ring->next.time_ns < until_ns;
}

static bool precedes(const struct ring *a, const struct ring *b)
{
	if (a->next.time_ns != b->next.time_ns)
		return a->next.time_ns < b->next.time_ns;
	return a->kind != b->kind ? a->kind < b->kind : a < b;
}

static void sift_down(struct ring **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && precedes(heap[child + 1], heap[child]))
			child++;
		if (precedes(heap[at], heap[child]))
			break;
		heap[child] = TAKE_AND_SET(heap[at], heap[child]);
	}
}

void rings_read_round(struct ring *rings, size_t count, u64 until_ns,
		      const struct ring_reader *reader)
{
	struct ring *heap[count];
	size_t waiting = 0;

	for (struct ring *ring = rings; ring < rings + count; ring++) {
		look(ring, ring->tail);
		if (advance(ring, until_ns, reader))
			heap[waiting++] = ring;
	}
	for (size_t i = waiting / 2; i--;)
		sift_down(heap, waiting, i);

	while (waiting) {
		struct ring *ring = heap[0];

		reader->record(reader->context, ring, &ring->next);
		ring->at += ring->next_size;
		if (!advance(ring, until_ns, reader))
			heap[0] = heap[--waiting];
		sift_down(heap, waiting, 0);
	}
	for (struct ring *ring = rings; ring < rings + count; ring++)
		release(ring);
}
