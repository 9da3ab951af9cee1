// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of "opreport --stats". */
#include "tools/common/accounts.h"

#include <inttypes.h>

#include "libutil/clock.h"
#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/common/ibs_overview.h"
#include "tools/common/losses.h"

#define NSEC_PER_USEC 1000

static const char *const truncations[] = {
	[DB_END_DEPTH] = "depth",	    [DB_END_BAD_FRAME] = "bad_frame",
	[DB_END_UNREADABLE] = "unreadable", [DB_END_NO_MAPPING] = "no_mapping",
	[DB_END_MMAP_BUSY] = "mmap_busy",   [DB_END_NO_USER] = "no_user",
	[DB_END_UNKNOWN] = "unknown",	    [DB_END_NO_TABLE] = "no_table",
	[DB_END_NO_RULE] = "no_rule",
};

static const char *const namings[NR_NAMINGS] = {
	[NAMING_STRIPPED] = "stripped",	      [NAMING_NO_SYMBOL] = "no_symbol",
	[NAMING_UNAVAILABLE] = "unavailable", [NAMING_ANON] = "anonymous",
	[NAMING_OPAQUE] = "unknown",
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* One of the two is set. */
struct sink {
	FILE *text;
	struct rows *rows;
};

/* The label is @group, or "@group.@part". */
static void print_share(const struct sink *out, u64 count, u64 whole, const char *group,
			const char *part)
{
	if (out->rows) {
		rows_text(out->rows, "account", group);
		rows_text(out->rows, "cause", *part ? part : NULL);
		rows_count(out->rows, "samples", count);
		rows_percent(out->rows, "percent", count, whole);
		rows_next(out->rows);
		return;
	}
	fprintf(out->text, "%9" PRIu64 " %s %s%s", count, format_percent(count, whole).text, group,
		*part ? "." : "");
	print_cell(out->text, part, 0);
	fputc('\n', out->text);
}

/* The sum of the counts that have a label, then each of them that is not zero. */
static void print_group(const struct sink *out, const char *group, const char *const *labels,
			const u64 *counts, size_t size, u64 whole)
{
	u64 sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += labels[i] ? counts[i] : 0;
	print_share(out, sum, whole, group, "");
	for (size_t i = 0; i < size; i++)
		if (labels[i] && counts[i])
			print_share(out, counts[i], whole, group, labels[i]);
}

static void print_quality(const struct sink *out, const struct profile *profile)
{
	u64 by_end[ARRAY_SIZE(truncations)] = { 0 };
	u64 by_naming[NR_NAMINGS] = { 0 };
	struct map counted = { 0 };
	u64 selected = 0;

	vec_for_each(event, &profile->events)
		if (counts_samples(profile, *event) &&
		    map_put(&counted, event, sizeof(void *), *event))
			die("out of memory");
	vec_for_each(item, &profile->stacks) {
		const struct profile_stack *stack = *item;

		if (profile_is_unseen(stack->symbol) ||
		    !map_get(&counted, &stack->event, sizeof(void *)))
			continue;
		selected += stack->count;
		by_end[stack->end] += stack->count;
		by_naming[stack->symbol->naming] += stack->count;
	}
	map_clear(&counted, NULL);
	print_share(out, selected, selected, "selected", "");
	print_group(out, "truncated", truncations, by_end, ARRAY_SIZE(by_end), selected);
	print_group(out, "unnamed", namings, by_naming, ARRAY_SIZE(by_naming), selected);
}

/* A counter's times on several CPUs may add up to a little more than it was enabled. */
static u64 running_ns(const struct profile *profile, const char *event, u64 enabled_ns)
{
	return MIN(coverage_tally(profile, DB_RUNNING_PREFIX, event), enabled_ns);
}

static void print_counters(const struct sink *out, const struct profile *profile)
{
	bool begun = false;

	vec_for_each(tally, &profile->tallies) {
		const char *timed = after(tally->name, DB_ENABLED_PREFIX);
		const char *throttled = after(tally->name, DB_THROTTLES_PREFIX);

		if (out->text && (timed || throttled) && !TAKE_AND_SET(begun, true))
			fputc('\n', out->text);
		if (timed)
			print_share(out, running_ns(profile, timed, tally->count) / NSEC_PER_USEC,
				    tally->count / NSEC_PER_USEC, "running_us", timed);
		if (throttled)
			print_share(out, tally->count, profile->accounts.taken, "throttles",
				    throttled);
	}
}

/* The share is of all CPU time, where that is known. */
static void print_unseen(const struct sink *out, const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;
	u64 whole_us = (u64)MIN(coverage_cpu_ns(profile) / NSEC_PER_USEC, (double)INT64_MAX);

	if (!accounts->unseen_ns)
		return;
	whole_us = whole_us ?: accounts->unseen_ns / NSEC_PER_USEC;
	if (out->text)
		fputc('\n', out->text);
	print_share(out, accounts->unseen_ns / NSEC_PER_USEC, whole_us, "unseen_us", "");
	vec_for_each(cause, &accounts->unseen)
		print_share(out, cause->count / NSEC_PER_USEC, whole_us, "unseen_us", cause->name);
}

static void print_all(const struct sink *out, const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;

	print_share(out, accounts->taken, accounts->taken, "taken", "");
	print_share(out, accounts->stored, accounts->taken, "stored", "");
	print_share(out, accounts->filtered, accounts->taken, "filtered", "");
	print_share(out, accounts->lost, accounts->taken, "lost", "");
	vec_for_each(loss, &accounts->losses)
		print_share(out, loss->count, accounts->taken, "lost", loss->name);
	if (out->text)
		fputc('\n', out->text);
	print_quality(out, profile);
	print_unseen(out, profile);
	print_counters(out, profile);
}

void print_accounts(FILE *out, const struct profile *profile, bool header)
{
	if (header) {
		print_scope(out, "", profile);
		fputs("  samples|      %|\n------------------\n", out);
	}
	print_all(&(struct sink){ .text = out }, profile);
}

void write_accounts(struct rows *rows, const struct profile *profile)
{
	print_all(&(struct sink){ .rows = rows }, profile);
}
