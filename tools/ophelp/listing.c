// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the events of every source, as text or XML. */
#include "tools/ophelp/listing.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/catalog.h"
#include "events/cpu.h"
#include "events/machine.h"
#include "events/name.h"
#include "libutil/command.h"
#include "libutil/text.h"
#include "tools/common/format.h"

static const char *const titles[SOURCES] = {
	[SOURCE_MAP] = "From --map-events",
	[SOURCE_CPU] = "This CPU type",
	[SOURCE_GENERIC] = "Timer, software and generic hardware events",
	[SOURCE_IBS] = "AMD instruction-based sampling",
	[SOURCE_SYSFS] = "From the kernel",
	[SOURCE_LIBPFM] = "From libpfm4",
};

static const char *const mask_kinds[] = { "mandatory", "exclusive", "bitmask" };

struct listing {
	const char *pattern;
	bool xml;
	const char *title; /* until it has been printed */
	size_t count;
};

/* Lists and maps are the user's, or a vendor's. */
static void print_text(const char *text)
{
	AUTO_FREE char *safe = text_escape(text, "");

	fputs(safe ?: "", stdout);
}

static const char *unit_name(const struct listed_event *event)
{
	if (event->unit == EVENT_IBS_OP)
		return "ibs_op";
	return event->unit == EVENT_IBS_FETCH ? "ibs_fetch" : NULL;
}

static bool has_choice(const struct listed_event *event)
{
	return event->mask &&
	       (event->mask->type != MASK_MANDATORY || *event->mask->entries.items[0].name);
}

static void print_masks(const struct mask *mask)
{
	printf("\tUnit masks (default ");
	print_text(mask->fallback);
	printf("%s)\n\t----------\n", mask->type == MASK_BITMASK ? "; may be combined" : "");
	vec_for_each(entry, &mask->entries) {
		printf("\t0x%02" PRIx32 ": ", entry->value);
		if (*entry->name) {
			printf("(name=");
			print_text(entry->name);
			printf(") ");
		}
		print_text(entry->description);
		putchar('\n');
	}
}

static void print_event(const struct listed_event *event)
{
	printf("%s: (%s: %s)\n\t", event->name,
	       unit_name(event)	      ? "ext"
	       : *event->encoding.pmu ? "pmu"
				      : "counter",
	       unit_name(event) ?: *event->encoding.pmu ? event->encoding.pmu
							: event->counters ?: "all");
	print_text(event->description);
	printf(" (min count: %" PRIu64 ") (default count: %" PRIu64 ")\n", event->minimum,
	       event->count);
	if (has_choice(event))
		print_masks(event->mask);
}

static void print_event_xml(const struct listed_event *event)
{
	printf("<event event_name=\"%s\" number=\"%" PRIu32 "\"", event->name, event->number);
	print_xml_attribute(stdout, "desc", event->description);
	if (unit_name(event))
		print_xml_attribute(stdout, "ext", unit_name(event));
	if (*event->encoding.pmu)
		print_xml_attribute(stdout, "pmu", event->encoding.pmu);
	printf(" min_count=\"%" PRIu64 "\" default_count=\"%" PRIu64 "\">\n", event->minimum,
	       event->count);
	if (has_choice(event)) {
		printf("<unit_masks category=\"%s\"", mask_kinds[event->mask->type]);
		print_xml_attribute(stdout, "default", event->mask->fallback);
		puts(">");
		vec_for_each(entry, &event->mask->entries) {
			printf("<unit_mask mask=\"%" PRIu32 "\" extra=\"%" PRIu32 "\"",
			       entry->value, entry->unit_mask);
			print_xml_attribute(stdout, "name", entry->name);
			print_xml_attribute(stdout, "desc", entry->description);
			puts("/>");
		}
		puts("</unit_masks>");
	}
	puts("</event>");
}

static bool mentions(const char *name, const char *description, const char *pattern)
{
	for (; *name; name++)
		if (name_after(name, pattern))
			return true;
	return strcasestr(description, pattern);
}

static bool is_wanted(const struct listed_event *event, const char *pattern)
{
	if (!pattern || mentions(event->name, event->description, pattern))
		return true;
	if (has_choice(event))
		vec_for_each(entry, &event->mask->entries)
			if (mentions(entry->name, entry->description, pattern))
				return true;
	return false;
}

/* A name that leads to an earlier source would be listed with the wrong meaning. */
static bool is_hidden(const struct list *list, const struct listed_event *event)
{
	struct match match;

	return !catalog_find(event->name, &match, NULL) && match.list != list;
}

static bool is_available(const struct listed_event *event)
{
	u32 type;

	return !unit_name(event) || !machine_check_ibs(event->unit, event->number, &type, NULL);
}

static void list_source(struct listing *listing, enum source source)
{
	const struct list *list;
	struct error error;

	if (catalog_list(source, &list, &error))
		die("%s", error.text);
	listing->title = titles[source];
	vec_for_each(event, &list->events) {
		if (!is_wanted(event, listing->pattern) || !is_available(event) ||
		    (source != SOURCE_MAP && is_hidden(list, event)))
			continue;
		if (listing->title && !listing->xml)
			printf("\n# %s\n\n", TAKE_PTR(listing->title));
		(listing->xml ? print_event_xml : print_event)(event);
		listing->count++;
	}
}

static void print_heading(bool xml)
{
	const char *cpu = event_describe(event_cpu_type(), NULL, 0).cpu;
	const struct machine *machine = machine_get();
	struct error error;
	u32 type;

	if (xml) {
		printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<help_events>\n<header");
		print_xml_attribute(stdout, "title", cpu);
		print_xml_attribute(stdout, "cpu_type", event_cpu_type());
		puts("/>");
		return;
	}
	printf("oprofile: available events for CPU type \"");
	print_text(cpu);
	puts("\"");
	if (machine->live && !machine->nr_pmus)
		puts("\nThe kernel has no core PMU here: only the timer and software events can be sampled.");
	if (machine_is("x86-64/") && machine_ibs_type(EVENT_IBS_OP, &type, &error))
		printf("\nNote: %s.\n", error.text);
}

size_t list_events(const char *pattern, bool xml)
{
	struct listing listing = { .pattern = pattern, .xml = xml };

	if (xml || !pattern)
		print_heading(xml);
	for (enum source source = 0; source < SOURCES; source++)
		list_source(&listing, source);
	if (xml)
		puts("</help_events>");
	return listing.count;
}

void list_cpu_types(void)
{
	for (const struct cpu_type *type = cpu_types; type->name; type++)
		printf("%-22s %s\n", type->name, type->shown);
}
