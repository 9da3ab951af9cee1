/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86 instructions, as far as they bear on a frame. */
#pragma once

#include "unwind/leaf.h"

/* As instructions number them. */
#define X86_SP 4
#define X86_BP 5

#define X86_REX_B 1
#define X86_REX_R 4
#define X86_REX_W 8

struct x86_instruction {
	__u16 opcode; /* above 0xff outside the one-byte map */
	__u8 rex;
	__u8 operation; /* ModRM's reg field, without REX */
	__s8 reg, rm;	/* register operands, or -1 */
	__s8 base;	/* of a memory operand, or -1 */
	bool indexed;
	__s32 displacement, immediate;
};

/* False if it cannot be read, or is one that no search goes past. */
bool unwind_decode_x86(struct leaf_code *code, struct x86_instruction *insn);

static inline bool x86_moves(const struct x86_instruction *insn, int to, int from)
{
	return (insn->opcode == 0x89 && insn->rm == to && insn->reg == from) ||
	       (insn->opcode == 0x8b && insn->reg == to && insn->rm == from);
}

/* Whether it applies the arithmetic @operation and an immediate to @reg. */
static inline bool x86_computes(const struct x86_instruction *insn, int operation, int reg)
{
	return (insn->opcode == 0x81 || insn->opcode == 0x83) && insn->operation == operation &&
	       insn->rm == reg;
}

#define X86_ADD 0
#define X86_AND 4
#define X86_SUB 5

static inline bool x86_is(const struct x86_instruction *insn, __u8 opcode, int operation)
{
	return insn->opcode == opcode && insn->operation == operation;
}

/* Knows the ways in which compilers write the two pointers: add, sub, and, mov and lea. */
static inline bool x86_sets(const struct x86_instruction *insn, int reg)
{
	__u16 opcode = insn->opcode;

	if (opcode == 0x01 || opcode == 0x29 || opcode == 0x89)
		return insn->rm == reg;
	if (opcode == 0x03 || opcode == 0x2b || opcode == 0x8b || opcode == 0x8d)
		return insn->reg == reg;
	return x86_computes(insn, X86_AND, reg);
}

static inline bool x86_is_call(const struct x86_instruction *insn)
{
	return insn->opcode == 0xe8 || x86_is(insn, 0xff, 2);
}

static inline bool x86_is_return(const struct x86_instruction *insn)
{
	return insn->opcode == 0xc2 || insn->opcode == 0xc3;
}

static inline bool x86_is_jump(const struct x86_instruction *insn)
{
	return insn->opcode == 0xe9 || insn->opcode == 0xeb;
}

static inline bool x86_is_indirect_jump(const struct x86_instruction *insn)
{
	return x86_is(insn, 0xff, 4);
}

static inline bool x86_is_branch(const struct x86_instruction *insn)
{
	return insn->opcode >> 4 == 0x7 || insn->opcode >> 4 == 0x18;
}

static inline bool x86_pushes_fp(const struct x86_instruction *insn)
{
	return insn->opcode == 0x50 + X86_BP && !(insn->rex & X86_REX_B);
}

static inline bool x86_stores_fp(const struct x86_instruction *insn)
{
	return insn->opcode == 0x89 && insn->reg == X86_BP && insn->base == X86_SP &&
	       !insn->indexed;
}

static inline bool x86_pops_fp(const struct x86_instruction *insn)
{
	return insn->opcode == 0x58 + X86_BP && !(insn->rex & X86_REX_B);
}

static inline bool x86_sets_sp_from_fp(const struct x86_instruction *insn)
{
	return insn->opcode == 0xc9 || x86_moves(insn, X86_SP, X86_BP) ||
	       ((insn->opcode == 0x8d || insn->opcode == 0x8b) && insn->reg == X86_SP &&
		insn->base == X86_BP);
}

/* Adds what the instruction adds to the stack pointer. False if that is not known. */
static inline bool x86_track_stack(const struct x86_instruction *insn, int word_size, __s64 *offset)
{
	__u16 opcode = insn->opcode;

	if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    x86_is(insn, 0xff, 6))
		*offset -= word_size;
	else if (opcode >> 3 == 0x58 >> 3 || opcode == 0x8f || opcode == 0x9d)
		*offset += word_size;
	else if (x86_computes(insn, X86_ADD, X86_SP))
		*offset += insn->immediate;
	else if (x86_computes(insn, X86_SUB, X86_SP))
		*offset -= insn->immediate;
	else if (opcode == 0x8d && insn->reg == X86_SP && insn->base == X86_SP && !insn->indexed)
		*offset += insn->displacement;
	else
		return !x86_sets(insn, X86_SP);
	return true;
}
