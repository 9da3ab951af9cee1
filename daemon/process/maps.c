// SPDX-License-Identifier: GPL-2.0-or-later
/* A treap of disjoint ranges, whose nodes are counted, and copied before a shared one changes. */
#include "daemon/process/maps.h"

struct maps {
	struct maps *low, *high;
	unsigned int references;
	u32 priority; /* random, and no less than either child's */
	struct mapping mapping;
};

struct maps *maps_share(struct maps *maps)
{
	if (maps)
		maps->references++;
	return maps;
}

void maps_clear(struct maps **maps)
{
	struct maps *node = TAKE_PTR(*maps);

	if (!node || --node->references)
		return;
	maps_clear(&node->low);
	maps_clear(&node->high);
	mapped_file_unref(node->mapping.file);
	free(node);
}

static struct maps *create(const struct mapping *mapping)
{
	struct maps *node = malloc(sizeof(*node));

	if (!node)
		return NULL;
	*node = (struct maps){ .references = 1, .priority = random(), .mapping = *mapping };
	mapped_file_ref(mapping->file);
	return node;
}

/* Makes the node at @link safe to change. */
static bool own(struct maps **link)
{
	struct maps *shared = *link, *copy;

	if (shared->references == 1)
		return true;
	copy = create(&shared->mapping);
	if (!copy)
		return false;
	copy->low = maps_share(shared->low);
	copy->high = maps_share(shared->high);
	copy->priority = shared->priority;
	shared->references--;
	*link = copy;
	return true;
}

/* Moves @high, all of which lies above @maps, into it. */
static bool join(struct maps **maps, struct maps *high)
{
	CLEANUP(maps_clear) struct maps *left = TAKE_PTR(*maps);
	CLEANUP(maps_clear) struct maps *right = high;

	while (left && right) {
		bool left_on_top = left->priority > right->priority;
		struct maps **top = left_on_top ? &left : &right;

		if (!own(top))
			return false;
		*maps = *top;
		maps = left_on_top ? &left->high : &right->low;
		*top = TAKE_PTR(*maps);
	}
	*maps = left ? TAKE_PTR(left) : TAKE_PTR(right);
	return true;
}

/* Moves what lies from @address up into the empty @above. A mapping across it is cut in two. */
static bool split(struct maps **maps, u64 address, struct maps **above)
{
	CLEANUP(maps_clear) struct maps *rest = TAKE_PTR(*maps);
	struct maps **high = above, *across = NULL, *upper;

	while (rest) {
		if (!own(&rest))
			return false;
		if (rest->mapping.start >= address) {
			*high = rest;
			high = &rest->low;
			rest = TAKE_PTR(*high);
			continue;
		}
		if (rest->mapping.end > address)
			across = rest;
		*maps = rest;
		maps = &rest->high;
		rest = TAKE_PTR(*maps);
	}
	if (!across)
		return true;
	upper = create(&across->mapping);
	if (!upper)
		return false;
	across->mapping.end = upper->mapping.start = address;
	return join(above, TAKE_AND_SET(*above, upper));
}

int maps_insert(struct maps **maps, const struct mapping *mapping)
{
	CLEANUP(maps_clear) struct maps *node = create(mapping);
	CLEANUP(maps_clear) struct maps *covered = NULL;
	CLEANUP(maps_clear) struct maps *above = NULL;

	if (node && split(maps, mapping->end, &above) && split(maps, mapping->start, &covered) &&
	    join(maps, TAKE_PTR(node)) && join(maps, TAKE_PTR(above)))
		return 0;
	maps_clear(maps);
	return -ENOMEM;
}

size_t maps_count(const struct maps *maps)
{
	return maps ? maps_count(maps->low) + 1 + maps_count(maps->high) : 0;
}

const struct mapping *maps_find(const struct maps *maps, u64 address)
{
	while (maps && (address < maps->mapping.start || address >= maps->mapping.end))
		maps = address < maps->mapping.start ? maps->low : maps->high;
	return maps ? &maps->mapping : NULL;
}

const struct mapping *maps_next(const struct maps *maps, u64 address)
{
	const struct mapping *next = NULL;

	while (maps) {
		if (maps->mapping.end > address)
			next = &maps->mapping;
		maps = maps->mapping.end > address ? maps->low : maps->high;
	}
	return next;
}
