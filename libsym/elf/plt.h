/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stubs of a file's procedure linkage tables, which no symbol table lists. */
#pragma once

#include "libsym/elf/file.h"
#include "libsym/symbol_table.h"

struct plt {
	sym_table stubs; /* each has the name of the function that it leads to */
	struct blob listing;
};

/* NULL unless @address is in a PLT. */
const struct elf_section *plt_section_at(const struct elf_file *file, u64 address);

/* A stub that cannot be understood is left out. @ifuncs come from elf_ifuncs_read(). */
void plt_read(struct plt *plt, const struct elf_file *file, const sym_table *ifuncs);
void plt_free(struct plt *plt);

/* The rest is shared by plt.c and plt_x86.c. */

void plt_add_x86_stubs(sym_table *stubs, const struct elf_file *file, const sym_table *ifuncs);

/* Whether that finds all the stubs, and not only those of indirect functions. */
static inline bool plt_is_x86_64(const struct elf_file *file)
{
	return file->header.e_machine == EM_X86_64 && elf_word_size(file) == sizeof(Elf64_Addr);
}

static inline bool is_plt_section(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (!strncmp(section->name, ".plt", strlen(".plt")) || !strcmp(section->name, ".iplt"));
}

static inline const char *ifunc_at(const sym_table *ifuncs, u64 resolver)
{
	const struct sym_entry *ifunc = sym_table_find(ifuncs, resolver);

	return ifunc && ifunc->start == resolver ? ifunc->name : NULL;
}
