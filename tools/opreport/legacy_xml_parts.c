// SPDX-License-Identifier: GPL-2.0-or-later
/* The elements of an XML report that describe the recording, and its tables of symbols. */
#include "tools/opreport/legacy_xml_parts.h"

#include <inttypes.h>

#include "libsym/dwarf/lines.h"
#include "libutil/command.h"
#include "libutil/text.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"

void xml_count(const struct xml *xml, size_t class, u64 count)
{
	if (count && xml->layout->table->columns.count > 1)
		fprintf(xml->out, "<count class=\"c%zu\">%" PRIu64 "</count>\n", class, count);
	else if (count)
		fprintf(xml->out, "<count>%" PRIu64 "</count>\n", count);
}

struct xml_symbol *xml_symbol(struct xml *xml, const struct table_row *row)
{
	uintptr_t key = (uintptr_t)row->symbol;
	struct map_entry *entry = or_die(map_intern(&xml->by_symbol, &key, sizeof(key)));
	struct xml_symbol *symbol = entry->value;

	if (symbol)
		return symbol;
	symbol = entry->value = or_die(malloc(sizeof(*symbol)));
	*symbol =
		(struct xml_symbol){ row->symbol, row->file, row->line, .id = xml->symbols.count };
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	if (vec_push(&xml->symbols, symbol))
		die("out of memory");
	return symbol;
}

static void print_words(const struct xml *xml, const char *name, const char **words)
{
	if (!*words)
		return;
	fprintf(xml->out, " %s=\"", name);
	for (; *words; words++) {
		print_xml_text(xml->out, *words);
		fputc(words[1] ? ' ' : '"', xml->out);
	}
}

static void open_profile(const struct xml *xml)
{
	const struct profile *profile = xml->layout->profile;
	AUTO_FREE char *type = or_die(strdup(profile->cpu_type ?: "unknown"));
	char *processor = type;
	u32 nr_cpus = 0;

	vec_for_each(column, &xml->layout->table->columns)
		if (column->id != DB_MERGED)
			nr_cpus = MAX(nr_cpus, column->id + 1);
	fputs("<?xml version=\"1.0\" ?>\n<profile schemaversion=\"3.1\"", xml->out);
	print_xml_attribute(xml->out, "cputype", strsep(&processor, "/"));
	if (processor)
		print_xml_attribute(xml->out, "processor", processor);
	if (nr_cpus)
		fprintf(xml->out, " separatedcpus=\"%u\"", nr_cpus);
	fprintf(xml->out, " mhz=\"%.2f\"", profile->cpu_mhz ? strtod(profile->cpu_mhz, NULL) : 0);
	print_words(xml, "title", xml->layout->argv);
	fputs(">\n", xml->out);
}

static void print_merge(const struct xml *xml, unsigned int merge)
{
	static const char *const names[] = { "cpu", "tid", "tgid", "unitmask", "lib" };
	const char *before = " merge=\"";

	if (merge == ~0U) {
		print_xml_attribute(xml->out, "merge", "all");
	} else if (merge) {
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (merge & 1 << i)
				fprintf(xml->out, "%s%s", TAKE_AND_SET(before, ","), names[i]);
		fputc('"', xml->out);
	}
}

static void print_options(const struct xml *xml)
{
	const struct layout *layout = xml->layout;

	fputs("<options", xml->out);
	print_words(xml, "session", layout->words);
	if (layout->debug_info)
		print_xml_attribute(xml->out, "debuginfo", "true");
	if (layout->shape->details)
		print_xml_attribute(xml->out, "details", "true");
	if (layout->profile->query->exclude_dependent)
		print_xml_attribute(xml->out, "excludedependent", "true");
	print_merge(xml, layout->merge);
	fputs("/>\n", xml->out);
}

static bool begins_event(const struct table *table, const struct table_column *column)
{
	return column == table->columns.items || column->event != column[-1].event;
}

static bool has_one_event(const struct table *table)
{
	return table->columns.items->event == table->columns.items[table->columns.count - 1].event;
}

static u32 mask_of(const struct profile_event *event)
{
	return event->unit_mask == DB_MERGED ? 0 : event->unit_mask;
}

static void print_setup(const struct xml *xml)
{
	const struct table *table = xml->layout->table;
	size_t id = 0;

	fputs("<setup>\n", xml->out);
	vec_for_each(column, &table->columns) {
		if (!begins_event(table, column))
			continue;
		if (has_one_event(table) && is_timer(column->event)) {
			fputs("<timersetup rtcinterrupts=\"0\"/>\n", xml->out);
			continue;
		}
		fprintf(xml->out, "<eventsetup id=\"%zu\"", id++);
		print_xml_attribute(xml->out, "eventname", column->event->name);
		fprintf(xml->out, " unitmask=\"%u\" setupcount=\"%" PRIu64 "\"/>\n",
			mask_of(column->event), column->event->count);
	}
	fputs("</setup>\n", xml->out);
}

static void print_classes(const struct xml *xml)
{
	const struct table *table = xml->layout->table;
	size_t nr_events = 0;

	fputs("<classes>\n", xml->out);
	vec_for_each(column, &table->columns) {
		nr_events += begins_event(table, column);
		fprintf(xml->out, "<class name=\"c%td\"", column - table->columns.items);
		if (column->id != DB_MERGED)
			fprintf(xml->out, " cpu=\"%u\"", column->id);
		if (!has_one_event(table))
			fprintf(xml->out, " event=\"%zu\" mask=\"%u\"", nr_events - 1,
				mask_of(column->event));
		fputs("/>\n", xml->out);
	}
	fputs("</classes>\n", xml->out);
}

/* The schema has no element for them. A comment cannot hold "--". */
static void print_notes(const struct xml *xml)
{
	CLEANUP(notes_free) note_list notes = notes_of_scope(xml->layout->profile);

	vec_for_each(note, &notes) {
		AUTO_FREE char *text = or_die(text_escape(*note, strstr(*note, "--") ? "-" : ""));

		fprintf(xml->out, "<!-- %s -->\n", text);
	}
}

void xml_begin(struct xml *xml, const struct layout *layout)
{
	*xml = (struct xml){ .layout = layout, .out = layout->out };
	open_profile(xml);
	print_notes(xml);
	print_options(xml);
	print_setup(xml);
	if (layout->table->columns.count > 1)
		print_classes(xml);
}

static void print_source(const struct xml *xml, const char *file, u32 line)
{
	if (!file || !xml->layout->debug_info)
		return;
	print_xml_attribute(xml->out, "file", file);
	fprintf(xml->out, " line=\"%u\"", line);
}

static void print_symbol_data(const struct xml *xml, const struct xml_symbol *listed)
{
	fprintf(xml->out, "<symboldata id=\"%zu\"", listed->id);
	print_xml_attribute(xml->out, "name", listed->symbol->name);
	print_source(xml, listed->file, listed->line);
	if (listed->symbol->inlined)
		print_xml_attribute(xml->out, "inlined", "true");
	fprintf(xml->out, " startingaddr=\"%08" PRIx64 "\"/>\n", listed->symbol->vma);
}

static void print_details(const struct xml *xml, const struct xml_symbol *listed)
{
	fprintf(xml->out, "<symboldetails id=\"%zu\">\n", listed->id);
	vec_for_each(detail, &listed->details) {
		fprintf(xml->out, "<detaildata id=\"%td\" vmaoffset=\"%08" PRIx64 "\"",
			detail - listed->details.items, detail->place->vma);
		print_source(xml, detail->place->file, detail->place->line);
		fputs(">\n", xml->out);
		xml_count(xml, detail->class, detail->count);
		fputs("</detaildata>\n", xml->out);
	}
	fputs("</symboldetails>\n", xml->out);
}

static void print_bytes(const struct xml *xml, const struct xml_symbol *listed)
{
	const struct profile_symbol *symbol = listed->symbol;
	const u8 *code = NULL;

	if (symbol->contents && !symbol->inlined)
		code = sym_image_code(symbol->contents, symbol->offset, symbol->size);
	if (!code)
		return;
	fprintf(xml->out, "<bytes id=\"%zu\">", listed->id);
	for (u64 i = 0; i < symbol->size; i++)
		fprintf(xml->out, "%02X", code[i]);
	fputs("</bytes>\n", xml->out);
}

static void print_table(const struct xml *xml, const char *tag,
			void (*print)(const struct xml *, const struct xml_symbol *))
{
	fprintf(xml->out, "<%s>\n", tag);
	vec_for_each(listed, &xml->symbols)
		print(xml, *listed);
	fprintf(xml->out, "</%s>\n", tag);
}

void xml_end(struct xml *xml)
{
	print_table(xml, "symboltable", print_symbol_data);
	if (xml->layout->shape->details) {
		print_table(xml, "detailtable", print_details);
		print_table(xml, "bytestable", print_bytes);
	}
	fputs("</profile>\n", xml->out);
	vec_for_each(listed, &xml->symbols)
		vec_free(&(*listed)->details);
	vec_free(&xml->symbols);
	map_clear(&xml->by_symbol, free);
}
