// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells apart the addresses within a function, and gives them their lines and inlined frames. */
#include "libquery/intern.h"
#include "libquery/resolver.h"
#include "libsym/dwarf/lines.h"

static u64 vma_of(const struct source *source, const struct db_image *recorded, u64 offset)
{
	const struct sym_symbol *found = NULL;

	if (source->symbols && recorded->kind != DB_IMAGE_ANON)
		found = sym_image_find(source->symbols, offset, 0, 0);
	return found ? found->vma + (offset - found->offset) : offset;
}

/* Its key is longer than that of a function with an address, so the two never meet. */
static const struct profile_symbol *inlined_symbol(struct profile *profile,
						   const struct source *source,
						   const struct sym_inlined *inlined)
{
	const char *name = resolver_function_name(profile, inlined->name);
	/* Units reach one header by different paths. */
	const char *file =
		intern_string(&profile->interned.strings, basename(inlined->declared.file ?: ""));
	u64 key[] = { KEY_PTR(source->image), KEY_PTR(name), KEY_PTR(file),
		      inlined->declared.line };
	struct profile_symbol *symbol;

	if (!name || !file)
		return NULL;
	symbol = intern_object(&profile->interned.symbols, key, sizeof(key), sizeof(*symbol));
	if (symbol && !symbol->name)
		*symbol = (struct profile_symbol){ .image = source->image,
						   .name = name,
						   .inlined = true };
	return symbol;
}

static int set_line(struct profile *profile, struct profile_place *place, struct sym_line line)
{
	if (!profile->query->lines || !line.file)
		return 0;
	place->file = intern_string(&profile->interned.strings, line.file);
	place->line = line.line;
	return place->file ? 0 : -ENOMEM;
}

/* @place is the only frame of its address so far. It becomes the innermost of several. */
static int add_inlined(struct profile *profile, const struct source *source,
		       struct profile_place *place)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	size_t count = sym_image_inlined(source->symbols, place->offset, chain);
	u64 key[] = { KEY_PTR(place), 0, 0 };

	while (count--) {
		const struct profile_symbol *symbol;
		struct profile_place *outer;

		key[2] = count;
		outer = intern_object(&profile->interned.places, key, sizeof(key), sizeof(*outer));
		symbol = inlined_symbol(profile, source, &chain[count]);
		if (!outer || !symbol)
			return -ENOMEM;
		*outer = *place;
		place->symbol = symbol;
		place->inlined_into = outer;
		if (set_line(profile, outer, chain[count].call))
			return -ENOMEM;
	}
	return 0;
}

static int add_debug_information(struct profile *profile, const struct source *source,
				 struct profile_place *place)
{
	if (profile->query->inlined && add_inlined(profile, source, place))
		return -ENOMEM;
	if (!profile->query->lines)
		return 0;
	return set_line(profile, place, sym_image_line(source->symbols, place->offset));
}

const struct profile_place *resolver_place(struct resolver *resolver, struct source *source,
					   const struct db_image *recorded, u64 offset)
{
	const struct profile_symbol *symbol = resolver_symbol(resolver, source, recorded, offset);
	u64 key[] = { KEY_PTR(symbol), vma_of(source, recorded, offset) };
	struct profile *profile = resolver->profile;
	struct profile_place *place;

	if (!symbol)
		return NULL;
	place = intern_object(&profile->interned.places, key, sizeof(key), sizeof(*place));
	if (!place || place->symbol)
		return place;
	*place = (struct profile_place){ .symbol = symbol, .offset = offset, .vma = key[1] };
	/* The original counted addresses in anonymous memory from the start of the range. */
	if (resolver->search.original && symbol->naming == NAMING_ANON)
		place->vma -= recorded->start;
	return source->symbols && add_debug_information(profile, source, place) ? NULL : place;
}
