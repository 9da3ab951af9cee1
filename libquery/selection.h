/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Applies a query's --include-symbols and --exclude-symbols. */
#pragma once

#include "libquery/profile.h"

/* NULL unless @symbol stands for several functions. */
const struct sym_merged *profile_symbol_merged(const struct profile_symbol *symbol);

/* Merged functions are selected by any of their names, also those that are not shown. */
bool query_selects_symbol(const struct profile_query *query, const struct profile_symbol *symbol);
