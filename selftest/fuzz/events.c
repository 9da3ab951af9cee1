// SPDX-License-Identifier: GPL-2.0-or-later
/* An event list, a map file, and specifications that may name the events of both. */
#include <limits.h>

#include "daemon/module/event_names.h"
#include "events/catalog.h"
#include "selftest/fuzz/fuzz.h"

#define SEPARATOR "\n%%\n"
#define MAX_SPECS 8

/* Encodings depend on the first part of the type. */
static const char *type_for(const char *text)
{
	static const char *const types[] = { "i386/fuzz", "x86-64/fuzz", "arm/fuzz", "ppc64/fuzz" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (*text == *types[i])
			return types[i];
	return types[0];
}

static size_t write_part(struct cursor *input, const char *type, const char *name)
{
	struct cursor part = next_part(input, SEPARATOR);
	char path[64];

	snprintf(path, sizeof(path), "%s/%s", type, name);
	require(scratch_write(path, part.data, part.size));
	return part.size;
}

static bool load(struct cursor *input)
{
	AUTO_FREE char *text = next_text(input, SEPARATOR);
	const char *folder = scratch_clear(), *type = type_for(text);
	struct error error;
	char map[PATH_MAX];

	write_part(input, type, "unit_masks");
	write_part(input, type, "events");
	require(!setenv("OPROFILE_EVENTS_DIR", folder, 1));
	require(!event_set_cpu_type(type, &error));
	snprintf(map, sizeof(map), "%s/%s/map", folder, type);
	return !write_part(input, type, "map") || !event_add_map(map, &error);
}

/* opcontrol saves what event_format() gives, and must get the same event back from it. */
static bool parse(const char *spec, struct event *event)
{
	AUTO_FREE char *formatted = NULL, *name = NULL;
	struct error error = { "" };
	struct event again;

	if (event_parse(spec, event, &error)) {
		require(*error.text);
		return false;
	}
	name = event_full_name(event);
	formatted = event_format(event);
	require(name && formatted && !event_parse(formatted, &again, &error));
	require(again.count == event->count && again.nr_encodings == event->nr_encodings);
	for (u32 i = 0; i < event->nr_encodings; i++) {
		const struct event_encoding *a = &event->encodings[i], *b = &again.encodings[i];

		require(a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
			a->config2 == b->config2);
	}
	return true;
}

static void give_to_daemon(const char *text)
{
	struct given_events given = { 0 };
	struct error error;

	given_events_add(&given, text, &error);
	given_events_add_ibs(&given, text, &error);
	vec_free(&given.events);
}

bool fuzz_events(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	bool valid = load(&input);
	AUTO_FREE char *specs = next_text(&input, SEPARATOR);
	AUTO_FREE char *given = next_text(&input, "\n");
	struct event events[MAX_SPECS];
	size_t tried = 0, count = 0;
	struct error error;

	give_to_daemon(given);
	for (char *rest = specs, *spec; tried < MAX_SPECS && (spec = event_split(&rest)); tried++)
		count += parse(spec, &events[count]);
	valid &= event_check(events, count, &error) > 0 && count == tried;
	catalog_reset();
	return valid;
}
