/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layouts of opreport that show who called whom. */
#pragma once

#include "tools/common/flat_text.h"

/* All take what table_build_tree() made. */
void print_callgraph(const struct layout *layout);
void print_tree(const struct layout *layout);
void write_callgraph(const struct layout *layout, struct rows *rows);
void write_tree(const struct layout *layout, struct rows *rows);
