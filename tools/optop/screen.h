/* SPDX-License-Identifier: GPL-2.0-or-later */
/* optop on a terminal. */
#pragma once

#include "tools/optop/view.h"

struct top {
	struct profile_query query;
	struct history history;
	struct view view;
	u64 delay_ns;
	u64 iterations; /* 0 for no end */
};

struct screen {
	struct top *top;
	struct sheet sheet;
	size_t cursor, first_shown;
	struct subject marked; /* what the cursor stays on while rows change places */
	bool typing, helping;
};

/* screen.c: returns when the user quits, or the terminal is gone. */
void screen_run(struct top *top);

/* draw.c */
void screen_draw(struct screen *screen);
size_t screen_rows(void);
