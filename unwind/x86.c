// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the length and the operands of an x86 instruction. */
#include "unwind/x86.h"

/*
 * What follows each opcode: '.' nothing, 'b' a byte, 'z' a word of the operand size, 'v' the same
 * up to 64 bits, 'm' a ModRM operand, 'B' and 'Z' that and then 'b' or 'z', 'g' that and, for
 * test, an immediate. 'p' is a prefix, 'e' leads to another map, and 'x' ends the search.
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxemmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
				     "................................"
				     "xxemppppzZbBxxxxbbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm..........x....."
				     "xxxx....bz......bbbbbbbbvvvvvvvv"
				     "BB..eeBZx.xxxxxxmmmmxxx.mmmmmmmm"
				     "bbbbxxxxzzxbxxxxpxppx.gg......mm";
static const char two_byte_forms[] = "xmxxx.xxxxxxxmxxmmmmmmmmmmmmmmmm"
				     "xxxxxxxxmmmmmmmmx.xxxxxxexexxxxx"
				     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
				     "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm"
				     "xx.mBmxxxxxmBmmmmmmmmmmmmxBmmmmm"
				     "mmBmBBBm........mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";

static __s32 read_signed(struct leaf_code *code, int size)
{
	__u32 value = 0;

	for (int i = 0; i < size; i++)
		value |= (__u32)unwind_code_byte(code) << 8 * i;
	return size == 1 ? (__s8)value : (__s32)value;
}

static void read_operands(struct leaf_code *code, struct x86_instruction *insn)
{
	__u8 modrm = unwind_code_byte(code);
	int mode = modrm >> 6, rm = modrm & 7;

	insn->operation = modrm >> 3 & 7;
	insn->reg = insn->operation + (insn->rex & X86_REX_R ? 8 : 0);
	if (mode == 3) {
		insn->rm = rm + (insn->rex & X86_REX_B ? 8 : 0);
		return;
	}
	if (rm == X86_SP) {
		__u8 sib = unwind_code_byte(code);

		rm = sib & 7;
		insn->indexed = (sib >> 3 & 7) != X86_SP;
	}
	if (mode || rm != X86_BP)
		insn->base = rm + (insn->rex & X86_REX_B ? 8 : 0);
	if (mode || rm == X86_BP)
		insn->displacement = read_signed(code, mode == 1 ? 1 : 4);
}

/* Reads the opcode behind 0x0f or a vector prefix, and returns its form. */
static char read_escape(struct leaf_code *code, struct x86_instruction *insn)
{
	__u8 escape = insn->opcode, opcode = unwind_code_byte(code);
	int map = escape == 0xc4 || escape == 0x62 ? opcode & 7 : 1;

	if (escape == 0x0f && two_byte_forms[opcode] == 'e')
		map = opcode == 0x38 ? 2 : 3;
	if (escape == 0xc4 || escape == 0x62)
		code->next += escape == 0x62 ? 2 : 1;
	if (escape != 0x0f || map != 1)
		opcode = unwind_code_byte(code);
	insn->opcode = 0x100 | opcode;
	if (map == 1)
		return two_byte_forms[opcode];
	return map == 3 ? 'B' : 'm';
}

bool unwind_decode_x86(struct leaf_code *code, struct x86_instruction *insn)
{
	bool wide = code->cursor->abi.word_size == 8;
	int operand_size = 4, prefixes_left = 15; /* no instruction is longer */
	char form;

	*insn = (struct x86_instruction){ .reg = -1, .rm = -1, .base = -1 };
	do {
		insn->opcode = unwind_code_byte(code);
		if (wide && insn->opcode >> 4 == 4) {
			insn->rex = insn->opcode;
			insn->opcode = unwind_code_byte(code);
		}
		if (insn->opcode == 0x66)
			operand_size = 2;
		form = one_byte_forms[insn->opcode];
	} while (form == 'p' && --prefixes_left);
	if (form == 'e')
		form = read_escape(code, insn);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		read_operands(code, insn);
	if (form == 'g' && !insn->operation)
		form = insn->opcode & 1 ? 'z' : 'b';
	if (form == 'b' || form == 'B')
		insn->immediate = read_signed(code, 1);
	if (form == 'z' || form == 'Z' || form == 'v')
		insn->immediate = read_signed(code, insn->rex & X86_REX_W ? 4 : operand_size);
	if (form == 'v' && insn->rex & X86_REX_W)
		code->next += 4;
	return !code->failed && form != 'x' && form != 'e' && form != 'p';
}
