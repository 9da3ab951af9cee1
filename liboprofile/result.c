// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the engine's profile into the public structs, and gives access to them. */
#include "liboprofile/result.h"

#include "libquery/coverage.h"
#include "libquery/intern.h"
#include "libutil/sort.h"

struct spot {
	struct oprofile_hot_spot public;
	struct spot *next; /* of the same function, for another event */
	size_t last_stack; /* its index plus one, so that recursion counts once */
};

struct function {
	struct oprofile_function public;
	struct spot *spots;
};

struct oprofile_profile {
	struct oprofile_totals totals;
	VEC(struct oprofile_event) events;
	VEC(struct oprofile_stack) stacks;
	VEC(struct oprofile_hot_spot) hot_spots;
	VEC(const char *) warnings;
	struct oprofile_frame *frames; /* by the numbers of the engine's */
	struct map strings, functions;
};

struct copy {
	const struct profile *from;
	struct oprofile_profile *to;
	struct map spots;
	struct map events; /* the engine's -> ours */
	bool out_of_memory;
};

static const enum oprofile_code codes[] = {
	[SPACE_USER] = OPROFILE_CODE_USER,	    [SPACE_KERNEL] = OPROFILE_CODE_KERNEL,
	[SPACE_ANON] = OPROFILE_CODE_GENERATED,	    [SPACE_JIT] = OPROFILE_CODE_GENERATED,
	[SPACE_UNSEEN] = OPROFILE_CODE_NOT_SAMPLED,
};

static const char *keep(struct copy *copy, const char *text)
{
	const char *kept = text ? intern_string(&copy->to->strings, text) : NULL;

	copy->out_of_memory |= text && !kept;
	return kept;
}

static int warn(struct copy *copy, const char *text)
{
	size_t known = copy->to->strings.count;
	const char *kept = keep(copy, text);

	return copy->to->strings.count > known ? vec_push(&copy->to->warnings, kept) : 0;
}

static const struct oprofile_function *function_of(struct copy *copy,
						   const struct profile_symbol *symbol)
{
	u64 key = KEY_PTR(symbol);
	struct function *function =
		intern_object(&copy->to->functions, &key, sizeof(key), sizeof(*function));

	if (!function)
		return NULL;
	if (!function->public.name) {
		function->public = (struct oprofile_function){
			.name = keep(copy, symbol->name),
			.image = keep(copy, symbol->image->name),
			.code = codes[symbol->image->space],
			.named = symbol->naming == NAMING_SYMBOL,
		};
		if (warn(copy, symbol->image->problem))
			return NULL;
	}
	return &function->public;
}

static int copy_frames(struct copy *copy)
{
	const struct profile *from = copy->from;
	struct oprofile_frame *frames = calloc(from->frames.nodes.count + 1, sizeof(*frames));

	copy->to->frames = frames;
	if (!frames)
		return -ENOMEM;
	for (u32 i = TRIE_ROOT + 1; i < from->frames.nodes.count; i++) {
		u32 caller = trie_parent(&from->frames, i);

		frames[i].function = function_of(copy, profile_frame_symbol(from, i));
		if (!frames[i].function)
			return -ENOMEM;
		frames[i].caller = caller == TRIE_ROOT ? NULL : &frames[caller];
		if (from->frames_are_places) {
			const struct profile_place *place = profile_frame_place(from, i);

			frames[i].address = place->vma;
			frames[i].file = keep(copy, place->file);
			frames[i].line = place->line;
		}
	}
	return 0;
}

static int copy_events(struct copy *copy)
{
	struct oprofile_profile *to = copy->to;

	/* All at once, since stacks point at them. */
	if (vec_reserve(&to->events, copy->from->events.count + 1))
		return -ENOMEM;
	vec_for_each(each, &copy->from->events) {
		const struct profile_event *event = *each;
		u64 key = KEY_PTR(event);

		if (!event->selected)
			continue;
		to->events.items[to->events.count] =
			(struct oprofile_event){ keep(copy, event->name), event->count,
						 event->selected, event->unit_mask };
		if (map_put(&copy->events, &key, sizeof(key),
			    &to->events.items[to->events.count++]))
			return -ENOMEM;
	}
	return 0;
}

static int copy_stack(struct copy *copy, const struct profile_stack *stack)
{
	u64 event = KEY_PTR(stack->event);
	const struct oprofile_stack public = {
		.count = stack->count,
		.frame = &copy->to->frames[stack->frame],
		.event = map_get(&copy->events, &event, sizeof(event)),
		.executable = keep(copy, stack->executable),
		.comm = keep(copy, stack->comm),
		.pid = stack->tgid,
		.tid = stack->tid,
		.cpu = stack->cpu,
		.truncated = profile_truncated(stack),
	};

	return vec_push(&copy->to->stacks, public);
}

static struct spot *spot_of(struct copy *copy, const struct oprofile_function *public,
			    const struct oprofile_event *event)
{
	struct function *function = (struct function *)public;
	u64 key[] = { KEY_PTR(public), KEY_PTR(event) };
	struct spot *spot = function->spots;

	while (spot && spot->public.event != event)
		spot = spot->next;
	if (spot)
		return spot;
	spot = intern_object(&copy->spots, key, sizeof(key), sizeof(*spot));
	if (spot) {
		spot->public = (struct oprofile_hot_spot){ .function = public, .event = event };
		spot->next = TAKE_AND_SET(function->spots, spot);
	}
	return spot;
}

static int add_up_spots(struct copy *copy)
{
	struct oprofile_profile *to = copy->to;

	for (size_t i = 0; i < to->stacks.count; i++) {
		const struct oprofile_stack *stack = &to->stacks.items[i];

		for (const struct oprofile_frame *at = stack->frame; at; at = at->caller) {
			struct spot *spot = spot_of(copy, at->function, stack->event);

			if (!spot)
				return -ENOMEM;
			if (at == stack->frame)
				spot->public.self = db_sum(spot->public.self, stack->count);
			if (TAKE_AND_SET(spot->last_stack, i + 1) != i + 1)
				spot->public.total = db_sum(spot->public.total, stack->count);
		}
	}
	map_for_each(entry, &copy->spots)
		if (vec_push(&to->hot_spots, ((struct spot *)entry->value)->public))
			return -ENOMEM;
	return 0;
}

static int by_count(const void *first, const void *second)
{
	const struct oprofile_stack *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: COMPARE(a->frame, b->frame);
}

static int by_heat(const void *first, const void *second)
{
	const struct oprofile_hot_spot *a = first, *b = second;

	return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total)
		       ?: strcmp(a->function->name, b->function->name) ?: COMPARE(a->event, b->event);
}

static int copy_notes(struct copy *copy)
{
	CLEANUP(notes_free) note_list notes = { 0 };

	if (coverage_note_scope(&notes, copy->from) || coverage_note_gaps(&notes, copy->from))
		return -ENOMEM;
	vec_for_each(note, &notes)
		if (warn(copy, *note))
			return -ENOMEM;
	return 0;
}

static int copy_all(struct copy *copy)
{
	const struct profile *from = copy->from;
	int ret = copy_events(copy) ?: copy_frames(copy);

	vec_for_each(damage, &from->damage)
		ret = ret ?: warn(copy, *damage);
	vec_for_each(stack, &from->stacks)
		ret = ret ?: copy_stack(copy, *stack);
	if (ret || copy_notes(copy) || copy->out_of_memory || add_up_spots(copy))
		return -ENOMEM;
	vec_sort(&copy->to->stacks, by_count);
	vec_sort(&copy->to->hot_spots, by_heat);
	copy->to->totals = (struct oprofile_totals){
		.first_ns = from->covered.first_ns,
		.last_ns = from->covered.last_ns,
		.stored = from->accounts.stored,
		.filtered = from->accounts.filtered,
		.lost = from->accounts.lost,
		.unseen_ns = from->accounts.unseen_ns,
	};
	return 0;
}

struct oprofile_profile *result_of(const struct profile *profile)
{
	struct copy copy = { .from = profile, .to = calloc(1, sizeof(*copy.to)) };

	if (copy.to && copy_all(&copy))
		oprofile_profile_free(TAKE_PTR(copy.to));
	map_clear(&copy.spots, free);
	map_clear(&copy.events, NULL);
	return copy.to;
}

void oprofile_profile_free(struct oprofile_profile *profile)
{
	if (!profile)
		return;
	vec_free(&profile->events);
	vec_free(&profile->stacks);
	vec_free(&profile->hot_spots);
	vec_free(&profile->warnings);
	free(profile->frames);
	map_clear(&profile->strings, NULL);
	map_clear(&profile->functions, free);
	free(profile);
}

const struct oprofile_totals *oprofile_get_totals(const struct oprofile_profile *profile)
{
	return &profile->totals;
}

const struct oprofile_event *oprofile_get_event(const struct oprofile_profile *profile,
						size_t index)
{
	return index < profile->events.count ? &profile->events.items[index] : NULL;
}

const struct oprofile_stack *oprofile_get_stack(const struct oprofile_profile *profile,
						size_t index)
{
	return index < profile->stacks.count ? &profile->stacks.items[index] : NULL;
}

const struct oprofile_hot_spot *oprofile_get_hot_spot(const struct oprofile_profile *profile,
						      size_t index)
{
	return index < profile->hot_spots.count ? &profile->hot_spots.items[index] : NULL;
}

const char *oprofile_get_warning(const struct oprofile_profile *profile, size_t index)
{
	return index < profile->warnings.count ? profile->warnings.items[index] : NULL;
}
