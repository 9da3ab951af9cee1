// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes procedure linkage tables. Only GNU ld does so itself, and not on ARM or arm64. */
#include <string.h>

#include "unwindgen/rows.h"

#define X86_ENTRY_SIZE 16
#define ARM64_HEADER_SIZE 32
#define ARM_HEADER_SIZE 16

enum effect {
	NONE,
	PUSHES,
	ENTERS,
	JUMPS
};

/* All that linkers put into x86 stubs. */
static const struct x86_instruction {
	const char *start;
	u8 size;
	enum effect effect;
} x86_instructions[] = {
	{ "\xf3\x0f\x1e", 4, NONE }, /* endbr */
	{ "\xf2", 1, NONE },	     /* bnd */
	{ "\x41\xbb", 6, NONE },     /* mov $index, %r11d */
	{ "\x68", 5, PUSHES },	     /* push $index */
	{ "\x41\x53", 2, PUSHES },   /* push %r11 */
	{ "\xff\x35", 6, ENTERS },   /* push the link map, after the index */
	{ "\xff\xb3", 6, ENTERS },   /* the same, by %ebx */
	{ "\xff\x25", 6, JUMPS },    /* through the global offset table */
	{ "\xff\xa3", 6, JUMPS },    /* the same, by %ebx */
	{ "\xe9", 5, JUMPS },	     /* to the header */
	{ "\x66\x90", 2, NONE },     /* padding between stubs of 8 bytes */
	{ "\x90", 1, NONE },
};

static const struct x86_instruction *read_x86(struct cursor *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_instructions); i++) {
		const struct x86_instruction *instruction = &x86_instructions[i];

		if (cursor_left(code) >= instruction->size &&
		    !memcmp(code->data + code->at, instruction->start,
			    strlen(instruction->start))) {
			cursor_bytes(code, instruction->size);
			return instruction;
		}
	}
	return NULL;
}

static void add_x86_entry(struct unwind_rows *rows, u64 address, struct cursor code)
{
	const struct x86_instruction *instruction;
	int words = 1;

	for (size_t at = 0; (instruction = read_x86(&code)); at = code.at) {
		if (instruction->effect == ENTERS)
			words = 2;
		unwind_rows_add_plain(rows, address + at, address + code.at,
				      words * rows->abi.word_size);
		if (instruction->effect != NONE)
			words = instruction->effect == JUMPS ? 1 : words + 1;
	}
}

/* Only the header has a frame: it pushes the link register, as the last word of @size bytes. */
static void add_with_link(struct unwind_rows *rows, u64 address, struct cursor code, u32 push,
			  int size, u64 header_size)
{
	u64 pushed = 0;

	/* A landing pad may come first. */
	for (int i = 0; i < 2 && !pushed; i++)
		if (cursor_uint(&code, 4) == push)
			pushed = code.at;
	if (!pushed || code.size < header_size)
		pushed = header_size = 0;
	unwind_rows_add_plain(rows, address, address + pushed, 0);
	unwind_rows_add_plain(rows, address + pushed, address + header_size, size);
	unwind_rows_add_plain(rows, address + header_size, address + code.size, 0);
}

static void add_section(struct unwind_rows *rows, const struct elf_section *section)
{
	struct cursor code = elf_section_bytes(rows->image, section);
	u64 address = section->header.sh_addr;

	if (code.failed)
		return;
	if (rows->machine == OP_UNWIND_ARM64) /* stp x16, x30, [sp, #-16]! */
		add_with_link(rows, address, code, 0xa9bf7bf0, 16, ARM64_HEADER_SIZE);
	if (rows->machine == OP_UNWIND_ARM) /* str lr, [sp, #-4]! */
		add_with_link(rows, address, code, 0xe52de004, 4, ARM_HEADER_SIZE);
	for (; !rows->abi.link && cursor_left(&code); address += X86_ENTRY_SIZE)
		add_x86_entry(rows, address,
			      cursor_slice(&code, MIN(cursor_left(&code), X86_ENTRY_SIZE)));
}

void unwind_from_plt(struct unwind_rows *rows)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct elf_section *section = elf_section_named(rows->image, names[i]);

		if (section)
			add_section(rows, section);
	}
}
