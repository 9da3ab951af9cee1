// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the columns of a table, fills its rows and sorts them. */
#include "libquery/view/flat.h"

#include "libquery/intern.h"
#include "libsym/dwarf/lines.h"
#include "libutil/sort.h"

#define LOOK_AHEAD 8 /* stacks, to prefetch their symbols */

static u32 id_of(const struct profile_stack *stack, enum table_axis axis)
{
	const u32 ids[NR_AXES] = {
		[AXIS_TID] = stack->tid,
		[AXIS_TGID] = stack->tgid,
		[AXIS_CPU] = stack->cpu,
	};

	return ids[axis];
}

static bool varies(const struct profile *profile, enum table_axis axis)
{
	vec_for_each(stack, &profile->stacks) {
		const struct profile_stack *first = profile->stacks.items[0];

		if (axis == AXIS_EVENT ? (*stack)->event != first->event
				       : id_of(*stack, axis) != id_of(first, axis))
			return true;
	}
	return false;
}

/* Events come first because they alone cannot be added up. */
static void choose_axis(struct table *table, const struct profile *profile)
{
	unsigned int varying = 0;

	for (enum table_axis axis = 0; axis < NR_AXES; axis++)
		varying |= varies(profile, axis) << axis;
	/* Threads tell their processes apart too. */
	if (varying & 1 << AXIS_TID)
		varying &= ~(1 << AXIS_TGID);
	table->axis = varying ? __builtin_ctz(varying) : AXIS_EVENT;
	table->added_up = varying & ~(1 << table->axis);
}

static struct table_column column_of(const struct table *table, const struct profile_stack *stack)
{
	return (struct table_column){ stack->event, id_of(stack, table->axis) };
}

static int compare_columns(const void *first, const void *second)
{
	const struct table_column *a = first, *b = second;

	if (a->event == b->event)
		return COMPARE(a->id, b->id);
	if (a->event->name != b->event->name)
		return strcmp(a->event->name, b->event->name);
	if (a->event->count != b->event->count)
		return COMPARE(a->event->count, b->event->count);
	return COMPARE(a->event->unit_mask, b->event->unit_mask);
}

static int add_columns(struct table *table, const struct profile *profile)
{
	struct map seen = { 0 };
	int ret = 0;

	for (size_t i = 0; i < profile->stacks.count && !ret; i++) {
		struct table_column column = column_of(table, profile->stacks.items[i]);
		u64 key[] = { KEY_PTR(column.event), column.id };

		if (i && !compare_columns(&column, &table->columns.items[table->columns.count - 1]))
			continue;
		if (!map_intern(&seen, key, sizeof(key)))
			ret = -ENOMEM;
		else if (seen.count > table->columns.count)
			ret = vec_push(&table->columns, column);
	}
	map_clear(&seen, NULL);
	vec_sort(&table->columns, compare_columns);
	return ret;
}

static size_t row_size(const struct table *table)
{
	return sizeof(struct table_row) + table->columns.count * sizeof(u64);
}

struct row_key {
	u64 application, image, symbol, place;
};

static struct row_key key_of(const struct table_row *row)
{
	return (struct row_key){ KEY_PTR(row->application), KEY_PTR(row->image),
				 KEY_PTR(row->symbol), KEY_PTR(row->place) };
}

static void locate(struct table_row *row)
{
	struct sym_line found = { NULL, 0 };

	if (row->place)
		found = (struct sym_line){ row->place->file, row->place->line };
	else if (row->symbol && row->symbol->contents)
		found = sym_image_line(row->symbol->contents, row->symbol->offset);
	row->file = found.file;
	row->line = found.line;
}

static struct table_row *part_of(struct table *table, struct table_row *parent,
				 const struct table_row *wanted)
{
	struct row_key key = key_of(wanted);
	struct table_row *row = intern_object(&table->rows, &key, sizeof(key), row_size(table));

	if (!row || row->application)
		return row;
	*row = *wanted;
	if (table->options.lines)
		locate(row);
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	return vec_push(&parent->parts, row) ? NULL : row;
}

static struct table_row function_of(const struct profile_stack *stack,
				    const struct profile_symbol *symbol)
{
	return (struct table_row){
		.application = profile_application(stack, symbol),
		.image = symbol->image,
		.symbol = symbol,
	};
}

const struct table_row *table_function(const struct table *table, const struct profile_stack *arc,
				       const struct profile_symbol *symbol)
{
	struct table_row wanted = function_of(arc, symbol);
	struct row_key key = key_of(&wanted);

	return map_get(&table->rows, &key, sizeof(key));
}

size_t table_column_of(const struct table *table, const struct profile_stack *stack)
{
	struct table_column wanted = column_of(table, stack);
	const struct table_column *found =
		bsearch(&wanted, table->columns.items, table->columns.count, sizeof(wanted),
			compare_columns);

	return found ? (size_t)(found - table->columns.items) : table->columns.count;
}

static int add_stack(struct table *table, const struct profile_stack *stack)
{
	struct table_row outer = function_of(stack, stack->symbol), inner = outer;
	size_t column = table_column_of(table, stack);
	struct table_row *row;

	if (table->options.by_symbol) {
		inner.place = stack->place;
	} else {
		outer.image = NULL;
		outer.symbol = inner.symbol = NULL;
	}
	table->root->counts[column] += stack->count;
	row = part_of(table, table->root, &outer);
	if (row && (table->options.details || !table->options.by_symbol)) {
		row->counts[column] += stack->count;
		row = part_of(table, row, &inner);
	}
	if (!row)
		return -ENOMEM;
	row->counts[column] += stack->count;
	return 0;
}

static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : !a - !b;
}

/* An application's row has no image, and an image's row no symbol. */
static int compare_by(enum table_key key, const struct table_row *a, const struct table_row *b)
{
	if (key == BY_APPLICATION || (key == BY_IMAGE && !a->image))
		return compare_texts(a->application, b->application);
	if (key == BY_IMAGE && a->image != b->image)
		return strcmp(a->image->name, b->image->name)
			       ?: strcmp(a->image->build, b->image->build);
	if (key == BY_IMAGE || !a->symbol)
		return 0;
	if (key == BY_SYMBOL)
		return compare_texts(a->symbol->name, b->symbol->name);
	if (key == BY_LINE)
		return compare_texts(a->file, b->file) ?: COMPARE(a->line, b->line);
	return COMPARE(a->symbol->vma, b->symbol->vma);
}

static int compare_counts(const struct table *table, const u64 *a, const u64 *b)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (a[i] != b[i])
			return COMPARE(b[i], a[i]);
	return 0;
}

int table_order(const struct table *table, const struct table_row *a, const u64 *a_counts,
		const struct table_row *b, const u64 *b_counts)
{
	size_t given = table->options.nr_keys;
	int order = 0;

	for (size_t i = 0; i < given + NR_TABLE_KEYS && !order; i++) {
		enum table_key key = i < given ? table->options.keys[i] : i - given;

		order = key == BY_SAMPLES ? compare_counts(table, a_counts, b_counts)
					  : compare_by(key, a, b);
	}
	return order;
}

static int compare_rows(const void *first, const void *second, void *argument)
{
	const struct table *table = argument;
	const struct table_row *a = *(struct table_row *const *)first;
	const struct table_row *b = *(struct table_row *const *)second;
	int order;

	if (a->place)
		return COMPARE(a->place->vma, b->place->vma);
	order = table_order(table, a, a->counts, b, b->counts);
	return table->options.reverse ? -order : order;
}

bool table_reaches(const struct table *table, const u64 *counts, const u64 *totals, double percent)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (counts[i] && 100.0 * counts[i] / totals[i] >= percent)
			return true;
	return percent == 0;
}

struct ranked {
	u64 rank;
	struct table_row *row;
};

static u64 rank_of(const void *ranked)
{
	return ((const struct ranked *)ranked)->rank;
}

static void sort_rows(struct table *table, struct table_row **rows, size_t count)
{
	if (count < 2)
		return;
	for (size_t i = 0; i < count; i++)
		table_prefetch(rows[i]);
	qsort_r(rows, count, sizeof(struct table_row *), compare_rows, table);
}

/* By their first count, without comparisons, and then only the ties. False if it did nothing. */
static bool sort_by_samples(struct table *table, struct table_row **rows, size_t count)
{
	AUTO_FREE struct ranked *ranked = calloc(count, sizeof(*ranked));
	u64 falling = table->options.reverse ? 0 : UINT64_MAX;

	if (!ranked)
		return false;
	for (size_t i = 0; i < count; i++)
		ranked[i] = (struct ranked){ rows[i]->counts[0] ^ falling, rows[i] };
	if (sort_by_key(ranked, count, sizeof(*ranked), rank_of))
		return false;
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && ranked[end].rank == ranked[first].rank; end++)
			rows[end] = ranked[end].row;
		sort_rows(table, &rows[first], end - first);
	}
	return true;
}

static void sort_parts(struct table *table, struct table_row *parent)
{
	bool by_samples = parent == table->root && parent->parts.count && table->columns.count &&
			  !table->options.nr_keys;

	if (!by_samples || !sort_by_samples(table, parent->parts.items, parent->parts.count))
		sort_rows(table, parent->parts.items, parent->parts.count);
}

/* A symbol keeps all its addresses. */
static void trim_and_sort(struct table *table, struct table_row *parent)
{
	const u64 *whole = table_whole(table, parent->counts);
	size_t kept = 0;

	vec_for_each(row, &parent->parts)
		if ((*row)->place ||
		    (table_reaches(table, (*row)->counts, whole, table->options.threshold) &&
		     table_shows(table, *row)))
			parent->parts.items[kept++] = *row;
	parent->parts.count = kept;
	sort_parts(table, parent);
}

static int fill(struct table *table, const struct profile *profile)
{
	if (table->options.by_event_and_cpu)
		table->axis = AXIS_CPU;
	else
		choose_axis(table, profile);
	if (add_columns(table, profile))
		return -ENOMEM;
	table->root = intern_object(&table->rows, "", 0, row_size(table));
	if (!table->root)
		return -ENOMEM;
	for (size_t i = 0; i < profile->stacks.count; i++) {
		if (i + LOOK_AHEAD < profile->stacks.count)
			__builtin_prefetch(profile->stacks.items[i + LOOK_AHEAD]->symbol);
		if (add_stack(table, profile->stacks.items[i]))
			return -ENOMEM;
	}
	return 0;
}

int table_build(struct table *table, const struct profile *profile,
		const struct table_options *options)
{
	*table = (struct table){ .options = *options };
	if (fill(table, profile))
		return -ENOMEM;
	trim_and_sort(table, table->root);
	vec_for_each(row, &table->root->parts)
		trim_and_sort(table, *row);
	return 0;
}

static const void *row_of(void *context, const struct profile_stack *stack,
			  const struct profile_symbol *symbol)
{
	struct table_row wanted = function_of(stack, symbol);
	struct table *table = context;

	return part_of(table, table->root, &wanted);
}

/* The original shows no calls of an image that is missing, or within code that has no names. */
bool table_is_call(const struct table *table, const struct profile_stack *arc)
{
	const struct profile_symbol *caller = arc->from->symbol, *callee = arc->symbol;

	return table_column_of(table, arc) < table->columns.count && !caller->image->one_row &&
	       !callee->image->one_row && (caller != callee || caller->naming <= NAMING_STRIPPED);
}

static size_t column_index(void *context, const struct profile_stack *stack)
{
	return table_column_of(context, stack);
}

int table_build_tree(struct table *table, struct tree *tree, const struct profile *profile,
		     const struct table_options *options)
{
	struct tree_view view = {
		.context = table,
		/* Where there are arcs, they tell who called the samples that have no stack. */
		.mark_flat = !profile->arcs.count,
		.function = row_of,
		.column = column_index,
	};

	*tree = (struct tree){ 0 };
	*table = (struct table){ .options = *options, .arcs = &profile->arcs };
	table->options.by_symbol = true;
	if (fill(table, profile))
		return -ENOMEM;
	view.nr_columns = table->columns.count;
	if (tree_build(tree, profile, &view))
		return -ENOMEM;
	vec_for_each(arc, &profile->arcs)
		if (table_is_call(table, *arc) && (!row_of(table, *arc, (*arc)->from->symbol) ||
						   !row_of(table, *arc, (*arc)->symbol)))
			return -ENOMEM;
	sort_parts(table, table->root);
	return 0;
}

static void free_row(void *value)
{
	struct table_row *row = value;

	if (row)
		vec_free(&row->parts);
	free(row);
}

void table_clear(struct table *table)
{
	vec_free(&table->columns);
	map_clear(&table->rows, free_row);
}
