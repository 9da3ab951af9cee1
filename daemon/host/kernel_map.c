// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's text, and its modules' with the times at which they came and went. */
#include "daemon/host/kernel_map.h"

#include <inttypes.h>

#include "daemon/messages.h"

int kernel_map_init(struct kernel_map *map, bool unnamed)
{
	const struct db_image elsewhere = {
		.kind = unnamed ? DB_IMAGE_KERNEL : DB_IMAGE_MODULE,
		.name = unnamed ? "no-vmlinux" : "[unknown kernel code]",
		.identity.state = DB_UNNAMED,
	};

	*map = (struct kernel_map){ .elsewhere = image_create(&elsewhere), .unnamed = unnamed };
	return map->elsewhere ? 0 : -ENOMEM;
}

void kernel_map_free(struct kernel_map *map)
{
	vec_for_each(range, &map->modules)
		image_unref(range->image);
	vec_free(&map->modules);
	image_unref(TAKE_PTR(map->core.image));
	image_unref(TAKE_PTR(map->elsewhere));
}

/* How many modules start at or below @address. */
static size_t count_up_to(const struct kernel_map *map, u64 address)
{
	size_t low = 0, high = map->modules.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->modules.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int kernel_map_load(struct kernel_map *map, struct image *image, u64 start, u64 size, u64 time_ns)
{
	const struct kernel_range range = { start, size, time_ns, FOREVER, image };
	size_t at;

	if (map->unnamed)
		return 0;
	log_verbose(LOG_MODULES, "%s has %" PRIu64 " bytes of code", image->db.name, size);
	if (image->db.kind == DB_IMAGE_KERNEL) {
		image_ref(image);
		image_unref(map->core.image);
		map->core = range;
		return 0;
	}
	kernel_map_unload(map, start, size, time_ns);
	if (vec_reserve(&map->modules, 1))
		return -ENOMEM;
	at = count_up_to(map, start);
	memmove(map->modules.items + at + 1, map->modules.items + at,
		(map->modules.count++ - at) * sizeof(range));
	map->modules.items[at] = range;
	map->widest = MAX(map->widest, size);
	image_ref(image);
	return 0;
}

void kernel_map_unload(struct kernel_map *map, u64 start, u64 size, u64 time_ns)
{
	vec_for_each(range, &map->modules)
		if (range->start - start < size || start - range->start < range->size)
			range->until_ns = MIN(range->until_ns, time_ns);
}

void kernel_map_forget(struct kernel_map *map, u64 time_ns)
{
	size_t kept = 0;

	vec_for_each(range, &map->modules) {
		if (range->until_ns < time_ns)
			image_unref(range->image);
		else
			map->modules.items[kept++] = *range;
	}
	map->modules.count = kept;
}

struct frame kernel_map_find(const struct kernel_map *map, u64 address, u64 time_ns)
{
	if (address - map->core.start < map->core.size)
		return (struct frame){ map->core.image, address - map->core.start };

	for (size_t i = count_up_to(map, address); i--;) {
		const struct kernel_range *range = &map->modules.items[i];
		u64 offset = address - range->start;

		if (offset >= map->widest)
			break;
		if (offset < range->size && time_ns >= range->from_ns && time_ns < range->until_ns)
			return (struct frame){ range->image, offset };
	}
	/* Not the address: that would give the kernel's layout away. */
	return (struct frame){ map->elsewhere, 0 };
}
