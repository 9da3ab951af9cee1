/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines and inlined functions by link-time address. */
#pragma once

#include "libsym/dwarf/functions.h"
#include "libsym/elf/file.h"
#include "libsym/line_types.h"

struct dwarf_index;

/* Both files must outlive it; @shared is the one that dwz made, or is closed. NULL on failure. */
struct dwarf_index *dwarf_index_open(const struct elf_file *file, const struct elf_file *shared);
void dwarf_index_close(struct dwarf_index *index);

struct sym_line dwarf_index_line(struct dwarf_index *index, u64 address);
size_t dwarf_index_inlined(struct dwarf_index *index, u64 address, bool demangle,
			   struct sym_inlined chain[SYM_MAX_INLINED]);
void dwarf_index_landmarks(struct dwarf_index *index, u64 address, const char *file,
			   sym_landmark_fn *visit, void *context);
const u8 *dwarf_index_checksum(struct dwarf_index *index, u64 address, const char *file);

/* Those of the unit that has code at @address, or NULL. */
const struct dwarf_functions *dwarf_index_functions(struct dwarf_index *index, u64 address);

/* Appends the name of each function that starts at @address, in whichever unit, once. */
void dwarf_index_add_names(struct dwarf_index *index, u64 address, sym_table *names);
