// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks ahead from an interrupted instruction, on the machines that have a link register. */
#include "unwind/leaf.h"

#define SMALLEST_PAGE 4096

static int read_piece(struct leaf_code *code)
{
	struct unwind_cursor *cursor = code->cursor;
	__u32 size = SMALLEST_PAGE - code->next % SMALLEST_PAGE;
	int ret;

	if (!code->reads_left || !cursor->read_code)
		return -1;
	code->reads_left--;
	code->start = code->next;
	code->size = size < sizeof(code->bytes) ? size : sizeof(code->bytes);
	ret = cursor->read_code(cursor, code->start, code->bytes, code->size);
	if (ret != UNWIND_CODE_DOUBTFUL)
		return ret;
	code->doubtful = true;
	return code->takes_doubtful ? 0 : UNWIND_CODE_HIDDEN;
}

__u8 unwind_code_byte(struct leaf_code *code)
{
	if (!code->failed && code->next - code->start >= code->size)
		code->failed = read_piece(code);
	return code->failed ? 0 : code->bytes[code->next++ - code->start];
}

__u32 unwind_code_word(struct leaf_code *code, bool big_endian)
{
	__u32 word = 0;

	for (int i = 0; i < 4; i++)
		word |= (__u32)unwind_code_byte(code) << (big_endian ? 24 - 8 * i : 8 * i);
	return word;
}

/* Follows the branch just read, whose distance in bytes is a signed number of @bits bits. */
static void branch(struct leaf_code *code, __u32 distance, int bits)
{
	code->next += (__u64)(__s64)((__s32)(distance << (32 - bits)) >> (32 - bits)) - 4;
}

enum leaf_shape unwind_leaf_arm64(struct leaf_code *code)
{
	static const struct {
		__u32 mask, value;
		enum leaf_shape shape;
	} signs[] = {
		{ 0xfe407c1f, 0xa800781d, LEAF_BARE },	 /* stp x29, x30, ... */
		{ 0xffc003ff, 0x910003fd, LEAF_BARE },	 /* add x29, sp, #n */
		{ 0xfffff01f, 0xd65f001f, LEAF_BARE },	 /* retaa, retab */
		{ 0xffffffff, 0xd65f03c0, LEAF_BARE },	 /* ret */
		{ 0xfe407c1f, 0xa840781d, LEAF_FRAMED }, /* ldp x29, x30, ... */
		{ 0xfc000000, 0x94000000, LEAF_FRAMED }, /* bl */
		{ 0xfeff0000, 0xd63f0000, LEAF_FRAMED }, /* blr and its authenticating forms */
		{ 0xfe000000, 0xd6000000, LEAF_UNSURE }, /* other branches to a register */
		{ 0xff000000, 0xd4000000, LEAF_UNSURE }, /* traps */
		{ 0xffff0000, 0x00000000, LEAF_UNSURE }, /* no instruction */
		{ 0xff00001f, 0xf900001e, LEAF_UNSURE }, /* x30 is saved or restored alone */
		{ 0xff00001f, 0xf800001e, LEAF_UNSURE },
		{ 0xfe00001f, 0xa800001e, LEAF_UNSURE }, /* or in a pair with another */
		{ 0xfe007c00, 0xa8007800, LEAF_UNSURE },
		{ 0xffe0ffff, 0xaa0003fe, LEAF_UNSURE }, /* mov x30, ... */
	};

	for (int n = 0; n < LEAF_MAX_INSTRUCTIONS; n++) {
		__u32 word = unwind_code_word(code, false);

		for (size_t i = 0; i < sizeof(signs) / sizeof(signs[0]); i++)
			if ((word & signs[i].mask) == signs[i].value)
				return signs[i].shape;
		if (word >> 26 == 0x05) /* b */
			branch(code, word << 2, 28);
	}
	return LEAF_UNSURE;
}

/* What the instructions up to the next call or return do. */
enum ppc_deed {
	PPC_PUSHES = 1,
	PPC_POPS = 2,
	PPC_READS_LINK = 4,
	PPC_STORES_R0 = 8,
	PPC_SETS_LINK = 16,
	PPC_CALLS = 32,
	PPC_RETURNS = 64,
	PPC_STRAYS = 128,
};

static unsigned int ppc_deed(__u32 word)
{
	static const struct {
		__u32 mask, value;
		enum ppc_deed deed;
	} signs[] = {
		{ 0xffff0003, 0xf8210001, PPC_PUSHES },	    /* stdu r1, n(r1) */
		{ 0xffff0000, 0x94210000, PPC_PUSHES },	    /* stwu r1, n(r1) */
		{ 0xffff07ff, 0x7c21016a, PPC_PUSHES },	    /* stdux */
		{ 0xffff07ff, 0x7c21016e, PPC_PUSHES },	    /* stwux */
		{ 0xffff8000, 0x38218000, PPC_STRAYS },	    /* addi r1, r1, -n */
		{ 0xffe00000, 0x38200000, PPC_POPS },	    /* addi r1, ... */
		{ 0xffff0003, 0xe8210000, PPC_POPS },	    /* ld r1, n(r1) */
		{ 0xffff0000, 0x80210000, PPC_POPS },	    /* lwz r1, n(r1) */
		{ 0xfc1f07ff, 0x7c010378, PPC_POPS },	    /* mr r1, ... */
		{ 0xffffffff, 0x7c0802a6, PPC_READS_LINK }, /* mflr r0 */
		{ 0xfc1fffff, 0x7c0802a6, PPC_STRAYS },	    /* mflr, for the program counter */
		{ 0xfc1fffff, 0x7c0803a6, PPC_SETS_LINK },  /* mtlr */
		{ 0xffff0003, 0xf8010000, PPC_STORES_R0 },  /* std r0, n(r1) */
		{ 0xffff0000, 0x90010000, PPC_STORES_R0 },  /* stw r0, n(r1) */
		{ 0xfc000001, 0x48000001, PPC_CALLS },	    /* bl */
		{ 0xfc000001, 0x40000001, PPC_CALLS },	    /* bcl */
		{ 0xfc0003df, 0x4c000001, PPC_CALLS },	    /* bctrl, blrl */
		{ 0xffffffff, 0x4e800020, PPC_RETURNS },    /* blr */
		{ 0xffffffff, 0x4e800420, PPC_STRAYS },	    /* bctr */
		{ 0xfc000000, 0x00000000, PPC_STRAYS },	    /* no instruction */
	};

	for (size_t i = 0; i < sizeof(signs) / sizeof(signs[0]); i++)
		if ((word & signs[i].mask) == signs[i].value)
			return signs[i].deed;
	return 0;
}

enum leaf_shape unwind_leaf_ppc(struct leaf_code *code)
{
	unsigned int deeds = 0;

	for (int n = 0; n < LEAF_MAX_INSTRUCTIONS && !(deeds & PPC_STRAYS); n++) {
		__u32 word = unwind_code_word(code, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

		deeds |= ppc_deed(word);
		if (deeds & PPC_PUSHES && !(deeds & (PPC_POPS | PPC_SETS_LINK)))
			return LEAF_BARE;
		if (deeds & PPC_RETURNS && deeds & PPC_SETS_LINK && !(deeds & PPC_READS_LINK))
			return deeds & PPC_POPS ? LEAF_FRAMED : LEAF_POPPED;
		if (deeds & PPC_RETURNS)
			return deeds & PPC_POPS ? LEAF_LINKED : LEAF_BARE;
		if (deeds & PPC_CALLS && deeds & PPC_READS_LINK)
			return LEAF_LINKED;
		/* r0 may be the return address, on its way from the link register to the stack. */
		if (deeds & PPC_CALLS)
			return deeds == PPC_CALLS ? LEAF_FRAMED : LEAF_UNSURE;
		if ((word & 0xfc000003) == 0x48000000) /* b */
			branch(code, word, 26);
	}
	return LEAF_UNSURE;
}
