// SPDX-License-Identifier: GPL-2.0-or-later
/* Reference-counted images. */
#include "daemon/mapped_image.h"

struct image *image_create(const struct db_image *description)
{
	const char *build_id = description->build_id ?: "";
	size_t name_size = strlen(description->name) + 1;
	size_t id_size = strlen(build_id) + 1;
	struct image *image = calloc(1, sizeof(*image) + name_size + id_size);

	if (!image)
		return NULL;
	image->db = *description;
	image->db.name = memcpy(image->strings, description->name, name_size);
	image->db.build_id = memcpy(image->strings + name_size, build_id, id_size);
	image->references = 1;
	return image;
}

int image_list(struct image *image, struct map *index, const void *key, size_t size)
{
	struct map_entry *entry = map_intern(index, key, size);

	if (!entry)
		return -ENOMEM;
	if (entry->value)
		((struct image *)entry->value)->index = NULL;
	entry->value = image;
	image->index = index;
	image->entry = entry;
	return 0;
}

void image_unlist_all(struct map *index)
{
	map_for_each(entry, index)
		((struct image *)entry->value)->index = NULL;
	map_clear(index, NULL);
}

void image_chain_add(struct image_chain *chain, struct image *image)
{
	if (!image->link.le_prev)
		LIST_INSERT_HEAD(chain, image, link);
}

void image_chain_clear(struct image_chain *chain)
{
	for (struct image *image = LIST_FIRST(chain); image; image = LIST_NEXT(image, link))
		image->link.le_prev = NULL;
	LIST_INIT(chain);
}

struct image *image_ref(struct image *image)
{
	if (image)
		image->references++;
	return image;
}

void image_unref(struct image *image)
{
	if (!image || --image->references)
		return;
	if (image->index)
		map_remove(image->index, image->entry->key, image->entry->key_size);
	if (image->link.le_prev)
		LIST_REMOVE(image, link);
	free(image);
}

void image_release(void *image)
{
	image_unref(image);
}
