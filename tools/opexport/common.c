// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers, names and costs, as every format needs them. */
#include "tools/opexport/common.h"

#include <ctype.h>
#include <inttypes.h>

#include "libutil/text.h"
#include "tools/common/format.h"

void check_memory(int ret)
{
	if (ret)
		or_die(NULL);
}

size_t number_of(struct numbering *numbering, const void *key, size_t size)
{
	struct map_entry *entry = or_die(map_intern(&numbering->numbers, key, size));

	numbering->fresh = !entry->value;
	if (numbering->fresh) {
		check_memory(vec_push(&numbering->keys, entry->key));
		entry->value = (void *)(uintptr_t)numbering->keys.count;
	}
	return (uintptr_t)entry->value - 1;
}

void numbering_clear(struct numbering *numbering)
{
	map_clear(&numbering->numbers, NULL);
	vec_free(&numbering->keys);
}

char *printable(const char *name)
{
	return or_die(text_escape(*name ? name : "[unnamed]", ""));
}

void number_events(struct numbering *events, const struct profile *profile)
{
	vec_for_each(event, &profile->events)
		if ((*event)->selected)
			number_of_pointer(events, *event);
}

const struct profile_event *same_event(const struct profile *profile,
				       const struct profile_event *event)
{
	vec_for_each(other, &profile->events)
		if ((*other)->selected && !strcmp((*other)->name, event->name) &&
		    (*other)->unit_mask == event->unit_mask)
			return *other;
	return NULL;
}

char *event_label(const struct profile *profile, const struct profile_event *event)
{
	bool other_period = false, other_mask = false;
	char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	vec_for_each(other, &profile->events) {
		if ((*other)->selected && (*other)->name == event->name) {
			other_period |= (*other)->count != event->count;
			other_mask |= (*other)->unit_mask != event->unit_mask;
		}
	}
	for (const char *at = *event->name ? event->name : "_"; *at; at++)
		fputc(isalnum((u8)*at) ? *at : '_', out);
	if (other_period)
		fprintf(out, "_%" PRIu64, event->count);
	if (other_mask)
		fprintf(out, "_%#x", event->unit_mask);
	fclose(out);
	return or_die(text);
}

s64 cost_of(const struct profile_event *event, u64 count)
{
	s64 cost;

	return __builtin_mul_overflow(count, event->count ?: 1, &cost) ? INT64_MAX : cost;
}

const char *busiest_program(const struct profile *profile)
{
	CLEANUP(numbering_clear) struct numbering programs = { 0 };
	AUTO_FREE u64 *counts = or_die(calloc(profile->stacks.count, sizeof(*counts)));
	const char *busiest = "";
	u64 most = 0;

	vec_for_each(stack, &profile->stacks) {
		u64 *count = &counts[number_of_pointer(&programs, (*stack)->executable)];

		*count = db_sum(*count, (*stack)->count);
		if (*(*stack)->executable && *count > most) {
			most = *count;
			busiest = (*stack)->executable;
		}
	}
	return busiest;
}
