// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the changes between two sessions, and judges them for continuous integration. */
#include "tools/opreport/diff.h"

#include <inttypes.h>
#include <math.h>

#include "libquery/diff/change.h"
#include "libutil/clock.h"
#include "tools/common/baseline.h"
#include "tools/common/format.h"
#include "tools/common/losses.h"
#include "tools/common/time_args.h"

#define INDENT "        "
#define DEFAULT_MIN_EFFECT 10
#define EXIT_REGRESSION 2

/* The gate allows as many percent of a run to be missing as it tolerates, within these bounds. */
#define LEAST_TOLERATED_MISSING 1
#define MOST_TOLERATED_MISSING 10
/* Runs are too short if their total may exceed what is tolerated by this factor, unnoticed. */
#define MOST_UNNOTICED_FACTOR 2
#define CANNOT_TELL "cannot tell whether there is a regression: "

int diff_chosen;
static char *session, *min_effect_text, *tolerance_text;

static void note_choice(poptContext context UNUSED, enum poptCallbackReason reason UNUSED,
			const struct poptOption *option UNUSED, const char *value UNUSED,
			const void *data UNUSED)
{
	diff_chosen = true;
}

struct poptOption diff_options[] = {
	{ NULL, 0, POPT_ARG_CALLBACK | POPT_CBFLAG_CONTINUE, note_choice, 0, NULL, NULL },
	{ "diff", 0, POPT_ARG_STRING, &session, 0,
	  "Compare each function's cost with that in a session, such as previous", "SESSION" },
	{ "min-effect", 0, POPT_ARG_STRING, &min_effect_text, 0,
	  "Mark only changes that are surely larger than this (default 10)", "PERCENT" },
	{ "fail-on-regression", 0, POPT_ARG_STRING, &tolerance_text, 0,
	  "Exit with 2 if a row is surely worse by more than this", "PERCENT" },
	POPT_TABLEEND
};

static struct {
	struct profile_query query;
	struct profile *before;
	struct changes changes;
	VEC(struct change) shown;
	double min_effect, tolerance; /* percent */
} diff;

static const char *const verdicts[] = {
	[VERDICT_BETTER] = "better",
	[VERDICT_WORSE] = "worse",
	[VERDICT_MOVED] = "moved",
};

static const struct profile_event *only_event(const struct profile *profile)
{
	const struct profile_event *event;

	require_samples(profile);
	event = profile->stacks.items[0]->event;
	vec_for_each(other, &profile->events)
		if ((*other)->selected && *other != event)
			die("--diff compares one event; choose one of %s",
			    describe_events(profile, true));
	if (event->role == DB_SUMMED)
		die("--diff compares counts of samples, and %s is a sum of cycles", event->name);
	return event;
}

static void require_comparable(const struct profile *before, const struct profile *after)
{
	const struct run runs[] = { { before, only_event(before) }, { after, only_event(after) } };
	struct error error;

	if (runs_check(runs, &error))
		die("%s", error.text);
}

static void show(const struct change *change, double threshold)
{
	const double *totals = diff.changes.total.costs;

	if (change->costs[0] * 100 < totals[0] * threshold &&
	    change->costs[1] * 100 < totals[1] * threshold)
		return;
	if (vec_push(&diff.shown, *change))
		die("out of memory");
}

void diff_prepare(const struct layout *layout, const char **words)
{
	if (!session)
		die("--min-effect and --fail-on-regression need --diff=SESSION");
	diff.tolerance =
		tolerance_text ? option_growth("--fail-on-regression", tolerance_text) : INFINITY;
	diff.min_effect = min_effect_text ? option_percent("--min-effect", min_effect_text)
					  : MIN(DEFAULT_MIN_EFFECT, diff.tolerance);
	diff.query.detail = layout->profile->query->detail;
	diff.query.inlined = layout->profile->query->inlined;
	diff.before = load_baseline(&diff.query, session, words);
	if (!layout->has_heading)
		warn_of_scope(diff.before);
	require_comparable(diff.before, layout->profile);
	if (changes_build(&diff.changes, diff.before, layout->profile, diff.min_effect / 100))
		die("out of memory");
	show(&diff.changes.total, 0);
	vec_for_each(change, &diff.changes.functions)
		show(*change, layout->shape->threshold);
}

static double as_percent(double ratio)
{
	return (ratio - 1) * 100;
}

static struct cell format_change(double ratio, const char *infinite)
{
	struct cell cell;

	if (isinf(ratio))
		snprintf(cell.text, sizeof(cell.text), "%s", infinite);
	else if (ratio >= 11)
		snprintf(cell.text, sizeof(cell.text), "x%.0f", ratio);
	else
		snprintf(cell.text, sizeof(cell.text), "%+.1f%%", as_percent(ratio));
	return cell;
}

static u64 samples_in(const struct profile *profile)
{
	u64 samples = 0;

	vec_for_each(stack, &profile->stacks)
		samples =
			db_sum(samples, profile_is_unseen((*stack)->symbol) ? 0 : (*stack)->count);
	return samples;
}

static void print_side(FILE *out, size_t side)
{
	const struct run *run = &diff.changes.runs[side];
	const struct missing *missing = &diff.changes.missing[side];
	double percent = 100 * missing_share(run, missing);

	fputs(side ? "After:  " : "Before: ", out);
	print_cell(out, run->profile->path, 0);
	fprintf(out, ", %" PRIu64 " samples", samples_in(run->profile));
	if (run->profile->covered.first_ns)
		fprintf(out, ", %s", span_format(run->profile->covered).text);
	fputc('\n', out);
	print_scope(out, INDENT, run->profile);
	if (percent >= 100.0 / TOLERATED_LOSS)
		fprintf(out,
			INDENT "Up to %.1f%% is in no row, since %s; the intervals allow for it\n",
			percent, missing->cause);
}

static void print_former(FILE *out, const struct match *match)
{
	const struct match *former = match ? match->former : NULL;

	if (!former)
		return;
	fputs(" (was ", out);
	if (former->function != match->function)
		print_cell(out, former->function, 0);
	if (former->image != match->image) {
		fputs(former->function != match->function ? " in " : "in ", out);
		print_cell(out, former->image, 0);
	}
	fputc(')', out);
}

static void print_diff_heading(const struct layout *layout, const char *unit)
{
	print_side(layout->out, 0);
	print_side(layout->out, 1);
	fputs("Cost in ", layout->out);
	print_cell(layout->out, unit, 0);
	fprintf(layout->out,
		". The intervals hold together with 95%% confidence; a mark means surely more than %g%%.\n",
		diff.min_effect);
	fprintf(layout->out, "%-6s %12s %12s %8s  %-19s  %-25s%s\n", "", "before", "after",
		"change", "interval", "image name", "symbol name");
}

void print_diff(const struct layout *layout)
{
	const struct profile_event *event = layout->profile->stacks.items[0]->event;
	bool timer = profile_counts_time(event);
	double unit = timer ? NSEC_PER_MSEC : 1;

	if (layout->header)
		print_diff_heading(layout, timer ? "milliseconds" : event->name);
	vec_for_each(change, &diff.shown) {
		fprintf(layout->out, "%-6s %12.*f %12.*f %8s  %7s to %8s  ",
			verdicts[change->verdict] ?: "", timer, change->costs[0] / unit, timer,
			change->costs[1] / unit, format_change(change->ratio.estimate, "new").text,
			format_change(change->ratio.low, "").text,
			format_change(change->ratio.high, "any").text);
		print_cell(layout->out, change->match ? change->match->image : "-", 25);
		print_cell(layout->out, change->match ? change->match->function : "(total)", 0);
		print_former(layout->out, change->match);
		fputc('\n', layout->out);
	}
}

void write_diff(const struct layout *layout UNUSED, struct rows *rows)
{
	vec_for_each(change, &diff.shown) {
		const struct match *former = change->match ? change->match->former : NULL;
		bool moved = change->verdict == VERDICT_MOVED;

		rows_text(rows, "image", change->match ? change->match->image : NULL);
		rows_text(rows, "symbol", change->match ? change->match->function : NULL);
		rows_count(rows, "before_samples", change->samples[0]);
		rows_count(rows, "after_samples", change->samples[1]);
		rows_real(rows, "before_cost", change->costs[0]);
		rows_real(rows, "after_cost", change->costs[1]);
		rows_real(rows, "change_percent", as_percent(change->ratio.estimate));
		rows_real(rows, "low_percent", as_percent(change->ratio.low));
		rows_real(rows, "high_percent", as_percent(change->ratio.high));
		rows_text(rows, "verdict", moved ? NULL : verdicts[change->verdict]);
		rows_flag(rows, "moved", moved);
		rows_text(rows, "before_image", former ? former->image : NULL);
		rows_text(rows, "before_symbol", former ? former->function : NULL);
		rows_next(rows);
	}
}

static bool is_past_tolerance(double ratio)
{
	return as_percent(ratio) > diff.tolerance;
}

static bool name_regressions(void)
{
	bool regressed = false;

	vec_for_each(change, &diff.shown) {
		if (change->verdict != VERDICT_WORSE || !is_past_tolerance(change->least))
			continue;
		complain("regression: %s costs at least %.1f%% more",
			 change->match ? change->match->function : "the total",
			 as_percent(change->least));
		regressed = true;
	}
	return regressed;
}

/* In percent of the later run: how much more of it is known only by its program. */
static double newly_unplaced(void)
{
	const struct changes *changes = &diff.changes;

	vec_for_each(item, &changes->functions) {
		const struct change *change = *item;

		if (change->verdict == VERDICT_MOVED &&
		    !strcmp(change->match->image, DB_NOT_SAMPLED))
			return 100 * (change->costs[1] - change->costs[0]) /
			       changes->total.costs[1];
	}
	return 0;
}

/* Dies if what is missing from a run could hide a regression. */
static void require_certainty(void)
{
	const struct changes *changes = &diff.changes;
	double most = MIN(MAX(diff.tolerance, LEAST_TOLERATED_MISSING), MOST_TOLERATED_MISSING);
	struct ratio kernel = changes_kernel_time(changes);

	for (size_t side = 0; side < 2; side++) {
		const struct missing *missing = &changes->missing[side];
		double percent = 100 * missing_share(&changes->runs[side], missing);

		if (percent > most)
			die(CANNOT_TELL "up to %.1f%% of %s is missing, since %s; record it anew",
			    percent, changes->runs[side].profile->path, missing->cause);
	}
	if (newly_unplaced() > most)
		die(CANNOT_TELL "%.1f%% more of %s was not sampled; record both runs as root",
		    newly_unplaced(), changes->runs[1].profile->path);
	vec_for_each(change, &diff.shown)
		if (is_past_tolerance(change->least_as_seen))
			die(CANNOT_TELL "%s costs more, unless that was missing from %s, where %s",
			    change->match->function, diff.before->path,
			    changes->missing[0].cause ?: "CPU time was not sampled");
	if (is_past_tolerance(kernel.low))
		die(CANNOT_TELL
		    "the time in the kernel, which was not sampled, grew by at least %.1f%%; compare runs of the timer",
		    as_percent(kernel.low));
}

static void require_enough_samples(void)
{
	const struct change *total = &diff.changes.total;
	double tolerated = 1 + MAX(diff.tolerance, diff.min_effect) / 100;

	if (total->ratio.high > tolerated * MOST_UNNOTICED_FACTOR)
		die(CANNOT_TELL "%" PRIu64 " and %" PRIu64
				" samples are too few; record for longer, or raise --frequency",
		    total->samples[0], total->samples[1]);
}

int diff_status(int status)
{
	if (status || !tolerance_text)
		return status;
	if (name_regressions())
		return EXIT_REGRESSION;
	require_certainty();
	require_enough_samples();
	return EXIT_SUCCESS;
}
