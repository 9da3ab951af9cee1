// SPDX-License-Identifier: GPL-2.0-or-later
/* What can be said of code that nothing describes: that it is the entry point, or keeps a chain. */
#include <string.h>

#include "libsym/dwarf/cfi.h"
#include "libsym/elf/dynamic.h"
#include "unwindgen/rows.h"

#define MAX_ENTRY_SIZE 256
#define MIN_PROLOGUES 4 /* the C runtime's start files have up to 3, and mostly keep no chain */
#define MAX_BYTES_PER_PROLOGUE 4096

static const struct unwind_recipe root = { .kind = OP_UNWIND_ROOT };

/* "" if it has none. */
static const char *soname_of(const struct elf_file *file)
{
	u64 soname = elf_dynamic_value(file, DT_SONAME);
	struct cursor names = elf_bytes_at(file, elf_dynamic_value(file, DT_STRTAB) + soname);

	return soname ? cursor_string(&names) ?: "" : "";
}

/* Its address, or 0. In a library or a vdso, the header's entry point is just some function. */
static u64 entry_of(const struct unwind_rows *rows)
{
	const struct elf_file *file = rows->image;
	const char *name = soname_of(file);
	bool is_loader = !strncmp(name, "ld", 2) && name[2] && strchr("-.6", name[2]);

	if (file->header.e_type != ET_EXEC && !elf_segment_of_type(file, PT_INTERP) &&
	    !(elf_dynamic_value(file, DT_FLAGS_1) & DF_1_PIE) && !is_loader)
		return 0;
	return unwind_code_address(rows, file->header.e_entry);
}

static int add_if_entry(void *context, const struct cfi_frame *frame)
{
	struct unwind_rows *rows = context;

	if (frame->start != rows->entry)
		return 0;
	unwind_rows_add(rows, frame->start, frame->start + frame->size, &root);
	return 1;
}

void unwind_from_entry(struct unwind_rows *rows)
{
	rows->entry = entry_of(rows);
	if (rows->entry)
		cfi_for_each(rows->image, add_if_entry, rows);
}

/* In a longer gap, there is no telling where the next function begins. */
static void add_entry(struct unwind_rows *rows, u64 address, struct cursor code)
{
	u64 into = rows->entry - address;

	if (into < code.size && code.size - into <= MAX_ENTRY_SIZE)
		unwind_rows_add(rows, rows->entry, address + code.size, &root);
}

void unwind_from_bare_entry(struct unwind_rows *rows)
{
	if (rows->entry)
		unwind_rows_for_each_gap(rows, add_entry);
}

static size_t count_prologues(const struct unwind_rows *rows, struct cursor code)
{
	/* Each is "push bp; mov bp, sp" in one of its two encodings, or "mov x29, sp". */
	static const struct {
		enum op_unwind_machine machine;
		const char *code;
		size_t size;
	} prologues[] = {
		{ OP_UNWIND_X86_64, "\x55\x48\x89\xe5", 4 },
		{ OP_UNWIND_X86_64, "\x55\x48\x8b\xec", 4 },
		{ OP_UNWIND_I386, "\x55\x89\xe5", 3 },
		{ OP_UNWIND_I386, "\x55\x8b\xec", 3 },
		{ OP_UNWIND_ARM64, "\xfd\x03\x00\x91", 4 },
	};
	const u8 *end = code.data + code.size;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(prologues); i++)
		for (const u8 *at = code.data;
		     prologues[i].machine == rows->machine &&
		     (at = memmem(at, end - at, prologues[i].code, prologues[i].size));
		     at++)
			count++;
	return count;
}

/* PowerPC's ABI demands one of all code. arm64's vdso keeps one, in too few functions to show it.
 */
static bool must_keep_chain(const struct unwind_rows *rows)
{
	return rows->abi.link == OP_UNWIND_PPC_LINK ||
	       (rows->machine == OP_UNWIND_ARM64 &&
		!strcmp(soname_of(rows->image), "linux-vdso.so.1"));
}

/*
 * Hand-written assembly seldom sets the frame pointer, and the chain would then skip callers
 * unnoticed, so a gap needs prologues to show for it.
 */
static void add_chain(struct unwind_rows *rows, u64 address, struct cursor code)
{
	static const struct unwind_recipe chain = { .kind = OP_UNWIND_CHAIN };
	size_t needed = MAX(MIN_PROLOGUES, code.size / MAX_BYTES_PER_PROLOGUE);

	if (must_keep_chain(rows) || count_prologues(rows, code) >= needed)
		unwind_rows_add(rows, address, address + code.size, &chain);
}

void unwind_from_chains(struct unwind_rows *rows)
{
	unwind_rows_for_each_gap(rows, add_chain);
}
