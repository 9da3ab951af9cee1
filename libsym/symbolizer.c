// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens an image in the way that its kind needs, and keeps the symbols that were handed out. */
#include "libsym/backend.h"
#include "libsym/cache/skeleton.h"
#include "libsym/demangle.h"
#include "libsym/locate.h"
#include "libsym/symbol_list.h"

/* The name of merged functions shows two of them at least, and then as many as fit. */
#define MERGED_MOST_NAMES 8
#define MERGED_MOST_BYTES 400

static int open_file(struct sym_image **image, const struct sym_search *search,
		     const struct sym_wanted *wanted, struct error *error)
{
	const char *doubt = NULL;
	struct blob content;
	int ret;

	if (search->original)
		doubt = map_get(&search->original->unplaced, wanted->name, strlen(wanted->name));
	if (doubt)
		return error_set(error, ENOTUNIQ, "%s", doubt);
	ret = locate_file(&content, search, wanted, error);
	return ret ? ret : elf_image_open(image, &content, search, wanted, error);
}

static int open_list_or_elf(struct sym_image **image, const struct sym_search *search,
			    const struct sym_wanted *wanted, struct error *error)
{
	struct blob content;
	int ret = locate_image(&content, search, wanted, error);

	if (ret)
		return ret;
	if (is_symbol_list(&content))
		return list_image_open(image, &content, search, wanted, error);
	return elf_image_open(image, &content, search, wanted, error);
}

static int open_generated(struct sym_image **image, const struct sym_search *search,
			  const struct sym_wanted *wanted, struct error *error)
{
	return (search->original ? open_list_or_elf : jit_image_open)(image, search, wanted, error);
}

static sym_open_fn *const openers[] = {
	[SYM_FILE] = open_file,		 [SYM_TEXT_COPY] = open_file,
	[SYM_KERNEL] = open_list_or_elf, [SYM_MODULE] = open_list_or_elf,
	[SYM_JIT] = open_generated,
};

int sym_image_open(struct sym_image **image, const struct sym_search *search,
		   const struct sym_wanted *wanted, struct error *error)
{
	struct error why = { "this kind of image is not supported" };
	int ret = -EOPNOTSUPP;

	if (wanted->kind < ARRAY_SIZE(openers))
		ret = openers[wanted->kind](image, search, wanted, &why);
	if (ret && skeleton_image_open(image, search, wanted))
		return error_set(error, ret, "no symbols for %s: %s", wanted->name, why.text);
	(*image)->demangle = search->demangle;
	(*image)->mtime_ns = wanted->mtime_ns;
	return 0;
}

static void free_merged(struct sym_merged *merged)
{
	if (!merged)
		return;
	for (size_t i = 0; i < merged->count; i++) {
		free(merged->names[i]);
		free(merged->symbols[i]);
	}
	free(merged->names);
	free(merged->symbols);
	free(merged);
}
DEFINE_CLEANUP(struct sym_merged *, free_merged)

static void free_symbol(void *value)
{
	struct sym_symbol *symbol = value;

	if (symbol)
		free_merged(symbol->merged);
	free(symbol);
}

void sym_image_close(struct sym_image *image)
{
	if (!image)
		return;
	map_clear(&image->symbols, free_symbol);
	image->backend->close(image);
}

const struct sym_symbol *sym_image_find(struct sym_image *image, u64 offset, u64 first_ns,
					u64 last_ns)
{
	return image->backend->find(image, offset, first_ns, last_ns);
}

bool sym_image_is_sole(struct sym_image *image, const struct sym_symbol *symbol)
{
	return image->backend->is_sole && image->backend->is_sole(image, symbol);
}

static char *shown_name(const struct sym_image *image, const char *name)
{
	char *readable = image->demangle ? sym_demangle(name) : NULL;

	return readable ?: strdup(name);
}

static char *without_version(const char *name, const char *part)
{
	char *plain;

	return asprintf(&plain, "%.*s%s", (int)strcspn(name, "@"), name, part) < 0 ? NULL : plain;
}

static struct sym_merged *new_merged(const struct sym_image *image, const struct sym_names *names)
{
	CLEANUP(free_mergedp) struct sym_merged *merged = calloc(1, sizeof(*merged));

	if (!merged)
		return NULL;
	merged->by_linker = names->by_linker;
	merged->names = calloc(names->all.count, sizeof(char *));
	merged->symbols = calloc(names->all.count, sizeof(char *));
	if (!merged->names || !merged->symbols)
		return NULL;
	vec_for_each(entry, &names->all) {
		size_t i = merged->count++;

		merged->symbols[i] = without_version(entry->name, names->part);
		if (merged->symbols[i])
			merged->names[i] = shown_name(image, merged->symbols[i]);
		if (!merged->names[i])
			return NULL;
	}
	return TAKE_PTR(merged);
}

static char *join_names(const struct sym_merged *merged)
{
	size_t shown = 0, size;
	char *text = NULL;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (; shown < MIN(merged->count, MERGED_MOST_NAMES); shown++) {
		if (shown >= 2 && ftell(out) + strlen(merged->names[shown]) > MERGED_MOST_BYTES)
			break;
		fprintf(out, "%s%s", shown ? " | " : "", merged->names[shown]);
	}
	if (shown < merged->count)
		fprintf(out, " | %zu more", merged->count - shown);
	if (fclose(out))
		free(TAKE_PTR(text));
	return text;
}

/* NULL when out of memory. Sets *@merged if the name stands for several. */
static char *name_of(struct sym_image *image, const struct sym_symbol *symbol, bool may_be_merged,
		     struct sym_merged **merged)
{
	struct sym_names names = { .part = "" };
	AUTO_FREE char *plain = NULL;
	bool several;

	if (symbol->synthetic)
		return strdup(symbol->name);
	if (may_be_merged && image->backend->names)
		image->backend->names(image, symbol, &names);
	several = names.all.count > 1;
	if (several)
		*merged = new_merged(image, &names);
	vec_free(&names.all);
	if (several)
		return *merged ? join_names(*merged) : NULL;
	plain = without_version(symbol->name, "");
	return plain ? shown_name(image, plain) : NULL;
}

static struct sym_symbol *copy_symbol(struct sym_image *image, const struct sym_symbol *symbol,
				      const char *suffix)
{
	CLEANUP(free_mergedp) struct sym_merged *merged = NULL;
	AUTO_FREE char *name = name_of(image, symbol, !suffix[0], &merged);
	struct sym_symbol *copy;

	copy = name ? malloc(sizeof(*copy) + strlen(name) + strlen(suffix) + 1) : NULL;
	if (!copy)
		return NULL;
	*copy = *symbol;
	copy->name = (char *)(copy + 1);
	copy->merged = TAKE_PTR(merged);
	stpcpy(stpcpy((char *)(copy + 1), name), suffix);
	return copy;
}

const struct sym_symbol *sym_image_intern(struct sym_image *image, const struct sym_symbol *symbol,
					  const char *suffix)
{
	const u64 key[] = { symbol->offset, symbol->size, symbol->synthetic };
	struct map_entry *entry = map_intern(&image->symbols, key, sizeof(key));

	if (entry && !entry->value)
		entry->value = copy_symbol(image, symbol, suffix);
	return entry ? entry->value : NULL;
}
