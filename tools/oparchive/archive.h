/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of oparchive share. Each function dies if it cannot write. */
#pragma once

#include "libquery/profile.h"

#define ARCHIVE_SESSION_DIR (&SESSION_DAEMON_DIR[1])

struct archive {
	bool listing; /* only print what would be copied */
	struct image_cache *cache;
	struct map images; /* those that were dealt with -> the identity that each has now */
	size_t missing;
};

/* Prints the name of a file that goes into the archive, if that is what was asked for. */
PRINTF(2, 3) void archive_list(const struct archive *archive, const char *format, ...);

/* Adds what reports need of @image. One that was known only by its inode is given a digest. */
void archive_image(struct archive *archive, const struct sym_search *search,
		   struct db_image *image);
