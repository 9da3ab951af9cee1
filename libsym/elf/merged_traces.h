/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds all the functions of an ELF image that share one body. */
#pragma once

#include "libsym/backend.h"
#include "libsym/elf/code.h"
#include "libsym/elf/symbols.h"

/* A function that does nothing but jump to another. */
struct thunk {
	u64 target;
	const struct sym_entry *entry;
};

/* It borrows the first three, and owns the rest, which start zeroed. */
struct elf_merged {
	struct elf_code *code;
	const struct elf_symbols *own, *debug; /* @debug is NULL if @own is complete */

	VEC(struct thunk) thunks; /* by target */
	enum merged_by by;
	bool thunks_read, by_known, by_gold;
};

void elf_merged_names(struct elf_merged *merged, const struct sym_symbol *symbol,
		      struct sym_names *names);
void elf_merged_free(struct elf_merged *merged);
