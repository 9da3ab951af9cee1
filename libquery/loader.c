// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds what a query selects of one epoch to a profile. */
#include "libquery/intern.h"
#include "libquery/profile.h"
#include "libquery/resolver.h"
#include "libquery/selection.h"
#include "libutil/sort.h"

#define STACK_KEY_SIZE (offsetof(struct profile_stack, end) + sizeof(enum db_stack_end))

_Static_assert(STACK_KEY_SIZE == 6 * sizeof(void *) + 7 * sizeof(u32),
	       "the key of a stack has no padding");

/* Of one address, the innermost that become frames. */
#define MAX_INLINED 256

/* Stacks that are added to together, so that their cache misses overlap. */
#define BATCH 64

struct event_slot {
	struct profile_event *event;
	bool selected;
};

struct image_slot {
	struct source *source;
	bool by_executable; /* the executable counts as its application when selecting */
	struct spec_verdict as_library, as_application;
};

struct context_slot {
	const char *executable, *comm;
	bool has_executable; /* kernel threads have none */
	bool selected;
	struct spec_verdict as_application;
};

struct node_slot {
	u32 frame, depth;
};

/* With a kind, this tells a stack from all others. */
struct position {
	u32 frame;
	const struct profile_place *place, *from;
};

struct addition {
	const struct profile_stack *kind;
	struct position at;
	u64 count;
};

/* What each index of one epoch stands for in the profile. */
struct loader {
	struct profile *profile;
	const struct profile_query *query;
	struct resolver *resolver;
	const struct db_epoch *epoch;
	struct event_slot *events;
	struct image_slot *images;
	struct context_slot *contexts;
	struct node_slot *nodes; /* filled in as they are needed */
	bool names_program;	 /* a word without a tag names an executable of this epoch */
	u32 separated; /* bit 1 << space: the recording charges code there to the executable */

	/* Neighbouring nodes mostly lie in one function, and neighbouring counts are of one kind.
	 */
	struct {
		const void *label;
		u32 caller, frame;
	} last_push;
	const struct db_count *last_count, *next;
	const struct profile_stack *last_kind;

	struct addition batch[BATCH];
	size_t batched;
};

static void loader_clear(struct loader *loader)
{
	free(loader->events);
	free(loader->images);
	free(loader->contexts);
	free(loader->nodes);
}

static const char *keep(struct profile *profile, const char *text)
{
	return intern_string(&profile->interned.strings, text);
}

static u32 unless_merged(const struct loader *loader, unsigned int merge, u32 value)
{
	return loader->query->merge & merge ? DB_MERGED : value;
}

static int load_events(struct loader *loader)
{
	struct profile *profile = loader->profile;

	for (size_t i = 0; i < loader->epoch->events.count; i++) {
		const struct db_event *recorded = &loader->epoch->events.items[i];
		const char *name = keep(profile, recorded->name);
		u32 unit_mask = unless_merged(loader, MERGE_UNIT_MASK, recorded->unit_mask);
		u64 key[] = { KEY_PTR(name), recorded->count, unit_mask };
		struct profile_event *event;

		event = intern_object(&profile->interned.events, key, sizeof(key), sizeof(*event));
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
		if (!name || !event || (!event->name && vec_push(&profile->events, event)))
			return -ENOMEM;
		if (recorded->role <= DB_SUMMED)
			event->role = recorded->role;
		event->name = name;
		event->kernel |= recorded->kernel;
		event->user |= recorded->user;
		event->lacked_kernel |= !recorded->kernel;
		event->lacked_user |= !recorded->user;
		event->count = recorded->count;
		event->unit_mask = unit_mask;
		loader->events[i].event = event;
		loader->events[i].selected = spec_selects_event(&loader->query->spec, recorded);
	}
	return 0;
}

static u32 separated_spaces(const struct db_epoch *epoch)
{
	const char *separate = db_epoch_property(epoch, "separate") ?: "";
	u32 spaces = 1 << SPACE_ANON | 1 << SPACE_JIT | 1 << SPACE_UNSEEN;

	if (strstr(separate, "kernel"))
		return spaces | 1 << SPACE_USER | 1 << SPACE_KERNEL;
	return strstr(separate, "lib") ? spaces | 1 << SPACE_USER : spaces;
}

static int load_images(struct loader *loader)
{
	const struct spec *spec = &loader->query->spec;

	for (size_t i = 0; i < loader->epoch->images.count; i++) {
		struct source *source;

		source = resolver_source(loader->resolver, &loader->epoch->images.items[i]);
		if (!source)
			return -ENOMEM;
		loader->images[i] = (struct image_slot){
			.source = source,
			.by_executable = loader->query->whole_processes ||
					 loader->separated & 1 << source->image->space,
			.as_library = spec_judge_library(spec, source->image->name),
			.as_application = spec_judge_application(spec, source->image->name),
		};
	}
	return 0;
}

static int load_contexts(struct loader *loader)
{
	for (size_t i = 0; i < loader->epoch->contexts.count; i++) {
		const struct db_context *recorded = &loader->epoch->contexts.items[i];
		struct context_slot *slot = &loader->contexts[i];

		slot->executable = keep(loader->profile, recorded->executable);
		slot->has_executable = recorded->executable[0];
		slot->comm = keep(loader->profile, recorded->comm);
		slot->selected = spec_selects_context(&loader->query->spec, recorded);
		slot->as_application =
			spec_judge_application(&loader->query->spec, recorded->executable);
		loader->names_program |= slot->as_application.named;
		if (!slot->executable || !slot->comm)
			return -ENOMEM;
	}
	return 0;
}

static const struct profile_place *place_of(struct loader *loader, u32 index)
{
	const struct db_node *node = &loader->epoch->nodes.items[index];

	return resolver_place(loader->resolver, loader->images[node->image].source,
			      &loader->epoch->images.items[node->image], node->offset);
}

static struct node_slot push(struct loader *loader, struct node_slot caller, const void *label)
{
	typeof(loader->last_push) *last = &loader->last_push;

	if (last->label != label || last->caller != caller.frame) {
		last->label = label;
		last->caller = caller.frame;
		last->frame = label ? trie_intern(&loader->profile->frames, caller.frame, label)
				    : TRIE_ROOT;
	}
	return (struct node_slot){ last->frame, caller.depth + 1 };
}

static struct node_slot push_place(struct loader *loader, struct node_slot caller,
				   const struct profile_place *place)
{
	if (loader->query->places == PLACES_ALL || !place)
		return push(loader, caller, place);
	return push(loader, caller, place->symbol);
}

static struct node_slot push_function(struct loader *loader, struct node_slot caller,
				      const struct db_node *node)
{
	struct source *source = loader->images[node->image].source;
	const struct profile_symbol *symbol = resolver_symbol(
		loader->resolver, source, &loader->epoch->images.items[node->image], node->offset);
	struct address_range *range = addresses_recent(&source->addresses, node->offset);

	if (caller.frame || !range || !symbol)
		return push(loader, caller, symbol);
	/* A flat profile needs this frame again in each epoch. */
	if (!range->frame)
		range->frame = trie_intern(&loader->profile->frames, TRIE_ROOT, symbol);
	return (struct node_slot){ range->frame, 1 };
}

/* The frames of one address. The result has TRIE_ROOT when out of memory. */
static struct node_slot push_node(struct loader *loader, struct node_slot caller, u32 index)
{
	const struct profile_place *chain[MAX_INLINED], *place;
	size_t count = 0;

	if (!loader->query->inlined && loader->query->places != PLACES_ALL)
		return push_function(loader, caller, &loader->epoch->nodes.items[index]);
	place = place_of(loader, index);
	if (!place || loader->query->detail != PROFILE_STACKS)
		return push_place(loader, caller, place);
	for (; place->inlined_into; place = place->inlined_into)
		if (count < MAX_INLINED && caller.depth + count < DB_MAX_FRAMES)
			chain[count++] = place;
	caller = push_place(loader, caller, place);
	while (count-- && caller.frame)
		caller = push_place(loader, caller, chain[count]);
	return caller;
}

/* Climbs to the first frame that is known, then names the others on the way back down. */
static u32 frame_of(struct loader *loader, u32 index)
{
	const struct db_node *nodes = loader->epoch->nodes.items;
	struct node_slot slot = { TRIE_ROOT, 0 };
	u32 unknown[DB_MAX_FRAMES];
	size_t count = 0;

	while (index != DB_NO_PARENT && !loader->nodes[index].frame) {
		unknown[count++] = index;
		index = loader->query->detail == PROFILE_STACKS ? nodes[index].parent
								: DB_NO_PARENT;
	}
	if (index != DB_NO_PARENT)
		slot = loader->nodes[index];
	while (count--) {
		slot = push_node(loader, slot, unknown[count]);
		if (!slot.frame)
			return TRIE_ROOT;
		loader->nodes[unknown[count]] = slot;
	}
	return slot.frame;
}

/* Zeroed if it is new. Most frames end one stack at most, which then needs no hashing. */
static struct profile_stack *intern_stack(struct profile *profile, const struct profile_stack *kind,
					  struct position at)
{
	u64 key[] = { KEY_PTR(kind), at.frame, KEY_PTR(at.place), KEY_PTR(at.from) };
	struct first_stack *first;

	while (profile->first_stacks.count <= at.frame)
		if (vec_push(&profile->first_stacks, (struct first_stack){ 0 }))
			return NULL;
	first = &profile->first_stacks.items[at.frame];
	if (!first->stack) {
		first->stack = calloc(1, sizeof(*first->stack));
		first->kind = first->stack ? kind : NULL;
		return first->stack;
	}
	if (first->kind == kind && first->stack->place == at.place && first->stack->from == at.from)
		return first->stack;
	return intern_object(&profile->interned.stacks, key, sizeof(key), sizeof(*kind));
}

static int add_stack(struct profile *profile, profile_stacks *list,
		     const struct profile_stack *kind, struct position at, u64 count)
{
	struct profile_stack *stack = kind ? intern_stack(profile, kind, at) : NULL;

	if (!stack)
		return -ENOMEM;
	if (stack->symbol) {
		stack->count = db_sum(stack->count, count);
		return 0;
	}
	*stack = *kind;
	stack->symbol = at.from ? at.place->symbol : profile_frame_symbol(profile, at.frame);
	stack->frame = at.frame;
	stack->place = at.place;
	stack->from = at.from;
	stack->count = count;
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	return vec_push(list, stack);
}

/* Time that is known only by its program, and so may have been spent in any code of it. */
static bool is_unplaced(const struct profile_image *image)
{
	return image->space == SPACE_UNSEEN && !strcmp(image->name, DB_NOT_SAMPLED);
}

static bool is_selected(const struct loader *loader, const struct db_count *count)
{
	const struct context_slot *context = &loader->contexts[count->context];
	const struct image_slot *image =
		&loader->images[loader->epoch->nodes.items[count->node].image];
	bool by_executable = image->by_executable && context->has_executable;

	if (!loader->events[count->event].selected || !context->selected)
		return false;
	if (loader->query->exclude_dependent && by_executable &&
	    image->source->image->name != context->executable && !is_unplaced(image->source->image))
		return false;
	return spec_selects_pair(by_executable ? context->as_application : image->as_application,
				 image->as_library);
}

/* All but its position and count. */
static struct profile_stack stack_of(const struct loader *loader, const struct db_count *count)
{
	const struct db_context *recorded = &loader->epoch->contexts.items[count->context];
	const struct context_slot *context = &loader->contexts[count->context];
	u32 charged = context->has_executable ? loader->separated : 0;

	return (struct profile_stack){
		.event = loader->events[count->event].event,
		.executable = context->executable,
		.comm = context->comm,
		.charged = loader->query->merge & MERGE_LIB ? 0 : charged,
		.tgid = unless_merged(loader, MERGE_TGID, recorded->tgid),
		.tid = unless_merged(loader, MERGE_TID | MERGE_TGID, recorded->tid),
		.cpu = unless_merged(loader, MERGE_CPU, recorded->cpu),
		.epoch = loader->query->by_epoch ? loader->profile->epochs.count - 1 : DB_MERGED,
		.end = count->end,
	};
}

static bool are_of_one_kind(const struct db_count *a, const struct db_count *b)
{
	return a->context == b->context && a->event == b->event && a->end == b->end;
}

/* A kind is an interned stack without position or count. NULL when out of memory. */
static const struct profile_stack *kind_of(struct loader *loader, const struct db_count *count)
{
	const struct db_count *last = TAKE_AND_SET(loader->last_count, count);
	struct profile_stack wanted, *kind;

	if (last && are_of_one_kind(last, count))
		return loader->last_kind;
	wanted = stack_of(loader, count);
	kind = intern_object(&loader->profile->interned.kinds, &wanted, STACK_KEY_SIZE,
			     sizeof(wanted));
	if (kind)
		*kind = wanted;
	return loader->last_kind = kind;
}

/* Reading the name is a cache miss, which most queries do not need. */
static bool selects_frame(const struct loader *loader, u32 frame)
{
	const struct spec *spec = &loader->query->spec;

	return (!spec->values[SPEC_SYMBOL].count && !spec->values[SPEC_NOT_SYMBOL].count) ||
	       query_selects_symbol(loader->query, profile_frame_symbol(loader->profile, frame));
}

static int add_batch(struct loader *loader)
{
	const struct addition *end = loader->batch + TAKE_AND_SET(loader->batched, 0);
	struct profile *profile = loader->profile;

	for (const struct addition *each = loader->batch; each < end; each++) {
		const struct profile_stack *stack = NULL;

		if (each->at.frame < profile->first_stacks.count)
			stack = profile->first_stacks.items[each->at.frame].stack;
		if (stack) {
			__builtin_prefetch(&stack->symbol);
			__builtin_prefetch(&stack->count);
		}
	}
	for (const struct addition *each = loader->batch; each < end; each++)
		if (add_stack(profile, &profile->stacks, each->kind, each->at, each->count))
			return -ENOMEM;
	return 0;
}

static int add_later(struct loader *loader, const struct profile_stack *kind, struct position at,
		     u64 count)
{
	struct addition *last = loader->batched ? &loader->batch[loader->batched - 1] : NULL;

	if (last && last->kind == kind && last->at.frame == at.frame &&
	    last->at.place == at.place) {
		last->count = db_sum(last->count, count);
		return 0;
	}
	loader->batch[loader->batched++] = (struct addition){ kind, at, count };
	return loader->batched == BATCH ? add_batch(loader) : 0;
}

/*
 * Takes the counts that follow @first and differ from it only in where they lie within its
 * function, as most in a flat epoch do. Returns the sum of all.
 */
static u64 take_alike(struct loader *loader, const struct db_count *first)
{
	const struct db_epoch *epoch = loader->epoch;
	const struct db_count *next = first + 1, *end = epoch->counts.items + epoch->counts.count;
	const struct db_node node = epoch->nodes.items[first->node];
	const struct addresses known = loader->images[node.image].source->addresses;
	const struct profile_query *query = loader->query;
	u64 sum = first->count;

	if (query->places != PLACES_NONE || query->inlined || query->tap ||
	    !addresses_recent(&known, node.offset))
		return sum;
	for (; next < end && are_of_one_kind(first, next); next++) {
		const struct db_node *other = &epoch->nodes.items[next->node];

		if (other->parent != node.parent || other->image != node.image ||
		    !addresses_recent(&known, other->offset))
			break;
		sum = db_sum(sum, next->count);
	}
	loader->next = next;
	return sum;
}

static int load_stack(struct loader *loader, const struct db_count *count)
{
	struct profile_event *event = loader->events[count->event].event;
	const struct profile_stack *kind = kind_of(loader, count);
	struct position at = { .frame = frame_of(loader, count->node) };
	u64 samples;

	if (!kind || !at.frame)
		return -ENOMEM;
	samples = take_alike(loader, count);
	if (!selects_frame(loader, at.frame))
		return 0;
	event->selected = db_sum(event->selected, samples);
	if (loader->query->places != PLACES_NONE) {
		at.place = place_of(loader, count->node);
		if (!at.place)
			return -ENOMEM;
	}
	return add_later(loader, kind, at, samples);
}

static int load_transfer(struct loader *loader, const struct db_count *count, profile_stacks *list)
{
	u32 from = loader->epoch->nodes.items[count->node].parent;
	struct position at = { .frame = TRIE_ROOT };

	if (from == DB_NO_PARENT)
		return 0;
	at.place = place_of(loader, count->node);
	at.from = place_of(loader, from);
	if (!at.place || !at.from)
		return -ENOMEM;
	return add_stack(loader->profile, list, kind_of(loader, count), at, count->count);
}

static int load_count(struct loader *loader, const struct db_count *count)
{
	enum db_role role = loader->epoch->events.items[count->event].role;
	struct profile *profile = loader->profile;

	if (!is_selected(loader, count))
		return 0;
	if (loader->query->tap && vec_push(&loader->query->tap->selected, *count))
		return -ENOMEM;
	if (role == DB_ARCS)
		return loader->query->arcs ? load_transfer(loader, count, &profile->arcs) : 0;
	if (role == DB_BRANCHES)
		return loader->query->branches ? load_transfer(loader, count, &profile->branches)
					       : 0;
	return load_stack(loader, count);
}

/* Unseen time is of no one thread or CPU, and so may be of any. */
static bool may_be_selected(const struct loader *loader, u32 index)
{
	const struct context_slot *context = &loader->contexts[index];
	struct spec wider = loader->query->spec;

	wider.values[SPEC_TID].count = wider.values[SPEC_CPU].count = 0;
	return spec_selects_context(&wider, &loader->epoch->contexts.items[index]) &&
	       context->as_application.allowed &&
	       (context->as_application.named || !loader->names_program);
}

static void account_for_counts(struct loader *loader)
{
	const struct db_epoch *epoch = loader->epoch;
	bool has_unseen = false;

	vec_for_each(image, &epoch->images)
		has_unseen |= image->kind == DB_IMAGE_UNSEEN;
	vec_for_each(count, &epoch->counts) {
		struct profile_event *event = loader->events[count->event].event;
		const struct profile_image *image = NULL;

		if (has_unseen)
			image = loader->images[epoch->nodes.items[count->node].image].source->image;
		if (!image || image->space != SPACE_UNSEEN) {
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has a slot */
			event->stored += count->count;
			if (epoch->events.items[count->event].role == DB_SAMPLES)
				loader->profile->accounts.stored += count->count;
		} else if (is_unplaced(image) && may_be_selected(loader, count->context)) {
			event->unplaced += count->count;
		}
	}
}

static int load_counts(struct loader *loader)
{
	const struct db_epoch *epoch = loader->epoch;

	account_for_counts(loader);
	loader->next = epoch->counts.items;
	while (loader->next != epoch->counts.items + epoch->counts.count)
		if (load_count(loader, loader->next++))
			return -ENOMEM;
	return add_batch(loader);
}

static int add_tally(struct profile *profile, tally_list *list, const char *text, u64 count)
{
	const char *name = keep(profile, text);

	if (!name)
		return -ENOMEM;
	vec_for_each(tally, list) {
		if (tally->name == name) {
			tally->count += count;
			return 0;
		}
	}
	return vec_push(list, (struct db_tally){ name, count });
}

static int by_falling_count(const void *first, const void *second)
{
	const struct db_tally *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

static int load_tallies(struct profile *profile, const struct db_epoch *epoch)
{
	struct profile_accounts *accounts = &profile->accounts;
	struct profile_epoch chosen = { .span = { epoch->first_ns, epoch->last_ns } };
	const size_t prefix = strlen(DB_LOST_PREFIX);
	int ret = 0;

	vec_for_each(tally, &epoch->tallies) {
		if (!strcmp(tally->name, DB_FILTERED)) {
			accounts->filtered += tally->count;
		} else if (!strcmp(tally->name, DB_DERIVED_FROM)) {
			accounts->stored += tally->count;
		} else if (!strncmp(tally->name, DB_LOST_PREFIX, prefix)) {
			chosen.lost += tally->count;
			ret |= add_tally(profile, &accounts->losses, tally->name + prefix,
					 tally->count);
		} else if (!strncmp(tally->name, DB_UNSEEN_PREFIX, strlen(DB_UNSEEN_PREFIX))) {
			accounts->unseen_ns = db_sum(accounts->unseen_ns, tally->count);
			ret |= add_tally(profile, &accounts->unseen,
					 tally->name + strlen(DB_UNSEEN_PREFIX), tally->count);
		} else {
			ret |= add_tally(profile, &profile->tallies, tally->name, tally->count);
		}
	}
	accounts->lost += chosen.lost;
	vec_sort(&accounts->losses, by_falling_count);
	vec_sort(&accounts->unseen, by_falling_count);
	span_widen(&profile->covered, chosen.span);
	return ret ?: vec_push(&profile->epochs, chosen);
}

/* No tally may mean that no time went unseen, or that the recorder did not look. */
static bool measures(const struct db_epoch *epoch, const char *tally)
{
	const char *causes = db_epoch_property(epoch, DB_UNSEEN_PROPERTY) ?: "";

	return strstr(causes, tally + strlen(DB_UNSEEN_PREFIX)) || db_epoch_tally(epoch, tally);
}

static int load_property(struct profile *profile, const struct db_epoch *epoch, const char *key,
			 const char **value)
{
	const char *text = db_epoch_property(epoch, key);

	if (!text)
		return 0;
	*value = keep(profile, text);
	return *value ? 0 : -ENOMEM;
}

int profile_add_epoch(struct profile *profile, const struct session *session,
		      const struct db_epoch *epoch)
{
	struct profile_accounts *accounts = &profile->accounts;
	CLEANUP(loader_clear)
	struct loader loader = {
		.profile = profile,
		.query = profile->query,
		.resolver = profile->resolver,
		.epoch = epoch,
		.separated = separated_spaces(epoch),
		/* One spare each, so that NULL can only mean failure. */
		.events = calloc(epoch->events.count + 1, sizeof(struct event_slot)),
		.images = calloc(epoch->images.count + 1, sizeof(struct image_slot)),
		.contexts = calloc(epoch->contexts.count + 1, sizeof(struct context_slot)),
		.nodes = calloc(epoch->nodes.count + 1, sizeof(struct node_slot)),
	};

	if (!loader.events || !loader.images || !loader.contexts || !loader.nodes)
		return -ENOMEM;
	profile->resolver->search = session_search(session, &profile->query->search, epoch);
	if (load_property(profile, epoch, "cpu_type", &profile->cpu_type) ||
	    load_property(profile, epoch, "cpu_mhz", &profile->cpu_mhz) ||
	    load_tallies(profile, epoch) || load_events(&loader) || load_images(&loader) ||
	    load_contexts(&loader) || load_counts(&loader))
		return -ENOMEM;
	accounts->taken = accounts->stored + accounts->filtered + accounts->lost;
	accounts->measures_kernel |= measures(epoch, DB_UNSEEN_KERNEL);
	accounts->measures_brief |=
		measures(epoch, DB_UNSEEN_BRIEF) || measures(epoch, DB_UNSEEN_HIDDEN);
	return 0;
}
