// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the ARM instruction set. */
#include "unwindgen/arm/insn.h"

/* Bits of loads and stores. */
enum {
	LOAD = 20,
	WRITE_BACK,
	BYTE,
	UP,
	BEFORE
};

enum {
	OP_SUB = 2,
	OP_ADD = 4,
	OP_TST = 8,
	OP_CMP = 10,
	OP_CMN,
	OP_MOV = 13
};

static u32 signed_offset(u32 word, u32 offset)
{
	return arm_flag(word, UP) ? offset : -offset;
}

void arm_decode_multiple(struct arm_insn *insn, u32 word)
{
	u32 width = 4 * __builtin_popcount(word & 0xffff);
	u32 lowest = arm_flag(word, UP) ? 0 : -width;

	if (arm_flag(word, UP) == arm_flag(word, BEFORE))
		lowest += 4;
	arm_access(insn, arm_flag(word, LOAD), arm_field(word, 19, 16), lowest, width);
	for (u32 list = word & 0xffff; list; list &= list - 1)
		arm_transfer(insn, __builtin_ctz(list));
	if (arm_flag(word, WRITE_BACK))
		insn->writeback = signed_offset(word, width);
	if (!width || insn->rn == ARM_PC)
		insn->op = ARM_INVALID;
}

void arm_decode_coprocessor(struct arm_insn *insn, u32 word)
{
	u32 rn = arm_field(word, 19, 16), rt = arm_field(word, 15, 12);
	bool load = arm_flag(word, LOAD);

	if (arm_flag(word, 25)) {
		/* A move to the pc sets the flags instead. */
		if (load && arm_flag(word, 4) && rt != ARM_PC)
			insn->writes = ARM_BIT(rt);
	} else if (arm_field(word, 24, 21) == 2) {
		insn->writes = load ? ARM_BIT(rt) | ARM_BIT(rn) : 0;
	} else {
		arm_access(insn, load, rn, signed_offset(word, 4 * (word & 0xff)),
			   arm_flag(word, 8) ? 8 : 4);
		if (arm_flag(word, WRITE_BACK))
			arm_write_back(insn, arm_flag(word, BEFORE));
	}
}

void arm_decode_vector_access(struct arm_insn *insn, u32 word)
{
	if (arm_field(word, 3, 0) != ARM_PC)
		insn->writes = ARM_BIT(arm_field(word, 19, 16));
}

static void decode_access(struct arm_insn *insn, u32 word, bool load, u32 offset, u8 width,
			  bool by_register)
{
	u32 rn = arm_field(word, 19, 16), rt = arm_field(word, 15, 12);

	arm_access(insn, load, rn, by_register ? 0 : signed_offset(word, offset), width);
	arm_transfer(insn, rt);
	if (width == 8)
		arm_transfer(insn, rt | 1);
	if (by_register)
		insn->rm = arm_field(word, 3, 0);
	if (arm_flag(word, BEFORE) && !arm_flag(word, WRITE_BACK))
		return;
	arm_write_back(insn, arm_flag(word, BEFORE));
	if (by_register)
		insn->writes |= ARM_BIT(rn);
}

/* Multiplications, exclusive accesses, and accesses of halfwords, signed bytes and pairs. */
static void decode_extra(struct arm_insn *insn, u32 word)
{
	u32 high = ARM_BIT(arm_field(word, 19, 16)), low = ARM_BIT(arm_field(word, 15, 12));
	u32 kind = arm_field(word, 6, 5), offset = arm_field(word, 11, 8) << 4 | (word & 15);
	bool pair = kind >= 2 && !arm_flag(word, LOAD);

	if (kind)
		decode_access(insn, word, pair ? kind == 2 : arm_flag(word, LOAD), offset,
			      pair ? 8 : 2, !arm_flag(word, BYTE));
	else if (arm_flag(word, 24))
		insn->writes = arm_field(word, 23, 20) == 0xb ? low | low << 1 : low;
	else
		insn->writes =
			arm_flag(word, 23) || arm_field(word, 23, 20) == 4 ? high | low : high;
}

static void decode_miscellaneous(struct arm_insn *insn, u32 word)
{
	u32 high = ARM_BIT(arm_field(word, 19, 16)), low = ARM_BIT(arm_field(word, 15, 12));

	if ((word & 0x0ffffff0) == 0x012fff10)
		arm_compute(insn, ARM_ADD, ARM_PC, word & 15, 0);
	else if ((word & 0x0ffffff0) == 0x012fff30)
		arm_control(insn, ARM_CALL, 0);
	else if (arm_field(word, 7, 4) == 7)
		insn->op = ARM_TRAP;
	else if (arm_flag(word, 7))
		insn->writes = arm_field(word, 22, 21) == 2 ? high | low : high;
	else
		insn->writes = low & ~ARM_BIT(ARM_PC);
}

static void decode_immediate(struct arm_insn *insn, u32 word)
{
	u32 op = arm_field(word, 24, 21), rn = arm_field(word, 19, 16),
	    rd = arm_field(word, 15, 12);
	u32 imm = arm_rotate(word & 0xff, 2 * arm_field(word, 11, 8));

	if (op == OP_ADD || op == OP_SUB)
		arm_compute(insn, ARM_ADD, rd, rn, op == OP_ADD ? imm : -imm);
	else if (op == OP_MOV)
		arm_compute(insn, ARM_SET, rd, ARM_NO_REG, imm);
	else if (op < OP_TST || op > OP_CMN)
		insn->writes = ARM_BIT(rd);
	else if (!arm_flag(word, 20) && !(op & 1))
		arm_compute(insn, op == OP_TST ? ARM_SET : ARM_SET_TOP, rd, rd,
			    rn << 12 | (word & 0xfff));
	else if (op == OP_CMP)
		arm_compute(insn, ARM_COMPARE, ARM_NO_REG, rn, imm);
}

static void decode_register(struct arm_insn *insn, u32 word)
{
	u32 op = arm_field(word, 24, 21), rn = arm_field(word, 19, 16),
	    rd = arm_field(word, 15, 12);
	u32 scale = ARM_BIT(arm_field(word, 11, 7));

	if ((word & 0x90) == 0x90) {
		decode_extra(insn, word);
	} else if (op >= OP_TST && op <= OP_CMN) {
		if (!arm_flag(word, 20))
			decode_miscellaneous(insn, word);
	} else if (op == OP_MOV && !arm_field(word, 11, 4)) {
		arm_compute(insn, ARM_ADD, rd, word & 15, 0);
	} else if ((op == OP_ADD || op == OP_SUB) && !arm_field(word, 6, 4)) {
		arm_compute(insn, ARM_ADD_REG, rd, rn, op == OP_ADD ? scale : -scale);
		insn->rm = word & 15;
	} else {
		insn->writes = ARM_BIT(rd);
	}
}

static void decode_media(struct arm_insn *insn, u32 word)
{
	u32 high = ARM_BIT(arm_field(word, 19, 16)), low = ARM_BIT(arm_field(word, 15, 12));
	u32 op = arm_field(word, 24, 20);

	if (op == 0x1f && arm_field(word, 7, 5) == 7)
		insn->op = ARM_TRAP;
	else if (op == 0x14)
		insn->writes = high | low;
	else
		insn->writes = op >= 0x10 && op <= 0x18 ? high : low;
}

static u32 branch_target(u32 address, u32 word)
{
	return address + 8 + 4 * arm_extend(word & 0xffffff, 24);
}

static void decode_unconditional(struct arm_insn *insn, u32 address, u32 word)
{
	u32 group = arm_field(word, 27, 25);

	if (group == 5)
		arm_control(insn, ARM_CALL,
			    branch_target(address, word) + 2 * arm_flag(word, 24) + ARM_THUMB);
	else if ((word & 0x0f100000) == 0x04000000)
		arm_decode_vector_access(insn, word);
	else if (group == 0 || group == 4)
		insn->op = ARM_INVALID;
}

void arm_decode_arm(struct arm_insn *insn, u32 address, u32 word)
{
	u32 group = arm_field(word, 27, 25), condition = word >> 28;

	*insn = (struct arm_insn){ .size = 4,
				   .condition = MIN(condition, ARM_ALWAYS),
				   .rn = ARM_NO_REG,
				   .rm = ARM_NO_REG };
	if (condition > ARM_ALWAYS)
		decode_unconditional(insn, address, word);
	else if (group == 0)
		decode_register(insn, word);
	else if (group == 1)
		decode_immediate(insn, word);
	else if (group == 3 && arm_flag(word, 4))
		decode_media(insn, word);
	else if (group <= 3)
		decode_access(insn, word, arm_flag(word, LOAD), word & 0xfff,
			      arm_flag(word, BYTE) ? 1 : 4, group == 3);
	else if (group == 4)
		arm_decode_multiple(insn, word);
	else if (group == 5)
		arm_control(insn, arm_flag(word, 24) ? ARM_CALL : ARM_BRANCH,
			    branch_target(address, word));
	else if (arm_field(word, 27, 24) == 15)
		insn->op = ARM_SYSCALL;
	else
		arm_decode_coprocessor(insn, word);
}
