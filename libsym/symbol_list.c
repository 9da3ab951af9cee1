// SPDX-License-Identifier: GPL-2.0-or-later
/* The format of a symbol list: a header, records sorted by offset, then the names. */
#include "libsym/symbol_list.h"

#include <endian.h>

#include "libsym/cache/cache.h"

#define MAGIC "OPSYMBOL"
#define FORMAT_VERSION 1

/* Every field is little-endian. */
struct record {
	u64 offset;
	u32 size;
	u32 name; /* where it starts, counted from the end of the records */
};

struct list {
	char magic[8];
	u32 version;
	u32 count;
	struct record records[];
};

_Static_assert(sizeof(struct record) == 16 && sizeof(struct list) == 16, "stored format");

static int by_offset_then_merit(const void *left, const void *right)
{
	const struct listed_symbol *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return sym_compare_aliases(a->name, a->global ? 0 : TRAIT_LOCAL, b->name,
				   b->global ? 0 : TRAIT_LOCAL);
}

static bool is_lesser_alias(const struct listed_symbol *symbols, size_t index)
{
	return index && symbols[index].offset == symbols[index - 1].offset;
}

/* A kernel lists its 100,000 and more by offset already, which leaves only the aliases. */
void symbol_list_sort(struct listed_symbol *symbols, size_t count)
{
	bool ordered = true;

	for (size_t i = 1; i < count && ordered; i++)
		ordered = symbols[i - 1].offset <= symbols[i].offset;
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count && (!ordered || is_lesser_alias(symbols, end)))
			continue;
		if (end - first > 1)
			qsort(symbols + first, end - first, sizeof(*symbols), by_offset_then_merit);
		first = end;
	}
}

/* The names at one offset all get the largest of their sizes. */
static void fill(struct list *list, char *names, const struct listed_symbol *symbols, size_t count)
{
	char *name = names;
	u64 size = 0;

	for (size_t i = 0; i < count; i++) {
		if (!is_lesser_alias(symbols, i)) {
			size = 0;
			for (size_t j = i; j < count && symbols[j].offset == symbols[i].offset; j++)
				size = MAX(size, symbols[j].size);
		}
		list->records[i] =
			(struct record){ htole64(symbols[i].offset), htole32(MIN(size, UINT32_MAX)),
					 htole32(name - names) };
		name = stpcpy(name, symbols[i].name) + 1;
	}
}

int symbol_list_build(struct blob *blob, struct listed_symbol *symbols, size_t count)
{
	struct list *list;
	size_t size = sizeof(*list);

	symbol_list_sort(symbols, count);
	for (size_t i = 0; i < count; i++)
		size += sizeof(struct record) + strlen(symbols[i].name) + 1;
	list = malloc(size);
	if (!list)
		return -ENOMEM;
	memcpy(list->magic, MAGIC, sizeof(list->magic));
	list->version = htole32(FORMAT_VERSION);
	list->count = htole32(count);
	fill(list, (char *)&list->records[count], symbols, count);
	*blob = (struct blob){ .data = list, .size = size };
	return 0;
}

int image_cache_put_symbols(struct image_cache *cache, struct listed_symbol *symbols, size_t count,
			    struct digest *digest)
{
	AUTO_BLOB struct blob list = { 0 };

	*digest = (struct digest){ 0 };
	return symbol_list_build(&list, symbols, count)
		       ?: image_cache_put(cache, list.data, list.size, digest);
}

bool is_symbol_list(const struct blob *content)
{
	return content->size >= sizeof(struct list) && !memcmp(content->data, MAGIC, strlen(MAGIC));
}

int symbol_list_check(const struct blob *blob)
{
	const struct list *list = blob->data;

	if (!is_symbol_list(blob) || le32toh(list->version) != FORMAT_VERSION ||
	    le32toh(list->count) > (blob->size - sizeof(*list)) / sizeof(struct record) ||
	    ((const char *)blob->data)[blob->size - 1])
		return -EBADMSG;
	return 0;
}

/* How many records start at or below @offset. */
static size_t count_up_to(const struct list *list, u64 offset)
{
	size_t low = 0, high = le32toh(list->count);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (le64toh(list->records[middle].offset) <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t first_at(const struct list *list, size_t index)
{
	while (index && list->records[index - 1].offset == list->records[index].offset)
		index--;
	return index;
}

static bool read_record(const struct blob *blob, size_t index, struct sym_entry *entry)
{
	const struct list *list = blob->data;
	const struct record *record = &list->records[index];
	size_t names = sizeof(*list) + le32toh(list->count) * sizeof(struct record);

	if (le32toh(record->name) >= blob->size - names)
		return false;
	*entry = (struct sym_entry){
		.start = le64toh(record->offset),
		.size = le32toh(record->size),
		.name = (const char *)blob->data + names + le32toh(record->name),
	};
	return true;
}

bool symbol_list_find(const struct blob *blob, u64 offset, struct sym_entry *found)
{
	size_t end = count_up_to(blob->data, offset);
	struct sym_entry entry;

	if (!end || !read_record(blob, first_at(blob->data, end - 1), &entry) ||
	    offset - entry.start >= entry.size)
		return false;
	*found = entry;
	return true;
}

int symbol_list_add_names(sym_table *names, const struct blob *blob, u64 start)
{
	size_t end = count_up_to(blob->data, start);
	struct sym_entry entry;

	for (size_t i = end ? first_at(blob->data, end - 1) : 0; i < end; i++)
		if (read_record(blob, i, &entry) && entry.start == start && vec_push(names, entry))
			return -ENOMEM;
	return 0;
}
