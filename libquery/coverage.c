// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out what a recording does not cover, from its events and tallies. */
#include "libquery/coverage.h"

#include <inttypes.h>
#include <stdarg.h>

#include "libutil/clock.h"

/* Counters on several CPUs are not read at one moment, so their times never agree exactly. */
#define TOLERATED_IDLE_SHARE 0.01

/* Every task ends in the middle of a period, so a little time is always unseen. */
#define TOLERATED_UNSEEN_SHARE 0.01

static const struct {
	const char *tally, *reason;
} causes[] = {
	{ DB_UNSEEN_KERNEL, "in the kernel, which the user was not allowed to sample" },
	{ DB_UNSEEN_BRIEF, "in tasks that ended before their next sample" },
	{ DB_UNSEEN_HIDDEN, "in set-user-ID or unreadable programs" },
	{ DB_UNSEEN_OTHER, "in which the timer's interrupt did not come" },
};

void notes_free(note_list *notes)
{
	vec_for_each(note, notes)
		free(*note);
	vec_free(notes);
}

PRINTF(2, 3) static int add_note(note_list *notes, const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	if (vec_reserve(notes, 1))
		return -ENOMEM;
	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return -ENOMEM;
	notes->items[notes->count++] = text;
	return 0;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

u64 coverage_tally(const struct profile *profile, const char *prefix, const char *name)
{
	vec_for_each(tally, &profile->tallies) {
		const char *rest = after(tally->name, prefix);

		if (rest && !strcmp(rest, name))
			return tally->count;
	}
	return 0;
}

double coverage_running_share(const struct profile *profile, const char *event)
{
	double enabled_ns = (double)coverage_tally(profile, DB_ENABLED_PREFIX, event);
	double running_ns = (double)coverage_tally(profile, DB_RUNNING_PREFIX, event);

	return running_ns < enabled_ns * (1 - TOLERATED_IDLE_SHARE) ? running_ns / enabled_ns : 1;
}

u64 coverage_unseen_ns(const struct profile *profile, const char *tally)
{
	vec_for_each(cause, &profile->accounts.unseen)
		if (!strcmp(cause->name, tally + strlen(DB_UNSEEN_PREFIX)))
			return cause->count;
	return 0;
}

/* Of the first event that counts time, at all its periods. */
static double sampled_ns(const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;
	const char *name = NULL;
	double ns = 0;

	vec_for_each(item, &profile->events) {
		const struct profile_event *event = *item;

		if (!profile_counts_time(event) || (name && event->name != name))
			continue;
		name = event->name;
		ns += (double)event->stored * (double)event->count;
	}
	return accounts->stored ? ns * (double)accounts->taken / (double)accounts->stored : 0;
}

double coverage_cpu_ns(const struct profile *profile)
{
	double unseen_ns = (double)profile->accounts.unseen_ns, counted_ns = 0;

	vec_for_each(item, &profile->events) {
		u64 enabled_ns = coverage_tally(profile, DB_ENABLED_PREFIX, (*item)->name);

		if (profile_counts_time(*item))
			return sampled_ns(profile) + unseen_ns;
		counted_ns = MAX(counted_ns, (double)enabled_ns);
	}
	/* Time goes unseen only where counters follow tasks, and so are enabled while those run. */
	return counted_ns > unseen_ns && unseen_ns > 0 ? counted_ns : 0;
}

const char *coverage_modes(const struct profile_event *event)
{
	if (!event->kernel)
		return "only user space";
	if (!event->user)
		return "only the kernel";
	if (event->lacked_kernel && event->lacked_user)
		return "at times only user space, and at times only the kernel";
	if (event->lacked_kernel)
		return "at times only user space";
	return event->lacked_user ? "at times only the kernel" : NULL;
}

/* The events that a report shows: those with samples, or all if it has none. */
static bool is_shown(const struct profile *profile, const struct profile_event *event)
{
	return event->selected || !profile->stacks.count;
}

static int note_modes(note_list *notes, const struct profile *profile)
{
	const struct profile_event *first = NULL;
	bool alike = true;

	vec_for_each(event, &profile->events) {
		if (!is_shown(profile, *event))
			continue;
		first = first ?: *event;
		alike = alike && coverage_modes(*event) == coverage_modes(first);
	}
	if (alike && first && coverage_modes(first))
		return add_note(notes, "Sampled %s", coverage_modes(first));
	vec_for_each(event, &profile->events) {
		const char *modes = is_shown(profile, *event) ? coverage_modes(*event) : NULL;

		if (modes && add_note(notes, "Sampled %s for %s", modes, (*event)->name))
			return -ENOMEM;
	}
	return 0;
}

static const char *reason_for(const char *cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (!strcmp(causes[i].tally + strlen(DB_UNSEEN_PREFIX), cause))
			return causes[i].reason;
	return cause;
}

static int note_unseen(note_list *notes, const struct profile *profile)
{
	const struct span *span = &profile->covered;
	double cpu_ns = coverage_cpu_ns(profile);
	double whole_ns = cpu_ns > 0 ? cpu_ns : (double)(span->last_ns - span->first_ns);

	vec_for_each(cause, &profile->accounts.unseen) {
		double ns = (double)cause->count;
		char share[32] = "";

		if (ns < whole_ns * TOLERATED_UNSEEN_SHARE)
			continue;
		if (cpu_ns > 0)
			snprintf(share, sizeof(share), " (%.1f%%)", 100 * ns / cpu_ns);
		if (add_note(notes, "Not sampled: %.3f s of CPU time%s %s", ns / NSEC_PER_SEC,
			     share, reason_for(cause->name)))
			return -ENOMEM;
	}
	return 0;
}

int coverage_note_scope(note_list *notes, const struct profile *profile)
{
	return note_modes(notes, profile) ?: note_unseen(notes, profile);
}

static int note_gap(note_list *notes, const struct profile *profile, const struct db_tally *tally)
{
	const struct profile_accounts *accounts = &profile->accounts;
	const char *timed = after(tally->name, DB_ENABLED_PREFIX);
	const char *throttled = after(tally->name, DB_THROTTLES_PREFIX);

	if (!strcmp(tally->name, DB_DROPPED))
		return add_note(notes,
				"%" PRIu64 " earlier samples were dropped, to keep within "
				"the recorder's --max-size or --max-age",
				tally->count);
	if (timed && coverage_running_share(profile, timed) < 1)
		return add_note(
			notes,
			"%s was multiplexed: it had a counter for %.1f%% of the time, and its samples are that much fewer; sample fewer events at once",
			timed, 100 * coverage_running_share(profile, timed));
	if (throttled && MAX(tally->count, accounts->lost) > accounts->taken / TOLERATED_LOSS)
		return add_note(
			notes,
			"%s was throttled %" PRIu64
			" times, so its busiest code reads low; raise its count, or kernel.perf_event_max_sample_rate",
			throttled, tally->count);
	return 0;
}

int coverage_note_gaps(note_list *notes, const struct profile *profile)
{
	vec_for_each(tally, &profile->tallies)
		if (note_gap(notes, profile, tally))
			return -ENOMEM;
	return 0;
}
