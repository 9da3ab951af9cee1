// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts symbols, chooses among aliases, and finds the symbol at an address. */
#include "libsym/symbol_table.h"

#include <string.h>

#include "libutil/sort.h"

static bool begins(const char *name, const char *prefix)
{
	return !strncmp(name, prefix, strlen(prefix));
}

bool sym_is_marker(const char *name)
{
	static const char *const whole[] = { "_text", "_stext", "_etext", "_sinittext",
					     "_einittext" };
	const char *ending;

	if (name[0] != '_')
		return false;
	if (name[1] != '_') {
		/* Mangled names have aliases by the thousand. */
		for (size_t i = 0; name[1] != 'Z' && i < ARRAY_SIZE(whole); i++)
			if (!strcmp(name, whole[i]))
				return true;
		return false;
	}
	name += strlen("__");
	ending = strrchr(name, '_') ?: "";
	return begins(name, "start_") || begins(name, "stop_") || begins(name, "end_") ||
	       !strcmp(ending, "_start") || !strcmp(ending, "_begin") || !strcmp(ending, "_end");
}

int sym_compare_aliases(const char *a, u32 a_traits, const char *b, u32 b_traits)
{
	const size_t keys[][2] = {
		{ sym_is_marker(a), sym_is_marker(b) },
		{ a_traits & ~(TRAIT_WEAK | TRAIT_HIDDEN),
		  b_traits & ~(TRAIT_WEAK | TRAIT_HIDDEN) },
		{ strspn(a, "_"), strspn(b, "_") },
		{ a_traits & TRAIT_WEAK, b_traits & TRAIT_WEAK },
		{ strcspn(a, "@"), strcspn(b, "@") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return COMPARE(keys[i][0], keys[i][1]);
	return strcmp(a, b);
}

static bool is_sizeless(const struct sym_entry *entry)
{
	return entry->traits & TRAIT_SIZELESS;
}

/* Outer ranges come before inner ones, and the best alias before the others. */
static int by_position(const void *left, const void *right)
{
	const struct sym_entry *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	if (is_sizeless(a) != is_sizeless(b))
		return is_sizeless(a) - is_sizeless(b);
	if (a->size != b->size)
		return COMPARE(b->size, a->size);
	return a->name ? sym_compare_aliases(a->name, a->traits, b->name, b->traits) : 0;
}

/* Searches outwards from the entry before index @end. */
static const struct sym_entry *covering(const struct sym_entry *entries, size_t end, u64 address)
{
	for (; end; end = entries[end - 1].outer)
		if (address - entries[end - 1].start < entries[end - 1].size)
			return &entries[end - 1];
	return NULL;
}

static u64 start_of(const void *entry)
{
	return ((const struct sym_entry *)entry)->start;
}

/* qsort() alone was most of the cost of opening a large image. */
static void sort(sym_table *table)
{
	bool by_start = !sort_by_key(table->items, table->count, sizeof(*table->items), start_of);
	struct sym_entry *entries = table->items;

	for (size_t first = 0, end; first < table->count; first = end) {
		for (end = first + 1; end < table->count; end++)
			if (by_start && entries[end].start != entries[first].start)
				break;
		if (end > first + 1)
			qsort(&entries[first], end - first, sizeof(*entries), by_position);
	}
}

/* Notes @entry as a further name of @kept, which comes first. */
static int add_shared(sym_table *shared, const struct sym_entry *kept,
		      const struct sym_entry *entry)
{
	size_t last = shared->count - 1;
	bool has_kept = shared->count && shared->items[last].start == kept->start &&
			shared->items[last].size == kept->size;

	if (!has_kept && vec_push(shared, *kept))
		return -ENOMEM;
	return vec_push(shared, *entry);
}

int sym_table_finish_sharing(sym_table *table, sym_table *shared)
{
	struct sym_entry *entries = table->items;
	size_t kept = 0;
	int ret = 0;

	if (!entries)
		return 0;
	sort(table);
	vec_for_each(entry, table) {
		struct sym_entry *last = kept ? &entries[kept - 1] : NULL;
		const struct sym_entry *outer;

		if (last && last->start == entry->start &&
		    (last->size == entry->size || is_sizeless(entry))) {
			if (shared && !is_sizeless(entry))
				ret = ret ?: add_shared(shared, last, entry);
			continue;
		}
		if (last && is_sizeless(last))
			last->size = MIN(last->size, entry->start - last->start);
		outer = covering(entries, kept, entry->start);
		/* A label inside a function is not a function. */
		if (outer && is_sizeless(entry))
			continue;
		entry->outer = outer ? outer - entries + 1 : 0;
		entries[kept++] = *entry;
	}
	table->count = kept;
	return ret;
}

void sym_table_finish(sym_table *table)
{
	sym_table_finish_sharing(table, NULL);
}

static size_t count_up_to(const sym_table *table, u64 address)
{
	const struct sym_entry *entry = table->items;

	if (!table->count)
		return 0;
	/* Without a branch, which would be a guess; both ways on are fetched instead. */
	for (size_t count = table->count; count > 1; count -= count / 2) {
		__builtin_prefetch(&entry[count / 4]);
		__builtin_prefetch(&entry[count / 2 + count / 4]);
		entry += entry[count / 2].start <= address ? count / 2 : 0;
	}
	return entry - table->items + (entry->start <= address);
}

const struct sym_entry *sym_table_find(const sym_table *table, u64 address)
{
	return covering(table->items, count_up_to(table, address), address);
}

const struct sym_entry *sym_table_next(const sym_table *table, u64 address)
{
	size_t index = count_up_to(table, address);

	return index < table->count ? &table->items[index] : NULL;
}

int sym_table_add_names(sym_table *names, const sym_table *from, u64 start, u64 size)
{
	size_t end = count_up_to(from, start), first = end;

	while (first && from->items[first - 1].start == start)
		first--;
	for (size_t i = first; i < end; i++)
		if (from->items[i].size == size && vec_push(names, from->items[i]))
			return -ENOMEM;
	return 0;
}
