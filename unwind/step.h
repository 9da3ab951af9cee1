/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two ways to a caller share. Functions here return 0 or an enum op_trace_end. */
#pragma once

#include "unwind/hints.h"
#include "unwind/walker.h"

/* Where a step leads. */
struct caller {
	__u64 pc, sp;
	bool interrupted;
	bool consumed; /* the return address came off the stack that the step leaves behind */
	bool may_descend;
};

static inline bool is_ppc(const struct unwind_cursor *cursor)
{
	return cursor->abi.link == OP_UNWIND_PPC_LINK;
}

HOT bool in_window(const struct unwind_cursor *cursor, __u64 address)
{
	__u64 at = address - cursor->window.address;

	return at < cursor->window.size && cursor->window.size - at >= cursor->abi.word_size;
}

HOT int load(struct unwind_cursor *cursor, __u64 address, __u64 *value)
{
	const __u8 *bytes;
	__u32 narrow;

	address &= cursor->word_mask;
	if (!in_window(cursor, address) &&
	    (cursor->read_stack(cursor, address) || !in_window(cursor, address)))
		return OP_END_UNREADABLE;
	bytes = (const __u8 *)cursor->window.bytes + (address - cursor->window.address);
	if (cursor->abi.word_size == 8) {
		__builtin_memcpy(value, bytes, sizeof(*value));
	} else {
		__builtin_memcpy(&narrow, bytes, sizeof(narrow));
		*value = narrow;
	}
	return 0;
}

/* Most saved registers are never needed, so they are read only now. */
HOT int get(struct unwind_cursor *cursor, unsigned int reg, __u64 *value)
{
	if (cursor->in_stack & OP_UNWIND_BIT(reg))
		return load(cursor, cursor->regs[reg], value);
	*value = cursor->regs[reg];
	if (cursor->known & OP_UNWIND_BIT(reg))
		return 0;
	cursor->lacked_register = true;
	return OP_END_NO_RULE;
}

/*
 * Whether the frame that we leave may take no room. On PowerPC even one that has made a call may:
 * glibc calls the vdso so. Two in a row would have one return address.
 */
static inline bool may_be_empty(const struct unwind_cursor *cursor, const struct caller *caller,
				__u64 pc)
{
	return cursor->interrupted || (is_ppc(cursor) && caller->consumed && !cursor->by_chain &&
				       pc - 1 != cursor->address);
}

HOT int enter(struct unwind_cursor *cursor, const struct caller *caller, __u64 old_sp)
{
	__u64 pc = caller->pc & cursor->code_mask;

	/* PowerPC's start-up code jumps on with 0 in the link register. */
	if (!pc)
		return is_ppc(cursor) && !caller->interrupted ? OP_END_ROOT : OP_END_BAD_FRAME;
	if (caller->sp <= old_sp || !caller->consumed || caller->interrupted) {
		bool in_order = caller->sp > old_sp ||
				(caller->sp == old_sp && may_be_empty(cursor, caller, pc));

		if ((!in_order && !caller->may_descend) || !cursor->leaps_left)
			return OP_END_BAD_FRAME;
		cursor->leaps_left--;
	}
	cursor->regs[cursor->abi.sp] = caller->sp;
	cursor->interrupted = caller->interrupted;
	cursor->address = pc - !caller->interrupted;
	return 0;
}

/* chain.c */

enum chain_code {
	CHAIN_GENERATED,
	CHAIN_NATIVE,	/* undescribed, among functions that keep a frame pointer */
	CHAIN_SWITCHES, /* described as having a record, which may lead to another stack */
};

int unwind_by_chain(struct unwind_cursor *cursor, enum chain_code code);
int unwind_without_rule(struct unwind_cursor *cursor);
