// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes pprof's format. Protocol buffers that follow each other read as one whose lists are
 * joined, so every text, function, location and sample goes out alone, as soon as it is known.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pprof.pb-c.h>
#include <zlib.h>

#include "libquery/intern.h"
#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/opexport/common.h"
#include "tools/opexport/export.h"
#include "tools/opexport/progress.h"

/* The store has offsets, not addresses. So each file is given a range of this size. */
#define MAPPING_SIZE (UINT64_C(1) << 36)

/* Writes a Profile that holds only @item, in the list @field. */
#define EMIT(writer, field, item)                             \
	do {                                                  \
		Pprof__Profile alone_ = PPROF__PROFILE__INIT; \
		typeof(*alone_.field) item_ = (item);         \
                                                              \
		alone_.n_##field = 1;                         \
		alone_.field = &item_;                        \
		emit(writer, &alone_);                        \
	} while (0)

struct writer {
	const struct profile *profile;
	gzFile file;
	VEC(u8) packed;
	struct numbering events, texts, images, functions, places;
	VEC(Pprof__Mapping) mappings; /* as @images numbers them; complete only at the end */
	u64 *locations;		      /* the id for each of the profile's frames, or 0 */
	s64 *values;		      /* of one sample: for each event, its count and its cost */
};

static void emit(struct writer *writer, const Pprof__Profile *part)
{
	check_memory(vec_reserve(&writer->packed, pprof__profile__get_packed_size(part) + 1));
	/* A failure stays with the file, and gzclose() reports it. */
	gzwrite(writer->file, writer->packed.items,
		pprof__profile__pack(part, writer->packed.items));
}

static s64 text_index(struct writer *writer, const char *text)
{
	size_t index = number_of_text(&writer->texts, text);

	if (writer->texts.fresh) {
		AUTO_FREE char *valid = *text ? printable(text) : or_die(strdup(""));

		EMIT(writer, string_table, valid);
	}
	return index;
}

static bool has_addresses(const struct profile_image *image)
{
	return image->space == SPACE_ANON || image->space == SPACE_JIT;
}

static Pprof__Mapping *mapping_of(struct writer *writer, const struct profile_image *image)
{
	size_t number = number_of_pointer(&writer->images, image);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (writer->images.fresh) {
		mapping.id = number + 1;
		mapping.memory_start = has_addresses(image) ? 0 : mapping.id * MAPPING_SIZE;
		mapping.memory_limit = mapping.memory_start + 1;
		mapping.filename = text_index(writer, image->name);
		mapping.build_id = text_index(writer, image->build_id ?: "");
		/* Even if they are only offsets: else pprof takes names from today's file. */
		mapping.has_functions = true;
		check_memory(vec_push(&writer->mappings, mapping));
	}
	return &writer->mappings.items[number];
}

static u64 function_id(struct writer *writer, const struct profile_place *place)
{
	u64 key[] = { KEY_PTR(place->symbol), KEY_PTR(place->file) };
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = number_of(&writer->functions, key, sizeof(key)) + 1;
	if (writer->functions.fresh) {
		function.name = text_index(writer, place->symbol->name);
		function.filename = text_index(writer, place->file ?: "");
		EMIT(writer, function, &function);
	}
	return function.id;
}

static void map_location(struct writer *writer, Pprof__Location *location,
			 const struct profile_place *place)
{
	Pprof__Mapping *mapping = mapping_of(writer, place->symbol->image);

	location->mapping_id = mapping->id;
	location->address = mapping->memory_start + place->offset;
	mapping->memory_limit = MAX(mapping->memory_limit, db_sum(location->address, 1));
	if (place->file)
		mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames =
			true;
}

static void emit_location(struct writer *writer, u64 id, const struct profile_place *place)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	AUTO_FREE Pprof__Line *lines = NULL;
	AUTO_FREE Pprof__Line **list = NULL;

	location.id = id;
	if (!profile_is_mark(place->symbol))
		map_location(writer, &location, place);
	for (const struct profile_place *each = place; each; each = each->inlined_into)
		location.n_line++;
	lines = or_die(calloc(location.n_line, sizeof(*lines)));
	location.line = list = or_die(calloc(location.n_line, sizeof(Pprof__Line *)));
	for (size_t i = 0; place; place = place->inlined_into, i++) {
		list[i] = &lines[i];
		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(writer, place);
		lines[i].line = place->line;
	}
	EMIT(writer, location, &location);
}

static u64 location_id(struct writer *writer, const struct profile_place *place)
{
	u64 id = number_of_pointer(&writer->places, place) + 1;

	if (writer->places.fresh)
		emit_location(writer, id, place);
	return id;
}

/* One location holds all the frames of an address. */
static size_t list_locations(struct writer *writer, const struct profile_stack *stack, u64 *ids)
{
	static const struct profile_place cut_off = { .symbol = &profile_cut_off };
	const struct profile *profile = writer->profile;
	bool same_address = false;
	size_t count = 0;

	for (u32 frame = stack->frame; frame; frame = trie_parent(&profile->frames, frame)) {
		const struct profile_place *place = profile_frame_place(profile, frame);
		u64 *known = &writer->locations[frame];

		if (!same_address)
			ids[count++] = *known = *known ?: location_id(writer, place);
		same_address = place->inlined_into;
	}
	if (profile_truncated(stack))
		ids[count++] = location_id(writer, &cut_off);
	return count;
}

static void add_label(struct writer *writer, Pprof__Sample *sample, const char *key,
		      const char *text)
{
	Pprof__Label *label = sample->label[sample->n_label++];

	pprof__label__init(label);
	label->key = text_index(writer, key);
	label->str = text_index(writer, text);
}

/* As text, since readers drop a numeric label that is 0. */
static void add_id_label(struct writer *writer, Pprof__Sample *sample, const char *key, u32 id)
{
	char text[sizeof("4294967295")];

	if (id == DB_MERGED)
		return;
	snprintf(text, sizeof(text), "%u", id);
	add_label(writer, sample, key, text);
}

static void emit_sample(struct writer *writer, const struct profile_stack *stack)
{
	s64 *values = &writer->values[2 * number_of_pointer(&writer->events, stack->event)];
	Pprof__Label labels[4], *list[] = { &labels[0], &labels[1], &labels[2], &labels[3] };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	u64 ids[PROFILE_MAX_FRAMES + 1];

	sample.location_id = ids;
	sample.n_location_id = list_locations(writer, stack, ids);
	sample.value = writer->values;
	sample.n_value = 2 * writer->events.keys.count;
	sample.label = list;
	add_label(writer, &sample, "comm", *stack->comm ? stack->comm : "[unnamed]");
	add_id_label(writer, &sample, "pid", stack->tgid);
	add_id_label(writer, &sample, "tid", stack->tid);
	add_id_label(writer, &sample, "cpu", stack->cpu);
	values[0] = MIN(stack->count, INT64_MAX);
	values[1] = cost_of(stack->event, stack->count);
	EMIT(writer, sample, &sample);
	values[0] = values[1] = 0;
}

/* Returns the type of its cost. A timer by itself has the names that readers know for CPU time. */
static Pprof__ValueType emit_types(struct writer *writer, const struct profile_event *event)
{
	Pprof__ValueType samples = PPROF__VALUE_TYPE__INIT, cost = PPROF__VALUE_TYPE__INIT;
	AUTO_FREE char *label = event_label(writer->profile, event);
	bool alone = writer->events.keys.count == 1;
	AUTO_FREE char *prefixed = NULL;

	check_memory(asprintf(&prefixed, "%s_samples", label) < 0);
	samples.type = text_index(writer, alone ? "samples" : prefixed);
	samples.unit = text_index(writer, "count");
	cost.type = text_index(writer, alone && profile_counts_time(event) ? "cpu" : label);
	cost.unit = text_index(writer, profile_counts_time(event) ? "nanoseconds" : "count");
	EMIT(writer, sample_type, &samples);
	EMIT(writer, sample_type, &cost);
	return cost;
}

static void emit_header(struct writer *writer)
{
	const struct profile_event *first = numbered_pointer(&writer->events, 0);
	const struct profile *profile = writer->profile;
	Pprof__ValueType type = emit_types(writer, first);
	Pprof__Profile header = PPROF__PROFILE__INIT;
	char comment[64];

	for (size_t i = 1; i < writer->events.keys.count; i++)
		emit_types(writer, numbered_pointer(&writer->events, i));
	header.time_nanos = profile->covered.first_ns;
	header.duration_nanos = profile->covered.last_ns - profile->covered.first_ns;
	header.period_type = &type;
	header.period = cost_of(first, 1);
	header.default_sample_type = type.type;
	emit(writer, &header);
	snprintf(comment, sizeof(comment), "%" PRIu64 " samples were lost", profile->accounts.lost);
	if (profile->accounts.lost)
		EMIT(writer, comment, text_index(writer, comment));
}

static void map_program_first(struct writer *writer)
{
	const char *program = busiest_program(writer->profile);

	vec_for_each(image, &writer->profile->images)
		if ((*image)->name == program)
			mapping_of(writer, *image);
}

static void writer_clear(struct writer *writer)
{
	struct numbering *all[] = { &writer->events, &writer->texts, &writer->images,
				    &writer->functions, &writer->places };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		numbering_clear(all[i]);
	vec_free(&writer->packed);
	vec_free(&writer->mappings);
	free(writer->locations);
	free(writer->values);
}

void write_pprof(FILE *out, const struct export_job *job)
{
	const struct profile *profile = job->profile;
	CLEANUP(writer_clear)
	struct writer writer = {
		.profile = profile,
		.file = or_die(gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "wb")),
		.locations = or_die(calloc(profile->frames.nodes.count, sizeof(u64))),
		.values = or_die(calloc(2 * profile->events.count, sizeof(s64))),
	};

	number_events(&writer.events, profile);
	text_index(&writer, "");
	emit_header(&writer);
	vec_for_each(note, &job->notes)
		EMIT(&writer, comment, text_index(&writer, *note));
	map_program_first(&writer);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		emit_sample(&writer, profile->stacks.items[i]);
		show_progress("writing", i + 1, profile->stacks.count);
	}
	vec_for_each(mapping, &writer.mappings)
		EMIT(&writer, mapping, mapping);
	if (gzclose(writer.file) != Z_OK)
		die("cannot write the export: %s", strerror(errno));
}
