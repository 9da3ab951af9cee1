// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks ahead from an interrupted x86 instruction. */
#include "unwind/x86.h"

#define CODE_SPACE (256 << 20) /* JIT compilers keep their code within one such range */

/* Taking a frame down suggests it, and so does a call, but for i386's that fetch the address. */
static bool suggests_frame(const struct x86_instruction *insn, int word_size)
{
	if (x86_is_call(insn))
		return insn->opcode != 0xe8 || word_size == 8;
	return x86_pops_fp(insn) || x86_sets_sp_from_fp(insn);
}

/* HotSpot stores the frame pointer into a finished frame, copies sp to it, and then adds to it. */
static __s32 distance_to_record(struct leaf_code *code)
{
	struct x86_instruction insn;

	return unwind_decode_x86(code, &insn) && x86_computes(&insn, X86_ADD, X86_BP)
		       ? insn.immediate
		       : 0;
}

/* Without that copy after it, the store is of code that saves every register. */
static bool stores_record(struct leaf_code *code, const struct x86_instruction *insn)
{
	struct x86_instruction after;
	__u64 next = code->next;
	bool copies;

	if (!x86_stores_fp(insn))
		return false;
	copies = unwind_decode_x86(code, &after) && x86_moves(&after, X86_BP, X86_SP);
	code->next = next;
	return copies;
}

static const struct leaf unsure = { LEAF_UNSURE, 0 };

/* What @insn shows of the frame, if the way to it has added @offset to the stack pointer. */
static struct leaf judge(struct leaf_code *code, const struct x86_instruction *insn, __s64 offset)
{
	int word_size = code->cursor->abi.word_size;

	if (suggests_frame(insn, word_size))
		return (struct leaf){ LEAF_FRAMED, 0 };
	if (x86_is_return(insn))
		return (struct leaf){ LEAF_RETURNING, offset };
	if (x86_pushes_fp(insn))
		return (struct leaf){ LEAF_BARE, offset };
	if (stores_record(code, insn))
		return (struct leaf){ LEAF_BARE, offset + insn->displacement + word_size };
	if (x86_moves(insn, X86_BP, X86_SP))
		return (struct leaf){ LEAF_PUSHED, offset + distance_to_record(code) };
	if (x86_computes(insn, X86_ADD, X86_BP))
		return (struct leaf){ LEAF_PUSHED, offset + insn->immediate };
	/* A jump through an indexed table stays in its function; one after a push is a call. */
	if (x86_is_indirect_jump(insn) && !insn->indexed && offset >= 0)
		return (struct leaf){ LEAF_LEAVING, offset };
	return unsure;
}

struct leaf unwind_leaf_x86(struct leaf_code *code)
{
	struct leaf leaf = unsure;
	__s64 offset = 0, branch_offset = 0;
	__u64 branch = 0; /* the last one forward that was not taken */

	for (int n = 0; n < LEAF_MAX_INSTRUCTIONS; n++) {
		struct x86_instruction insn;
		bool goes_on = unwind_decode_x86(code, &insn);
		bool jumps = x86_is_jump(&insn);
		__u64 target = code->next + (__u64)(__s64)insn.immediate;
		struct leaf sign = goes_on ? judge(code, &insn, offset) : unsure;

		if (sign.shape != LEAF_UNSURE && sign.offset >= 0)
			return sign;
		/* This path moves the return address, which another may leave where it is. */
		if (sign.shape != LEAF_UNSURE)
			leaf = sign;
		goes_on = goes_on && sign.shape == LEAF_UNSURE && !x86_is_indirect_jump(&insn) &&
			  !x86_sets(&insn, X86_BP) &&
			  x86_track_stack(&insn, code->cursor->abi.word_size, &offset);
		/* From a dead end, or from a jump that may close a loop, try the other way. */
		if (branch && (!goes_on || (jumps && insn.immediate < 0))) {
			code->next = branch;
			offset = branch_offset;
			branch = 0;
		} else if (!goes_on) {
			break;
		} else if (jumps) {
			code->next = target;
		} else if (x86_is_branch(&insn) && insn.immediate > 0) {
			branch = target;
			branch_offset = offset;
		}
	}
	return leaf;
}

bool unwind_follows_call(struct unwind_cursor *cursor, __u64 address)
{
	struct leaf_code code = { .cursor = cursor, .reads_left = LEAF_MAX_READS };
	struct x86_instruction insn;

	/* Small numbers are common on a stack, and a read that faults is slow. */
	if (address < 0x10000)
		return false;
	for (int size = 7; size >= 2 && !code.failed; size--) {
		code.next = address - size;
		if (unwind_decode_x86(&code, &insn) && code.next == address && x86_is_call(&insn))
			return true;
	}
	if (cursor->starved)
		return false;
	return code.failed == UNWIND_CODE_HIDDEN ||
	       (code.failed && address - cursor->address + CODE_SPACE < 2 * (__u64)CODE_SPACE);
}
