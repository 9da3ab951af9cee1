// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function that was merged into another leaves one of four traces:
 *
 *   - its symbol, at the other's address;
 *   - a thunk, if its address must differ. Unlike a wrapper that was written, that has no DWARF;
 *   - only its DWARF entry, if GCC went on to clone the other;
 *   - only its DWARF entry, at the other's address, if it was static and gold merged it.
 */
#include "libsym/elf/merged_traces.h"

#include <string.h>

#include "libutil/sort.h"

#define MAX_THUNK_SIZE 9
#define X86_ENDBR64 0xfa1e0ff3
#define ARM64_BTI_C 0xd503245f

/* Unpacking more DWARF than this would slow a report that asks only for names. */
#define MAX_PACKED_DWARF (256 << 10)

void elf_merged_free(struct elf_merged *merged)
{
	vec_free(&merged->thunks);
}

static const struct elf_symbols *fullest(const struct elf_merged *merged)
{
	return merged->debug && merged->debug->table.count ? merged->debug : merged->own;
}

static enum merged_by made_by(struct elf_merged *merged)
{
	if (TAKE_AND_SET(merged->by_known, true))
		return merged->by;
	merged->by_gold = elf_section_named(&merged->own->file, GOLD_NOTE);
	merged->by = merged_by_of(&merged->own->file);
	if (merged->by == MERGED_BY_UNKNOWN && merged->debug)
		merged->by = merged_by_of(&merged->debug->file);
	return merged->by;
}

static void add_from(sym_table *names, const struct elf_symbols *symbols, u64 start, u64 size)
{
	size_t count = names->count;

	sym_table_add_names(names, &symbols->shared, start, size);
	if (names->count == count)
		sym_table_add_names(names, &symbols->table, start, size);
}

static void add_symbols(const struct elf_merged *merged, sym_table *names, u64 start, u64 size)
{
	const struct elf_symbols *symbols = fullest(merged);

	/* MiniDebugInfo has only what the dynamic symbols lack. */
	if (symbols != merged->own && symbols->partial)
		add_from(names, merged->own, start, size);
	add_from(names, symbols, start, size);
}

/* Skips the mark that lets a function be called indirectly. */
static void skip_landing_pad(struct cursor *code, u32 pad)
{
	struct cursor rest = *code;

	if (cursor_uint(&rest, 4) == pad)
		*code = rest;
}

static bool jump_target(const struct elf_file *file, const struct sym_entry *entry, u64 *target)
{
	struct cursor all = elf_bytes_at(file, entry->start);
	struct cursor code = cursor_slice(&all, entry->size);
	u64 end = entry->start + entry->size, opcode;

	code.big_endian = false;
	if (file->header.e_machine == EM_AARCH64) {
		skip_landing_pad(&code, ARM64_BTI_C);
		opcode = cursor_uint(&code, 4);
		*target = end - 4 + (s64)((int32_t)(opcode << 6) >> 4);
		return opcode >> 26 == 5 && !code.failed && !cursor_left(&code);
	}
	skip_landing_pad(&code, X86_ENDBR64);
	opcode = cursor_uint(&code, 1);
	if (opcode == 0xeb)
		*target = end + (int8_t)cursor_uint(&code, 1);
	else if (opcode == 0xe9)
		*target = end + (int32_t)cursor_uint(&code, 4);
	else
		return false;
	return !code.failed && !cursor_left(&code);
}

static int by_target(const void *left, const void *right)
{
	const struct thunk *a = left, *b = right;

	return COMPARE(a->target, b->target) ?: COMPARE(a->entry->start, b->entry->start);
}

static void read_thunks(struct elf_merged *merged)
{
	const struct elf_file *file = &merged->own->file;
	u32 machine = file->header.e_machine;

	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return;
	vec_for_each(entry, &fullest(merged)->table) {
		struct thunk thunk = { .entry = entry };

		if (entry->size <= MAX_THUNK_SIZE && jump_target(file, entry, &thunk.target) &&
		    vec_push(&merged->thunks, thunk))
			break;
	}
	vec_sort(&merged->thunks, by_target);
}

/* The index of the first thunk that leads to @target or beyond. */
static size_t first_thunk(struct elf_merged *merged, u64 target)
{
	size_t low = 0, high;

	if (!TAKE_AND_SET(merged->thunks_read, true))
		read_thunks(merged);
	for (high = merged->thunks.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (merged->thunks.items[middle].target < target)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The function that the DWARF has at @address, if that is at hand and cheap to read. */
static const struct dwarf_function *described(const struct elf_merged *merged, u64 address,
					      const struct dwarf_functions **unit)
{
	struct elf_code *code = merged->code;
	const struct elf_section *info = elf_section_named(code->file, ".debug_info");
	struct dwarf_index *index;

	info = info ?: elf_section_named(code->debug_file(code), ".debug_info");
	if (!info ||
	    (info->header.sh_flags & SHF_COMPRESSED && info->header.sh_size > MAX_PACKED_DWARF))
		return NULL;
	index = elf_code_dwarf(code);
	*unit = index ? dwarf_index_functions(index, address) : NULL;
	return dwarf_function_at(*unit, address);
}

static void add_thunks(struct elf_merged *merged, sym_table *names, u64 target)
{
	const struct dwarf_functions *unit;

	for (size_t i = first_thunk(merged, target); i < merged->thunks.count; i++) {
		const struct thunk *thunk = &merged->thunks.items[i];

		if (thunk->target != target || !described(merged, target, &unit))
			return;
		if (!described(merged, thunk->entry->start, &unit) &&
		    vec_push(names, (struct sym_entry){ .name = thunk->entry->name,
							.traits = TRAIT_LOCAL }))
			return;
	}
}

static bool has_symbol(const sym_table *table, const char *name)
{
	vec_for_each(entry, table)
		if (!strcmp(entry->name, name))
			return true;
	return false;
}

/* A lost function that still has a symbol was merged where that shows. */
static void add_twins(const struct elf_merged *merged, sym_table *names, u64 address)
{
	const struct elf_symbols *symbols = fullest(merged);
	const struct dwarf_functions *unit = NULL;
	const struct dwarf_function *kept = described(merged, address, &unit);
	sym_table twins = { 0 };

	dwarf_functions_add_twins(&twins, unit, kept);
	vec_for_each(twin, &twins)
		if (!has_symbol(&symbols->table, twin->name) &&
		    !has_symbol(&symbols->shared, twin->name) && vec_push(names, *twin))
			break;
	vec_free(&twins);
}

/* GCC gives a static C++ function no linkage name, so @name may be "scope::f<int>" for "_ZL1f...".
 */
static bool is_name_of(const char *symbol, const char *name)
{
	size_t length = strcspn(name, "<");
	const char *bare = memrchr(name, ':', length);
	char part[256];

	if (!strncmp(symbol, name, strlen(name)) && strchr(".@", symbol[strlen(name)]))
		return true;
	bare = bare ? bare + 1 : name;
	length -= bare - name;
	snprintf(part, sizeof(part), "%zu%.*s", length, (int)length, bare);
	return is_mangled(symbol) && !is_mangled(name) && strstr(symbol, part);
}

static void drop_name_of(sym_table *functions, const char *symbol)
{
	vec_for_each(function, functions) {
		if (is_name_of(symbol, function->name)) {
			*function = functions->items[--functions->count];
			return;
		}
	}
}

static void add_dropped_by_gold(const struct elf_merged *merged, sym_table *names, u64 address)
{
	const struct dwarf_functions *unit;
	sym_table functions = { 0 };

	if (!described(merged, address, &unit))
		return;
	dwarf_index_add_names(elf_code_dwarf(merged->code), address, &functions);
	if (functions.count > 1) {
		vec_for_each(symbol, names)
			drop_name_of(&functions, symbol->name);
		vec_for_each(function, &functions)
			if (vec_push(names, *function))
				break;
	}
	vec_free(&functions);
}

static bool is_clone(const char *name)
{
	return strstr(name, ".constprop.") || strstr(name, ".isra.");
}

static bool are_aliases(struct elf_merged *merged, const sym_table *names, u64 address)
{
	AUTO_FREE char **symbols = calloc(names->count, sizeof(*symbols));
	const struct dwarf_functions *unit;

	if (!symbols || !described(merged, address, &unit))
		return false;
	for (size_t i = 0; i < names->count; i++)
		symbols[i] = (char *)names->items[i].name;
	return dwarf_functions_sources(unit, symbols, names->count,
				       made_by(merged) == MERGED_BY_LINKER) == ONE_FUNCTION;
}

static void list_functions(struct elf_merged *merged, sym_table *names, u64 start, u64 size)
{
	size_t symbols;

	add_symbols(merged, names, start, size);
	symbols = names->count;
	if (!symbols)
		return;
	if (merged->by_gold)
		add_dropped_by_gold(merged, names, start);
	add_thunks(merged, names, start);
	if (is_clone(names->items[0].name))
		add_twins(merged, names, start);
	if (names->count > symbols) {
		merged_reduce(names, MERGED_BY_LINKER);
	} else if (symbols > 1) {
		merged_reduce(names, made_by(merged));
		if (names->count > 1 && are_aliases(merged, names, start))
			names->count = 1;
	}
}

/* The function from which the compiler made that part or clone, if it is one. */
static const struct sym_entry *whole_of(const struct elf_merged *merged, const char *name)
{
	const struct elf_symbols *symbols = fullest(merged);
	const sym_table *tables[] = { &symbols->shared, &symbols->table };
	const char *part = strchr(name, '.');
	bool is_part = is_clone(name) || strstr(name, ".cold") || strstr(name, ".part.");

	for (size_t i = 0; is_part && i < ARRAY_SIZE(tables); i++)
		vec_for_each(entry, tables[i])
			if (!strncmp(entry->name, name, part - name) && !entry->name[part - name])
				return entry;
	return NULL;
}

void elf_merged_names(struct elf_merged *merged, const struct sym_symbol *symbol,
		      struct sym_names *names)
{
	const struct sym_entry *whole;

	names->by_linker = made_by(merged) == MERGED_BY_LINKER;
	list_functions(merged, &names->all, symbol->vma, symbol->size);
	whole = names->all.count == 1 ? whole_of(merged, symbol->name) : NULL;
	if (!whole)
		return;
	names->all.count = 0;
	names->part = symbol->name + strlen(whole->name);
	list_functions(merged, &names->all, whole->start, whole->size);
}
