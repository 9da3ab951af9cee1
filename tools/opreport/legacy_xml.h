/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport's XML, in the original's schema 3.1. */
#pragma once

#include "tools/common/flat_text.h"

/*
 * The layout's table must have columns by event and CPU, and the profile must keep threads apart:
 * those are merged here, by the layout's @merge.
 */
void print_xml_symbols(const struct layout *layout);
void print_xml_callgraph(const struct layout *layout);
