// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads .ARM.exidx and .ARM.extab. Their opcodes undo a finished prologue, so they are sure to be
 * right only at a call.
 */
#include "unwindgen/arm/state.h"

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT 31 /* the bit that is set where no routine's address comes first */
#define FINISH 0xb0
#define MAX_OPCODES 32

/* Offsets count from @base, as it is in the function's body. */
struct unwinding {
	u8 base;
	u32 popped; /* a bit for each of slots[] */
	s64 top, slots[ARM_NR_REGS];
};

/* Opcodes that only skip other registers: @bytes, and @unit more for each 1 in the @count bits. */
static const struct skip {
	u8 mask, opcode;
	bool has_operand;
	u8 count, bytes, unit;
} skips[] = {
	{ 0xc0, 0x00, false, 0x3f, 4, 4 },  /* locals */
	{ 0xff, 0xb3, true, 0x0f, 12, 8 },  /* fstmx */
	{ 0xf8, 0xb8, false, 0x07, 12, 8 }, /* fstmx from d8 */
	{ 0xfe, 0xc8, true, 0x0f, 8, 8 },   /* vpush */
	{ 0xf8, 0xd0, false, 0x07, 8, 8 },  /* vpush from d8 */
};

static u32 relative(u32 place, u32 word)
{
	return place + arm_extend(word & INT32_MAX, 31);
}

/* The second word of the entry for @address, and that word's own address. */
static u32 find_entry(const struct elf_file *file, const GElf_Phdr *index, u32 address, u32 *place)
{
	u64 low = 0, high = index->p_filesz / ENTRY_SIZE;
	u32 word = CANNOT_UNWIND;

	while (low < high) {
		u64 middle = low + (high - low) / 2, at = middle * ENTRY_SIZE;
		struct cursor entry = elf_bytes(file, index->p_offset + at, ENTRY_SIZE);
		u32 start = relative(index->p_vaddr + at, cursor_uint(&entry, 4));

		if (entry.failed)
			return CANNOT_UNWIND;
		if (start > address) {
			high = middle;
			continue;
		}
		low = middle + 1;
		word = cursor_uint(&entry, 4);
		*place = index->p_vaddr + at + 4;
	}
	return word;
}

/* Returns their number, or 0. GCC's and LLVM's routines all lay them out in the same way. */
static size_t read_opcodes(const struct elf_file *file, u32 place, u32 word, u8 *opcodes)
{
	struct cursor table = { .failed = true };
	size_t count = 0, first = 3, words = 0;
	bool compact = true;

	if (!arm_flag(word, COMPACT)) {
		table = elf_bytes_at(file, relative(place, word));
		word = cursor_uint(&table, 4);
		compact = arm_flag(word, COMPACT);
	}
	if (!compact) {
		word = cursor_uint(&table, 4);
		words = word >> 24;
	} else if (arm_field(word, 30, 24)) {
		words = arm_field(word, 30, 24) <= 2 ? arm_field(word, 23, 16) : MAX_OPCODES;
		first = 2;
	}
	if (first + 4 * words > MAX_OPCODES || cursor_left(&table) < 4 * words ||
	    (!compact && table.failed))
		return 0;
	for (size_t left = first; left || words; left--) {
		if (!left) {
			word = cursor_uint(&table, 4);
			left = 4;
			words--;
		}
		opcodes[count++] = word >> 8 * (left - 1);
	}
	return count;
}

/* Only a signal frame restores sp or the pc, and those are known by their code. */
static bool pop(struct unwinding *frame, u32 list)
{
	for (u32 left = list; left; left &= left - 1) {
		frame->slots[__builtin_ctz(left)] = frame->top;
		frame->top += 4;
	}
	frame->popped |= list;
	return list && !(list & (ARM_BIT(ARM_SP) | ARM_BIT(ARM_PC)));
}

static bool run_opcode(struct unwinding *frame, u8 opcode, struct cursor *rest)
{
	u64 words;

	for (const struct skip *skip = skips; skip < skips + ARRAY_SIZE(skips); skip++) {
		if ((opcode & skip->mask) == skip->opcode) {
			u8 count = skip->has_operand ? cursor_uint(rest, 1) : opcode;

			frame->top += skip->bytes + skip->unit * (count & skip->count);
			return true;
		}
	}
	switch (opcode) {
	case 0x40 ... 0x7f:
		frame->top -= 4 + 4 * (opcode & 0x3f);
		return true;
	case 0x80 ... 0x8f:
		return pop(frame, (opcode & 15) << 12 | cursor_uint(rest, 1) << 4);
	case 0x94 ... 0x9b:
		frame->base = opcode & 15;
		frame->top = 0;
		return !frame->popped;
	case 0xa0 ... 0xaf:
		return pop(frame, (ARM_BIT((opcode & 7) + 1) - 1) << 4 | arm_flag(opcode, 3)
										 << ARM_LR);
	case 0xb1:
		opcode = cursor_uint(rest, 1);
		return opcode <= 15 && pop(frame, opcode);
	case 0xb2:
		words = cursor_uleb(rest);
		frame->top += 0x204 + 4 * (s64)MIN(words, ARM_MAX_FRAME);
		return true;
	default:
		return false;
	}
}

bool arm_state_from_exidx(struct arm_state *state, const struct elf_file *file,
			  const GElf_Phdr *index, u32 address)
{
	struct unwinding frame = { .base = ARM_SP };
	u32 place = 0, word = find_entry(file, index, address, &place);
	u8 bytes[MAX_OPCODES], opcode;
	struct cursor opcodes = cursor_over(
		bytes, word == CANNOT_UNWIND ? 0 : read_opcodes(file, place, word, bytes));

	while (cursor_left(&opcodes) && (opcode = cursor_uint(&opcodes, 1)) != FINISH)
		if (!run_opcode(&frame, opcode, &opcodes) || llabs(frame.top) >= ARM_MAX_FRAME)
			return false;
	if (opcodes.failed || !(frame.popped & ARM_BIT(ARM_LR)))
		return false;
	*state = arm_entry_state();
	state->values[ARM_SP] = ARM_UNKNOWN;
	for (u32 left = frame.popped & (ARM_PRESERVED | ARM_BIT(ARM_LR)); left; left &= left - 1) {
		int reg = __builtin_ctz(left);

		if (frame.slots[reg] >= frame.top)
			return false;
		state->slots[reg] = frame.slots[reg] - frame.top;
		state->values[reg] = ARM_UNKNOWN;
	}
	state->values[frame.base] = -frame.top;
	return true;
}
