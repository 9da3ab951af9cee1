/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compiles what an ELF file says of its call frames into the table of uapi/unwind.h. */
#pragma once

#include "libsym/elf/file.h"
#include "uapi/unwind.h"

/*
 * @debug is the image's separate debug file, or NULL. Information that is absent or damaged is no
 * error: the table then has no rule for that code. -EFBIG if it would exceed OP_UNWIND_MAX_SIZE.
 * The error's text is a clause, as elf_file_open()'s is.
 */
int unwind_table_compile(struct blob *table, const struct elf_file *image,
			 const struct elf_file *debug, struct error *error);

/*
 * The same from readable descriptors; @debug_fd may be -1. -ENOEXEC if the image is not ELF.
 * It maps the files, so one that shrinks meanwhile kills the caller.
 */
int unwind_table_compile_fd(struct blob *table, int fd, int debug_fd, struct error *error);
