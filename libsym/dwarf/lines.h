/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What lies behind the offsets of an image: source lines, inlined functions and machine code.
 * Debug information is read when it is first asked for, one compilation unit at a time. Whatever
 * is returned lasts until the image is closed. For the kernel and its modules, the ELF file is
 * looked for only now, so what the image's search pointed to must still be there.
 */
#pragma once

#include "libsym/line_types.h"
#include "libsym/symbolizer.h"

/*
 * The line that the code at @offset came from. In inlined code, that of the innermost function.
 * The debug information of merged functions is that of just one of them. So they have no inlined
 * functions, and lines only if they are instances of one template.
 */
struct sym_line sym_image_line(struct sym_image *image, u64 offset);

/* Lists the functions that were inlined at @offset, innermost first. Returns how many. */
size_t sym_image_inlined(struct sym_image *image, u64 offset,
			 struct sym_inlined chain[SYM_MAX_INLINED]);

/* Tells what the unit with the code at @offset knows of the text of its source @file. */
void sym_image_landmarks(struct sym_image *image, u64 offset, const char *file,
			 sym_landmark_fn *visit, void *context);

/* The MD5 of the text of that same file, or NULL if the compiler recorded none. */
const u8 *sym_image_source_checksum(struct sym_image *image, u64 offset, const char *file);

/* The @size bytes of code at @offset, or NULL. A module's are not relocated. */
const u8 *sym_image_code(struct sym_image *image, u64 offset, u64 size);

/* The link-time address of @offset. False for a module, which has none. */
bool sym_image_address(struct sym_image *image, u64 offset, u64 *address);

/* In a module, the symbol or section that the loader fills in within these bytes, or NULL. */
const char *sym_image_relocation(struct sym_image *image, u64 offset, u64 size);

enum sym_encoding sym_image_encoding(struct sym_image *image, u64 offset);

struct sym_machine {
	u16 type;     /* EM_X86_64 and the like */
	u8 word_size; /* 4 or 8 */
	bool big_endian;
	u32 flags; /* e_flags */
};

/* False if there is no ELF file, as for generated code. */
bool sym_image_machine(struct sym_image *image, struct sym_machine *machine);

/* Its GNU build id in hexadecimal, as a new string: "" if it has none, NULL when out of memory. */
char *sym_image_build_id(struct sym_image *image);

/* When the file that ran was last written, by CLOCK_REALTIME; 0 if that was not recorded. */
u64 sym_image_mtime_ns(const struct sym_image *image);
