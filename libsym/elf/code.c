// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the bytes at an offset of an ELF image, and the files that hold its DWARF. */
#include "libsym/elf/code.h"

#include "libsym/elf/plt.h"
#include "libsym/elf/symbols.h"
#include "libsym/kernel/module.h"

void elf_code_free(struct elf_code *code)
{
	dwarf_index_close(code->dwarf);
	elf_file_close(&code->by_build_id);
	elf_file_close(&code->shared);
	free(code->placement);
	vec_free(&code->encodings);
	vec_free(&code->relocations);
}

bool elf_code_address(const struct elf_code *code, u64 offset, u64 *address)
{
	*address = code->origin + offset;
	return !code->file_offsets || elf_address_of(code->file, offset, address);
}

static struct cursor module_bytes(struct elf_code *code, u64 offset)
{
	code->placement = code->placement ?: module_place_sections(code->file);
	for (size_t i = 0; code->placement && i < code->file->sections.count; i++) {
		const struct elf_section *section = &code->file->sections.items[i];
		struct cursor bytes;

		if (code->placement[i] == NOT_PLACED ||
		    offset - code->placement[i] >= section->header.sh_size)
			continue;
		bytes = elf_section_bytes(code->file, section);
		cursor_bytes(&bytes, offset - code->placement[i]);
		return bytes;
	}
	return (struct cursor){ .failed = true };
}

struct cursor elf_code_bytes(struct elf_code *code, u64 offset)
{
	u64 address;

	if (code->file->header.e_type == ET_REL)
		return module_bytes(code, offset);
	if (!elf_code_address(code, offset, &address))
		return (struct cursor){ .failed = true };
	return elf_bytes_at(code->file, address);
}

enum sym_encoding elf_code_encoding(struct elf_code *code, u64 address)
{
	const struct elf_file *file = code->file;
	const struct range *range;

	if (file->header.e_machine != EM_ARM && file->header.e_machine != EM_AARCH64)
		return SYM_INSTRUCTIONS;
	if (!TAKE_AND_SET(code->encodings_read, true)) {
		elf_encodings_read(file, &code->encodings);
		if (!elf_section_of_type(file, SHT_SYMTAB))
			elf_encodings_read(code->debug_file(code), &code->encodings);
		ranges_finish(&code->encodings);
	}
	range = ranges_find(&code->encodings, address);
	if (range)
		return range->value;
	/* Stripped code is most likely of the kind that the program starts with. */
	return (file->header.e_entry & 1) && !plt_section_at(file, address) ? SYM_THUMB
									    : SYM_INSTRUCTIONS;
}

const char *elf_code_relocation(struct elf_code *code, u64 offset, u64 size)
{
	const struct sym_entry *entry;

	if (code->file->header.e_type != ET_REL)
		return NULL;
	if (!TAKE_AND_SET(code->relocations_read, true))
		elf_relocations_read(code->file, &code->relocations);
	entry = sym_table_find(&code->relocations, offset)
			?: sym_table_next(&code->relocations, offset);
	return entry && entry->start - offset < size ? entry->name : NULL;
}

static bool has_lines(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line");
}

static const struct elf_file *file_with_lines(struct elf_code *code)
{
	const struct elf_file *debug;

	if (has_lines(code->file))
		return code->file;
	debug = code->debug_file(code);
	if (has_lines(debug))
		return debug;
	/* For a file without symbols, its build id has just been tried. */
	if (elf_section_of_type(code->file, SHT_SYMTAB) &&
	    debug_file_open_by_build_id(&code->by_build_id, code->search) &&
	    has_lines(&code->by_build_id))
		return &code->by_build_id;
	return NULL;
}

struct dwarf_index *elf_code_dwarf(struct elf_code *code)
{
	const struct elf_file *file;

	if (TAKE_AND_SET(code->dwarf_read, true))
		return code->dwarf;
	file = file_with_lines(code);
	/* Left without the shared file, libdw would take one of any build from its path. */
	if (file && shared_debug_open(&code->shared, code->search, file))
		code->dwarf = dwarf_index_open(file, &code->shared);
	return code->dwarf;
}
