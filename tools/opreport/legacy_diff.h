/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The differential profile, "COMMON { A } { B }": how each symbol's share changed from A to B. */
#pragma once

#include "libquery/diff/match.h"
#include "tools/common/flat_text.h"

enum {
	VERSUS_BEFORE,
	VERSUS_AFTER,
};

struct versus {
	const char **words[2]; /* of A and B, each with the common ones */
	struct profile_query query;
	struct profile *profile; /* A; B is the layout's */
	struct table table;
	struct matcher matcher;
	bool by_matcher; /* else by exact names, as the original compares its sessions */
};

/* Returns whether @words has braces; dies if they are misplaced. */
bool versus_split(struct versus *versus, const char **words);

/* Loads A as @needs says. Dies unless it has the columns of the layout's table, and their modes. */
void versus_load(struct versus *versus, const struct profile_query *needs,
		 const struct layout *layout);

/* Both take A from the layout. */
void print_versus(const struct layout *layout);
void write_versus(const struct layout *layout, struct rows *rows);
