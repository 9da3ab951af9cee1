// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A section for each kind of sample: ops, fetches, and each ordinary event. Events are known by
 * their names, since the original's sessions have no roles.
 */
#include "tools/common/ibs_overview.h"

#include <inttypes.h>
#include <math.h>

#include "events/ibs.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/flat_rows.h"
#include "tools/common/format.h"

/* Up to this many events of a unit each get a column. */
#define FEW_EVENTS 6
#define MAX_MEASURES (2 * FEW_EVENTS)
#define NO_COLUMN SIZE_MAX

/* The columns of a unit that has more. The first is the one that the others are parts of. */
static const struct highlight {
	const char *title, *event;
	const char *per;    /* a mean's divisor, if not the event's own */
	const char *unless; /* it stands in for this event, which the original does not record */
} highlights[] = {
	{ "ops", .event = "IBS_OP_ALL" },
	{ "loads", .event = "IBS_OP_LOAD" },
	{ "load-misses", .event = "IBS_OP_LOAD_MISS" },
	{ "miss-latency", .event = "IBS_OP_DC_LOAD_LAT" },
	{ "all-misses", "IBS_OP_DATA_CACHE_MISS", .unless = "IBS_OP_LOAD_MISS" },
	{ "cycles/miss", "IBS_OP_DC_LOAD_LAT", "IBS_OP_DATA_CACHE_MISS", "IBS_OP_LOAD_MISS" },
	{ "branches", .event = "IBS_OP_BRANCH_RETIRED" },
	{ "mispredicts", .event = "IBS_OP_MISPREDICTED_BRANCH" },
	{ "remote", .event = "IBS_OP_NB_REMOTE_ONLY" },
	{ "fetches", .event = "IBS_FETCH_ALL" },
	{ "completed", .event = "IBS_FETCH_COMPLETED" },
	{ "icache-misses", .event = "IBS_FETCH_ICACHE_MISSES" },
	{ "itlb-misses", .event = "IBS_FETCH_L1_ITLB_MISSES_L2_ITLB_MISSES" },
	{ "latency", .event = "IBS_FETCH_LATENCY" },
};

/* A column of the overview, from columns of the table. */
struct measure {
	const char *title;
	size_t column, per; /* @per is NO_COLUMN unless it is a mean */
};

struct section {
	const struct layout *layout;
	const struct profile_event *event; /* any of them */
	size_t nr_events;
	struct measure measures[MAX_MEASURES]; /* rows are sorted by the first */
	size_t count;
};

static const struct ibs_event *derived(const struct profile_event *event)
{
	return ibs_event_named(event->name);
}

static bool is_sum(const struct ibs_event *event)
{
	return event && event->per;
}

static const char *divisor_of(const struct ibs_event *event)
{
	return ibs_event_numbered(event->per)->name;
}

static bool share_samples(const struct profile_event *a, const struct profile_event *b)
{
	if (a->count != b->count || a->unit_mask != b->unit_mask)
		return false;
	return a == b || (derived(a) && derived(b) &&
			  ibs_event_unit(derived(a)) == ibs_event_unit(derived(b)));
}

static bool is_unit(const char *word)
{
	return !strcasecmp(word, ibs_unit_name(EVENT_IBS_OP)) ||
	       !strcasecmp(word, ibs_unit_name(EVENT_IBS_FETCH));
}

static bool has_mean(const struct profile *profile, const struct profile_event *event)
{
	if (!is_sum(derived(event)))
		return false;
	vec_for_each(other, &profile->events)
		if (share_samples(event, *other) && derived(*other)->number == derived(event)->per)
			return true;
	return false;
}

bool needs_overview(const struct profile *profile)
{
	const struct spec *spec = &profile->query->spec;
	size_t count = 0, means = 0;

	vec_for_each(value, &spec->values[SPEC_EVENT])
		if (!is_sum(ibs_event_named(value->text)) && !is_unit(value->text))
			return false;
	vec_for_each(event, &profile->events) {
		count += (*event)->selected && derived(*event);
		means += (*event)->selected && has_mean(profile, *event);
	}
	return means || count > FEW_EVENTS;
}

static void select_event(struct spec *spec, const char *name)
{
	struct error error;

	if (spec_add_value(spec, SPEC_EVENT, name, &error))
		die("%s", error.text);
}

void select_divisors(struct spec *spec)
{
	for (size_t i = spec->values[SPEC_EVENT].count; i--;) {
		const struct ibs_event *event =
			ibs_event_named(spec->values[SPEC_EVENT].items[i].text);

		if (is_sum(event))
			select_event(spec, divisor_of(event));
	}
}

bool counts_samples(const struct profile *profile, const struct profile_event *event)
{
	const struct ibs_event *own = derived(event);

	if (!own || is_sum(own))
		return !own && event->role != DB_SUMMED;
	vec_for_each(item, &profile->events) {
		const struct profile_event *other = *item;

		if (other == event || !share_samples(event, other) || is_sum(derived(other)))
			continue;
		if ((COMPARE(other->selected, event->selected)
			     ?: COMPARE(own->number, derived(other)->number)) > 0)
			return false;
	}
	return true;
}

void select_leads(struct spec *spec, const struct profile *profile)
{
	vec_for_each(event, &profile->events) {
		if (!(*event)->selected || !counts_samples(profile, *event))
			continue;
		select_event(spec, (*event)->name);
		if (derived(*event))
			complain("showing %s; for another event of IBS, add event:NAME",
				 (*event)->name);
	}
}

/* Of the event of this name that comes from the same samples as @event. */
static size_t column_named(const struct table *table, const struct profile_event *event,
			   const char *name)
{
	const struct ibs_event *wanted = ibs_event_named(name);

	vec_for_each(column, &table->columns)
		if (derived(column->event) == wanted && share_samples(column->event, event))
			return column - table->columns.items;
	return NO_COLUMN;
}

static size_t divisor_column(const struct table *table, const struct profile_event *event)
{
	return is_sum(derived(event)) ? column_named(table, event, divisor_of(derived(event)))
				      : NO_COLUMN;
}

static void add_highlights(struct section *section)
{
	const struct table *table = section->layout->table;

	for (const struct highlight *each = highlights; each < highlights + ARRAY_SIZE(highlights);
	     each++) {
		const struct ibs_event *event = ibs_event_named(each->event);
		struct measure measure = { each->title,
					   column_named(table, section->event, each->event),
					   NO_COLUMN };

		if (is_sum(event))
			measure.per =
				column_named(table, section->event, each->per ?: divisor_of(event));
		if (measure.column == NO_COLUMN || (is_sum(event) && measure.per == NO_COLUMN) ||
		    (each->unless &&
		     column_named(table, section->event, each->unless) != NO_COLUMN))
			continue;
		section->measures[section->count++] = measure;
	}
}

/* Sums come first, each with its mean. */
static void add_events(struct section *section, bool sums)
{
	const struct table *table = section->layout->table;

	for (size_t i = 0; i < table->columns.count && section->count + 1 < MAX_MEASURES; i++) {
		const struct profile_event *event = table->columns.items[i].event;
		size_t per = divisor_column(table, event);

		if (!share_samples(event, section->event) || is_sum(derived(event)) != sums)
			continue;
		section->measures[section->count++] = (struct measure){
			derived(event) ? strchr(event->name + strlen("IBS_"), '_') + 1 : "samples",
			i, NO_COLUMN
		};
		if (per != NO_COLUMN)
			section->measures[section->count++] = (struct measure){ "mean", i, per };
	}
}

static struct section plan(const struct layout *layout, const struct profile_event *event)
{
	struct section section = { .layout = layout, .event = event };
	const struct table *table = layout->table;

	vec_for_each(column, &table->columns)
		section.nr_events += share_samples(column->event, event);
	if (section.nr_events > FEW_EVENTS)
		add_highlights(&section);
	if (!section.count || section.measures[0].per != NO_COLUMN) {
		section.count = 0;
		add_events(&section, true);
		add_events(&section, false);
	}
	return section;
}

static const struct profile_event *event_at(const struct section *section, size_t column)
{
	return section->layout->table->columns.items[column].event;
}

static int width_of(const struct measure *measure)
{
	return MAX((int)strlen(measure->title) + 2, 9);
}

static void print_legend(const struct section *section)
{
	FILE *out = section->layout->out;
	size_t shown = 0;

	if (!derived(section->event)) {
		print_event(section->layout, section->event, true);
		return;
	}
	fprintf(out, "IBS %s samples, count %" PRIu64,
		ibs_event_unit(derived(section->event)) == EVENT_IBS_OP ? "op" : "fetch",
		section->event->count);
	if (section->event->unit_mask != DB_MERGED)
		fprintf(out, ", unit mask 0x%02x", section->event->unit_mask);
	for (size_t i = 0; i < section->count; i++)
		shown += !i || section->measures[i].column != section->measures[i - 1].column;
	if (shown < section->nr_events)
		fprintf(out, "; event:NAME shows %zu more events", section->nr_events - shown);
	fputc('\n', out);
	for (const struct measure *each = section->measures;
	     each < section->measures + section->count; each++)
		if (each->per != NO_COLUMN)
			fprintf(out, "  %s: cycles of %s for each %s\n", each->title,
				event_at(section, each->column)->name,
				event_at(section, each->per)->name);
}

static void print_titles(const struct section *section, const struct symbol_columns *shown)
{
	FILE *out = section->layout->out;

	if (shown->vma_digits)
		print_cell(out, "vma", shown->vma_digits + 1);
	for (size_t i = 0; i < section->count; i++) {
		print_cell(out, section->measures[i].title, width_of(&section->measures[i]));
		if (!i)
			fputs("%        ", out);
	}
	print_symbol_titles(section->layout,
			    &(struct symbol_columns){ 0, shown->image, shown->application }, "");
}

static double mean_of(const struct table_row *row, size_t column, size_t per)
{
	return per != NO_COLUMN && row->counts[per]
		       ? (double)row->counts[column] / (double)row->counts[per]
		       : NAN;
}

static void print_row(const struct section *section, const struct symbol_columns *shown,
		      const struct table_row *row)
{
	const struct layout *layout = section->layout;

	print_address(layout, shown, row);
	for (size_t i = 0; i < section->count; i++) {
		const struct measure *measure = &section->measures[i];
		double mean = mean_of(row, measure->column, measure->per);
		struct cell cell = { "-" };

		if (measure->per == NO_COLUMN)
			snprintf(cell.text, sizeof(cell.text), "%" PRIu64,
				 row->counts[measure->column]);
		else if (!isnan(mean))
			snprintf(cell.text, sizeof(cell.text), "%.1f", mean);
		print_cell(layout->out, cell.text, width_of(measure));
		if (i)
			continue;
		print_percent(layout->out, row->counts[measure->column],
			      layout->table->root->counts[measure->column]);
		fputs("  ", layout->out);
	}
	print_owners(layout, shown, row);
	print_function(layout, row);
	fputc('\n', layout->out);
}

static bool has_row(const struct section *section, const struct table_row *row)
{
	const u64 *totals = section->layout->table->root->counts;
	size_t lead = section->measures[0].column;

	if (100.0 * row->counts[lead] < section->layout->shape->threshold * totals[lead])
		return false;
	for (size_t i = 0; i < section->count; i++)
		if (row->counts[section->measures[i].column])
			return true;
	return false;
}

/* Of indexes into the table's rows, whose own order stands where --sort chose it, and in a tie. */
static int by_first_measure(const void *first, const void *second, void *argument)
{
	const struct section *section = argument;
	const struct table_options *shape = section->layout->shape;
	struct table_row **rows = section->layout->table->root->parts.items;
	size_t a = *(const size_t *)first, b = *(const size_t *)second;
	size_t lead = section->measures[0].column;
	int order = COMPARE(rows[b]->counts[lead], rows[a]->counts[lead]);

	if (!order || (shape->nr_keys && shape->keys[0] != BY_SAMPLES))
		return COMPARE(a, b);
	return shape->reverse ? -order : order;
}

static void print_section(const struct layout *layout, const struct profile_event *event)
{
	const struct table_row *root = layout->table->root;
	AUTO_FREE size_t *order = or_die(calloc(root->parts.count + 1, sizeof(*order)));
	struct symbol_columns shown = choose_columns(layout);
	struct section section = plan(layout, event);
	size_t count = 0;

	for (size_t i = 0; i < root->parts.count; i++)
		if (has_row(&section, root->parts.items[i]))
			order[count++] = i;
	qsort_r(order, count, sizeof(*order), by_first_measure, &section);
	if (layout->header) {
		print_legend(&section);
		print_titles(&section, &shown);
	}
	for (size_t i = 0; i < count; i++)
		print_row(&section, &shown, root->parts.items[order[i]]);
}

static bool begins_section(const struct table *table, const struct table_column *column)
{
	for (const struct table_column *other = table->columns.items; other < column; other++)
		if (share_samples(other->event, column->event))
			return false;
	return true;
}

void print_overview(const struct layout *layout)
{
	static const enum event_unit units[] = { EVENT_IBS_OP, EVENT_IBS_FETCH, EVENT_COUNTER };
	bool apart = layout->header;

	if (layout->header) {
		print_cpu(layout);
		print_span(layout);
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		vec_for_each(column, &layout->table->columns) {
			const struct ibs_event *event = derived(column->event);

			if ((event ? ibs_event_unit(event) : EVENT_COUNTER) != units[i] ||
			    !begins_section(layout->table, column))
				continue;
			if (TAKE_AND_SET(apart, true))
				fputc('\n', layout->out);
			print_section(layout, column->event);
		}
	}
}

void write_overview(const struct layout *layout, struct rows *rows)
{
	const struct table *table = layout->table;
	AUTO_FREE size_t *divisors = or_die(calloc(table->columns.count, sizeof(*divisors)));

	for (size_t i = 0; i < table->columns.count; i++)
		divisors[i] = divisor_column(table, table->columns.items[i].event);
	vec_for_each(row, &table->root->parts) {
		for (size_t i = 0; i < table->columns.count; i++) {
			if (!(*row)->counts[i])
				continue;
			add_column_fields(rows, table, i);
			rows_count(rows, "samples", (*row)->counts[i]);
			rows_percent(rows, "percent", (*row)->counts[i], table->root->counts[i]);
			add_function_fields(rows, *row);
			rows_real(rows, "mean", mean_of(*row, i, divisors[i]));
			rows_next(rows);
		}
	}
}
