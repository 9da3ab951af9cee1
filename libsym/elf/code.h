/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code of an ELF image, and the way from it to its debug information. */
#pragma once

#include "libsym/debug/debug_file.h"
#include "libsym/dwarf/index.h"
#include "libsym/ranges.h"
#include "libsym/symbol_table.h"

/* It borrows the image's files, and owns the members from @placement on, which start zeroed. */
struct elf_code {
	const struct elf_file *file;
	struct debug_search *search;
	const struct elf_file *(*debug_file)(struct elf_code *code); /* closed if there is none */
	bool file_offsets; /* else they count from @origin */
	u64 origin;

	u64 *placement; /* of each section, in a module */
	struct elf_file by_build_id, shared;
	struct dwarf_index *dwarf;
	range_list encodings;
	sym_table relocations;
	bool dwarf_read, encodings_read, relocations_read;
};

void elf_code_free(struct elf_code *code);

/* The link-time address of an offset. In a module, that is the offset itself. */
bool elf_code_address(const struct elf_code *code, u64 offset, u64 *address);

/* From @offset to the end of its segment or section. */
struct cursor elf_code_bytes(struct elf_code *code, u64 offset);

enum sym_encoding elf_code_encoding(struct elf_code *code, u64 address);
const char *elf_code_relocation(struct elf_code *code, u64 offset, u64 size);

/* NULL if there is no debug information. */
struct dwarf_index *elf_code_dwarf(struct elf_code *code);
