// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches a symbol's names against a specification. */
#include "libquery/selection.h"

#include "libquery/shorten.h"

const struct sym_merged *profile_symbol_merged(const struct profile_symbol *symbol)
{
	const struct sym_symbol *found =
		symbol->contents ? sym_image_find(symbol->contents, symbol->offset, 0, 0) : NULL;

	return found && found->size == symbol->size ? found->merged : NULL;
}

static bool lists(const struct spec *spec, enum spec_tag tag, const char *name)
{
	vec_for_each(value, &spec->values[tag])
		if (!strcmp(value->text, name))
			return true;
	return false;
}

bool query_selects_symbol(const struct profile_query *query, const struct profile_symbol *symbol)
{
	const struct sym_merged *merged = profile_symbol_merged(symbol);

	if (!merged)
		return spec_selects_symbol(&query->spec, symbol->name);
	if (lists(&query->spec, SPEC_NOT_SYMBOL, symbol->name))
		return false;
	/* The samples may be of any of the functions, so they stay unless every one is left out. */
	for (size_t i = 0; i < merged->count; i++) {
		AUTO_FREE char *shorter =
			query->short_names ? shorten_name(merged->names[i]) : NULL;

		if (spec_selects_symbol(&query->spec, shorter ?: merged->names[i]))
			return true;
	}
	return lists(&query->spec, SPEC_SYMBOL, symbol->name);
}
