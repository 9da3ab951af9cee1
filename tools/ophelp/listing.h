/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ophelp's lists. Each dies if a list cannot be read. */
#pragma once

#include "libutil/base.h"

/* With @pattern, only the events that have it in a name or description; returns how many. */
size_t list_events(const char *pattern, bool xml);

void list_cpu_types(void);
