// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A symbol table shows merged functions and aliases alike, as names with one address. So a name
 * counts as a function of its own unless its kind or its spelling shows it to be an alias.
 */
#include "libsym/elf/merged.h"

#include <string.h>

#include "libsym/demangle.h"
#include "libutil/map.h"

/* What compilers append to a second name for the same function. */
static const char *const alias_endings[] = { "@", ".localalias", ".lto_priv.", ".llvm." };

/* What C libraries, sanitizers and Linux put between "__" and a function's public name. */
static const char *const alias_prefixes[] = {
	"_", "GI_", "EI_", "libc_", "IO_", "new_", "old_", "pi_", "interceptor_",
};

/* The same for Linux's system calls, before "sys_". */
static const char *const syscall_prefixes[] = { "do_", "se_", "x64_", "ia32_", "arm64_" };

static bool begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Distributions strip its comments, but its way of naming functions is known. */
static bool is_glibc(const struct elf_file *file)
{
	static const char version[] = "\0GLIBC_PRIVATE";
	struct cursor names = elf_section_bytes(file, elf_section_named(file, ".dynstr"));

	return elf_section_of_type(file, SHT_GNU_verdef) && !names.failed &&
	       memmem(names.data, names.size, version, sizeof(version));
}

enum merged_by merged_by_of(const struct elf_file *file)
{
	struct cursor comments = elf_section_bytes(file, elf_section_named(file, ".comment"));
	bool gcc = false, others = false;

	if (elf_section_named(file, GOLD_NOTE))
		return MERGED_BY_LINKER;
	for (const char *comment; (comment = cursor_string(&comments));) {
		if (begins(comment, "Linker: ") || begins(comment, "mold "))
			return MERGED_BY_LINKER;
		gcc |= begins(comment, "GCC: ");
		others |= comment[0] && !begins(comment, "GCC: ");
	}
	return (gcc && !others) || is_glibc(file) ? MERGED_BY_GCC : MERGED_BY_UNKNOWN;
}

static size_t prefix_length(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(alias_prefixes); i++)
		if (begins(name, alias_prefixes[i]))
			return strlen(alias_prefixes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(syscall_prefixes); i++)
		if (begins(name, syscall_prefixes[i]) &&
		    begins(name + strlen(syscall_prefixes[i]), "sys_"))
			return strlen(syscall_prefixes[i]);
	return 0;
}

/* What all the spellings of one function share. Demangling joins a constructor's variants. */
static char *stem_of(const char *name)
{
	AUTO_FREE char *stem = NULL;

	if (begins(name, "__") || begins(name, "_IO_"))
		for (size_t length; (length = prefix_length(name));)
			name += length;
	stem = strdup(name);
	for (size_t i = 0; stem && i < ARRAY_SIZE(alias_endings); i++) {
		char *ending = strstr(stem, alias_endings[i]);

		if (ending)
			*ending = '\0';
	}
	if (!stem)
		return NULL;
	return sym_demangle(stem) ?: TAKE_PTR(stem);
}

/* Whether no function that anyone calls is known by that name. */
static bool is_label(const struct sym_entry *entry)
{
	return entry->traits & (TRAIT_UNTYPED | TRAIT_IFUNC | TRAIT_OLD_VERSION) ||
	       sym_is_marker(entry->name) || !strcmp(entry->name, "init_module") ||
	       !strcmp(entry->name, "cleanup_module");
}

/* .symver only ever adds a name. No compiler merges a weak C function, which may be replaced. */
static bool is_second_name(const struct sym_entry *entry, enum merged_by by)
{
	if (strchr(entry->name, '@'))
		return true;
	return entry->traits & TRAIT_WEAK && !is_mangled(entry->name) && by != MERGED_BY_LINKER;
}

struct census {
	struct map shown, counted; /* by stem */
	bool has_global;
	size_t functions;
};

static bool is_new(struct map *stems, const char *stem)
{
	size_t known = stems->count;

	return !stem || !map_intern(stems, stem, strlen(stem)) || stems->count > known;
}

/* Returns whether the name is one to show, if there turn out to be several functions. */
static bool count_name(struct census *census, const struct sym_entry *entry, enum merged_by by)
{
	AUTO_FREE char *stem = stem_of(entry->name);
	bool is_static = (entry->traits & (TRAIT_LOCAL | TRAIT_HIDDEN)) == TRAIT_LOCAL;
	bool global = !is_static && !is_mangled(entry->name);

	if (!is_second_name(entry, by)) {
		bool is_alias = by == MERGED_BY_GCC && global && census->has_global;

		census->functions += is_new(&census->counted, stem) && !is_alias;
		census->has_global |= global;
	}
	return is_new(&census->shown, stem);
}

void merged_reduce(sym_table *names, enum merged_by by)
{
	struct census census = { 0 };
	struct sym_entry best;
	size_t kept = 0;

	if (names->count < 2)
		return;
	best = names->items[0];
	vec_for_each(entry, names)
		if (!is_label(entry) && count_name(&census, entry, by))
			names->items[kept++] = *entry;
	names->count = kept;
	if (census.functions < 2) {
		names->items[0] = best;
		names->count = 1;
	}
	map_clear(&census.shown, NULL);
	map_clear(&census.counted, NULL);
}
