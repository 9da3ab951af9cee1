/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol lists that only sessions of the original OProfile need. */
#pragma once

#include "libsym/symbolizer.h"

/* Makes a symbol list of the kernel from text like /proc/kallsyms. -EPERM if it hides addresses. */
int original_read_kallsyms(struct blob *list, const char *path);

/* Makes a symbol list, by address, from the JIT object of a process. -ENOENT if there is none. */
int original_read_jit(struct blob *list, const struct sym_search *search,
		      const struct sym_wanted *wanted, struct error *error);
