/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reasons not to show a file that a binary names as its source. Each is a clause, or NULL. */
#pragma once

#include "libquery/profile.h"
#include "libquery/source/text.h"

/* A binary can name any file, in order to have it shown. @real_path has no links in it. */
const char *source_check_leak(const char *real_path, const char *image_path);

/* Compares the text with what the unit that holds @symbol knows of the file called @name. */
const char *source_check_text(const struct source_file *file, const char *name,
			      const struct profile_symbol *symbol, bool is_newer);
