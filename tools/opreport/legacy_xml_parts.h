/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What stands before and after the counts in an XML report, and the symbols that those share. */
#pragma once

#include "tools/common/flat_text.h"

struct xml_detail {
	const struct profile_place *place;
	size_t class;
	u64 count;
};

struct xml_symbol {
	const struct profile_symbol *symbol;
	const char *file;
	u32 line;
	size_t id;
	VEC(struct xml_detail) details;
};

/* A class is a column of the layout's table. */
struct xml {
	const struct layout *layout;
	FILE *out;
	struct map by_symbol;
	VEC(struct xml_symbol *) symbols;
};

/* Prints nothing for 0. */
void xml_count(const struct xml *xml, size_t class, u64 count);

/* Lists the symbol of @row in the tables at the end, if it is not there yet. */
struct xml_symbol *xml_symbol(struct xml *xml, const struct table_row *row);

void xml_begin(struct xml *xml, const struct layout *layout);
void xml_end(struct xml *xml);
