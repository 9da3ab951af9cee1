/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The user stack walker. It needs no libc, allocates nothing and takes no lock.
 *
 *	fill in the cursor's regs, callbacks and proofs;
 *	unwind_begin(&cursor, machine, pc);
 *	do {
 *		find the executable mapping that holds cursor.address, and its table;
 *		*frame = the file offset of cursor.address;
 *		end = unwind_to_caller(&cursor, table, frame++);
 *	} while (!end);
 */
#pragma once

#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

#include "uapi/oprofile.h"
#include "uapi/unwind.h"

/* A piece of the stack, in the host's byte order and at any alignment. */
struct unwind_window {
	__u64 address;
	const void *bytes;
	__u32 size;
};

#define UNWIND_CODE_HIDDEN 1
#define UNWIND_CODE_DOUBTFUL 2

/* The most that one walk follows in search of epilogues, and scans for return addresses. */
#define UNWIND_SEARCH_INSTRUCTIONS 2048
#define UNWIND_SCAN_WORDS 4096

#define UNWIND_PROOF_BITS 12

/* Frames that were shown to have their own frame record. It serves any process; all zeros when
 * empty. */
struct unwind_proofs {
	__u64 keys[1 << UNWIND_PROOF_BITS];
};

struct unwind_cursor {
	/*
	 * The general registers by DWARF number; a walk overwrites them.
	 *	x86-64	ax dx cx bx si di bp sp r8-r15
	 *	i386	ax cx dx bx sp bp si di
	 *	arm64	x0-x30 sp
	 *	arm	r0-r14
	 *	ppc	r0-r31, and the link register at OP_UNWIND_PPC_LINK
	 */
	__u64 regs[OP_UNWIND_NR_REGS];

	/*
	 * Sets cursor->window to a piece that holds the word at @address and returns 0, or fails
	 * without waiting. It is called only for words outside the last window. Walks go upwards
	 * but look back at saved registers, so a good window begins some 64 bytes lower.
	 */
	int (*read_stack)(struct unwind_cursor *cursor, __u64 address);

	/*
	 * Copies up to 128 bytes, which lie in one page, and returns 0. Without waiting, it returns
	 * UNWIND_CODE_DOUBTFUL if it has copied those of another moment, UNWIND_CODE_HIDDEN for
	 * code whose bytes it cannot give, or else a negative number. It is called only for a frame
	 * that has no call-frame information. It may be NULL.
	 */
	int (*read_code)(struct unwind_cursor *cursor, __u64 address, void *to, __u32 size);

	/* False only if no executable mapping holds @address. These two may be NULL as well. */
	bool (*may_be_code)(struct unwind_cursor *cursor, __u64 address);
	struct unwind_proofs *proofs;

	/* unwind_begin() sets the rest; the caller may then change the first two. */
	struct unwind_window window; /* empty */
	__u64 code_mask;	     /* clears pointer authentication: on arm64, bits 48 and up */

	/* A callback sets this when it refuses for want of time: its failure then proves nothing.
	 */
	bool starved;

	/* This frame's program counter if it was interrupted, or else a byte of its call. */
	__u64 address;

	/* The walker's own. */
	__u64 word_mask;
	__u64 known;	/* a bit for each of regs[] */
	__u64 in_stack; /* likewise: regs[] has the address at which it is saved */
	struct op_unwind_abi abi;
	__u16 instructions_left, words_left;
	__u8 machine;
	__u8 leaps_left; /* steps that need not consume the stack */
	bool interrupted;
	bool by_chain;		       /* this frame was found by the frame pointer */
	bool skimmed, lacked_register; /* at any frame so far */
};

void unwind_begin(struct unwind_cursor *cursor, enum op_unwind_machine machine, __u64 pc);

/*
 * Moves to the caller. Returns 0, or the enum op_trace_end that says why there is none. @table is
 * that of the image at cursor->address, or NULL for JIT code: anonymous memory, or a file that is
 * not ELF. *@offset is that address's offset in the file. For a signal trampoline, which no call
 * precedes, it is advanced to the trampoline, so record it afterwards.
 *
 * All but a fixed number of steps move up the stack, so no table or memory makes a walk loop.
 */
int unwind_to_caller(struct unwind_cursor *cursor, const struct op_unwind_table *table,
		     __u64 *offset);

/* Whether a blob is a table of this version that is safe to walk with. Takes linear time. */
bool unwind_table_check(const void *blob, size_t size);

/* The rule at a file offset, or NULL outside the table. */
const struct op_unwind_rule *unwind_table_find(const struct op_unwind_table *table, __u64 offset);
