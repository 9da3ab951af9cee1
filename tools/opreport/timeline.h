/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport --timeline: the load in each epoch of a profile that keeps its epochs apart. */
#pragma once

#include "tools/common/flat_text.h"

void print_timeline(const struct layout *layout);
void write_timeline(const struct layout *layout, struct rows *rows);
