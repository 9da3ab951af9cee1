/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the paths through a tree of labels, at 16 to 60 bytes a node. A zeroed one is empty. */
#pragma once

#include "libutil/vec.h"

/* The empty path. It is nobody's child, so it also stands for "none". */
#define TRIE_ROOT 0

struct trie_node {
	const void *label; /* compared by address */
	u32 parent;	   /* always a smaller number */
	u32 first_child;
};

struct trie {
	VEC(struct trie_node) nodes;
	struct trie_slot *slots; /* of the children that are not the first */
	unsigned int slot_bits;
	u32 slots_used;
};

/* Finds that child of @parent, or adds it with the next number. TRIE_ROOT when out of memory. */
u32 trie_intern(struct trie *trie, u32 parent, const void *label);
void trie_clear(struct trie *trie);

static inline const void *trie_label(const struct trie *trie, u32 node)
{
	return trie->nodes.items[node].label;
}

static inline u32 trie_parent(const struct trie *trie, u32 node)
{
	return trie->nodes.items[node].parent;
}
