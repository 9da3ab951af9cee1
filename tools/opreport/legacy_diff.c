// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs the symbols of two profiles by name, and prints the change in their shares. */
#include "tools/opreport/legacy_diff.h"

#include <inttypes.h>
#include <math.h>

#include "libquery/diff/missing.h"
#include "tools/common/flat_rows.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"
#include "tools/common/options.h"
#include "tools/common/time_args.h"

#define DIFF_WIDTH 10
#define TOLERATED_DOUBT 0.01
#define MISPLACED \
	"a differential profile is '[WORD...] { WORD... } { WORD... }', with spaces around each brace"

bool versus_split(struct versus *versus, const char **words)
{
	size_t count = 0, braces = 0, kept[2] = { 0 };

	while (words[count])
		count++;
	for (int side = VERSUS_BEFORE; side <= VERSUS_AFTER; side++)
		versus->words[side] = or_die(calloc(count + 1, sizeof(char *)));
	for (; *words; words++) {
		if (strchr("{}", **words) && strlen(*words) == 1) {
			if (braces == 4 || **words != "{}"[braces++ % 2])
				die(MISPLACED);
			continue;
		}
		/* As in "{session:old}", which would otherwise be looked for as an image. */
		if (**words == '{' && strchr(*words, ':'))
			die(MISPLACED);
		if (braces != 3)
			versus->words[VERSUS_BEFORE][kept[VERSUS_BEFORE]++] = *words;
		if (braces != 1)
			versus->words[VERSUS_AFTER][kept[VERSUS_AFTER]++] = *words;
	}
	if (braces % 4)
		die(MISPLACED);
	return braces;
}

/* A symbol below the threshold on one side must not pass for new, or gone. */
static void build_whole(struct table *table, const struct profile *profile,
			const struct layout *layout)
{
	struct table_options whole = *layout->shape;

	whole.threshold = 0;
	if (table_build(table, profile, &whole))
		die(TOO_MANY_COLUMNS);
}

static bool same_columns(const struct table *a, const struct table *b)
{
	if (a->columns.count != b->columns.count)
		return false;
	for (size_t i = 0; i < a->columns.count; i++) {
		const struct table_column *first = &a->columns.items[i],
					  *second = &b->columns.items[i];

		if (strcmp(first->event->name, second->event->name) != 0 ||
		    (a->columns.count > 1 && (a->axis != b->axis || first->id != second->id)))
			return false;
	}
	return true;
}

static void runs_of(struct run runs[2], const struct layout *layout, size_t column)
{
	const struct versus *versus = layout->versus;

	runs[VERSUS_BEFORE] =
		(struct run){ versus->profile, versus->table.columns.items[column].event };
	runs[VERSUS_AFTER] =
		(struct run){ layout->profile, layout->table->columns.items[column].event };
}

static bool is_original(const struct profile *profile)
{
	return profile->sessions.items->legacy;
}

void versus_load(struct versus *versus, const struct profile_query *needs,
		 const struct layout *layout)
{
	versus->query = *needs;
	complete_query(&versus->query, versus->words[VERSUS_BEFORE]);
	versus->profile = load_quietly(&versus->query);
	warn_of_problems(versus->profile);
	if (!layout->has_heading)
		warn_of_scope(versus->profile);
	require_samples(versus->profile);
	build_whole(&versus->table, versus->profile, layout);
	if (!same_columns(&versus->table, layout->table))
		die("the two profiles have different columns; choose one event with event:NAME, and add up the rest with --merge=tgid,cpu");
	for (size_t i = 0; i < versus->table.columns.count; i++) {
		struct error error;
		struct run runs[2];

		runs_of(runs, layout, i);
		if (runs_check_modes(runs, &error))
			die("%s", error.text);
	}
	versus->by_matcher = !is_original(versus->profile) || !is_original(layout->profile);
	if (versus->by_matcher && matcher_init(&versus->matcher, versus->profile, layout->profile))
		die("out of memory");
}

struct pair {
	const struct table_row *row; /* B's, unless it is gone */
	bool gone;
	const u64 *sums; /* of all rows with its names: A's columns, then B's */
};

/* Of each side: what any row may lack, and what the total lacks. 0 where that is very little. */
struct doubt {
	double of_row[2], of_total[2];
};

struct pairing {
	const struct layout *layout;
	const struct table *before;
	struct table after;
	struct map sums;
	VEC(struct pair) pairs;
	VEC(struct doubt) doubts; /* by column */
};

/* By base names, so that two builds may lie in different folders. As asprintf(). */
static int key_of(char **key, const struct versus *versus, const struct table_row *row)
{
	const char *application;
	size_t length;

	if (!versus->by_matcher)
		return asprintf(key, "%s%c%s%c%s", profile_short_name(row->application), 0,
				profile_short_name(row->image->name), 0, row->symbol->name);
	application = matcher_image(&versus->matcher, row->application, &length);
	return asprintf(key, "%p %.*s", matcher_find(&versus->matcher, row->symbol), (int)length,
			application);
}

static u64 *sums_of(struct pairing *pairing, const struct table_row *row)
{
	AUTO_FREE char *key = NULL;
	int size = key_of(&key, pairing->layout->versus, row);
	struct map_entry *entry = or_die(size < 0 ? NULL : map_intern(&pairing->sums, key, size));

	if (!entry->value)
		entry->value = or_die(calloc(2 * pairing->after.columns.count, sizeof(u64)));
	return entry->value;
}

static void add_side(struct pairing *pairing, const struct table *table, int side)
{
	size_t nr_columns = table->columns.count;

	vec_for_each(row, &table->root->parts) {
		u64 *sums = sums_of(pairing, *row);
		bool remains = false;

		for (size_t i = 0; i < nr_columns; i++) {
			sums[side * nr_columns + i] += (*row)->counts[i];
			remains |= sums[VERSUS_AFTER * nr_columns + i];
		}
		if ((side == VERSUS_BEFORE && remains) ||
		    !table_reaches(table, (*row)->counts, table->root->counts,
				   pairing->layout->shape->threshold))
			continue;
		if (vec_push(&pairing->pairs, (struct pair){ *row, side == VERSUS_BEFORE, sums }))
			die("out of memory");
	}
}

static int compare_pairs(const void *first, const void *second, void *argument)
{
	const struct table_row *a = ((const struct pair *)first)->row;
	const struct table_row *b = ((const struct pair *)second)->row;
	const struct table *table = argument;
	int order = table_order(table, a, a->counts, b, b->counts);

	return table->options.reverse ? -order : order;
}

static void add_doubt(struct pairing *pairing, size_t column)
{
	struct doubt doubt = { 0 };
	struct run runs[2];

	runs_of(runs, pairing->layout, column);
	for (size_t side = 0; side < 2 && pairing->layout->versus->by_matcher; side++) {
		struct missing missing = missing_from(runs, side);

		if (missing_from_row(&missing) <
		    (double)runs[side].event->selected * TOLERATED_DOUBT)
			continue;
		doubt.of_row[side] = missing_from_row(&missing);
		doubt.of_total[side] = missing.samples;
	}
	if (vec_push(&pairing->doubts, doubt))
		die("out of memory");
}

static void pair_up(struct pairing *pairing, const struct layout *layout)
{
	*pairing = (struct pairing){ .layout = layout, .before = &layout->versus->table };
	build_whole(&pairing->after, layout->profile, layout);
	add_side(pairing, &pairing->after, VERSUS_AFTER);
	add_side(pairing, pairing->before, VERSUS_BEFORE);
	for (size_t i = 0; i < pairing->after.columns.count; i++)
		add_doubt(pairing, i);
	if (pairing->pairs.count)
		qsort_r(pairing->pairs.items, pairing->pairs.count, sizeof(struct pair),
			compare_pairs, &pairing->after);
}

static void pairing_clear(struct pairing *pairing)
{
	table_clear(&pairing->after);
	map_clear(&pairing->sums, free);
	vec_free(&pairing->pairs);
	vec_free(&pairing->doubts);
}

/* In percent of the earlier share: infinite if there was none, NaN if there is none now either. */
static double change_of(const struct pairing *pairing, const struct pair *pair, size_t column)
{
	double before = (double)pair->sums[column] / pairing->before->root->counts[column];
	double after = (double)pair->sums[pairing->after.columns.count + column] /
		       pairing->after.root->counts[column];

	return 100 * (after - before) / before;
}

/* Whether the shares could be equal, if what is missing were known. */
static bool is_in_doubt(const struct pairing *pairing, const struct pair *pair, size_t column)
{
	const struct table *tables[] = { pairing->before, &pairing->after };
	const struct doubt *doubt = &pairing->doubts.items[column];
	const double *lacks =
		profile_is_unseen(pair->row->symbol) ? doubt->of_total : doubt->of_row;
	double least[2], most[2];

	if (lacks[0] + lacks[1] <= 0)
		return false;
	for (size_t side = 0; side < 2; side++) {
		double count = (double)pair->sums[side * pairing->after.columns.count + column];
		double whole = (double)tables[side]->root->counts[column] + doubt->of_total[side];

		least[side] = count / whole;
		most[side] = (count + lacks[side]) / whole;
	}
	return least[0] <= most[1] && least[1] <= most[0];
}

static struct cell format_change(const struct pairing *pairing, const struct pair *pair,
				 size_t column)
{
	double change = change_of(pairing, pair, column);
	struct cell cell = { "0" };

	if (is_in_doubt(pairing, pair, column))
		return (struct cell){ "?" };
	if (isinf(change))
		return (struct cell){ "+++" };
	if (change == -100)
		return (struct cell){ "---" };
	if (change > 0 || change < 0)
		snprintf(cell.text, sizeof(cell.text), "%+.*f", fabs(change) < 1000 ? 4 : 0,
			 change);
	return cell;
}

static void print_pair(const struct pairing *pairing, const struct symbol_columns *shown,
		       const struct pair *pair, u64 *so_far)
{
	const struct layout *layout = pairing->layout;
	const u64 *counts = pair->row->counts;

	print_address(layout, shown, pair->row);
	for (size_t i = 0; i < pairing->after.columns.count; i++) {
		so_far[i] += pair->gone ? 0 : counts[i];
		if (!pair->gone)
			print_shares(layout, counts[i], so_far[i], pairing->after.root->counts[i],
				     true);
		else if (layout->accumulated)
			fprintf(layout->out, "%-8" PRIu64 " %-14s%-9s%-11s", counts[i], "---",
				"---", "---");
		else
			fprintf(layout->out, "%-8" PRIu64 " %-9s", counts[i], "---");
		print_cell(layout->out, format_change(pairing, pair, i).text, DIFF_WIDTH);
	}
	print_owners(layout, shown, pair->row);
	print_function(layout, pair->row);
	fputc('\n', layout->out);
}

static void print_baseline(const struct layout *layout)
{
	const struct profile *before = layout->versus->profile;

	fputs("Compared with ", layout->out);
	print_cell(layout->out, before->path, 0);
	if (before->covered.first_ns)
		fprintf(layout->out, ", %s", span_format(before->covered).text);
	fputc('\n', layout->out);
	print_scope(layout->out, "  ", before);
}

void print_versus(const struct layout *layout)
{
	AUTO_FREE u64 *so_far = or_die(calloc(layout->table->columns.count, sizeof(u64)));
	struct layout before = *layout;
	struct symbol_columns shown = choose_columns(layout), also;
	CLEANUP(pairing_clear) struct pairing pairing;

	pair_up(&pairing, layout);
	before.table = pairing.before;
	also = choose_columns(&before);
	shown.vma_digits = MAX(shown.vma_digits, also.vma_digits);
	shown.image |= also.image;
	shown.application |= also.application;
	if (layout->header) {
		print_baseline(layout);
		print_symbol_titles(layout, &shown,
				    layout->accumulated ? ACCUMULATED_TITLES "diff %    "
							: COUNT_TITLES "diff %    ");
	}
	vec_for_each(pair, &pairing.pairs)
		print_pair(&pairing, &shown, pair, so_far);
}

void write_versus(const struct layout *layout, struct rows *rows)
{
	CLEANUP(pairing_clear) struct pairing pairing;

	pair_up(&pairing, layout);
	vec_for_each(pair, &pairing.pairs) {
		for (size_t i = 0; i < pairing.after.columns.count; i++) {
			u64 samples = pair->gone ? 0 : pair->row->counts[i];

			if (!samples && !pair->sums[i])
				continue;
			add_column_fields(rows, &pairing.after, i);
			rows_count(rows, "samples", samples);
			rows_percent(rows, "percent", samples, pairing.after.root->counts[i]);
			rows_count(rows, "before_samples", pair->sums[i]);
			rows_percent(rows, "before_percent", pair->sums[i],
				     pairing.before->root->counts[i]);
			rows_real(rows, "change", change_of(&pairing, pair, i));
			add_function_fields(rows, pair->row);
			rows_flag(rows, "in_doubt", is_in_doubt(&pairing, pair, i));
			rows_next(rows);
		}
	}
}
