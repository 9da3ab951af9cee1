// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads symbol tables. libbfd's interface does not give a symbol's size, so this does without. */
#include "libsym/elf/symbols.h"

#include "libsym/elf/dynamic.h"
#include "libsym/kernel/module.h"
#include "libsym/line_types.h"

#define VERSION_HIDDEN 0x8000
#define LOOK_AHEAD 16 /* symbols */

struct reader {
	const struct elf_file *file;
	struct elf_symtab table;
	Elf_Data *large_indexes; /* of sections, in files that have more than 65,000 */
	u64 *placement;		 /* of each section, in a module */
	bool only_ifuncs;
	sym_table *shared; /* may be NULL */
};

static const struct elf_section *linked_to(const struct elf_file *file, u32 type,
					   const struct elf_section *target)
{
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if (section->header.sh_type == type &&
		    section->header.sh_link == (size_t)(target - file->sections.items))
			return section;
	}
	return NULL;
}

static int open_section(struct reader *reader, const struct elf_section *section)
{
	const struct elf_file *file = reader->file;
	const struct elf_section *indexes = linked_to(file, SHT_SYMTAB_SHNDX, section);
	struct elf_symtab *table = &reader->table;

	table->symbols = elf_getdata(section->handle, NULL);
	if (!table->symbols || section->header.sh_link >= file->sections.count)
		return -EBADMSG;
	table->names = elf_section_bytes(file, &file->sections.items[section->header.sh_link]);
	table->versions = elf_section_bytes(file, linked_to(file, SHT_GNU_versym, section));
	reader->large_indexes = indexes ? elf_getdata(indexes->handle, NULL) : NULL;
	return table->names.failed ? -EBADMSG : 0;
}

static const char *name_at(struct cursor names, u64 offset)
{
	cursor_bytes(&names, offset);
	return cursor_string(&names);
}

/* "$a", "$t.1" and the like say how to decode what follows; ".L" begins an assembler's label. */
static bool is_annotation(const struct elf_file *file, const char *name)
{
	u32 machine = file->header.e_machine;

	if (name[0] == '$')
		return machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV;
	return !strncmp(name, ".L", 2);
}

static u32 traits_of(const struct reader *reader, const GElf_Sym *symbol, size_t index,
		     const char *name)
{
	struct cursor versions = reader->table.versions;
	const char *version = strchr(name, '@');
	bool old;

	cursor_bytes(&versions, index * sizeof(GElf_Versym));
	old = (cursor_uint(&versions, sizeof(GElf_Versym)) & VERSION_HIDDEN) ||
	      (version && version[1] != '@');
	return (GELF_ST_BIND(symbol->st_info) == STB_WEAK ? TRAIT_WEAK : 0) |
	       (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? TRAIT_LOCAL : 0) |
	       (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE ? TRAIT_UNTYPED : 0) |
	       (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? TRAIT_IFUNC : 0) |
	       (old ? TRAIT_OLD_VERSION : 0) | (symbol->st_size ? 0 : TRAIT_SIZELESS);
}

/* Gives the entry its address, and keeps it within its section. False if it is not in code. */
static bool place(const struct reader *reader, size_t section, struct sym_entry *entry)
{
	const struct elf_file *file = reader->file;
	const GElf_Shdr *header;
	u64 base, room;

	if (!file->sections.count)
		return entry->size && !(entry->traits & TRAIT_UNTYPED);
	if (section >= file->sections.count)
		return false;
	header = &file->sections.items[section].header;
	base = reader->placement ? reader->placement[section] : header->sh_addr;
	if (!(header->sh_flags & SHF_EXECINSTR) || base == NOT_PLACED)
		return false;
	if (reader->placement)
		entry->start += base;
	if (entry->start - base >= header->sh_size)
		return false;
	room = header->sh_size - (entry->start - base);
	entry->size = entry->size ? MIN(entry->size, room) : room;
	return true;
}

static bool to_entry(const struct reader *reader, const GElf_Sym *symbol, size_t index,
		     u32 large_index, struct sym_entry *entry)
{
	u32 type = GELF_ST_TYPE(symbol->st_info), machine = reader->file->header.e_machine;
	bool large = symbol->st_shndx == SHN_XINDEX;
	const char *name;

	if (type != STT_GNU_IFUNC &&
	    (reader->only_ifuncs || (type != STT_FUNC && type != STT_NOTYPE)))
		return false;
	if (symbol->st_shndx == SHN_UNDEF || (symbol->st_shndx >= SHN_LORESERVE && !large))
		return false;
	name = name_at(reader->table.names, symbol->st_name);
	if (!name || !name[0] || name[0] == '@' || is_annotation(reader->file, name))
		return false;
	*entry = (struct sym_entry){ .start = symbol->st_value,
				     .size = symbol->st_size,
				     .name = name,
				     .traits = traits_of(reader, symbol, index, name) };
	/* The lowest bit selects Thumb, MIPS16 or microMIPS instructions. */
	if (machine == EM_ARM || machine == EM_MIPS)
		entry->start &= ~UINT64_C(1);
	return place(reader, large ? large_index : symbol->st_shndx, entry);
}

/* The fullest table that the file has; -ENOENT if it has none. */
static int open_table(struct reader *reader)
{
	const struct elf_section *section =
		elf_section_of_type(reader->file, SHT_SYMTAB)
			?: elf_section_of_type(reader->file, SHT_DYNSYM);

	if (section)
		return open_section(reader, section);
	return elf_dynamic_symtab(reader->file, &reader->table) ? 0 : -ENOENT;
}

/* Names lie in no order, so each would be a cache miss. */
static void prefetch_name(const struct reader *reader, int index)
{
	GElf_Sym symbol;

	if (gelf_getsym(reader->table.symbols, index, &symbol) &&
	    symbol.st_name < reader->table.names.size)
		__builtin_prefetch(reader->table.names.data + symbol.st_name);
}

/*
 * GNU ld lists the globals that it made local after a last file symbol, which has no name. Units
 * that were made at link time have none either, and in them any function may have been merged.
 */
struct file_symbols {
	size_t nameless;
	size_t entries_before; /* the last one */
	bool last_is_nameless;
};

static void note_file(struct file_symbols *files, const char *name, size_t entries)
{
	files->last_is_nameless = name && (!name[0] || !strcmp(name, "<artificial>"));
	files->nameless += files->last_is_nameless;
	files->entries_before = entries;
}

static void mark_hidden(const struct file_symbols *files, sym_table *table)
{
	if (!files->last_is_nameless || files->nameless > 1)
		return;
	for (size_t i = files->entries_before; i < table->count; i++)
		if (table->items[i].traits & TRAIT_LOCAL)
			table->items[i].traits |= TRAIT_HIDDEN;
}

static int read_table(struct reader *reader, sym_table *table, bool *partial)
{
	int ret = open_table(reader);
	struct file_symbols files = { 0 };
	struct sym_entry entry;
	u32 large_index = 0;
	GElf_Sym symbol;

	*partial = !elf_section_of_type(reader->file, SHT_SYMTAB);
	if (ret == -ENOENT)
		return 0;
	for (int i = 0; !ret && gelf_getsymshndx(reader->table.symbols, reader->large_indexes, i,
						 &symbol, &large_index);
	     i++) {
		if (!reader->only_ifuncs)
			prefetch_name(reader, i + LOOK_AHEAD);
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			note_file(&files, name_at(reader->table.names, symbol.st_name),
				  table->count);
		else if (to_entry(reader, &symbol, i, large_index, &entry))
			ret = vec_push(table, entry);
	}
	mark_hidden(&files, table);
	ret = ret ?: sym_table_finish_sharing(table, reader->shared);
	if (ret)
		vec_free(table);
	return ret;
}

int elf_symbols_read(const struct elf_file *file, sym_table *table, sym_table *shared,
		     bool *partial)
{
	AUTO_FREE u64 *placement = NULL;

	if (file->header.e_type == ET_REL) {
		placement = module_place_sections(file);
		if (!placement)
			return -ENOMEM;
	}
	return read_table(
		&(struct reader){ .file = file, .placement = placement, .shared = shared }, table,
		partial);
}

int elf_ifuncs_read(const struct elf_file *file, sym_table *table)
{
	bool partial;

	return read_table(&(struct reader){ .file = file, .only_ifuncs = true }, table, &partial);
}

/* What a function or a mapping symbol says of the bytes that it starts. */
static bool encoding_of(const struct reader *reader, const GElf_Sym *symbol, u32 *encoding)
{
	const char *name = name_at(reader->table.names, symbol->st_name);

	if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC) {
		*encoding = symbol->st_value & 1 ? SYM_THUMB : SYM_INSTRUCTIONS;
		return true;
	}
	if (!name || name[0] != '$')
		return false;
	*encoding = name[1] == 'd' ? SYM_DATA : name[1] == 't' ? SYM_THUMB : SYM_INSTRUCTIONS;
	return true;
}

void elf_encodings_read(const struct elf_file *file, range_list *list)
{
	AUTO_FREE u64 *placement =
		file->header.e_type == ET_REL ? module_place_sections(file) : NULL;
	struct reader reader = { .file = file, .placement = placement };
	GElf_Sym symbol;

	if (!file->elf || open_table(&reader))
		return;
	for (int i = 0; gelf_getsym(reader.table.symbols, i, &symbol); i++) {
		struct sym_entry entry = { .start = symbol.st_value, .size = symbol.st_size };
		u32 encoding;

		if (!encoding_of(&reader, &symbol, &encoding))
			continue;
		entry.start -= encoding == SYM_THUMB ? entry.start & 1 : 0;
		if (symbol.st_shndx != SHN_UNDEF && place(&reader, symbol.st_shndx, &entry) &&
		    vec_push(list,
			     (struct range){ entry.start, entry.start + entry.size, encoding, 0 }))
			return;
	}
}

static const char *target_of(const struct reader *reader, u64 info)
{
	const struct elf_file *file = reader->file;
	GElf_Sym symbol;

	if (!gelf_getsym(reader->table.symbols, GELF_R_SYM(info), &symbol))
		return NULL;
	if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION && symbol.st_shndx < file->sections.count)
		return file->sections.items[symbol.st_shndx].name;
	return name_at(reader->table.names, symbol.st_name);
}

static void add_relocations(const struct reader *reader, const struct elf_section *section,
			    u64 base, sym_table *table)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	GElf_Rela rela;
	GElf_Rel rel;

	for (int i = 0;; i++) {
		struct sym_entry entry = { .size = 1 };

		if (gelf_getrela(data, i, &rela))
			rel = (GElf_Rel){ rela.r_offset, rela.r_info };
		else if (!gelf_getrel(data, i, &rel))
			return;
		entry.start = base + rel.r_offset;
		entry.name = target_of(reader, rel.r_info);
		if (entry.name && entry.name[0] && vec_push(table, entry))
			return;
	}
}

void elf_relocations_read(const struct elf_file *module, sym_table *table)
{
	AUTO_FREE u64 *placement = module_place_sections(module);
	struct reader reader = { .file = module };

	if (!placement || open_table(&reader))
		return;
	vec_for_each(section, &module->sections) {
		u32 type = section->header.sh_type, target = section->header.sh_info;

		if ((type == SHT_RELA || type == SHT_REL) && target < module->sections.count &&
		    placement[target] != NOT_PLACED)
			add_relocations(&reader, section, placement[target], table);
	}
	sym_table_finish(table);
}

bool elf_symbol_value(const struct elf_file *file, const char *name, u64 *value)
{
	const struct elf_section *section = elf_section_of_type(file, SHT_SYMTAB);
	struct reader reader = { .file = file };
	GElf_Sym symbol;

	if (!section || open_section(&reader, section))
		return false;
	for (int i = 0; gelf_getsym(reader.table.symbols, i, &symbol); i++) {
		const char *found = name_at(reader.table.names, symbol.st_name);

		if (found && !strcmp(found, name)) {
			*value = symbol.st_value;
			return true;
		}
	}
	return false;
}
