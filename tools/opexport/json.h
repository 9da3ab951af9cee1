/* SPDX-License-Identifier: GPL-2.0-or-later */
/* json-c for callers that die without memory. A value that is passed in is taken over. */
#pragma once

#include <json-c/json.h>

#include "tools/common/format.h"
#include "tools/opexport/common.h"

DEFINE_CLEANUP(struct json_object *, json_object_put)
#define AUTO_JSON CLEANUP(json_object_putp)

static inline struct json_object *json_name(const char *name)
{
	AUTO_FREE char *text = printable(name);

	return or_die(json_object_new_string(text));
}

/* Both return @value, which @parent keeps. */
static inline struct json_object *json_set(struct json_object *parent, const char *key,
					   struct json_object *value)
{
	check_memory(json_object_object_add(parent, key, or_die(value)));
	return value;
}

static inline struct json_object *json_push(struct json_object *parent, struct json_object *value)
{
	check_memory(json_object_array_add(parent, or_die(value)));
	return value;
}

/* Lasts as long as @value, which stays the caller's. */
static inline const char *json_text(struct json_object *value)
{
	return or_die((char *)json_object_to_json_string_ext(
		value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
}
