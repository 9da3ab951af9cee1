// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes callgrind's format: for each function, the samples at each address and in each call.
 *
 * Readers take a function's inclusive cost to be the sum of the calls to it. So the task's name
 * calls the outermost frame, and a call to a function that is already on the stack costs nothing.
 */
#include <inttypes.h>

#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/opexport/common.h"
#include "tools/opexport/export.h"
#include "tools/opexport/progress.h"

#define UNKNOWN_FILE "???"

struct function {
	const struct profile_symbol *symbol;
	const struct profile_place *first; /* the lowest address seen, which stands for its start */
	size_t last_stack;		   /* that it was on, counting from 1 */
};

struct entry_key {
	const struct profile_place *place;
	const struct profile_symbol *callee; /* NULL for the samples at the place itself */
};

struct entry {
	struct entry_key key;
	size_t function, number;
	u64 calls; /* samples, since calls are not counted */
};

/* A task's name, or a mark, as the caller of whole stacks. */
struct stand_in {
	struct profile_symbol symbol;
	struct profile_place place;
};

struct writer {
	FILE *out;
	struct numbering events, symbols, keys;
	struct numbering objects, files, names; /* each is spelled out once */
	struct map stand_ins;
	VEC(struct function) functions; /* as @symbols numbers them */
	VEC(struct entry) entries;	/* as @keys does, until they are sorted */
	VEC(u64) costs;			/* for each entry's number, for each event */
};

static const struct profile_place *stand_in(struct writer *writer, const char *name)
{
	struct map_entry *entry = or_die(map_intern(&writer->stand_ins, name, strlen(name)));
	struct stand_in *made = entry->value;

	if (!made) {
		made = entry->value = or_die(calloc(1, sizeof(*made)));
		made->symbol.image = profile_cut_off.image;
		made->symbol.name = name;
		made->place.symbol = &made->symbol;
	}
	return &made->place;
}

static struct function *function_at(struct writer *writer, const struct profile_place *place)
{
	size_t number = number_of_pointer(&writer->symbols, place->symbol);
	struct function *function;

	if (writer->symbols.fresh)
		check_memory(
			vec_push(&writer->functions, (struct function){ place->symbol, place, 0 }));
	function = &writer->functions.items[number];
	if (place->vma < function->first->vma)
		function->first = place;
	return function;
}

static void charge(struct writer *writer, struct entry_key key, const struct profile_stack *stack,
		   bool costs)
{
	size_t number = number_of(&writer->keys, &key, sizeof(key));
	size_t nr_events = writer->events.keys.count;
	struct entry *entry;
	u64 *cost;

	if (writer->keys.fresh) {
		size_t function = number_of_pointer(&writer->symbols, key.place->symbol);

		check_memory(
			vec_push(&writer->entries, (struct entry){ key, function, number, 0 }));
		for (size_t i = 0; i < nr_events; i++)
			check_memory(vec_push(&writer->costs, 0));
	}
	entry = &writer->entries.items[number];
	entry->calls = db_sum(entry->calls, stack->count);
	cost = &writer->costs.items[number * nr_events +
				    number_of_pointer(&writer->events, stack->event)];
	*cost = db_sum(*cost, costs ? stack->count : 0);
}

static void add_stack(struct writer *writer, const struct profile *profile, size_t index)
{
	const struct profile_stack *stack = profile->stacks.items[index];
	const struct profile_place *places[PROFILE_MAX_FRAMES + 2], *caller = NULL;
	size_t count = 0;

	for (u32 frame = stack->frame; frame; frame = trie_parent(&profile->frames, frame))
		places[count++] = profile_frame_place(profile, frame);
	if (profile_truncated(stack))
		places[count++] = stand_in(writer, profile_cut_off.name);
	places[count++] = stand_in(writer, stack->comm);
	while (count--) {
		const struct profile_place *place = places[count];
		struct function *function = function_at(writer, place);

		if (caller)
			charge(writer, (struct entry_key){ caller, place->symbol }, stack,
			       function->last_stack != index + 1);
		function->last_stack = index + 1;
		caller = place;
	}
	charge(writer, (struct entry_key){ caller, NULL }, stack, true);
}

static int by_function(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return COMPARE(a->function, b->function)	     ?:
	       COMPARE(a->key.place->vma, b->key.place->vma) ?:
							       COMPARE(a->number, b->number);
}

static void print_name(FILE *out, const char *key, struct numbering *known, const char *name)
{
	fprintf(out, "%s=(%zu)", key, number_of_text(known, name) + 1);
	if (known->fresh) {
		/* Readers skip leading spaces, and take no name to mean an earlier one. */
		AUTO_FREE char *text = printable(name + strspn(name, " "));

		fprintf(out, " %s", text);
	}
	fputc('\n', out);
}

static const char *file_of(const struct profile_place *place)
{
	return place->file ?: UNKNOWN_FILE;
}

static void print_function(struct writer *writer, const struct function *function, bool called)
{
	FILE *out = writer->out;

	print_name(out, called ? "cob" : "\nob", &writer->objects, function->symbol->image->name);
	print_name(out, called ? "cfi" : "fl", &writer->files, file_of(function->first));
	print_name(out, called ? "cfn" : "fn", &writer->names, function->symbol->name);
}

static void print_entry(struct writer *writer, const struct entry *entry)
{
	size_t nr_events = writer->events.keys.count;
	FILE *out = writer->out;

	if (entry->key.callee) {
		size_t number = number_of_pointer(&writer->symbols, entry->key.callee);
		const struct function *callee = &writer->functions.items[number];

		print_function(writer, callee, true);
		fprintf(out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", entry->calls,
			callee->first->vma, callee->first->line);
	}
	fprintf(out, "0x%" PRIx64 " %u", entry->key.place->vma, entry->key.place->line);
	for (size_t i = 0; i < nr_events; i++)
		fprintf(out, " %" PRIu64, writer->costs.items[entry->number * nr_events + i]);
	fputc('\n', out);
}

static void print_entries(struct writer *writer)
{
	const char *file = UNKNOWN_FILE;

	vec_sort(&writer->entries, by_function);
	vec_for_each(entry, &writer->entries) {
		const struct function *function = &writer->functions.items[entry->function];

		if (entry == writer->entries.items || entry[-1].function != entry->function) {
			print_function(writer, function, false);
			file = file_of(function->first);
		}
		if (strcmp(file, file_of(entry->key.place)) != 0) {
			file = file_of(entry->key.place);
			print_name(writer->out, "fi", &writer->files, file);
		}
		print_entry(writer, entry);
	}
}

static void print_header(struct writer *writer, const struct export_job *job)
{
	FILE *out = writer->out;

	fprintf(out, "# callgrind format\nversion: 1\ncreator: opexport %s\ncmd: %s\n",
		OPROFILE_VERSION, job->title);
	fprintf(out, "desc: Lost samples: %" PRIu64 "\n", job->profile->accounts.lost);
	vec_for_each(note, &job->notes) {
		AUTO_FREE char *text = printable(*note);

		fprintf(out, "desc: Coverage: %s\n", text);
	}
	fputs("positions: instr line\nevents:", out);
	for (size_t i = 0; i < writer->events.keys.count; i++) {
		AUTO_FREE char *label =
			event_label(job->profile, numbered_pointer(&writer->events, i));

		fprintf(out, " %s", label);
	}
	fputs("\nsummary:", out);
	for (size_t i = 0; i < writer->events.keys.count; i++) {
		const struct profile_event *event = numbered_pointer(&writer->events, i);

		fprintf(out, " %" PRIu64, event->selected);
	}
	fputc('\n', out);
}

static void writer_clear(struct writer *writer)
{
	struct numbering *all[] = { &writer->events,  &writer->symbols, &writer->keys,
				    &writer->objects, &writer->files,	&writer->names };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		numbering_clear(all[i]);
	map_clear(&writer->stand_ins, free);
	vec_free(&writer->functions);
	vec_free(&writer->entries);
	vec_free(&writer->costs);
}

void write_callgrind(FILE *out, const struct export_job *job)
{
	CLEANUP(writer_clear) struct writer writer = { .out = out };
	const struct profile *profile = job->profile;

	number_events(&writer.events, profile);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		add_stack(&writer, profile, i);
		show_progress("adding up calls", i + 1, profile->stacks.count);
	}
	print_header(&writer, job);
	print_entries(&writer);
}
