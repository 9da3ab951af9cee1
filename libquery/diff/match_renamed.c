// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds what became of the functions that only the earlier profile has: one of the same name in
 * another image or folder, or one with the same code. Where several could be it, none is chosen.
 */
#include "libquery/diff/match.h"
#include "libquery/diff/stable_name.h"
#include "libquery/intern.h"
#include "libsym/dwarf/lines.h"
#include "libutil/sort.h"

/* A function's addresses change as it moves, so one byte in this many may differ. */
#define BYTES_PER_DIFFERENCE 5

/* More functions of one size than this are stubs, which all look alike. */
#define MAX_OF_ONE_SIZE 64

struct namesakes {
	struct match *last[2];
	size_t count[2];
};

static bool is_unmatched(const struct match *match)
{
	return !match->joined && !(match->symbols[0] && match->symbols[1]);
}

/* The one symbol of an unmatched function, and its side. */
static const struct profile_symbol *symbol_of(const struct match *match)
{
	return match->symbols[0] ?: match->symbols[1];
}

static size_t side_of(const struct match *match)
{
	return !match->symbols[0];
}

static void join(struct match *gone, struct match *new)
{
	gone->joined = new;
	new->former = gone;
	new->symbols[0] = gone->symbols[0];
	new->movable = true;
}

static int add_namesake(struct map *names, struct match *match)
{
	AUTO_FREE char *name = strdup(match->pattern);
	struct namesakes *namesakes;

	if (!name)
		return -ENOMEM;
	if (symbol_of(match)->image->space == SPACE_JIT)
		drop_folders(name);
	namesakes = intern_object(names, name, strlen(name), sizeof(*namesakes));
	if (!namesakes)
		return -ENOMEM;
	namesakes->last[side_of(match)] = match;
	namesakes->count[side_of(match)]++;
	return 0;
}

static int join_by_name(struct matcher *matcher)
{
	struct map names = { 0 };
	int ret = 0;

	vec_for_each(match, &matcher->all)
		if (!ret && is_unmatched(*match) && symbol_of(*match)->naming == NAMING_SYMBOL)
			ret = add_namesake(&names, *match);
	map_for_each(entry, &names) {
		const struct namesakes *each = entry->value;

		if (!ret && each->count[0] == 1 && each->count[1] == 1 &&
		    match_is_kernel(each->last[0]) == match_is_kernel(each->last[1]))
			join(each->last[0], each->last[1]);
	}
	map_clear(&names, free);
	return ret;
}

struct candidate {
	struct match *match;
	const u8 *code;
	u64 size;
	struct candidate *alike; /* the last of the other side that is */
	size_t nr_alike;
};

static bool are_alike(const struct candidate *a, const struct candidate *b)
{
	u64 differences = 0;

	for (u64 i = 0; i < a->size; i++)
		differences += a->code[i] != b->code[i];
	return differences <= a->size / BYTES_PER_DIFFERENCE;
}

static void join_of_one_size(struct candidate *first, struct candidate *end)
{
	for (struct candidate *a = first; a < end; a++) {
		for (struct candidate *b = first; b < end; b++) {
			if (side_of(a->match) == side_of(b->match) || !are_alike(a, b))
				continue;
			a->alike = b;
			a->nr_alike++;
		}
	}
	for (struct candidate *a = first; a < end; a++)
		if (!a->match->symbols[1] && a->nr_alike == 1 && a->alike->nr_alike == 1)
			join(a->match, a->alike->match);
}

static int by_size(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return COMPARE(a->size, b->size);
}

/* Asking for the kernel's code would start a search for its vmlinux. */
static const u8 *code_of(const struct match *match)
{
	const struct profile_symbol *symbol = symbol_of(match);

	if (!match->movable || !symbol->contents || !symbol->size ||
	    symbol->naming != NAMING_SYMBOL || symbol->image->space != SPACE_USER)
		return NULL;
	return sym_image_code(symbol->contents, symbol->offset, symbol->size);
}

static int join_by_code(struct matcher *matcher)
{
	AUTO_FREE struct candidate *all = calloc(matcher->all.count + 1, sizeof(*all));
	size_t count = 0;

	if (!all)
		return -ENOMEM;
	vec_for_each(match, &matcher->all) {
		const u8 *code = is_unmatched(*match) ? code_of(*match) : NULL;

		if (code)
			all[count++] = (struct candidate){ .match = *match,
							   .code = code,
							   .size = symbol_of(*match)->size };
	}
	qsort(all, count, sizeof(*all), by_size);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && all[end].size == all[first].size)
			end++;
		if (end - first <= MAX_OF_ONE_SIZE)
			join_of_one_size(&all[first], &all[end]);
	}
	return 0;
}

int matcher_join_renamed(struct matcher *matcher)
{
	return join_by_name(matcher) ?: join_by_code(matcher);
}
