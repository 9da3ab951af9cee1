/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that one compilation unit defines, as evidence of which were merged. */
#pragma once

#include <elfutils/libdw.h>

#include "libsym/elf/merged.h"
#include "libsym/ranges.h"

struct dwarf_function {
	Dwarf_Die die;
	const char *name; /* its linkage name, if it has one */
	bool lost;	  /* it has no code, and was not inlined: it was merged, or never needed */
};

/* A zeroed one is empty. */
struct dwarf_functions {
	VEC(struct dwarf_function) all;
	range_list code; /* by link-time address; the values index @all */
	bool by_gnu;	 /* made by GCC or gas from one source file, and so not at link time */
};

/* @bias is as in struct dwarf_file. */
void dwarf_functions_read(struct dwarf_functions *functions, Dwarf_Die *unit, u64 bias);
void dwarf_functions_free(struct dwarf_functions *functions);

/* @functions may be NULL in all that follow. */

const struct dwarf_function *dwarf_function_at(const struct dwarf_functions *functions,
					       u64 address);

/* Appends the lost functions whose result, parameters and variables are like those of @kept. */
void dwarf_functions_add_twins(sym_table *names, const struct dwarf_functions *functions,
			       const struct dwarf_function *kept);

enum merged_sources {
	ONE_FUNCTION = 1, /* the names are aliases after all */
	ONE_TEMPLATE,
	SEVERAL_SOURCES, /* or nothing shows otherwise */
};

/* What lies behind @count symbols that share code of this unit. */
enum merged_sources dwarf_functions_sources(const struct dwarf_functions *functions,
					    char *const *symbols, size_t count, bool by_linker);
