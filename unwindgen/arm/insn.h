/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Thumb-2 and ARM instructions, reduced to what they do to general registers and control flow. */
#pragma once

#include "libutil/base.h"

#define ARM_THUMB 1 /* set in the address of Thumb code */
#define ARM_BIT(reg) (1U << (reg))

enum {
	ARM_IP = 12,
	ARM_SP,
	ARM_LR,
	ARM_PC,
	ARM_NR_REGS,
	ARM_NO_REG = ARM_NR_REGS
};
enum {
	ARM_EQ,
	ARM_HI = 8,
	ARM_ALWAYS = 14,
	ARM_NONZERO /* cbz and cbnz, which test no flags */
};

/* An instruction that writes the pc is also a jump. */
enum arm_op {
	ARM_OTHER,
	ARM_INVALID,
	ARM_SET,	  /* rd = imm */
	ARM_SET_TOP,	  /* rd's upper half = imm */
	ARM_ADD,	  /* rd = rn + imm */
	ARM_ADD_REG,	  /* rd = rn + rm * imm */
	ARM_COMPARE,	  /* rn with imm */
	ARM_LOAD,	  /* regs[] from rn + imm, plus some multiple of rm if there is one */
	ARM_STORE,	  /* likewise */
	ARM_BRANCH,	  /* to imm */
	ARM_CALL,	  /* to imm, or through a register if that is 0 */
	ARM_TABLE_BRANCH, /* by entry rm of the table that follows, whose entries have imm bytes */
	ARM_IF_THEN,	  /* imm is the first condition and the mask */
	ARM_SYSCALL,
	ARM_TRAP,
};

struct arm_insn {
	enum arm_op op;
	u8 size, condition;
	u8 rd, rn, rm;
	u8 width;   /* of a load or store, in bytes */
	u8 nr_regs; /* that are loaded or stored whole */
	u8 regs[ARM_NR_REGS];
	u16 writes;    /* a bit for each register, but for rn's writeback */
	u32 imm;       /* all arithmetic wraps */
	u32 writeback; /* is added to rn */
};

/* @word is the four bytes at @address, read as little-endian. */
void arm_decode_thumb(struct arm_insn *insn, u32 address, u32 word);
void arm_decode_arm(struct arm_insn *insn, u32 address, u32 word);

/* The rest is for the two decoders. */

static inline u32 arm_field(u32 word, unsigned int high, unsigned int low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

static inline bool arm_flag(u32 word, unsigned int bit)
{
	return word >> bit & 1;
}

static inline u32 arm_extend(u32 value, unsigned int bits)
{
	return (value ^ ARM_BIT(bits - 1)) - ARM_BIT(bits - 1);
}

static inline u32 arm_rotate(u32 value, unsigned int right)
{
	return value >> right | value << (-right & 31);
}

static inline void arm_control(struct arm_insn *insn, enum arm_op op, u32 imm)
{
	insn->op = op;
	insn->imm = imm;
}

static inline void arm_compute(struct arm_insn *insn, enum arm_op op, u8 rd, u8 rn, u32 imm)
{
	arm_control(insn, op, imm);
	insn->rd = rd;
	insn->rn = rn;
	insn->writes = op == ARM_COMPARE ? 0 : ARM_BIT(rd);
}

static inline void arm_access(struct arm_insn *insn, bool load, u8 rn, u32 offset, u8 width)
{
	arm_control(insn, load ? ARM_LOAD : ARM_STORE, offset);
	insn->rn = rn;
	insn->width = width;
}

/* Adds a register to those that an access transfers. */
static inline void arm_transfer(struct arm_insn *insn, u8 reg)
{
	if (insn->width >= 4)
		insn->regs[insn->nr_regs++] = reg;
	if (insn->op == ARM_LOAD)
		insn->writes |= ARM_BIT(reg);
}

/* Turns an access at an offset into one that also moves its base, @before or after. */
static inline void arm_write_back(struct arm_insn *insn, bool before)
{
	insn->writeback = insn->imm;
	if (!before)
		insn->imm = 0;
}

/* These have the same bits in both instruction sets. */
void arm_decode_multiple(struct arm_insn *insn, u32 word);
void arm_decode_coprocessor(struct arm_insn *insn, u32 word);
void arm_decode_vector_access(struct arm_insn *insn, u32 word);
