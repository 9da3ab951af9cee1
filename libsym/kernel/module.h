/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the kernel's loader puts the code of a module. */
#pragma once

#include "libsym/elf/file.h"

#define NOT_PLACED UINT64_MAX

/* A new array with each section's offset from the start of the module's text, or NOT_PLACED. */
u64 *module_place_sections(const struct elf_file *module);
