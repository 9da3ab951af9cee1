/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checksums of source files, which LLVM puts in a DWARF 5 line table and libdw passes over. */
#pragma once

#include "libutil/cursor.h"

/* The 16 bytes of MD5 for that file of the line program at the position of @program, or NULL. */
const u8 *dwarf_file_checksum(struct cursor program, size_t file);
