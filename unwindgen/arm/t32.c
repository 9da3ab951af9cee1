// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the Thumb-2 instruction set. A wide instruction has its first halfword on top. */
#include "unwindgen/arm/insn.h"

/* The wide forms of narrow instructions. */
#define WIDE_PUSH 0xe92d0000
#define WIDE_POP 0xe8bd0000
#define WIDE_STM 0xe8a00000
#define WIDE_LDM 0xe8b00000

enum {
	LOAD = 20,
	WRITE_BACK,
	UP = 23,
	BEFORE
};
enum {
	OP_ORR = 2,
	OP_ADD = 8,
	OP_SUB = 13
};

static u32 from_pc(u32 address, u32 offset)
{
	return address + 4 + offset + ARM_THUMB;
}

/* Shifts, and sums and moves of low registers. */
static void narrow_arithmetic(struct arm_insn *insn, u32 half)
{
	u32 op = arm_field(half, 13, 11), rd = arm_field(half, 10, 8), imm = half & 0xff;
	u32 small = arm_field(half, 8, 6);

	if (op == 3 && arm_flag(half, 10))
		arm_compute(insn, ARM_ADD, half & 7, arm_field(half, 5, 3),
			    arm_flag(half, 9) ? -small : small);
	else if (op <= 3)
		insn->writes = ARM_BIT(half & 7);
	else if (op <= 5)
		arm_compute(insn, op == 4 ? ARM_SET : ARM_COMPARE, rd, rd, imm);
	else
		arm_compute(insn, ARM_ADD, rd, rd, op == 6 ? imm : -imm);
}

static void narrow_registers(struct arm_insn *insn, u32 half)
{
	u32 rd = arm_flag(half, 7) << 3 | (half & 7), rm = arm_field(half, 6, 3);
	u32 op = arm_field(half, 9, 6);

	if (!arm_flag(half, 10)) {
		if (op != 8 && op != 10 && op != 11) /* tst, cmp, cmn */
			insn->writes = ARM_BIT(half & 7);
	} else if (op < 4) {
		arm_compute(insn, ARM_ADD_REG, rd, rd, 1);
		insn->rm = rm;
	} else if (op >= 14) {
		arm_control(insn, half & 7 ? ARM_INVALID : ARM_CALL, 0);
	} else if (op >= 8) {
		arm_compute(insn, ARM_ADD, op >= 12 ? ARM_PC : rd, rm, 0);
	}
}

static void narrow_miscellaneous(struct arm_insn *insn, u32 address, u32 half)
{
	u32 op = arm_field(half, 11, 8), words = half & 0x7f, list = half & 0xff;

	if (op == 0) {
		arm_compute(insn, ARM_ADD, ARM_SP, ARM_SP,
			    4 * (arm_flag(half, 7) ? -words : words));
	} else if ((op & 5) == 1) {
		arm_control(insn, ARM_BRANCH,
			    from_pc(address, arm_flag(half, 9) << 6 | arm_field(half, 7, 3) << 1));
		insn->condition = ARM_NONZERO;
	} else if (op == 2 || op == 10) {
		insn->writes = ARM_BIT(half & 7);
	} else if (op == 4 || op == 5) {
		arm_decode_multiple(insn, WIDE_PUSH | (op & 1) << ARM_LR | list);
	} else if (op == 12 || op == 13) {
		arm_decode_multiple(insn, WIDE_POP | (op & 1) << ARM_PC | list);
	} else if (op != 15) {
		insn->op = op == 14 ? ARM_TRAP : ARM_INVALID;
	} else if (half & 15) {
		arm_control(insn, ARM_IF_THEN, list);
	}
}

static void narrow_conditional(struct arm_insn *insn, u32 address, u32 half)
{
	u32 condition = arm_field(half, 11, 8);

	if (condition >= ARM_ALWAYS) {
		insn->op = condition == ARM_ALWAYS ? ARM_TRAP : ARM_SYSCALL;
		return;
	}
	arm_control(insn, ARM_BRANCH, from_pc(address, 2 * arm_extend(half & 0xff, 8)));
	insn->condition = condition;
}

static void decode_narrow(struct arm_insn *insn, u32 address, u32 half)
{
	u32 group = half >> 12, reg = arm_field(half, 10, 8), offset = 4 * (half & 0xff);
	bool load = arm_flag(half, 11);

	if (group <= 3) {
		narrow_arithmetic(insn, half);
	} else if (group == 4 && !load) {
		narrow_registers(insn, half);
	} else if (group == 4 || group == 9) {
		arm_access(insn, load, group == 4 ? ARM_PC : ARM_SP, offset, 4);
		arm_transfer(insn, reg);
	} else if (group == 6) {
		arm_access(insn, load, arm_field(half, 5, 3), 4 * arm_field(half, 10, 6), 4);
		arm_transfer(insn, half & 7);
	} else if (group <= 8) {
		if (load || arm_field(half, 15, 9) == 0x2b) /* ldrsb */
			insn->writes = ARM_BIT(half & 7);
	} else if (group == 10) {
		arm_compute(insn, ARM_ADD, reg, load ? ARM_SP : ARM_PC, offset);
	} else if (group == 11) {
		narrow_miscellaneous(insn, address, half);
	} else if (group == 12) {
		arm_decode_multiple(insn, (load ? WIDE_LDM : WIDE_STM) | reg << 16 | (half & 0xff));
	} else if (group == 13) {
		narrow_conditional(insn, address, half);
	} else {
		arm_control(insn, ARM_BRANCH, from_pc(address, 2 * arm_extend(half & 0x7ff, 11)));
	}
}

/* Accesses of pairs, exclusive accesses and table branches. */
static void wide_dual(struct arm_insn *insn, u32 word)
{
	u32 rn = arm_field(word, 19, 16), rt = arm_field(word, 15, 12),
	    rt2 = arm_field(word, 11, 8);
	u32 offset = 4 * (word & 0xff);

	if (arm_flag(word, BEFORE) || arm_flag(word, WRITE_BACK)) {
		arm_access(insn, arm_flag(word, LOAD), rn, arm_flag(word, UP) ? offset : -offset,
			   8);
		arm_transfer(insn, rt);
		arm_transfer(insn, rt2);
		if (arm_flag(word, WRITE_BACK))
			arm_write_back(insn, arm_flag(word, BEFORE));
	} else if ((word & 0xffffffe0) == 0xe8dff000) {
		arm_control(insn, ARM_TABLE_BRANCH, 1 + arm_flag(word, 4));
		insn->rm = word & 15;
	} else if (!arm_flag(word, UP)) {
		insn->writes = ARM_BIT(arm_flag(word, LOAD) ? rt : rt2);
	} else if (arm_flag(word, LOAD)) {
		insn->writes = ARM_BIT(rt) | (ARM_BIT(rt2) & ~ARM_BIT(ARM_PC));
	} else {
		insn->writes = ARM_BIT(word & 15) & ~ARM_BIT(ARM_PC);
	}
}

static void wide_single(struct arm_insn *insn, u32 word)
{
	u32 rn = arm_field(word, 19, 16), rt = arm_field(word, 15, 12);
	u32 width = ARM_BIT(arm_field(word, 22, 21)), far = word & 0xfff, near = word & 0xff;

	arm_access(insn, arm_flag(word, LOAD), rn, 0, width);
	if (rt != ARM_PC || width == 4) /* or else it only preloads */
		arm_transfer(insn, rt);
	if (arm_flag(word, UP) || rn == ARM_PC) {
		insn->imm = arm_flag(word, UP) ? far : -far;
	} else if (arm_flag(word, 11)) {
		insn->imm = arm_flag(word, 9) ? near : -near;
		if (arm_flag(word, 8))
			arm_write_back(insn, arm_flag(word, 10));
	} else {
		insn->rm = word & 15;
	}
	if (width == 8 || (insn->rm != ARM_NO_REG && arm_field(word, 10, 6)))
		insn->op = ARM_INVALID;
}

static u32 expand_immediate(u32 bits)
{
	static const u32 patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (bits >> 8 < ARRAY_SIZE(patterns))
		return (bits & 0xff) * patterns[bits >> 8];
	return arm_rotate(0x80 | (bits & 0x7f), bits >> 7);
}

static void wide_immediate(struct arm_insn *insn, u32 word)
{
	u32 op = arm_field(word, 24, 21), rn = arm_field(word, 19, 16), rd = arm_field(word, 11, 8);
	u32 bits = arm_flag(word, 26) << 11 | arm_field(word, 14, 12) << 8 | (word & 0xff);
	bool plain = arm_flag(word, 25);
	u32 imm = plain ? bits : expand_immediate(bits);

	if (rd == ARM_PC) {
		if (op == OP_SUB)
			arm_compute(insn, ARM_COMPARE, ARM_NO_REG, rn, imm);
	} else if (op == (plain ? 0 : OP_ADD)) {
		arm_compute(insn, ARM_ADD, rd, rn, imm);
	} else if (op == (plain ? 5 : OP_SUB)) {
		arm_compute(insn, ARM_ADD, rd, rn, -imm);
	} else if (plain && (op == 2 || op == 6)) {
		arm_compute(insn, op == 2 ? ARM_SET : ARM_SET_TOP, rd, rd, rn << 12 | imm);
	} else if (op == OP_ORR && rn == ARM_PC) {
		arm_compute(insn, ARM_SET, rd, ARM_NO_REG, imm);
	} else {
		insn->writes = ARM_BIT(rd);
	}
}

static void wide_registers(struct arm_insn *insn, u32 word)
{
	u32 op = arm_field(word, 24, 21), rn = arm_field(word, 19, 16), rd = arm_field(word, 11, 8);
	bool shifted = word & 0x70f0;

	if (rd == ARM_PC)
		return;
	if (!shifted && op == OP_ORR && rn == ARM_PC) {
		arm_compute(insn, ARM_ADD, rd, word & 15, 0);
	} else if (!shifted && (op == OP_ADD || op == OP_SUB)) {
		arm_compute(insn, ARM_ADD_REG, rd, rn, op == OP_ADD ? 1 : -1);
		insn->rm = word & 15;
	} else {
		insn->writes = ARM_BIT(rd);
	}
}

static void wide_control(struct arm_insn *insn, u32 address, u32 word)
{
	u32 sign = arm_flag(word, 26), j1 = arm_flag(word, 13), j2 = arm_flag(word, 11);
	u32 low = (word & 0x7ff) << 1, condition = arm_field(word, 25, 22);
	u32 far = sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 |
		  arm_field(word, 25, 16) << 12 | low;
	u32 near = sign << 20 | j2 << 19 | j1 << 18 | arm_field(word, 21, 16) << 12 | low;

	if (arm_flag(word, 12)) {
		arm_control(insn, arm_flag(word, 14) ? ARM_CALL : ARM_BRANCH,
			    from_pc(address, arm_extend(far, 25)));
	} else if (arm_flag(word, 14)) {
		arm_control(insn, word & 1 ? ARM_INVALID : ARM_CALL,
			    (address & ~3U) + 4 + arm_extend(far, 25));
	} else if (condition < ARM_ALWAYS) {
		arm_control(insn, ARM_BRANCH, from_pc(address, arm_extend(near, 21)));
		insn->condition = condition;
	} else if (sign) {
		insn->op = ARM_TRAP;
	} else if (arm_field(word, 22, 21) == 3) { /* mrs */
		insn->writes = ARM_BIT(arm_field(word, 11, 8));
	}
}

static void decode_wide(struct arm_insn *insn, u32 address, u32 word)
{
	u32 top = word >> 24, rd = ARM_BIT(arm_field(word, 11, 8));

	if (top <= 0xe9 && arm_flag(word, 22))
		wide_dual(insn, word);
	else if (top <= 0xe9 && arm_flag(word, UP) == arm_flag(word, BEFORE))
		insn->op = ARM_INVALID;
	else if (top <= 0xe9)
		arm_decode_multiple(insn, word);
	else if (top <= 0xeb)
		wide_registers(insn, word);
	else if (top >= 0xf0 && top <= 0xf7 && arm_flag(word, 15))
		wide_control(insn, address, word);
	else if (top >= 0xf0 && top <= 0xf7)
		wide_immediate(insn, word);
	else if (top == 0xf9 && !arm_flag(word, LOAD))
		arm_decode_vector_access(insn, word);
	else if (top == 0xf8 || top == 0xf9)
		wide_single(insn, word);
	else if (top == 0xfb && arm_flag(word, 23)) /* long multiplications, and divisions */
		insn->writes = (rd | ARM_BIT(arm_field(word, 15, 12))) & ~ARM_BIT(ARM_PC);
	else if (top == 0xfa || top == 0xfb)
		insn->writes = rd & ~ARM_BIT(ARM_PC);
	else if (top <= 0xee)
		arm_decode_coprocessor(insn, word);
}

void arm_decode_thumb(struct arm_insn *insn, u32 address, u32 word)
{
	u32 first = word & 0xffff;

	*insn = (struct arm_insn){ .size = first < 0xe800 ? 2 : 4,
				   .condition = ARM_ALWAYS,
				   .rn = ARM_NO_REG,
				   .rm = ARM_NO_REG };
	if (insn->size == 2)
		decode_narrow(insn, address, first);
	else
		decode_wide(insn, address, first << 16 | word >> 16);
	/* With an immediate, the pc is rounded down to a word. */
	if (insn->rn == ARM_PC && (insn->op == ARM_LOAD || insn->op == ARM_ADD))
		insn->imm -= address & 2;
}
