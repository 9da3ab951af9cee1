// SPDX-License-Identifier: GPL-2.0-or-later
/* What a ring does seldom. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "kernel/stream/ring.h"

int op_ring_init(struct op_ring *ring, unsigned long words, int node)
{
	ring->size = roundup_pow_of_two(words);
	ring->words = kvmalloc_node(ring->size * sizeof(u64), GFP_KERNEL | __GFP_NOWARN, node);
	return ring->words ? 0 : -ENOMEM;
}

void op_ring_free(struct op_ring *ring)
{
	kvfree(ring->words);
}

bool op_ring_pad(struct op_ring *ring, unsigned long words)
{
	struct op_record *record = op_ring_at(ring, ring->head);

	if (op_ring_room(ring) < words)
		return false;
	*record = (struct op_record){ .type = OP_RECORD_PADDING, .words = words };
	op_ring_commit(ring, record);
	return true;
}
