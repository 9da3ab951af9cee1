// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a profile is empty, and what the session holds instead. */
#include <inttypes.h>

#include "libutil/clock.h"
#include "libutil/sort.h"
#include "tools/common/format.h"
#include "tools/common/options.h"
#include "tools/common/time_args.h"

#define MAX_LISTED 8

char *describe_events(const struct profile *profile, bool selected_only)
{
	const char *separator = "";
	char *text = NULL;
	size_t size;
	FILE *out = or_die(open_memstream(&text, &size));

	vec_for_each(item, &profile->events) {
		const struct profile_event *event = *item;

		if (selected_only && !event->selected)
			continue;
		fprintf(out, "%s'event:%s count:%" PRIu64, separator, event->name, event->count);
		if (needs_unit_mask(profile, event))
			fprintf(out, " unit-mask:%#x", event->unit_mask);
		fputc('\'', out);
		separator = ", ";
	}
	fclose(out);
	return or_die(text);
}

static int by_falling_count(const void *first, const void *second)
{
	const struct db_tally *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

static void count_word(struct map *words, const char *tag, const char *value, u64 count)
{
	AUTO_FREE char *word = NULL;
	struct map_entry *entry;

	if (!*value || asprintf(&word, "%s%s", tag, value) < 0)
		return;
	entry = or_die(map_intern(words, word, strlen(word)));
	entry->value = entry->value ?: or_die(calloc(1, sizeof(u64)));
	*(u64 *)entry->value += count;
}

static void count_id(struct map *words, const char *tag, u32 id, u64 count)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", id);
	count_word(words, tag, id == DB_MERGED ? "all" : text, count);
}

/* The words that would select @count, for each tag that @spec has. */
static void count_words(struct map *words, const struct spec *spec, const struct db_epoch *epoch,
			const struct db_count *count)
{
	const struct db_context *context = &epoch->contexts.items[count->context];
	const struct db_image *image = &epoch->images.items[epoch->nodes.items[count->node].image];

	if (spec->values[SPEC_COMM].count)
		count_word(words, "comm:", context->comm, count->count);
	if (spec->values[SPEC_CGROUP].count)
		count_word(words, "cgroup:", context->cgroup, count->count);
	if (spec->values[SPEC_TGID].count)
		count_id(words, "tgid:", context->tgid, count->count);
	if (spec->values[SPEC_TID].count)
		count_id(words, "tid:", context->tid, count->count);
	if (spec->values[SPEC_CPU].count)
		count_id(words, "cpu:", context->cpu, count->count);
	if (spec->values[SPEC_ANY_IMAGE].count || spec->values[SPEC_APPLICATION].count ||
	    spec->values[SPEC_LIBRARY].count)
		count_word(words, "", image->name, count->count);
}

/* Of the last few epochs, which bounds the cost. */
static void list_words(const struct profile *profile)
{
	const struct session *session = profile->sessions.items;
	size_t end = session_epochs(session);
	tally_list sorted = { 0 };
	struct map words = { 0 };

	for (size_t i = end - MIN(end, 64); i < end; i++) {
		CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

		if (!session_load(session, i, &epoch, NULL))
			vec_for_each(count, &epoch->counts)
				count_words(&words, &profile->query->spec, epoch, count);
	}
	map_for_each(entry, &words)
		if (vec_push(&sorted, (struct db_tally){ entry->key, *(u64 *)entry->value }))
			die("out of memory");
	vec_sort(&sorted, by_falling_count);
	for (size_t i = 0; i < MIN(sorted.count, MAX_LISTED); i++)
		complain("  %s", sorted.items[i].name);
	if (sorted.count > MAX_LISTED)
		complain("  and %zu more", sorted.count - MAX_LISTED);
	if (map_get(&words, "tgid:all", 8) || map_get(&words, "tid:all", 7) ||
	    map_get(&words, "cpu:all", 7))
		complain(
			"'all' means that they were not kept apart; record with --separate=thread or cpu, or operf's -t or -c");
	vec_free(&sorted);
	map_clear(&words, free);
}

static void explain_selection(const struct profile *profile)
{
	const struct spec *spec = &profile->query->spec;
	AUTO_FREE char *events = describe_events(profile, false);

	complain("none of the %" PRIu64 " samples in %s matches; it holds %s",
		 profile->accounts.stored, profile->path, events);
	list_words(profile);
	if (spec->values[SPEC_SYMBOL].count || spec->values[SPEC_NOT_SYMBOL].count)
		complain("'opreport --symbols' lists its functions");
	exit(EXIT_FAILURE);
}

/* Returns if the range is not to blame. */
static void explain_range(const struct profile *profile)
{
	if (!profile->query->since_ns && !profile->query->until_ns)
		return;
	if (profile->recorded.first_ns)
		die("%s has no samples in that time; it covers %s", profile->path,
		    span_format(profile->recorded).text);
	if (session_epochs(profile->sessions.items) && !profile->damage.count)
		die("%s records no times, so --since and --until select nothing of it",
		    profile->path);
}

void require_samples(const struct profile *profile)
{
	const struct profile_accounts *accounts = &profile->accounts;

	if (profile->stacks.count)
		return;
	if (accounts->stored)
		explain_selection(profile);
	if (!profile->epochs.count)
		explain_range(profile);
	if (profile->damage.count)
		die("no samples could be read from %s", profile->path);
	if (accounts->filtered)
		die("%s holds no samples: the recorder's --image list left out %" PRIu64
		    "; run 'opcontrol --image=all' and record again",
		    profile->path, accounts->filtered);
	if (accounts->lost)
		die("%s holds no samples: all were lost", profile->path);
	if (accounts->unseen_ns)
		die("%s holds no samples: %.3f s of CPU time could not be sampled; 'opreport --stats' says why",
		    profile->path, (double)accounts->unseen_ns / NSEC_PER_SEC);
	die("%s holds no samples; if profiling is running, run 'opcontrol --dump', else record for longer or at a higher rate",
	    profile->path);
}
