/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entries of an ELF file's .eh_frame or .debug_frame, with their pointers decoded. */
#pragma once

#include "libsym/elf/file.h"

/* A common information entry: what the frame descriptions that refer to it share. */
struct cfi_common {
	u64 code_alignment;
	s64 data_alignment;
	u64 return_register;
	u8 pointer_encoding; /* DW_EH_PE_* */
	bool has_augmentation_data;
	bool signal_frame;
	struct cursor instructions;
};

/* A frame description entry. It lasts only for the call that it is passed to. */
struct cfi_frame {
	u64 start, size; /* at link time */
	const struct cfi_common *common;
	struct cursor instructions;
};

typedef int cfi_visitor(void *context, const struct cfi_frame *frame);

/* Returns what @visit first returns other than 0. Skips the entries that cannot be decoded. */
int cfi_for_each(const struct elf_file *file, cfi_visitor *visit, void *context);

/* The same for the unpacked @bytes of .debug_frame, in place of .eh_frame. */
int cfi_for_each_debug(const struct elf_file *file, struct cursor bytes, cfi_visitor *visit,
		       void *context);
