// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes speedscope's JSON: a sampled profile for each event. json-c writes each element of the
 * long arrays as it is made, so that memory does not grow with the file.
 */
#include <inttypes.h>

#include "tools/opexport/export.h"
#include "tools/opexport/json.h"
#include "tools/opexport/progress.h"

struct writer {
	FILE *out;
	const struct profile *profile;
	struct numbering frames; /* of struct frame */
	size_t done;
};

/* One of the two. */
struct frame {
	const char *comm;
	const struct profile_symbol *symbol;
};

static void print_value(FILE *out, const char *before, struct json_object *value)
{
	fputs(before, out);
	fputs(json_text(value), out);
	json_object_put(value);
}

static void push_frame(struct writer *writer, struct json_object *list, struct frame frame)
{
	json_push(list, json_object_new_uint64(number_of(&writer->frames, &frame, sizeof(frame))));
}

static struct json_object *sample_of(struct writer *writer, const struct profile_stack *stack)
{
	const struct profile *profile = writer->profile;
	struct json_object *list = or_die(json_object_new_array());
	const struct profile_symbol *symbols[PROFILE_MAX_FRAMES + 1];
	size_t count = 0;

	for (u32 frame = stack->frame; frame; frame = trie_parent(&profile->frames, frame))
		symbols[count++] = profile_frame_symbol(profile, frame);
	if (profile_truncated(stack))
		symbols[count++] = &profile_cut_off;
	push_frame(writer, list, (struct frame){ .comm = stack->comm });
	while (count--)
		push_frame(writer, list, (struct frame){ .symbol = symbols[count] });
	return list;
}

static void print_profile(struct writer *writer, const struct profile_event *event)
{
	const profile_stacks *stacks = &writer->profile->stacks;
	AUTO_FREE char *label = event_label(writer->profile, event);
	const char *separator = "\n";
	FILE *out = writer->out;

	print_value(out, "{\"type\":\"sampled\",\"name\":", json_name(label));
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[",
		profile_counts_time(event) ? "nanoseconds" : "none",
		cost_of(event, event->selected));
	vec_for_each(stack, stacks) {
		if ((*stack)->event != event)
			continue;
		print_value(out, TAKE_AND_SET(separator, ",\n"), sample_of(writer, *stack));
		show_progress("writing", ++writer->done, stacks->count);
	}
	separator = "";
	fputs("],\n\"weights\":[", out);
	vec_for_each(stack, stacks)
		if ((*stack)->event == event)
			fprintf(out, "%s%" PRId64, TAKE_AND_SET(separator, ","),
				cost_of(event, (*stack)->count));
	fputs("]}", out);
}

/* speedscope takes frames of one name and file to be the same, so the file is the image. */
static struct json_object *describe(const struct frame *frame)
{
	struct json_object *object = or_die(json_object_new_object());

	json_set(object, "name", json_name(frame->comm ?: frame->symbol->name));
	if (!frame->comm && !profile_is_mark(frame->symbol))
		json_set(object, "file", json_name(frame->symbol->image->name));
	return object;
}

/* The format has no comments, but speedscope shows the file's name. Returns a new string. */
static char *name_with_notes(const struct export_job *job)
{
	char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	fputs(job->title, out);
	vec_for_each(note, &job->notes)
		fprintf(out, ". %s", *note);
	if (job->profile->accounts.lost)
		fprintf(out, ". %" PRIu64 " samples were lost", job->profile->accounts.lost);
	fclose(out);
	return or_die(text);
}

void write_speedscope(FILE *out, const struct export_job *job)
{
	CLEANUP(numbering_clear) struct numbering events = { 0 };
	struct writer writer = { .out = out, .profile = job->profile };
	AUTO_FREE char *name = name_with_notes(job);

	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",", out);
	print_value(out,
		    "\"exporter\":\"opexport " OPROFILE_VERSION "\",\"name\":", json_name(name));
	fputs(",\n\"profiles\":[", out);
	number_events(&events, job->profile);
	for (size_t i = 0; i < events.keys.count; i++) {
		fputs(i ? ",\n" : "", out);
		print_profile(&writer, numbered_pointer(&events, i));
	}
	fputs("],\n\"shared\":{\"frames\":[", out);
	for (size_t i = 0; i < writer.frames.keys.count; i++)
		print_value(out, i ? ",\n" : "\n", describe(writer.frames.keys.items[i]));
	fputs("]}}\n", out);
	numbering_clear(&writer.frames);
}
