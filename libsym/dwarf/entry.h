/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a DWARF entry is called, and where it was declared. */
#pragma once

#include <elfutils/libdw.h>

#include "libsym/line_types.h"
#include "libutil/map.h"

#define ENTRY_MAX_NESTING 1024 /* entries are walked by recursion */

/* These also look in the entries that @die completes. NULL if there is none. */
const char *entry_string(Dwarf_Die *die, unsigned int attribute);
const char *entry_linkage_name(Dwarf_Die *die);

/* The entry of which @die is an instance or a definition, else itself. */
Dwarf_Die entry_origin(Dwarf_Die *die);

/* For C++, "ns::outer::{lambda:12}::operator()" as a new string. Otherwise NULL. */
char *entry_qualified_name(Dwarf_Die *die);

/* The path of one of a unit's files, interned in @paths; or NULL. */
const char *entry_path(struct map *paths, Dwarf_Die *unit, Dwarf_Files *files, size_t file);

struct sym_line entry_declared(struct map *paths, Dwarf_Die *die);

/* Visits the children of @parent, and theirs where @visit returns true. */
void entry_walk(Dwarf_Die *parent, bool (*visit)(void *context, Dwarf_Die *die), void *context);
