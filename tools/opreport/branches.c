// SPDX-License-Identifier: GPL-2.0-or-later
/* A row for each pair of addresses, and a section for each event that carried branches. */
#include "tools/opreport/branches.h"

#include <inttypes.h>

#include "events/ibs.h"
#include "libquery/selection.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/flat_rows.h"
#include "tools/common/format.h"

#define END_WIDTH 40

struct branch {
	const struct profile_event *event; /* the one that counts all that were taken */
	const struct profile_place *from, *to;
	u64 taken, mispredicted;
	u64 total; /* taken, of all with this event */
};

struct branch_list {
	VEC(struct branch) all;
};

static void branch_list_free(struct branch_list *list)
{
	vec_free(&list->all);
}

void require_branches(const struct profile *profile)
{
	if (!profile->branches.count)
		die("the selected samples of %s have no branches; record with the event ibs_op, or with 'operf --branches'",
		    profile->path);
}

static bool counts_mispredicted(const struct profile_event *event)
{
	return strstr(event->name, DB_MISPREDICTED);
}

/* The event whose taken branches @event counts, or counts some of again. */
static const struct profile_event *taken_event(const struct profile *profile,
					       const struct profile_event *event)
{
	const char *name = ibs_event_named(event->name)
				   ? ibs_event_numbered(IBS_OP_TAKEN_BRANCH)->name
				   : DB_TAKEN;

	if (!counts_mispredicted(event))
		return event;
	vec_for_each(other, &profile->events)
		if ((*other)->count == event->count && (*other)->unit_mask == event->unit_mask &&
		    !strcmp((*other)->name, name))
			return *other;
	return event;
}

/* -i keeps a branch for either end, and -e drops it for either. */
static bool is_selected(const struct profile_query *query, const struct profile_stack *stack)
{
	bool from = query_selects_symbol(query, stack->from->symbol);
	bool to = query_selects_symbol(query, stack->place->symbol);

	return query->spec.values[SPEC_SYMBOL].count ? from || to : from && to;
}

static int compare_places(const struct profile_place *a, const struct profile_place *b)
{
	if (a == b)
		return 0;
	return strcmp(a->symbol->image->name, b->symbol->image->name)
		       ?: strcmp(a->symbol->image->build, b->symbol->image->build)
		       ?: COMPARE(a->vma, b->vma) ?: strcmp(a->symbol->name, b->symbol->name);
}

static int compare_events(const struct profile_event *a, const struct profile_event *b)
{
	if (a == b)
		return 0;
	return strcmp(a->name, b->name) ?: COMPARE(a->count, b->count) ?: COMPARE(a->unit_mask, b->unit_mask);
}

static int by_ends(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	return compare_events(a->event, b->event) ?: compare_places(a->from, b->from) ?: compare_places(a->to, b->to);
}

static int by_count(const void *first, const void *second, void *argument)
{
	const struct table_options *shape = argument;
	const struct branch *a = first, *b = second;
	int order = COMPARE(b->taken, a->taken) ?: by_ends(a, b);

	return compare_events(a->event, b->event) ?: shape->reverse ? -order : order;
}

static void add_up(struct branch_list *list)
{
	size_t kept = 0;

	vec_sort(&list->all, by_ends);
	vec_for_each(branch, &list->all) {
		struct branch *last = kept ? &list->all.items[kept - 1] : NULL;

		if (!last || by_ends(last, branch)) {
			list->all.items[kept++] = *branch;
			continue;
		}
		last->taken = db_sum(last->taken, branch->taken);
		last->mispredicted = db_sum(last->mispredicted, branch->mispredicted);
	}
	list->all.count = kept;
}

/* The branches of one event are together. */
static void trim(struct branch_list *list, double threshold)
{
	struct branch *items = list->all.items;
	size_t kept = 0;

	for (size_t first = 0, end = 0; first < list->all.count;) {
		u64 total = 0;

		for (; end < list->all.count && items[end].event == items[first].event; end++)
			total = db_sum(total, items[end].taken);
		for (; first < end; first++) {
			items[first].total = total;
			if (100.0 * items[first].taken >= threshold * total)
				items[kept++] = items[first];
		}
	}
	list->all.count = kept;
}

static struct branch_list collect(const struct layout *layout)
{
	const struct profile *profile = layout->profile;
	struct branch_list list = { 0 };

	vec_for_each(item, &profile->branches) {
		const struct profile_stack *stack = *item;
		const struct profile_event *event = taken_event(profile, stack->event);
		/* With event:NAME, the mispredicted ones may be all that there is. */
		struct branch branch = { event, stack->from, stack->place,
					 .taken = event == stack->event ? stack->count : 0,
					 .mispredicted = counts_mispredicted(stack->event)
								 ? stack->count
								 : 0 };

		if (is_selected(profile->query, stack) && vec_push(&list.all, branch))
			die("out of memory");
	}
	add_up(&list);
	vec_for_each(branch, &list.all)
		branch->taken = MAX(branch->taken, branch->mispredicted);
	trim(&list, layout->shape->threshold);
	if (list.all.count)
		qsort_r(list.all.items, list.all.count, sizeof(struct branch), by_count,
			(void *)layout->shape);
	else
		complain("no branch matches, or reaches the threshold");
	return list;
}

static bool spans_images(const struct branch_list *list)
{
	vec_for_each(branch, &list->all)
		if (branch->from->symbol->image != branch->to->symbol->image ||
		    branch->to->symbol->image != list->all.items->to->symbol->image)
			return true;
	return false;
}

static void print_end(const struct layout *layout, const struct profile_place *place, bool image,
		      int width)
{
	const struct profile_symbol *symbol = place->symbol;
	bool bounded = symbol->naming <= NAMING_STRIPPED && !symbol->inlined;
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	if (layout->addresses)
		fprintf(out, "%08" PRIx64 " ", place->vma);
	fputs(symbol->name, out);
	if (bounded && place->vma != symbol->vma)
		fprintf(out, "+%#" PRIx64, place->vma - symbol->vma);
	else if (!bounded && !layout->addresses && symbol->naming != NAMING_UNAVAILABLE)
		fprintf(out, " at %#" PRIx64, place->vma);
	if (image && symbol->naming == NAMING_SYMBOL)
		fprintf(out, " (%s)", shown_name(layout, symbol->image->name));
	if (layout->debug_info && place->file)
		fprintf(out, " %s:%u", shown_name(layout, place->file), place->line);
	fclose(out);
	print_cell(layout->out, or_die(text), width);
}

static void print_section_heading(const struct layout *layout, const struct branch *first)
{
	fprintf(layout->out, "%" PRIu64 " taken branches from %s, count %" PRIu64 "\n",
		first->total,
		ibs_event_named(first->event->name) ? "IBS op samples" : "last-branch records",
		first->event->count);
	fprintf(layout->out, "taken    %%        mispredicted  %-*sto\n", END_WIDTH, "from");
}

void print_branches(const struct layout *layout)
{
	CLEANUP(branch_list_free) struct branch_list list = collect(layout);
	const struct profile_event *event = NULL;
	bool images = spans_images(&list);

	if (layout->header) {
		print_cpu(layout);
		print_span(layout);
	}
	vec_for_each(branch, &list.all) {
		if (event && event != branch->event)
			fputc('\n', layout->out);
		if (TAKE_AND_SET(event, branch->event) != branch->event && layout->header)
			print_section_heading(layout, branch);
		print_shares(layout, branch->taken, 0, branch->total, true);
		fprintf(layout->out, "%-13" PRIu64 " ", branch->mispredicted);
		print_end(layout, branch->from, images, END_WIDTH);
		print_end(layout, branch->to, images, 0);
		fputc('\n', layout->out);
	}
}

static struct table_row row_of(const struct profile_place *place)
{
	return (struct table_row){ .application = place->symbol->image->name,
				   .image = place->symbol->image,
				   .symbol = place->symbol,
				   .place = place,
				   .file = place->file,
				   .line = place->line };
}

void write_branches(const struct layout *layout, struct rows *rows)
{
	CLEANUP(branch_list_free) struct branch_list list = collect(layout);

	vec_for_each(branch, &list.all) {
		struct table_row from = row_of(branch->from), to = row_of(branch->to);

		rows_event(rows, branch->event);
		rows_count(rows, "taken", branch->taken);
		rows_percent(rows, "percent", branch->taken, branch->total);
		rows_count(rows, "mispredicted", branch->mispredicted);
		add_function_fields(rows, &from);
		add_other_fields(rows, &to);
		rows_next(rows);
	}
}
