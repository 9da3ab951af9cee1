// SPDX-License-Identifier: GPL-2.0-or-later
/* Indexes a JIT log by address and time. */
#include "libsym/jit/index.h"

#include "libutil/sort.h"

/* Bounds a look-up. An address that was loaded more often within one span gets no name. */
#define MAX_CANDIDATES 1024

#define NONE UINT32_MAX

/* The first @i from @low up to @high for which @condition holds; it must hold for all after it. */
#define FIRST_WHERE(i, low, high, condition)           \
	({                                             \
		size_t low_ = (low), high_ = (high);   \
		while (low_ < high_) {                 \
			size_t i = (low_ + high_) / 2; \
			if (condition)                 \
				high_ = i;             \
			else                           \
				low_ = i + 1;          \
		}                                      \
		low_;                                  \
	})

struct builder {
	struct jit_index *index;
	struct map placed; /* by address, the last claim that starts there */
	size_t nr_placed;  /* most logs have only loads, so it is filled on demand */
};

/* Adds a claim that frees the code at @address, if there is any, and tells its name. */
static int release(struct builder *builder, u64 address, struct jit_claim when, const char **name)
{
	struct jit_index *index = builder->index;
	const struct jit_claim *old;

	for (; builder->nr_placed < index->claims.count; builder->nr_placed++) {
		struct jit_claim *claim = &index->claims.items[builder->nr_placed];

		if (map_put(&builder->placed, &claim->start, sizeof(claim->start), claim))
			return -ENOMEM;
	}
	old = map_get(&builder->placed, &address, sizeof(address));
	if (!old || !old->name)
		return 0;
	*name = old->name;
	when.start = old->start;
	when.end = old->end;
	when.name = NULL;
	return vec_push(&index->claims, when);
}

static int add_event(struct builder *builder, const struct jit_event *event)
{
	struct jit_claim claim = {
		.start = event->start,
		.end = event->start + event->size,
		.earliest_ns = MIN(event->earliest_ns, event->latest_ns),
		.latest_ns = event->latest_ns,
		.name = event->name,
		.timed = event->timed,
	};
	int ret = 0;

	if (event->kind == JIT_PATCH || event->kind == JIT_REPLACE)
		return vec_push(
			&builder->index->changes,
			((struct jit_change){ event->start, claim.earliest_ns, claim.latest_ns,
					      event->kind == JIT_REPLACE }));
	if (event->kind == JIT_UNLOAD || event->kind == JIT_MOVE)
		ret = release(builder, event->kind == JIT_MOVE ? event->from : event->start, claim,
			      &claim.name);
	/* A damaged log may give an unload a size; most_claims() has left no room for that. */
	if (ret || event->kind == JIT_UNLOAD || claim.end <= claim.start)
		return ret;
	return vec_push(&builder->index->claims, claim);
}

static size_t most_claims(struct cursor log)
{
	struct jit_event event;
	size_t count = 0;

	for (size_t i = 0; i < JIT_MAX_EVENTS && jit_log_next(&log, &event); i++)
		count += event.kind == JIT_MOVE ? 2 : 1;
	return count;
}

static int add_events(struct jit_index *index, struct cursor log, u64 exec_ns)
{
	struct builder builder = { .index = index };
	size_t room = most_claims(log);
	struct jit_event event;
	/* All at once, since the builder points at claims. */
	int ret = vec_reserve(&index->claims, room);

	for (size_t i = 0; !ret && i < JIT_MAX_EVENTS && jit_log_next(&log, &event); i++) {
		/* The next program began the file again, or else either one may have added this. */
		if (event.latest_ns > exec_ns) {
			if (event.kind == JIT_REWRITE)
				break;
			event.name = "";
		}
		ret = add_event(&builder, &event);
	}
	map_clear(&builder.placed, NULL);
	return ret;
}

/* Where times contradict the order of the file, both are widened until they agree with it. */
static void order_times(struct jit_claim *claims, size_t count)
{
	for (size_t i = 1; i < count; i++)
		claims[i].latest_ns = MAX(claims[i].latest_ns, claims[i - 1].latest_ns);
	for (size_t i = count - 1; i > 0; i--)
		claims[i - 1].earliest_ns = MIN(claims[i - 1].earliest_ns, claims[i].earliest_ns);
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static int collect_bounds(struct jit_index *index)
{
	size_t kept = 0;

	vec_for_each(claim, &index->claims)
		if (vec_push(&index->bounds, claim->start) || vec_push(&index->bounds, claim->end))
			return -ENOMEM;
	vec_sort(&index->bounds, by_value);
	vec_for_each(bound, &index->bounds)
		if (!kept || *bound != index->bounds.items[kept - 1])
			index->bounds.items[kept++] = *bound;
	index->bounds.count = kept;
	return 0;
}

/* 0 for an address below every claim. */
static size_t leaf_of(const struct jit_index *index, u64 address)
{
	size_t above = FIRST_WHERE(i, 0, index->bounds.count, index->bounds.items[i] > address);

	return above ? index->bounds.count + above - 1 : 0;
}

/* Before there are entries, only counts them. Lists are filled from their ends. */
static void enter(struct jit_index *index, size_t node, u32 claim)
{
	if (index->entries)
		index->entries[--index->lists[node]] = claim;
	else
		index->lists[node]++;
}

static void enter_claims(struct jit_index *index)
{
	for (u32 claim = index->claims.count; claim--;) {
		size_t low = leaf_of(index, index->claims.items[claim].start);
		size_t high = leaf_of(index, index->claims.items[claim].end);

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enter(index, low++, claim);
			if (high % 2)
				enter(index, --high, claim);
		}
	}
}

static int build_tree(struct jit_index *index)
{
	size_t nr_nodes = 2 * index->bounds.count;

	index->lists = calloc(nr_nodes + 1, sizeof(*index->lists));
	if (!index->lists)
		return -ENOMEM;
	enter_claims(index);
	for (size_t node = 1; node <= nr_nodes; node++)
		index->lists[node] += index->lists[node - 1];
	index->entries = calloc(index->lists[nr_nodes] + 1, sizeof(*index->entries));
	if (!index->entries)
		return -ENOMEM;
	enter_claims(index);
	return 0;
}

static int by_address_and_time(const void *a, const void *b)
{
	const struct jit_change *left = a, *right = b;

	return COMPARE(left->address, right->address)
		       ?: COMPARE(left->earliest_ns, right->earliest_ns);
}

int jit_index_build(struct jit_index *index, struct cursor log, u64 exec_ns)
{
	int ret = add_events(index, log, exec_ns);

	if (ret || !index->claims.count)
		return ret;
	order_times(index->claims.items, index->claims.count);
	vec_sort(&index->changes, by_address_and_time);
	return collect_bounds(index) ?: build_tree(index);
}

void jit_index_free(struct jit_index *index)
{
	vec_free(&index->claims);
	vec_free(&index->changes);
	vec_free(&index->bounds);
	free(TAKE_PTR(index->lists));
	free(TAKE_PTR(index->entries));
}

/* What is learnt from the claims that may have held an address during a span. */
struct verdict {
	const struct jit_claim *code;
	unsigned int nr_candidates;
	bool unclear;
	u32 next; /* the first claim after the span, or NONE */
};

static void consider(struct verdict *verdict, const struct jit_claim *claim)
{
	if (++verdict->nr_candidates > MAX_CANDIDATES)
		verdict->unclear = true;
	if (!claim->name)
		return;
	if (!claim->name[0] || (verdict->code && strcmp(verdict->code->name, claim->name) != 0))
		verdict->unclear = true;
	verdict->code = claim;
}

static struct verdict judge(const struct jit_index *index, size_t leaf, u64 first_ns, u64 last_ns)
{
	const struct jit_claim *claims = index->claims.items;
	const u32 *entries = index->entries;
	struct verdict verdict = { .next = NONE };
	u32 standing = NONE; /* the last claim that is certain to precede the span */

	for (size_t node = leaf; node; node /= 2) {
		size_t begin = index->lists[node], end = index->lists[node + 1];
		size_t at = FIRST_WHERE(i, begin, end, claims[entries[i]].latest_ns > first_ns);

		if (at > begin && (standing == NONE || entries[at - 1] > standing))
			standing = entries[at - 1];
		while (at < end && !verdict.unclear && claims[entries[at]].earliest_ns <= last_ns)
			consider(&verdict, &claims[entries[at++]]);
		if (at < end)
			verdict.next = MIN(verdict.next, entries[at]);
	}
	if (standing != NONE)
		consider(&verdict, &claims[standing]);
	return verdict;
}

/* Whether a change of the code lies between a span and the claim that would name it. */
static bool separates(const struct jit_change *change, const struct jit_claim *claim, u64 first_ns,
		      u64 last_ns)
{
	if (claim->latest_ns <= change->earliest_ns)
		return change->replaces && last_ns > change->earliest_ns;
	/* What was listed after the span may be what the change put there. */
	return !claim->timed && claim->latest_ns > first_ns && change->latest_ns > first_ns;
}

static bool has_changed(const struct jit_index *index, u64 address, const struct jit_claim *claim,
			u64 first_ns, u64 last_ns)
{
	const struct jit_change *changes = index->changes.items;
	u64 granule = address - address % JIT_GRANULE_BYTES;
	size_t begin = FIRST_WHERE(i, 0, index->changes.count, changes[i].address >= granule);

	for (size_t at = begin; at < index->changes.count && changes[at].address == granule; at++)
		if (at - begin == MAX_CANDIDATES ||
		    separates(&changes[at], claim, first_ns, last_ns))
			return true;
	return false;
}

bool jit_index_find(const struct jit_index *index, u64 address, u64 first_ns, u64 last_ns,
		    const struct jit_claim **claim)
{
	size_t leaf = leaf_of(index, address);
	struct verdict verdict = judge(index, leaf, first_ns, last_ns);

	/* A file without times may list code long after it was made, as a map written at exit does.
	 */
	if (!verdict.nr_candidates && verdict.next != NONE) {
		const struct jit_claim *next = &index->claims.items[verdict.next];

		if (!next->timed)
			verdict = judge(index, leaf, first_ns, next->earliest_ns);
	}
	if (verdict.code && has_changed(index, address, verdict.code, first_ns, last_ns))
		verdict.unclear = true;
	*claim = verdict.unclear ? NULL : verdict.code;
	return verdict.nr_candidates;
}
