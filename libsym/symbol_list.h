/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of a kernel or a module as the cache holds them, searched in place. */
#pragma once

#include "libsym/cache/cache.h"
#include "libsym/symbol_table.h"

/* By offset, with the best of several aliases first. */
void symbol_list_sort(struct listed_symbol *symbols, size_t count);

/* Sorts @symbols. Returns 0 or -ENOMEM. */
int symbol_list_build(struct blob *blob, struct listed_symbol *symbols, size_t count);

bool is_symbol_list(const struct blob *content);

/* -EBADMSG unless symbol_list_find() can be used on it. */
int symbol_list_check(const struct blob *blob);

/* With the best of its names. */
bool symbol_list_find(const struct blob *blob, u64 offset, struct sym_entry *found);

/* Appends to @names all those of the symbol at @start, best first. */
int symbol_list_add_names(sym_table *names, const struct blob *blob, u64 start);
