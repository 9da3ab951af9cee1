/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "opreport --branches": where taken branches went. */
#pragma once

#include "tools/common/flat_text.h"

/* Dies, saying how to record them, if the profile has none. */
void require_branches(const struct profile *profile);

/* The text includes its heading. */
void print_branches(const struct layout *layout);
void write_branches(const struct layout *layout, struct rows *rows);
