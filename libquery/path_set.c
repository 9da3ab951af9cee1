// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A node knows its first child, so a chain of calls is made and followed in the order of memory.
 * Only later children are hashed: by open addressing, with the whole key in the slot, so that a
 * look-up misses the cache once.
 */
#include "libquery/path_set.h"

/* 2^64 divided by the golden ratio: the top bits of a product depend on every bit of a key. */
#define SPREAD 0x9e3779b97f4a7c15ULL

struct trie_slot {
	const void *label;
	u32 parent;
	u32 node; /* TRIE_ROOT in a free slot */
};

/* The slot of that child, else the free one where it belongs. */
static struct trie_slot *slot_of(const struct trie *trie, u32 parent, const void *label)
{
	u64 key = (u64)parent << 32 ^ ((uintptr_t)label * SPREAD) >> 16;
	size_t index = key * SPREAD >> (64 - trie->slot_bits);
	struct trie_slot *slots = trie->slots;

	while (slots[index].node && (slots[index].label != label || slots[index].parent != parent))
		index = (index + 1) & ((1U << trie->slot_bits) - 1);
	return &slots[index];
}

static int grow(struct trie *trie)
{
	struct trie larger = *trie;

	larger.slot_bits = MAX(6, trie->slot_bits + 1);
	if (larger.slot_bits == 32)
		return -ENOMEM;
	larger.slots = calloc(1U << larger.slot_bits, sizeof(*larger.slots));
	if (!larger.slots)
		return -ENOMEM;
	for (u32 i = 0; trie->slots && i < 1U << trie->slot_bits; i++) {
		const struct trie_slot *old = &trie->slots[i];

		if (old->node)
			*slot_of(&larger, old->parent, old->label) = *old;
	}
	free(trie->slots);
	*trie = larger;
	return 0;
}

static u32 add_node(struct trie *trie, u32 parent, const void *label)
{
	if (trie->nodes.count == UINT32_MAX ||
	    vec_push(&trie->nodes, (struct trie_node){ .label = label, .parent = parent }))
		return TRIE_ROOT;
	return trie->nodes.count - 1;
}

static u32 intern_later_child(struct trie *trie, u32 parent, const void *label)
{
	struct trie_slot *slot;

	if (trie->slots_used >= (1U << trie->slot_bits) / 4 * 3 && grow(trie))
		return TRIE_ROOT;
	slot = slot_of(trie, parent, label);
	if (!slot->node) {
		*slot = (struct trie_slot){ label, parent, add_node(trie, parent, label) };
		trie->slots_used++;
	}
	return slot->node;
}

u32 trie_intern(struct trie *trie, u32 parent, const void *label)
{
	u32 first;

	if (!trie->nodes.count && vec_push(&trie->nodes, (struct trie_node){ 0 }))
		return TRIE_ROOT;
	first = trie->nodes.items[parent].first_child;
	if (!first) {
		first = add_node(trie, parent, label);
		trie->nodes.items[parent].first_child = first;
	} else if (trie_label(trie, first) != label) {
		return intern_later_child(trie, parent, label);
	}
	return first;
}

void trie_clear(struct trie *trie)
{
	vec_free(&trie->nodes);
	free(trie->slots);
	*trie = (struct trie){ 0 };
}
