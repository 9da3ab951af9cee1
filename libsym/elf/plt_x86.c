// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stub jumps through a slot, whose relocation gives a symbol or the address of a resolver.
 * This finds the x86 stubs of indirect functions, which libbfd misses in static programs, in lld's
 * .iplt and on i386. On x86-64 it finds the others too, which saves a child process for each image.
 */
#include "libsym/elf/plt.h"

#define SHORT_STUB 8
#define LONG_STUB 16

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ENDBR32 "\xf3\x0f\x1e\xfb"
#define BND "\xf2"
#define JMP_THROUGH_ADDRESS "\xff\x25" /* relative to the next instruction on x86-64 */
#define JMP_THROUGH_EBX "\xff\xa3"
#define NOP "\x90"
#define TWO_BYTE_NOP "\x66\x90"

static bool is_i386(const struct elf_file *file)
{
	return file->header.e_machine == EM_386;
}

/* The symbol that a relocation of @section binds its slot to, or NULL. */
static const char *import_of(const struct elf_file *file, const struct elf_section *section,
			     u64 info)
{
	const struct elf_section *sections = file->sections.items, *table;
	struct cursor symbols, names;
	const char *name;

	if ((ELF64_R_TYPE(info) != R_X86_64_JUMP_SLOT && ELF64_R_TYPE(info) != R_X86_64_GLOB_DAT) ||
	    section->header.sh_link >= file->sections.count)
		return NULL;
	table = &sections[section->header.sh_link];
	if (table->header.sh_type != SHT_DYNSYM || table->header.sh_link >= file->sections.count)
		return NULL;
	symbols = elf_section_bytes(file, table);
	names = elf_section_bytes(file, &sections[table->header.sh_link]);
	cursor_bytes(&symbols,
		     ELF64_R_SYM(info) * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_name));
	cursor_bytes(&names, cursor_uint(&symbols, sizeof(Elf64_Word)));
	name = cursor_string(&names);
	return !symbols.failed && name && name[0] && name[0] != '@' ? name : NULL;
}

static int add_slots(sym_table *slots, const struct elf_file *file,
		     const struct elf_section *section, const sym_table *ifuncs)
{
	struct cursor relocations = elf_section_bytes(file, section);
	bool has_addend = section->header.sh_type == SHT_RELA;
	size_t word = elf_word_size(file);

	while (cursor_left(&relocations)) {
		struct sym_entry slot = { .start = cursor_uint(&relocations, word), .size = 1 };
		u64 info = cursor_uint(&relocations, word);
		struct cursor addend = has_addend ? cursor_slice(&relocations, word)
						  : elf_bytes_at(file, slot.start);

		if (info == (is_i386(file) ? R_386_IRELATIVE : R_X86_64_IRELATIVE))
			slot.name = ifunc_at(ifuncs, cursor_uint(&addend, word));
		else if (plt_is_x86_64(file))
			slot.name = import_of(file, section, info);
		if (slot.name && vec_push(slots, slot))
			return -ENOMEM;
	}
	return 0;
}

static bool accept_code(struct cursor *code, const char *bytes)
{
	size_t length = strlen(bytes);

	return cursor_left(code) >= length && !memcmp(code->data + code->at, bytes, length) &&
	       cursor_bytes(code, length);
}

/* Decodes the stub that @code is at, in the section that starts at @base. Returns its size, or 0.
 */
static size_t decode(const struct elf_file *file, struct cursor code, u64 base, u64 *slot)
{
	if (!accept_code(&code, ENDBR64))
		accept_code(&code, ENDBR32);
	accept_code(&code, BND);
	if (accept_code(&code, JMP_THROUGH_ADDRESS)) {
		*slot = cursor_uint(&code, 4);
		if (!is_i386(file))
			*slot = base + code.at + (int32_t)*slot;
	} else if (is_i386(file) && accept_code(&code, JMP_THROUGH_EBX)) {
		const struct elf_section *got =
			elf_section_named(file, ".got.plt") ?: elf_section_named(file, ".got");

		*slot = got ? (u32)(got->header.sh_addr + cursor_uint(&code, 4)) : 0;
	} else {
		return 0;
	}
	return accept_code(&code, TWO_BYTE_NOP) || accept_code(&code, NOP) ? SHORT_STUB : LONG_STUB;
}

static void add_stubs(sym_table *stubs, const struct elf_file *file,
		      const struct elf_section *section, const sym_table *slots)
{
	struct cursor code = elf_section_bytes(file, section);
	u64 base = section->header.sh_addr;

	while (cursor_left(&code)) {
		u64 address = 0;
		struct sym_entry stub = { .start = base + code.at,
					  .size = decode(file, code, base, &address) };
		const struct sym_entry *slot = stub.size ? sym_table_find(slots, address) : NULL;

		stub.name = slot ? slot->name : NULL;
		if (slot && vec_push(stubs, stub))
			return;
		cursor_bytes(&code, stub.size ?: SHORT_STUB);
	}
}

void plt_add_x86_stubs(sym_table *stubs, const struct elf_file *file, const sym_table *ifuncs)
{
	const struct elf_section *sections = file->sections.items;
	sym_table slots = { 0 };

	if (!is_i386(file) && file->header.e_machine != EM_X86_64)
		return;
	for (size_t i = 0; i < file->sections.count; i++)
		if ((sections[i].header.sh_type == SHT_REL ||
		     sections[i].header.sh_type == SHT_RELA) &&
		    add_slots(&slots, file, &sections[i], ifuncs))
			break;
	sym_table_finish(&slots);
	for (size_t i = 0; i < file->sections.count; i++)
		if (is_plt_section(&sections[i]))
			add_stubs(stubs, file, &sections[i], &slots);
	vec_free(&slots);
}
