/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells aliases of one function from identical functions that were given one body. */
#pragma once

#include "libsym/elf/file.h"
#include "libsym/symbol_table.h"

#define GOLD_NOTE ".note.gnu.gold-version"

/* What a file says of the tools that made it. */
enum merged_by {
	MERGED_BY_UNKNOWN,
	MERGED_BY_GCC,	  /* alone: it leaves each global C function an address of its own */
	MERGED_BY_LINKER, /* gold, lld or mold, which can merge any two functions */
};

enum merged_by merged_by_of(const struct elf_file *file);

/* Whether that is a name of C++ or Rust. */
static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * @names are those of one range of code, best first. Leaves the best name of each function, and
 * so just the first, unless they may be of several.
 */
void merged_reduce(sym_table *names, enum merged_by by);
