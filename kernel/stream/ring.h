/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A ring of whole records, between one CPU with its interrupts off and one reader.
 *
 *	writer					reader
 *	load-acquire tail	(A, with D)	load-acquire head	(C, with B)
 *	fill the record				read the record
 *	store-release head	(B, with C)	store-release tail	(D, with A)
 *
 * A record never wraps: padding fills the end of the array instead. An NMI could land between
 * reserve and commit, so code that runs in NMI must not write here.
 */
#pragma once

#include <asm/barrier.h>
#include <linux/bug.h>
#include <linux/cache.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* The first word of every record. */
struct op_record {
	u16 type;
	u16 flags;
	u32 words; /* this one included */
};

#define OP_RECORD_PADDING 0
#define OP_WORDS(bytes) DIV_ROUND_UP(bytes, sizeof(u64))

struct op_ring {
	u64 *words;
	unsigned long size; /* a power of two */
	/* Positions count words and run freely. */
	unsigned long head;
	unsigned long tail ____cacheline_aligned;
};

int op_ring_init(struct op_ring *ring, unsigned long words, int node);
void op_ring_free(struct op_ring *ring);

/* Fills the last @words of the array, if they are free. */
bool op_ring_pad(struct op_ring *ring, unsigned long words);

static inline struct op_record *op_ring_at(const struct op_ring *ring, unsigned long position)
{
	return (struct op_record *)&ring->words[position & (ring->size - 1)];
}

static inline unsigned long op_ring_room(const struct op_ring *ring)
{
	return ring->size - (ring->head - smp_load_acquire(&ring->tail)); /* A */
}

/* A record with its header filled in, or NULL if there is no room. */
static inline void *op_ring_reserve(struct op_ring *ring, u16 type, u32 words)
{
	unsigned long to_end = ring->size - (ring->head & (ring->size - 1));
	struct op_record *record;

	/* The padding stays even if the record then does not fit: the next finds the whole ring. */
	if (unlikely(words > to_end) && (words > ring->size || !op_ring_pad(ring, to_end)))
		return NULL;
	if (unlikely(op_ring_room(ring) < words))
		return NULL;
	record = op_ring_at(ring, ring->head);
	*record = (struct op_record){ .type = type, .words = words };
	return record;
}

/* Publishes the reserved record. Returns whether the ring is now at least half full. */
static inline bool op_ring_commit(struct op_ring *ring, const struct op_record *record)
{
	unsigned long head = ring->head + record->words;

	smp_store_release(&ring->head, head); /* B */
	return head - READ_ONCE(ring->tail) >= ring->size / 2;
}

/* The position up to which the reader may go. */
static inline unsigned long op_ring_head(const struct op_ring *ring)
{
	return smp_load_acquire(&ring->head); /* C */
}

/* The words before the position @head that follow the tail without a wrap. */
static inline unsigned long op_ring_run(const struct op_ring *ring, unsigned long head)
{
	return min(head - ring->tail, ring->size - (ring->tail & (ring->size - 1)));
}

static inline void op_ring_skip(struct op_ring *ring, unsigned long words)
{
	smp_store_release(&ring->tail, ring->tail + words); /* D */
}

static inline void op_ring_consume(struct op_ring *ring, const struct op_record *record)
{
	op_ring_skip(ring, record->words);
}

/* The oldest record before the position @head, or NULL. It stays until it is consumed. */
static inline struct op_record *op_ring_peek(struct op_ring *ring, unsigned long head)
{
	while (ring->tail != head) {
		struct op_record *record = op_ring_at(ring, ring->tail);

		/* Leaves the ring full, which stops recording on this CPU and counts the loss. */
		if (WARN_ON_ONCE(!record->words || record->words > head - ring->tail))
			break;
		if (record->type != OP_RECORD_PADDING)
			return record;
		op_ring_consume(ring, record);
	}
	return NULL;
}
