// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the producers of unwind rows over an image. */
#include "unwindgen/compile.h"

#include "unwindgen/rows.h"

/* Where two describe the same code, the earlier one holds. */
static void (*const producers[])(struct unwind_rows *rows) = {
	unwind_from_entry,	 /* whatever its own rules say */
	unwind_from_go,		 /* knows of stack switches, which Go's .debug_frame does not */
	unwind_from_eh_frame,	 /* what exceptions rely on */
	unwind_from_trampolines, /* ARM's .debug_frame takes them for functions */
	unwind_from_debug_frame, /* of the image, or else of its debug file */
	unwind_from_plt,	 /* for linkers that leave it undescribed */
	unwind_from_arm_code,	 /* most ARM binaries describe nothing */
	unwind_from_bare_entry,	 /* the dynamic loader's */
	unwind_from_chains,	 /* the last resort */
};

int unwind_table_compile(struct blob *table, const struct elf_file *image,
			 const struct elf_file *debug, struct error *error)
{
	CLEANUP(unwind_rows_free) struct unwind_rows rows;
	int ret;

	unwind_rows_init(&rows, image, debug);
	for (size_t i = 0; i < ARRAY_SIZE(producers) && rows.machine != OP_UNWIND_OTHER; i++) {
		producers[i](&rows);
		unwind_rows_settle(&rows);
	}
	ret = unwind_rows_finish(&rows, table);
	if (ret == -EFBIG)
		return error_set(error, ret, "its unwind table would exceed %u MiB",
				 OP_UNWIND_MAX_SIZE >> 20);
	return ret ? error_set(error, ret, "out of memory") : 0;
}

static int open_fd(struct elf_file *file, int fd, struct error *error)
{
	struct blob content;
	int ret = blob_from_fd(&content, fd, BLOB_STABLE);

	if (ret)
		return error_errno(error, ret, "it cannot be read");
	return elf_file_open(file, &content, error);
}

int unwind_table_compile_fd(struct blob *table, int fd, int debug_fd, struct error *error)
{
	AUTO_ELF struct elf_file image = { 0 };
	AUTO_ELF struct elf_file debug = { 0 };
	bool has_debug = debug_fd >= 0 && !open_fd(&debug, debug_fd, NULL);

	return open_fd(&image, fd, error)
		       ?: unwind_table_compile(table, &image, has_debug ? &debug : NULL, error);
}
