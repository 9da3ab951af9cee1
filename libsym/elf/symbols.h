/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions in an ELF file's symbol tables. Names point into the file. */
#pragma once

#include "libsym/elf/file.h"
#include "libsym/ranges.h"
#include "libsym/symbol_table.h"

struct elf_symbols {
	struct elf_file file;
	sym_table table, shared;
	bool partial; /* there may be unlisted functions between any two */
};

/*
 * Fills and finishes @table from the file's .symtab, or else from its dynamic symbols, which
 * make it @partial. A relocatable file is taken for a kernel module, and laid out as one.
 * @shared may be NULL; see sym_table_finish_sharing().
 */
int elf_symbols_read(const struct elf_file *file, sym_table *table, sym_table *shared,
		     bool *partial);

/* The same, with only the indirect functions, each at the address of its resolver. */
int elf_ifuncs_read(const struct elf_file *file, sym_table *table);

/* The value of any symbol in .symtab. */
bool elf_symbol_value(const struct elf_file *file, const char *name, u64 *value);

/* Adds the ranges whose enum sym_encoding the symbols of an ARM or arm64 file give. */
void elf_encodings_read(const struct elf_file *file, range_list *list);

/* An entry for each place in a module's code that the loader fills in, named after its target. */
void elf_relocations_read(const struct elf_file *module, sym_table *table);
