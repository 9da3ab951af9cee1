// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Packs a page's data: JSON for what is small, a NUL, then tables of LEB128 numbers. A table is
 * its length and then its columns, one after the other, since like numbers deflate best together.
 */
#include "libquery/diff/missing.h"
#include "libutil/sort.h"
#include "tools/common/accounts.h"
#include "tools/common/losses.h"
#include "tools/common/time_args.h"
#include "tools/opexport/html/page.h"

static struct json_object *json_count(u64 count)
{
	return json_object_new_uint64(count);
}

/* As costs. All are 0 for an event that is not compared. */
static struct json_object *describe_missing(const struct page *page, size_t number)
{
	const struct profile_event *event = numbered_pointer(&page->series, number);
	struct run runs[] = { { .profile = page->job->baseline },
			      { .profile = page->job->profile } };
	struct json_object *object = or_die(json_object_new_object());
	size_t side = number < page->own_series;
	struct missing missing = { 0 };
	double period;

	runs[side].event = event;
	runs[!side].event = page->job->baseline ? same_event(runs[!side].profile, event) : NULL;
	if (runs[!side].event)
		missing = missing_from(runs, side);
	period = run_period(&runs[side]);
	json_set(object, "ofTotal", json_object_new_double(missing_from_total(&missing) * period));
	json_set(object, "ofFunction", json_object_new_double(missing_from_row(&missing) * period));
	json_set(object, "likely", json_object_new_double(missing.likely * period));
	return object;
}

static struct json_object *describe_series(const struct page *page, size_t number)
{
	const struct profile_event *event = numbered_pointer(&page->series, number);
	struct json_object *object = or_die(json_object_new_object());

	json_set(object, "name", json_name(event->name));
	json_set(object, "unitMask", json_count(event->unit_mask));
	json_set(object, "period", json_count(cost_of(event, 1)));
	json_set(object, "time", json_object_new_boolean(profile_counts_time(event)));
	json_set(object, "summed", json_object_new_boolean(event->role == DB_SUMMED));
	json_set(object, "baseline", json_object_new_boolean(number >= page->own_series));
	json_set(object, "missing", describe_missing(page, number));
	return object;
}

static struct json_object *describe_slice(const struct page *page, const struct page_slice *slice)
{
	struct json_object *object = or_die(json_object_new_object());
	u64 origin_ns = page->slices.items->span.first_ns;

	json_set(object, "start", json_count(slice->span.first_ns - origin_ns));
	json_set(object, "end", json_count(MAX(slice->span.last_ns, origin_ns) - origin_ns));
	json_set(object, "duration", json_count(slice->duration_ns));
	json_set(object, "lost", json_count(slice->lost));
	return object;
}

static struct json_object *list_warnings(const struct profile *profile)
{
	struct json_object *list = or_die(json_object_new_array());

	vec_for_each(damage, &profile->damage)
		json_push(list, json_name(*damage));
	vec_for_each(image, &profile->images)
		if ((*image)->problem)
			json_push(list, json_name((*image)->problem));
	return list;
}

static struct json_object *list_notes(const struct profile *profile)
{
	CLEANUP(notes_free) note_list notes = notes_of_coverage(profile);
	struct json_object *list = or_die(json_object_new_array());

	vec_for_each(note, &notes)
		json_push(list, json_name(*note));
	return list;
}

static struct json_object *describe_recording(const struct profile *profile)
{
	struct json_object *object = or_die(json_object_new_object());
	AUTO_FREE char *accounts = NULL;
	bool has_stacks = false;
	size_t size;
	FILE *out = or_die(open_memstream(&accounts, &size));

	print_accounts(out, profile, false);
	fclose(out);
	vec_for_each(stack, &profile->stacks)
		has_stacks |= (*stack)->end != DB_END_FLAT;
	json_set(object, "name", json_name(basename(profile->path)));
	if (profile->covered.first_ns)
		json_set(object, "when", json_name(span_format(profile->covered).text));
	json_set(object, "hasStacks", json_object_new_boolean(has_stacks));
	json_set(object, "taken", json_count(profile->accounts.taken));
	json_set(object, "lost", json_count(profile->accounts.lost));
	json_set(object, "accounts", json_object_new_string(or_die(accounts)));
	json_set(object, "warnings", list_warnings(profile));
	json_set(object, "notes", list_notes(profile));
	return object;
}

static void pack_head(const struct page *page, struct buffer *packed)
{
	AUTO_JSON struct json_object *head = or_die(json_object_new_object());
	struct json_object *list;

	json_set(head, "title", json_name(page->job->title));
	json_set(head, "recording", describe_recording(page->job->profile));
	if (page->job->baseline)
		json_set(head, "baseline", describe_recording(page->job->baseline));
	json_set(head, "sources", page_sources(page));
	list = json_set(head, "series", json_object_new_array());
	for (size_t i = 0; i < page->series.keys.count; i++)
		json_push(list, describe_series(page, i));
	list = json_set(head, "slices", json_object_new_array());
	vec_for_each(slice, &page->slices)
		json_push(list, describe_slice(page, slice));
	list = json_set(head, "texts", json_object_new_array());
	for (size_t i = 0; i < page->texts.keys.count; i++)
		json_push(list, json_name(page->texts.keys.items[i]));
	buffer_string(packed, json_text(head));
}

/* The first @columns members of each key. */
static void pack_keys(const struct numbering *numbering, size_t columns, struct buffer *packed)
{
	buffer_uleb(packed, numbering->keys.count);
	for (size_t column = 0; column < columns; column++)
		for (size_t i = 0; i < numbering->keys.count; i++)
			buffer_uleb(packed, ((const u32 *)numbering->keys.items[i])[column]);
}

/* Returns a new array with each node's rank in preorder, where a subtree is one run of nodes. */
static u32 *rank_nodes(const struct trie *nodes)
{
	size_t count = nodes->nodes.count;
	u32 *ranks = or_die(calloc(count, sizeof(*ranks)));
	/* The nodes below each; once it has a rank, the rank for its next child. */
	AUTO_FREE u32 *below = or_die(calloc(count, sizeof(*below)));

	for (u32 node = count - 1; node; node--)
		below[trie_parent(nodes, node)] += below[node] + 1;
	below[TRIE_ROOT] = 1;
	for (u32 node = TRIE_ROOT + 1; node < count; node++) {
		u32 *next = &below[trie_parent(nodes, node)];

		ranks[node] = *next;
		*next += below[node] + 1;
		below[node] = ranks[node] + 1;
	}
	return ranks;
}

/* For each node but the root: how far to climb from the node before to its parent; its function. */
static void pack_nodes(struct page *page, const u32 *ranks, struct buffer *packed)
{
	const struct trie *nodes = &page->nodes;
	size_t count = nodes->nodes.count;
	AUTO_FREE u32 *order = or_die(calloc(count, sizeof(*order)));

	for (u32 node = 0; node < count; node++)
		order[ranks[node]] = node;
	buffer_uleb(packed, count - 1);
	for (size_t i = 1; i < count; i++) {
		u32 climb = 0;

		for (u32 at = order[i - 1]; at != trie_parent(nodes, order[i]); climb++)
			at = trie_parent(nodes, at);
		buffer_uleb(packed, climb);
	}
	for (size_t i = 1; i < count; i++)
		buffer_uleb(packed, number_of(&page->functions, trie_label(nodes, order[i]),
					      sizeof(struct page_function)));
}

static int compare_counts(const void *first, const void *second)
{
	const struct page_count *a = first, *b = second;
	const u32 left[] = { a->node, a->line, a->series, a->task, a->slice };
	const u32 right[] = { b->node, b->line, b->series, b->task, b->slice };

	for (size_t i = 0; i < ARRAY_SIZE(left); i++)
		if (left[i] != right[i])
			return COMPARE(left[i], right[i]);
	return 0;
}

/* Addresses of one line, and epochs of one slice, were apart until now. */
static void merge_counts(struct page *page, const u32 *ranks)
{
	struct page_count *last = page->counts.items;

	vec_for_each(count, &page->counts)
		count->node = ranks[count->node];
	vec_sort(&page->counts, compare_counts);
	for (size_t i = 1; i < page->counts.count; i++) {
		const struct page_count *count = &page->counts.items[i];

		if (compare_counts(last, count))
			*++last = *count;
		else
			last->count = db_sum(last->count, count->count);
	}
	page->counts.count = last + 1 - page->counts.items;
}

#define PACK_COLUMN(member)                \
	vec_for_each(count, &page->counts) \
	buffer_uleb(packed, count->member)

static void pack_counts(const struct page *page, struct buffer *packed)
{
	u32 node = 0;

	buffer_uleb(packed, page->counts.count);
	vec_for_each(count, &page->counts) {
		buffer_uleb(packed, count->node - node);
		node = count->node;
	}
	PACK_COLUMN(line);
	PACK_COLUMN(series);
	PACK_COLUMN(task);
	PACK_COLUMN(slice);
	PACK_COLUMN(count);
}

void page_pack(struct page *page, struct buffer *packed)
{
	AUTO_FREE u32 *ranks = rank_nodes(&page->nodes);

	pack_head(page, packed);
	pack_keys(&page->functions, 3, packed);
	pack_keys(&page->tasks, 2, packed);
	pack_keys(&page->lines, 3, packed);
	pack_nodes(page, ranks, packed);
	merge_counts(page, ranks);
	pack_counts(page, packed);
	check_memory(packed->failed);
}
