// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises signal trampolines that have no call-frame information by their system call. */
#include <string.h>

#include "unwindgen/rows.h"

/* The words of a struct sigcontext, in order: a register, or one of these. */
#define PC 0xfe
#define SKIP 0xff

static const u8 x86_64_context[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC };
static const u8 i386_context[] = { SKIP, SKIP, SKIP, SKIP, 7, 6, 5, 4, 3, 2, 1, 0, SKIP, SKIP, PC };
static const u8 arm64_context[] = { SKIP, 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				    11,	  12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
				    23,	  24, 25, 26, 27, 28, 29, 30, 31, PC };
static const u8 arm_context[] = { SKIP, SKIP, SKIP, 0,	1,  2,	3,  4,	5, 6,
				  7,	8,    9,    10, 11, 12, 13, 14, PC };

static const u8 *const contexts[OP_UNWIND_NR_MACHINES] = {
	[OP_UNWIND_X86_64] = x86_64_context,
	[OP_UNWIND_I386] = i386_context,
	[OP_UNWIND_ARM64] = arm64_context,
	[OP_UNWIND_ARM] = arm_context,
};

#define CODE(bytes) bytes, sizeof(bytes) - 1
#define SIGINFO_SIZE 128

/* PowerPC's are in the vdso, which describes them. */
static const struct trampoline {
	enum op_unwind_machine machine;
	const char *code;
	size_t size;
	int context; /* the distance from the stack pointer to the struct sigcontext */
	bool pops;   /* its first byte pops a word */
} trampolines[] = {
	/* Each loads the number of sigreturn or, with a siginfo, of rt_sigreturn, and traps. */
	{ OP_UNWIND_X86_64, CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40, false },
	{ OP_UNWIND_X86_64, CODE("\xb8\x0f\0\0\0\x0f\x05"), 40, false },
	{ OP_UNWIND_I386, CODE("\x58\xb8\x77\0\0\0\xcd\x80"), 4, true },
	{ OP_UNWIND_I386, CODE("\xb8\xad\0\0\0\xcd\x80"), 12 + SIGINFO_SIZE + 20, false },
	{ OP_UNWIND_ARM64, CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), SIGINFO_SIZE + 176, false },
	/* In ARM code, then Thumb-2, then Thumb. */
	{ OP_UNWIND_ARM, CODE("\x77\x70\xa0\xe3\0\0\0\xef"), 20, false },
	{ OP_UNWIND_ARM, CODE("\xad\x70\xa0\xe3\0\0\0\xef"), SIGINFO_SIZE + 20, false },
	{ OP_UNWIND_ARM, CODE("\x4f\xf0\x77\x07\0\xdf"), 20, false },
	{ OP_UNWIND_ARM, CODE("\x4f\xf0\xad\x07\0\xdf"), SIGINFO_SIZE + 20, false },
	{ OP_UNWIND_ARM, CODE("\x77\x27\0\xdf"), 20, false },
	{ OP_UNWIND_ARM, CODE("\xad\x27\0\xdf"), SIGINFO_SIZE + 20, false },
};

static void add_context(struct unwind_rows *rows, u64 start, u64 end, int context)
{
	struct unwind_recipe recipe = { .kind = OP_UNWIND_SIGNAL,
					.switches_stack = true,
					.frame = unwind_value(rows->abi.sp, context) };
	int offset = 0;

	for (const u8 *reg = contexts[rows->machine]; *reg != PC; reg++) {
		if (*reg != SKIP)
			unwind_place(&recipe, *reg, unwind_saved_at(offset));
		offset += rows->abi.word_size;
	}
	recipe.return_address = unwind_saved_at(offset);
	unwind_rows_add(rows, start, end, &recipe);
}

/*
 * The walker looks a handler's caller up by the byte before the trampoline. A task that is inside
 * the system call has its program counter just after it.
 */
static void add_trampoline(struct unwind_rows *rows, const struct trampoline *kind, u64 address)
{
	u64 popped = address + kind->pops;

	add_context(rows, address - 1, popped, kind->context);
	add_context(rows, popped, address + kind->size + 1, kind->context - 4 * kind->pops);
}

static void search_gap(struct unwind_rows *rows, u64 address, struct cursor code)
{
	const u8 *end = code.data + code.size;

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		const struct trampoline *kind = &trampolines[i];

		if (kind->machine != rows->machine)
			continue;
		for (const u8 *at = code.data; (at = memmem(at, end - at, kind->code, kind->size));
		     at += kind->size)
			add_trampoline(rows, kind, address + (at - code.data));
	}
}

void unwind_from_trampolines(struct unwind_rows *rows)
{
	unwind_rows_for_each_gap(rows, search_gap);
}
