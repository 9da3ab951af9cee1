// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up every way in which a run can have cost more than its rows show. */
#include "libquery/diff/missing.h"

#include "libquery/coverage.h"
#include "libquery/diff/stable_name.h"

/* An image with less of a run than this can lack samples in another by chance. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_SAMPLES 10

#define LEAST_RUNNING 1e-6 /* a counter that has samples did run */

int runs_check_modes(const struct run runs[2], struct error *error)
{
	const char *modes[2];

	for (size_t side = 0; side < 2; side++) {
		const struct profile_event *event = runs[side].event;

		modes[side] = coverage_modes(event) ?: "user space and the kernel";
		if ((event->kernel && event->lacked_kernel) || (event->user && event->lacked_user))
			return error_set(error, EINVAL,
					 "%s sampled %s, so it cannot be compared; record it anew",
					 runs[side].profile->path, modes[side]);
	}
	if (!strcmp(modes[0], modes[1]))
		return 0;
	return error_set(
		error, EINVAL,
		"%s sampled %s, and %s sampled %s; record both as the same user, with one event",
		runs[0].profile->path, modes[0], runs[1].profile->path, modes[1]);
}

int runs_check(const struct run runs[2], struct error *error)
{
	const struct profile_event *a = runs[0].event, *b = runs[1].event;
	const char *before = runs[0].profile->path, *after = runs[1].profile->path;

	if (strcmp(a->name, b->name) != 0 || a->unit_mask != b->unit_mask)
		return error_set(
			error, EINVAL,
			"%s counted %s with unit mask %#x, and %s counted %s with %#x; record both with one event",
			before, a->name, a->unit_mask, after, b->name, b->unit_mask);
	if (!a->count != !b->count)
		return error_set(
			error, EINVAL,
			"%s does not say how long its timer's period was, so costs cannot be compared",
			a->count ? after : before);
	for (size_t side = 0; side < 2; side++)
		if (runs[side].profile->damage.count)
			return error_set(
				error, EINVAL,
				"a part of %s could not be read, so its costs are not known; record it anew",
				runs[side].profile->path);
	return runs_check_modes(runs, error);
}

static bool is_kernel_time(const struct profile_symbol *symbol)
{
	return !strcmp(symbol->name, DB_KERNEL_NOT_SAMPLED);
}

bool runs_compare_symbol(const struct profile *before, const struct profile *after,
			 const struct profile_symbol *symbol)
{
	if (!profile_is_unseen(symbol))
		return true;
	if (is_kernel_time(symbol))
		return before->accounts.measures_kernel && after->accounts.measures_kernel;
	return before->accounts.measures_brief && after->accounts.measures_brief;
}

static bool has_image(const struct profile *profile, const struct profile_image *wanted)
{
	size_t length, other_length;
	const char *name = lasting_image(wanted->name, &length);

	vec_for_each(image, &profile->images) {
		const char *other = lasting_image((*image)->name, &other_length);

		if (length == other_length && !memcmp(name, other, length))
			return true;
	}
	return false;
}

/* What a recorder left out by choice matters only if the other run has it. */
static u64 filtered_of_other(const struct run *run, const struct run *other)
{
	const struct profile_image *last = NULL;
	bool lacked = false;
	u64 sum = 0;

	if (!run->profile->accounts.filtered)
		return 0;
	vec_for_each(stack, &other->profile->stacks) {
		const struct profile_image *image = (*stack)->symbol->image;

		if (TAKE_AND_SET(last, image) != image)
			lacked = image->space != SPACE_UNSEEN && !has_image(run->profile, image);
		sum = db_sum(sum, lacked ? (*stack)->count : 0);
	}
	if (sum < NOTABLE_SAMPLES || (double)sum < (double)other->event->selected * NOTABLE_SHARE)
		return 0;
	return run->profile->accounts.filtered;
}

bool run_selects_all(const struct run *run)
{
	const struct profile *profile = run->profile;

	if (profile->accounts.filtered || run->event->role != DB_SAMPLES ||
	    run->event->stored != profile->accounts.stored)
		return false;
	if (!profile->query)
		return true;
	for (enum spec_tag tag = SPEC_APPLICATION; tag < NR_SPEC_TAGS; tag++)
		if (profile->query->spec.values[tag].count &&
		    (tag < SPEC_EVENT || tag > SPEC_UNIT_MASK))
			return false;
	return !profile->query->exclude_dependent;
}

/* What the rows of a run hold, in periods. */
struct listed {
	double samples;
	double unplaced;    /* the rows of DB_NOT_SAMPLED */
	double kernel_time; /* those of the kernel, if the other run has nothing like them */
};

static struct listed add_up_rows(const struct run runs[2], size_t side)
{
	struct listed listed = { 0 };

	vec_for_each(item, &runs[side].profile->stacks) {
		const struct profile_stack *stack = *item;
		bool compared =
			runs_compare_symbol(runs[0].profile, runs[1].profile, stack->symbol);

		if (stack->event != runs[side].event)
			continue;
		if (!profile_is_unseen(stack->symbol))
			listed.samples += (double)stack->count;
		else if (is_kernel_time(stack->symbol))
			listed.kernel_time += compared ? 0 : (double)stack->count;
		else
			listed.unplaced += compared ? (double)stack->count : 0;
	}
	return listed;
}

/* Beside an event that is not time: as many counts as that time would have had on average. */
static double counts_in_unseen_time(const struct run *run)
{
	const struct profile *profile = run->profile;
	double unseen_ns = (double)profile->accounts.unseen_ns;
	double brief_ns = unseen_ns - (double)coverage_unseen_ns(profile, DB_UNSEEN_KERNEL);
	double seen_ns = coverage_cpu_ns(profile) - unseen_ns;

	if (profile_counts_time(run->event) || brief_ns <= 0)
		return 0;
	if (seen_ns <= 0)
		seen_ns = (double)MAX(profile->covered.last_ns - profile->covered.first_ns, 1);
	return (double)run->event->stored * brief_ns / seen_ns;
}

struct cause {
	const char *text;
	double periods;
};

static const char *largest(const struct cause *causes, size_t count)
{
	struct cause most = { 0 };

	for (size_t i = 0; i < count; i++)
		if (causes[i].periods > most.periods)
			most = causes[i];
	return most.text;
}

/* What only the other run's recorder looked for, this run may have had as much of. */
static double add_unmeasured(struct missing *missing, const struct run runs[2], size_t side)
{
	const struct run *run = &runs[side], *other = &runs[!side];
	double scale = run_period(other) / run_period(run);
	double kernel = add_up_rows(runs, !side).kernel_time * scale;
	double brief = (double)other->event->unplaced * scale;

	if (run->profile->accounts.measures_brief)
		brief = 0;
	missing->kernel += kernel;
	missing->unlisted += brief;
	return kernel + brief;
}

/* Samples that the recorder counted, but that a report cannot show. */
static void add_to_total(struct missing *missing, const struct run *run, double counted,
			 const struct listed *listed)
{
	double stored = MAX((double)run->profile->accounts.stored, 1);
	/* How many a throttled counter lost is only an estimate. */
	bool exact = profile_counts_time(run->event) ||
		     !coverage_tally(run->profile, DB_THROTTLES_PREFIX, run->event->name);

	if (!run_selects_all(run)) {
		missing->likely += counted * MIN(listed->samples / stored, 1);
		return;
	}
	missing->likely += counted;
	missing->certain = exact ? counted : 0;
}

struct missing missing_from(const struct run runs[2], size_t side)
{
	const struct run *run = &runs[side];
	const struct profile *profile = run->profile;
	const struct listed listed = add_up_rows(runs, side);
	double idle = 1 / MAX(coverage_running_share(profile, run->event->name), LEAST_RUNNING) - 1;
	double throttles = (double)coverage_tally(profile, DB_THROTTLES_PREFIX, run->event->name);
	double lost = (double)profile->accounts.lost, stored = (double)run->event->stored;
	double dropped = (double)coverage_tally(profile, DB_DROPPED, "");
	double filtered = (double)filtered_of_other(run, &runs[!side]);
	double unseen = counts_in_unseen_time(run);
	struct missing missing = {
		/* Each throttle costs a sample at least, and perf's are estimated among the lost.
		 */
		.samples = MAX(lost, throttles) + dropped + stored * idle + unseen + filtered,
		.likely = listed.samples * idle,
		.unplaced = listed.unplaced,
		.unlisted = (double)run->event->unplaced - listed.unplaced,
		.kernel = listed.kernel_time,
	};
	double unlisted = missing.unlisted + missing.kernel;
	double unmeasured = add_unmeasured(&missing, runs, side);
	const struct cause causes[] = {
		{ "samples were lost", lost },
		{ "its counter was throttled", throttles },
		{ "its counter was multiplexed", stored * idle },
		{ "epochs were dropped to keep a limit", dropped },
		{ "its recorder left out images that the other run has", filtered },
		{ "CPU time was not sampled", unseen + unlisted },
		{ "its recorder did not measure the CPU time that it could not sample",
		  unmeasured },
	};

	missing.cause = largest(causes, ARRAY_SIZE(causes));
	add_to_total(&missing, run, lost + dropped, &listed);
	return missing;
}

double missing_share(const struct run *run, const struct missing *missing)
{
	double absent = missing_from_total(missing);

	return absent / (absent + (double)run->event->selected);
}
