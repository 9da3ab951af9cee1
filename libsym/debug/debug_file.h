/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that holds what was stripped from an image. */
#pragma once

#include "libsym/debug/debug_link.h"
#include "libsym/symbolizer.h"

/* Where to look, noted when the image is opened, so that the costly part can wait. */
struct debug_search {
	const struct elf_file *image; /* borrowed */
	struct debug_link link;
	debug_candidates candidates;
	struct blob saved; /* the recorder's copy; not yet checked against its digest */
	struct digest saved_digest;
	const struct image_cache *cache; /* NULL unless it knows of a debug file */
	bool ambiguous;	     /* several builds gave this image, so its build id proves nothing */
	char *root, *folder; /* the image was in @folder, below @root */
};

int debug_search_prepare(struct debug_search *debug, const struct elf_file *image,
			 const struct sym_search *search, const struct sym_wanted *wanted);
void debug_search_free(struct debug_search *debug);

/* Opens a separate debug file that has a symbol table. Call it once for a search. */
bool debug_file_open(struct elf_file *file, struct debug_search *debug,
		     const struct elf_file *image);

/* The same by build id alone, which is too weak to name functions by, but covers their lines. */
bool debug_file_open_by_build_id(struct elf_file *file, const struct debug_search *debug);

/* Opens the file into which dwz moved what @dwarf shares with others. True also if it has none. */
bool shared_debug_open(struct elf_file *file, const struct debug_search *debug,
		       const struct elf_file *dwarf);

/* Opens the MiniDebugInfo that @image carries: the functions that .dynsym lacks. */
bool mini_debug_open(struct elf_file *file, const struct elf_file *image);
