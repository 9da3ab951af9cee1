/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF file in memory, of any class and byte order, whose headers have been checked. */
#pragma once

#include <gelf.h>

#include "libsym/blob.h"
#include "libutil/cursor.h"
#include "libutil/error.h"
#include "libutil/vec.h"

#define BUILD_ID_HEX_SIZE HEX_SIZE(64)

struct elf_section {
	GElf_Shdr header;
	const char *name;
	Elf_Scn *handle;
};

/* A zeroed one is closed, and has no sections. */
struct elf_file {
	struct blob content;
	Elf *elf;
	GElf_Ehdr header;
	VEC(GElf_Phdr) segments;
	VEC(struct elf_section) sections; /* by their index in the file */
};

/* Takes @content over, even on failure. The error's text is a clause: "it is truncated". */
int elf_file_open(struct elf_file *file, struct blob *content, struct error *error);
void elf_file_close(struct elf_file *file);
#define AUTO_ELF CLEANUP(elf_file_close)

/* The first of its kind, or NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
const GElf_Phdr *elf_segment_of_type(const struct elf_file *file, u32 type);

/* These cursors have the file's byte order, and have failed if the bytes are not in the file. */
struct cursor elf_bytes(const struct elf_file *file, u64 offset, u64 size);
struct cursor elf_section_bytes(const struct elf_file *file, const struct elf_section *section);
/* From a link-time address to the end of its segment. */
struct cursor elf_bytes_at(const struct elf_file *file, u64 address);

/* The link-time address at which the byte at @offset is loaded. */
bool elf_address_of(const struct elf_file *file, u64 offset, u64 *address);

static inline size_t elf_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

/* "" if it has none. */
void elf_build_id(const struct elf_file *file, char hex[BUILD_ID_HEX_SIZE]);
