/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What only sessions of the original OProfile need to know of an image. */
#pragma once

#include "libsym/symbolizer.h"

/*
 * Which of our offsets in a vmlinux or a text copy has the original's key 0: its keys count from
 * .text, and from the start of the file. False if the image cannot be had as ELF.
 */
bool original_key_origin(const struct sym_search *search, const struct sym_wanted *wanted,
			 u64 *origin);

/* Where the keys of a program or library count from. */
enum original_base {
	BASE_UNKNOWN,
	BASE_FILE,
	BASE_MAPPING, /* by operf before release 1.4 */
};

struct original_fit {
	bool matters;		 /* the image is at hand, and the two bases differ in it */
	u64 mapping_offset;	 /* 0 also if its code has several mappings */
	enum original_base base; /* the one by which @keys are code that could have run */
};

struct original_fit original_fit(const struct sym_search *search, const struct sym_wanted *wanted,
				 const u64 *keys, size_t count);
