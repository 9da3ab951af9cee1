// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums up each epoch, for one event at a time, and prints that as text or rows. */
#include "tools/opreport/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "libquery/coverage.h"
#include "libquery/diff/missing.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/common/time_args.h"

#define BAR "####################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

struct slice {
	const struct profile_epoch *epoch;
	u64 samples, idle; /* the idle task's are not among the samples */
	const char *top;   /* the program or function with the most */
	u64 top_samples;
	double lost; /* of the epoch's lost samples, those that add to this load */
};

static bool is_idle(const struct profile_stack *stack)
{
	return !stack->executable[0] &&
	       (!strcmp(stack->comm, "swapper") || !strncmp(stack->comm, "swapper/", 8));
}

static void add_stack(struct slice *slice, struct map *sums, const char *name, u64 count)
{
	uintptr_t key[] = { (uintptr_t)slice, (uintptr_t)name };
	struct map_entry *entry = or_die(map_intern(sums, key, sizeof(key)));
	u64 *sum = entry->value = entry->value ?: or_die(calloc(1, sizeof(u64)));

	slice->samples += count;
	*sum += count;
	if (!slice->top || *sum > slice->top_samples ||
	    (*sum == slice->top_samples && strcmp(name, slice->top) < 0)) {
		slice->top = name;
		slice->top_samples = *sum;
	}
}

/* The idle task has lost its share too. */
static void add_losses(struct slice *slice)
{
	u64 lost = slice->epoch->lost, stored = slice->samples + slice->idle;

	if (lost > stored / TOLERATED_LOSS)
		slice->lost = (double)lost * (stored ? (double)slice->samples / (double)stored : 1);
}

static int by_time(const void *first, const void *second, void *reverse)
{
	const struct profile_epoch *a = ((const struct slice *)first)->epoch;
	const struct profile_epoch *b = ((const struct slice *)second)->epoch;
	int order = COMPARE(a->span.first_ns, b->span.first_ns) ?: COMPARE(a, b);

	return *(bool *)reverse ? -order : order;
}

/* A new array, with one for each epoch. */
static struct slice *slices_of(const struct layout *layout, const struct profile_event *event)
{
	const struct profile *profile = layout->profile;
	struct slice *slices = or_die(calloc(profile->epochs.count + 1, sizeof(*slices)));
	bool reverse = layout->shape->reverse;
	struct map sums = { 0 };

	for (size_t i = 0; i < profile->epochs.count; i++)
		slices[i].epoch = &profile->epochs.items[i];
	vec_for_each(item, &profile->stacks) {
		const struct profile_stack *stack = *item;

		if (stack->event == event && is_idle(stack))
			slices[stack->epoch].idle += stack->count;
		else if (stack->event == event)
			add_stack(&slices[stack->epoch], &sums,
				  layout->shape->by_symbol ? stack->symbol->name
							   : program_of(stack),
				  stack->count);
	}
	map_clear(&sums, free);
	if (run_selects_all(&(struct run){ profile, event }))
		for (size_t i = 0; i < profile->epochs.count; i++)
			add_losses(&slices[i]);
	qsort_r(slices, profile->epochs.count, sizeof(*slices), by_time, &reverse);
	return slices;
}

static double seconds_of(const struct slice *slice)
{
	return (double)(slice->epoch->span.last_ns - slice->epoch->span.first_ns) / NSEC_PER_SEC;
}

/* NaN for an epoch without a length. */
static double rate_of(const struct slice *slice)
{
	return seconds_of(slice) > 0 ? (slice->samples + slice->lost) / seconds_of(slice) : NAN;
}

static double cpus_busy(const struct slice *slice, const struct profile_event *event)
{
	return profile_counts_time(event) ? rate_of(slice) * event->count / NSEC_PER_SEC : NAN;
}

static void print_slice(const struct layout *layout, const struct profile_event *event,
			const struct slice *slice, double top_rate)
{
	double rate = rate_of(slice),
	       load = profile_counts_time(event) ? cpus_busy(slice, event) : rate;
	int bar = rate > 0 ? MAX(1, (int)(BAR_WIDTH * rate / top_rate + 0.5)) : 0;
	u64 start_ns = slice->epoch->span.first_ns;
	FILE *out = layout->out;

	print_cell(out, start_ns ? moment_format(start_ns).text : "-", 22);
	fprintf(out, "%8.1f %9" PRIu64 " ", seconds_of(slice), slice->samples);
	if (isnan(load))
		fprintf(out, "%10s", "-");
	else
		fprintf(out, "%10.*f", profile_counts_time(event) ? 2 : 0, load);
	fprintf(out, " %-*.*s %7" PRIu64, BAR_WIDTH, bar, BAR, slice->epoch->lost);
	if (slice->top) {
		fprintf(out, " %s ", format_percent(slice->top_samples, slice->samples).text);
		print_cell(out,
			   layout->shape->by_symbol ? slice->top : shown_name(layout, slice->top),
			   0);
	}
	fputc('\n', out);
}

static void print_event_timeline(const struct layout *layout, const struct profile_event *event)
{
	AUTO_FREE struct slice *slices = slices_of(layout, event);
	size_t count = layout->profile->epochs.count;
	double top_rate = 0;

	for (size_t i = 0; i < count; i++)
		if (rate_of(&slices[i]) > top_rate)
			top_rate = rate_of(&slices[i]);
	if (layout->header) {
		print_event(layout, event, true);
		fprintf(layout->out, "%-22s%8s %9s %10s %*s %7s %7s top %s\n", "start", "seconds",
			"samples", profile_counts_time(event) ? "CPUs busy" : "a second", BAR_WIDTH,
			"", "lost", "%", layout->shape->by_symbol ? "function" : "program");
	}
	for (size_t i = 0; i < count; i++)
		print_slice(layout, event, &slices[i], top_rate);
}

void print_timeline(const struct layout *layout)
{
	const char *gap = "";

	if (layout->header) {
		print_cpu(layout);
		print_span(layout);
	}
	vec_for_each(event, &layout->profile->events) {
		if (!(*event)->selected)
			continue;
		fputs(TAKE_AND_SET(gap, "\n"), layout->out);
		print_event_timeline(layout, *event);
	}
}

static void write_slice(struct rows *rows, const struct profile_event *event,
			const struct slice *slice)
{
	rows_event(rows, event);
	rows_moment(rows, "since", slice->epoch->span.first_ns);
	rows_moment(rows, "until", slice->epoch->span.last_ns);
	rows_real(rows, "seconds", seconds_of(slice));
	rows_count(rows, "samples", slice->samples);
	rows_count(rows, "idle", slice->idle);
	rows_count(rows, "lost", slice->epoch->lost);
	rows_real(rows, "cpus_busy", cpus_busy(slice, event));
	rows_text(rows, "top", slice->top);
	rows_count(rows, "top_samples", slice->top_samples);
	rows_next(rows);
}

void write_timeline(const struct layout *layout, struct rows *rows)
{
	vec_for_each(event, &layout->profile->events) {
		AUTO_FREE struct slice *slices =
			(*event)->selected ? slices_of(layout, *event) : NULL;

		for (size_t i = 0; slices && i < layout->profile->epochs.count; i++)
			write_slice(rows, *event, &slices[i]);
	}
}
