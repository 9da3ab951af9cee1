/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an ELF file says about its separate debug file, and where such a file may be. */
#pragma once

#include <limits.h>

#include "libsym/elf/file.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* Plain data, so that it can come from another process. */
struct debug_link {
	char build_id[BUILD_ID_HEX_SIZE]; /* or "" */
	char name[NAME_MAX + 1];	  /* from .gnu_debuglink, or "" */
	u32 crc;			  /* of the file with that name */
};

void debug_link_read(const struct elf_file *file, struct debug_link *link);

struct debug_candidate {
	char *path;
	bool by_name; /* it must have the link's CRC; otherwise the link's build id */
};

typedef VEC(struct debug_candidate) debug_candidates;

/*
 * Adds the usual places for the debug file of @image_path, each below @root, in the order to try
 * them. @link is not trusted: whatever it holds, no path leaves those places.
 */
int debug_candidates_add(debug_candidates *list, const struct debug_link *link, const char *root,
			 const char *image_path);
/* Adds the file that the link names in one more folder. */
int debug_candidates_add_folder(debug_candidates *list, const struct debug_link *link,
				const char *folder);
void debug_candidates_free(debug_candidates *list);

bool debug_link_crc_matches(const struct debug_link *link, int fd);
