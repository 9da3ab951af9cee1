/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One copy of each thing, so that equal things are equal pointers. NULL means out of memory. */
#pragma once

#include <string.h>

#include "libutil/map.h"

/* For keys that are arrays of u64, which have no padding on any machine. */
#define KEY_PTR(pointer) ((u64)(uintptr_t)(pointer))

static inline const char *intern_string(struct map *map, const char *text)
{
	struct map_entry *entry = map_intern(map, text, strlen(text));

	return entry ? entry->key : NULL;
}

/* The object under @key, zeroed if it is new. map_clear(map, free) releases them all. */
static inline void *intern_object(struct map *map, const void *key, size_t key_size, size_t size)
{
	struct map_entry *entry = map_intern(map, key, key_size);

	if (entry && !entry->value)
		entry->value = calloc(1, size);
	return entry ? entry->value : NULL;
}
