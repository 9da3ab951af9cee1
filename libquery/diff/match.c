// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches the functions of two profiles by the lasting parts of their names. */
#include "libquery/diff/match.h"

#include "libquery/diff/stable_name.h"
#include "libquery/intern.h"

#define NO_SYMBOL "(no symbol)"

static bool same_name(const char *a, const char *b)
{
	size_t a_length, b_length;

	a = lasting_image(a, &a_length);
	b = lasting_image(b, &b_length);
	return a_length == b_length && !memcmp(a, b, a_length);
}

static bool has_name(const struct profile *profile, const char *name)
{
	vec_for_each(image, &profile->images)
		if (same_name((*image)->name, name))
			return true;
	return false;
}

/* The one program with samples that @other lacks, if there is exactly one. */
static const char *lone_program(const struct profile *profile, const struct profile *other)
{
	const char *lone = NULL;

	vec_for_each(image, &profile->images) {
		const char *name = (*image)->name;
		bool is_program = false;

		if (name == lone || has_name(other, name))
			continue;
		vec_for_each(stack, &profile->stacks)
			is_program |= (*stack)->executable == name;
		if (is_program && lone)
			return NULL;
		lone = is_program ? name : lone;
	}
	return lone;
}

const char *matcher_image(const struct matcher *matcher, const char *name, size_t *length)
{
	return lasting_image(name == matcher->renamed[0] ? matcher->renamed[1] : name, length);
}

static bool has_build(const struct profile *profile, const struct profile_image *wanted)
{
	vec_for_each(image, &profile->images)
		if (*wanted->build && !strcmp((*image)->build, wanted->build) &&
		    !(*image)->problem == !wanted->problem &&
		    same_name((*image)->name, wanted->name))
			return true;
	return false;
}

struct known_image {
	const char *name;
	bool steady; /* both runs had this very code, and the same names for it */
};

static const char *keep(struct matcher *matcher, const char *text, size_t length)
{
	struct map_entry *entry = map_intern(&matcher->strings, text, length);

	return entry ? entry->key : NULL;
}

static const struct known_image *know_image(struct matcher *matcher, size_t side,
					    const struct profile_image *image)
{
	u64 key = KEY_PTR(image);
	struct known_image *known =
		intern_object(&matcher->images, &key, sizeof(key), sizeof(*known));
	const char *name;
	size_t length;

	if (!known || known->name)
		return known;
	name = matcher_image(matcher, image->name, &length);
	known->name = keep(matcher, name, length);
	known->steady = image->space == SPACE_UNSEEN || has_build(matcher->profiles[!side], image);
	return known->name ? known : NULL;
}

/* A name made from an address means the same only in the same build. */
static const char *function_name(struct matcher *matcher, const struct profile_symbol *symbol,
				 bool steady)
{
	bool by_address = symbol->naming == NAMING_STRIPPED || symbol->naming == NAMING_UNAVAILABLE;

	if (symbol->naming == NAMING_SYMBOL || (by_address && steady) || profile_is_unseen(symbol))
		return keep(matcher, symbol->name, lasting_length(symbol));
	return keep(matcher, NO_SYMBOL, strlen(NO_SYMBOL));
}

/* One more lambda renumbers those after it, so even equal names need not be the same function. */
static const char *pattern_of(struct matcher *matcher, const char *name, enum profile_space space)
{
	AUTO_FREE char *pattern = strdup(name);

	if (!pattern)
		return NULL;
	drop_positions(pattern, space);
	return keep(matcher, pattern, strlen(pattern));
}

static struct match *match_named(struct matcher *matcher, const char *image, const char *function,
				 const char *pattern)
{
	u64 key[] = { KEY_PTR(image), KEY_PTR(pattern) };
	struct match *match = intern_object(&matcher->matches, key, sizeof(key), sizeof(*match));

	if (!match)
		return NULL;
	if (match->image) {
		match->function = match->function == function ? function : pattern;
		return match;
	}
	*match = (struct match){ .image = image, .function = function, .pattern = pattern };
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	return vec_push(&matcher->all, match) ? NULL : match;
}

static struct match *match_of(struct matcher *matcher, size_t side,
			      const struct profile_symbol *symbol)
{
	const struct known_image *image = know_image(matcher, side, symbol->image);
	const char *function = image ? function_name(matcher, symbol, image->steady) : NULL;
	const char *pattern = function;
	struct match *match;

	if (function && !image->steady)
		pattern = pattern_of(matcher, function, symbol->image->space);
	match = pattern ? match_named(matcher, image->name, function, pattern) : NULL;
	if (!match)
		return NULL;
	match->movable |= !image->steady;
	if (!match->symbols[side] || match->symbols[side]->size < symbol->size)
		match->symbols[side] = symbol;
	return match;
}

static int add_symbol(struct matcher *matcher, size_t side, const struct profile_symbol *symbol)
{
	u64 key = KEY_PTR(symbol);
	struct map_entry *entry = map_intern(&matcher->symbols, &key, sizeof(key));

	if (entry && !entry->value)
		entry->value = match_of(matcher, side, symbol);
	return entry && entry->value ? 0 : -ENOMEM;
}

static int add_symbols(struct matcher *matcher, size_t side)
{
	const struct profile *profile = matcher->profiles[side];

	vec_for_each(stack, &profile->stacks)
		if (add_symbol(matcher, side, (*stack)->symbol))
			return -ENOMEM;
	for (u32 frame = TRIE_ROOT + 1; frame < profile->frames.nodes.count; frame++)
		if (add_symbol(matcher, side, profile_frame_symbol(profile, frame)))
			return -ENOMEM;
	return 0;
}

int matcher_init(struct matcher *matcher, const struct profile *before, const struct profile *after)
{
	*matcher = (struct matcher){
		.profiles = { before, after },
		.renamed = { lone_program(before, after), lone_program(after, before) },
	};
	if (!matcher->renamed[0] || !matcher->renamed[1])
		matcher->renamed[0] = matcher->renamed[1] = NULL;
	return add_symbols(matcher, 0) ?: add_symbols(matcher, 1);
}

static void free_match(void *value)
{
	struct match *match = value;

	if (match)
		free(match->data);
	free(match);
}

void matcher_clear(struct matcher *matcher)
{
	vec_free(&matcher->all);
	map_clear(&matcher->images, free);
	map_clear(&matcher->symbols, NULL);
	map_clear(&matcher->matches, free_match);
	map_clear(&matcher->strings, NULL);
}

struct match *matcher_find(const struct matcher *matcher, const struct profile_symbol *symbol)
{
	u64 key = KEY_PTR(symbol);
	struct match *match = map_get(&matcher->symbols, &key, sizeof(key));

	return match->joined ?: match;
}
