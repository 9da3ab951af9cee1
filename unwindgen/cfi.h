/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF's rules at one address, as the instructions of a frame description leave them. */
#pragma once

#include "libsym/dwarf/cfi.h"
#include "unwindgen/rows.h"

#define CFI_MAX_LOADS 2
#define CFI_RETURN OP_UNWIND_NR_REGS /* a return-address column that is no general register */
#define CFI_NO_BASE 0xff	     /* a value that we cannot express */

/* @base + terms[0]; then, for each of @loads, the word at that address + the next term. */
struct cfi_value {
	u8 base, loads;
	int32_t terms[CFI_MAX_LOADS + 1];
};

struct cfi_state {
	struct cfi_value cfa;
	u8 plt_push_end;	/* if not 0, the CFA is a word more from this byte of every 16 */
	bool realigned;		/* the CFA has been behind a pointer */
	u64 defined, undefined; /* a bit for each of columns[] */
	u64 popped;		/* likewise: the stack pointer has risen past its slot */
	struct cfi_value columns[CFI_RETURN + 1];
};

/* Evaluates as far as is possible without registers. @base is on the stack, unless CFI_NO_BASE. */
struct cfi_value cfi_expression(struct cursor expression, u8 base);

/* Recognises the expression with which linkers describe an x86 PLT. */
bool cfi_plt_expression(struct cursor expression, struct cfi_state *state);

void cfi_state_add(struct unwind_rows *rows, u64 start, u64 end, const struct cfi_state *state,
		   unsigned int return_column, bool signal_frame);

/* Runs a frame description's instructions. It is a visitor for cfi_for_each(), given the rows. */
int unwind_add_frame(void *context, const struct cfi_frame *frame);
