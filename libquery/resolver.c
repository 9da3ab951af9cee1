// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges recorded images by identity, and names their addresses. */
#include "libquery/resolver.h"

#include <inttypes.h>
#include <stdarg.h>

#include "libquery/intern.h"
#include "libquery/shorten.h"
#include "libsym/dwarf/lines.h"

struct content {
	struct sym_image *symbols;
	bool tried;
};

static const struct {
	enum sym_kind symbols;
	enum profile_space space;
} kinds[] = {
	[DB_IMAGE_UNKNOWN] = { SYM_FILE, SPACE_USER },
	[DB_IMAGE_FILE] = { SYM_FILE, SPACE_USER },
	[DB_IMAGE_KERNEL] = { SYM_KERNEL, SPACE_KERNEL },
	[DB_IMAGE_MODULE] = { SYM_MODULE, SPACE_KERNEL },
	[DB_IMAGE_VDSO] = { SYM_FILE, SPACE_USER },
	[DB_IMAGE_ANON] = { SYM_JIT, SPACE_ANON },
	[DB_IMAGE_TEXT_COPY] = { SYM_TEXT_COPY, SPACE_USER },
	[DB_IMAGE_UNSEEN] = { SYM_FILE, SPACE_UNSEEN },
};

static const char *const why_unidentified[] = {
	[DB_PENDING] = "the recorder had not read it yet",
	[DB_UNREADABLE] = "the recorder could not read it",
	[DB_GONE] = "it was gone before the recorder could read it",
	[DB_CHANGED] = "it was rewritten before the recorder could read it",
	[DB_TIMED_OUT] = "reading it took the recorder too long",
};

static bool is_identified(const struct db_image *recorded)
{
	return recorded->identity.state == DB_IDENTIFIED;
}

PRINTF(2, 3) static const char *intern_format(struct resolver *resolver, const char *format, ...)
{
	const char *interned;
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return NULL;
	interned = intern_string(&resolver->profile->interned.strings, text);
	free(text);
	return interned;
}

const char *resolver_function_name(struct profile *profile, const char *name)
{
	AUTO_FREE char *shorter = NULL;

	if (profile->query->short_names)
		name = shorter = shorten_name(name);
	return name ? intern_string(&profile->interned.strings, name) : NULL;
}

/* What tells images of one name apart. All zero where nothing does. */
struct version {
	struct digest digest;
	u64 build_id, inode, size, mtime_ns, ctime_ns;
};

static struct profile_image *intern_image(struct resolver *resolver, const char *name,
					  enum profile_space space, const struct version *version)
{
	struct {
		u64 name, space;
		struct version version;
	} key = { KEY_PTR(name), space, *version };
	struct profile *profile = resolver->profile;
	struct profile_image *image;

	if (!name)
		return NULL;
	image = intern_object(&profile->interned.images, &key, sizeof(key), sizeof(*image));
	if (!image || image->name)
		return image;
	*image = (struct profile_image){ .name = name, .space = space };
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	return vec_push(&profile->images, image) ? NULL : image;
}

static struct profile_image *identified_image(struct resolver *resolver, const char *name,
					      const struct db_image *recorded)
{
	struct version version = { .digest = recorded->identity.digest };
	struct profile_image *image;
	struct map_entry *namesake;

	image = intern_image(resolver, name, kinds[recorded->kind].space, &version);
	if (!image || image->build[0])
		return image;
	to_hex(image->build, &version.digest, sizeof(image->build) / 2);
	namesake = map_intern(&resolver->builds, name, strlen(name));
	if (!namesake)
		return NULL;
	if (namesake->value)
		image->rebuilt = ((struct profile_image *)namesake->value)->rebuilt = true;
	namesake->value = image;
	return image;
}

static struct profile_image *image_of(struct resolver *resolver, const struct db_image *recorded)
{
	struct map *strings = &resolver->profile->interned.strings;
	enum profile_space space = kinds[recorded->kind].space;
	struct version version = { 0 };
	const char *name;

	if (recorded->kind == DB_IMAGE_ANON) {
		name = intern_format(resolver, "%s (tgid:%u range:0x%" PRIx64 "-0x%" PRIx64 ")",
				     recorded->name, recorded->tgid, recorded->start,
				     recorded->end);
		return intern_image(resolver, name, space, &version);
	}
	name = intern_string(strings, recorded->name);
	if (is_identified(recorded))
		return identified_image(resolver, name, recorded);

	version.build_id = KEY_PTR(intern_string(strings, recorded->build_id));
	version.inode = recorded->inode;
	version.size = recorded->size;
	version.mtime_ns = recorded->mtime_ns;
	version.ctime_ns = recorded->ctime_ns;
	return version.build_id ? intern_image(resolver, name, space, &version) : NULL;
}

struct source_key {
	u64 image, kind;
	struct digest digest;
};

static struct source_key key_of(const struct profile_image *image, const struct db_image *recorded)
{
	struct source_key key = { .image = KEY_PTR(image), .kind = kinds[recorded->kind].symbols };

	if (is_identified(recorded))
		key.digest = recorded->identity.digest;
	return key;
}

struct source *resolver_source(struct resolver *resolver, const struct db_image *recorded)
{
	struct profile_image *image = image_of(resolver, recorded);
	struct source_key key = key_of(image, recorded);
	struct source *source;

	if (!image)
		return NULL;
	source = intern_object(&resolver->sources, &key, sizeof(key), sizeof(*source));
	if (source)
		source->image = image;
	return source;
}

static int note_problem(struct resolver *resolver, struct profile_image *image,
			enum db_identity_state state, const struct error *error)
{
	if (!resolver->search.original && state < ARRAY_SIZE(why_unidentified) &&
	    why_unidentified[state])
		image->problem =
			intern_format(resolver, "%s (%s)", error->text, why_unidentified[state]);
	else
		image->problem = intern_format(resolver, "%s", error->text);
	return image->problem ? 0 : -ENOMEM;
}

/* The recording has the kernel's and the modules'; a file has its own. */
static int note_build_id(struct resolver *resolver, struct source *source,
			 const struct db_image *recorded)
{
	AUTO_FREE char *id = *recorded->build_id ? strdup(recorded->build_id)
						 : sym_image_build_id(source->symbols);

	source->image->build_id = id ? intern_format(resolver, "%s", id) : NULL;
	return source->image->build_id ? 0 : -ENOMEM;
}

struct sym_wanted resolver_wanted(const struct db_image *recorded)
{
	return (struct sym_wanted){
		.kind = kinds[recorded->kind].symbols,
		.name = recorded->name,
		.digest = is_identified(recorded) ? &recorded->identity.digest : NULL,
		.build_id = recorded->build_id,
		.inode = recorded->inode,
		.size = recorded->size,
		.mtime_ns = recorded->mtime_ns,
		.ctime_ns = recorded->ctime_ns,
	};
}

/* Fails only for lack of memory: a source without symbols is an answer too. */
static int open_source(struct resolver *resolver, struct source *source,
		       const struct db_image *recorded)
{
	struct source_key key = key_of(is_identified(recorded) ? NULL : source->image, recorded);
	struct sym_wanted wanted = resolver_wanted(recorded);
	struct content *content;
	struct error error;

	source->opened = true;
	content = intern_object(&resolver->contents, &key, sizeof(key), sizeof(*content));
	if (!content)
		return -ENOMEM;
	if (wanted.kind == SYM_JIT) {
		int ret = 0;

		if (wanted.digest && !TAKE_AND_SET(content->tried, true))
			ret = sym_image_open(&content->symbols, &resolver->search, &wanted, &error);
		/* Most anonymous memory has no names, which is no problem. */
		if (ret && ret != -ENOENT)
			return note_problem(resolver, source->image, recorded->identity.state,
					    &error);
	} else if (!content->symbols) {
		int ret = sym_image_open(&content->symbols, &resolver->search, &wanted, &error);

		/* As the original showed a missing file. */
		source->image->one_row = ret == -ENOENT && resolver->search.original;
		/* Not remembered: the same content may still be there under another path. */
		if (ret)
			return note_problem(resolver, source->image, recorded->identity.state,
					    &error);
	}
	source->symbols = content->symbols;
	return source->symbols ? note_build_id(resolver, source, recorded) : 0;
}

static struct profile_symbol *intern_symbol(struct resolver *resolver,
					    const struct profile_image *image, const char *name,
					    enum profile_naming naming, u64 vma)
{
	struct profile_symbol *symbol;
	u64 key[3];

	if (!image || !name)
		return NULL;
	key[0] = KEY_PTR(image);
	key[1] = KEY_PTR(name);
	/* A function that a JIT compiler moved or compiled again is still one function. */
	key[2] = image->space == SPACE_JIT ? 0 : vma;
	symbol = intern_object(&resolver->profile->interned.symbols, key, sizeof(key),
			       sizeof(*symbol));
	if (symbol && !symbol->name)
		*symbol = (struct profile_symbol){
			.image = image, .name = name, .naming = naming, .vma = vma
		};
	return symbol;
}

static const struct profile_symbol *with_code(struct profile_symbol *symbol,
					      const struct source *source,
					      const struct sym_symbol *found)
{
	if (symbol && !symbol->contents) {
		symbol->contents = source->symbols;
		symbol->offset = found->offset;
		symbol->size = found->size;
	}
	return symbol;
}

/* Named code gets one image for the process, since the range that holds it keeps changing. */
static const struct profile_symbol *generated_symbol(struct resolver *resolver,
						     const struct source *source,
						     const struct db_image *recorded, u64 address)
{
	const struct sym_symbol *found = NULL;
	const char *name;

	if (source->symbols)
		found = sym_image_find(source->symbols, address, recorded->first_ns,
				       recorded->last_ns);
	if (!found)
		return intern_symbol(resolver, source->image, source->image->name, NAMING_ANON, 0);
	name = intern_format(resolver, "jit (tgid:%u)", recorded->tgid);
	return intern_symbol(resolver,
			     intern_image(resolver, name, SPACE_JIT, &(struct version){ 0 }),
			     intern_string(&resolver->profile->interned.strings, found->name),
			     NAMING_SYMBOL, found->vma);
}

static const struct profile_symbol *file_symbol(struct resolver *resolver,
						const struct source *source,
						const struct db_image *recorded, u64 offset,
						const struct sym_symbol *found)
{
	const char *base = profile_short_name(source->image->name);
	const char *name;

	if (source->image->one_row)
		return intern_symbol(resolver, source->image, source->image->name, NAMING_OPAQUE,
				     0);
	if (!source->symbols) {
		name = intern_format(resolver, "%s%s+0x%" PRIx64, base,
				     recorded->kind == DB_IMAGE_TEXT_COPY ? ":text" : "", offset);
		return intern_symbol(resolver, source->image, name, NAMING_UNAVAILABLE, offset);
	}
	if (!found) {
		name = intern_format(resolver, "%s (no symbol)", base);
		return intern_symbol(resolver, source->image, name, NAMING_NO_SYMBOL, 0);
	}
	if (found->synthetic) {
		/* The symbols may have been opened under another path. */
		name = intern_format(resolver, "%s%s", base, strrchr(found->name, '+'));
	} else {
		name = resolver_function_name(resolver->profile, found->name);
	}
	return with_code(intern_symbol(resolver, source->image, name,
				       found->synthetic ? NAMING_STRIPPED : NAMING_SYMBOL,
				       found->vma),
			 source, found);
}

static const struct profile_symbol *opaque_symbol(struct resolver *resolver,
						  const struct source *source,
						  const struct db_image *recorded)
{
	const char *name = source->image->name;

	/* Scripts know this row as "/no-vmlinux". */
	if (recorded->kind == DB_IMAGE_KERNEL && name[0] != '/')
		name = intern_format(resolver, "/%s", name);
	return intern_symbol(resolver, source->image, name, NAMING_OPAQUE, 0);
}

static const struct profile_symbol *look_up(struct resolver *resolver, struct source *source,
					    const struct db_image *recorded, u64 offset)
{
	const struct sym_symbol *found =
		source->symbols ? sym_image_find(source->symbols, offset, 0, 0) : NULL;
	const struct profile_symbol *symbol =
		file_symbol(resolver, source, recorded, offset, found);
	int ret;

	if (!symbol)
		return NULL;
	if (found && sym_image_is_sole(source->symbols, found))
		ret = addresses_add(&source->addresses, offset, found->offset, found->size, symbol);
	else
		ret = addresses_add(&source->addresses, offset, offset, 1, symbol);
	return ret ? NULL : symbol;
}

const struct profile_symbol *resolver_symbol(struct resolver *resolver, struct source *source,
					     const struct db_image *recorded, u64 offset)
{
	bool generated = recorded->kind == DB_IMAGE_ANON;
	bool opaque = !generated && (resolver->images_only || db_kind_has_no_code(recorded->kind) ||
				     recorded->identity.state == DB_UNNAMED);

	if (opaque)
		return source->opaque = source->opaque ?: opaque_symbol(resolver, source, recorded);
	if (!source->opened && open_source(resolver, source, recorded))
		return NULL;
	/* Not remembered, since what such an address means depends on the time. */
	if (generated)
		return generated_symbol(resolver, source, recorded, offset);
	return addresses_find(&source->addresses, offset)
		       ?: look_up(resolver, source, recorded, offset);
}

void resolver_forget_generated(struct resolver *resolver, const struct db_image *recorded)
{
	struct source_key key = key_of(NULL, recorded);
	struct content *content = map_get(&resolver->contents, &key, sizeof(key));

	if (!content)
		return;
	map_for_each(entry, &resolver->sources) {
		const struct source_key *its = (const struct source_key *)entry->key;
		struct source *source = entry->value;

		if (source && its->kind == SYM_JIT && digest_equal(&its->digest, &key.digest)) {
			source->symbols = NULL;
			source->opened = false;
		}
	}
	sym_image_close(TAKE_PTR(content->symbols));
	content->tried = false;
}

void resolver_forget_frames(struct resolver *resolver)
{
	map_for_each(entry, &resolver->sources)
		if (entry->value)
			addresses_forget_frames(&((struct source *)entry->value)->addresses);
}

static void free_source(void *value)
{
	struct source *source = value;

	if (source)
		addresses_clear(&source->addresses);
	free(source);
}

static void free_content(void *value)
{
	struct content *content = value;

	if (content)
		sym_image_close(content->symbols);
	free(content);
}

void resolver_clear(struct resolver *resolver)
{
	map_clear(&resolver->sources, free_source);
	map_clear(&resolver->contents, free_content);
	map_clear(&resolver->builds, NULL);
}
