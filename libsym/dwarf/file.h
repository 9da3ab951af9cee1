/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The DWARF of one ELF file, unpacked and relocated, ready for libdw. */
#pragma once

#include <elfutils/libdwfl.h>

#include "libsym/elf/file.h"
#include "libsym/ranges.h"

struct dwarf_file {
	Dwarf *dwarf;
	struct cursor line_programs; /* .debug_line */
	u64 bias;		     /* add it to an address of the image to get DWARF's */
	range_list code; /* in DWARF's addresses; whatever starts elsewhere was discarded */

	Dwarf *shared;
	Dwfl *relocator; /* for a module; it then owns @dwarf */
	struct blob relocated;
	u64 *placement;
};

/* @file starts zeroed; close it either way. @shared is the file that dwz made, or is closed. */
bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
		     const struct elf_file *shared);
void dwarf_file_close(struct dwarf_file *file);
