/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The dynamic segment and its symbols, found as the loader finds them: without section headers. */
#pragma once

#include "libsym/elf/file.h"

struct elf_symtab {
	Elf_Data *symbols;
	struct cursor names;
	struct cursor versions; /* has failed if there are none */
};

/* The value of the entry with @tag, or 0. */
u64 elf_dynamic_value(const struct elf_file *file, u64 tag);

bool elf_dynamic_symtab(const struct elf_file *file, struct elf_symtab *table);
