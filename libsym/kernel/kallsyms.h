/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads /proc/kallsyms and /proc/modules, or text like them. */
#pragma once

#include "libsym/cache/cache.h"
#include "libutil/vec.h"

struct symbol_list {
	VEC(struct listed_symbol) symbols;
};

/* The code of the kernel or of one module. */
struct kernel_text {
	const char *module; /* NULL for the kernel */
	u64 start, size;
	struct symbol_list list;
};

struct kernel_texts {
	VEC(struct kernel_text) all; /* the kernel first */
};

/* Adds a text for each line of @modules, and points into that. Sizes are upper bounds so far. */
int kallsyms_parse_modules(struct kernel_texts *texts, char *modules);

/*
 * Gives each text its size and symbols, which point into @kallsyms. A text whose addresses are
 * hidden gets a size of 0.
 */
int kallsyms_parse_symbols(struct kernel_texts *texts, char *kallsyms);

/* The address of _stext, which is near the top of the file; 0 if it is hidden or absent. */
u64 kallsyms_find_start(FILE *kallsyms);

void kernel_texts_free(struct kernel_texts *texts);
