/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the content of a recorded image, and nothing that only resembles it. Errors are clauses. */
#pragma once

#include "libsym/symbolizer.h"

int locate_file(struct blob *content, const struct sym_search *search,
		const struct sym_wanted *wanted, struct error *error);

/* Yields a symbol list, a vmlinux or an unpacked module. */
int locate_kernel_code(struct blob *content, const struct sym_search *search,
		       const struct sym_wanted *wanted, struct error *error);

/* Either of those, by the kind of image; or the JIT object of an original's session, as a list. */
int locate_image(struct blob *content, const struct sym_search *search,
		 const struct sym_wanted *wanted, struct error *error);
