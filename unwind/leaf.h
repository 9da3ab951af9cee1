/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where code without call-frame information was interrupted, its frame may not be set up yet, be
 * gone already, or never exist; the chain would then skip its caller. The instructions ahead tell.
 */
#pragma once

#include "unwind/walker.h"

/* How far to look, which bounds the time that a sample takes. */
#define LEAF_MAX_INSTRUCTIONS 96
#define LEAF_MAX_READS 8

enum leaf_shape {
	LEAF_UNSURE,
	LEAF_FRAMED, /* it is past any prologue; on PowerPC, the chain is then right */
	LEAF_BARE, /* the frame pointer is the caller's; the return address is where a call puts it
		    */
	LEAF_RETURNING, /* x86: bare, as a return instruction proves */
	LEAF_PUSHED, /* x86: the frame record is complete, but the frame pointer is not yet on it */
	LEAF_LEAVING, /* x86: bare if a return address is there, since an indirect jump lies ahead
		       */
	LEAF_LINKED,  /* PowerPC: it has a frame, but the return address is in the link register */
	LEAF_POPPED,  /* PowerPC: it has none, but the return address is in the caller's frame */
};

struct leaf {
	enum leaf_shape shape;
	__s64 offset; /* x86: of the return address or the record, from the stack pointer */
};

/* Reads instructions ahead, a piece at a time. */
struct leaf_code {
	struct unwind_cursor *cursor;
	__u64 next; /* the address of the next byte */
	__u64 start;
	__u32 size, reads_left;
	int failed; /* as read_code() did. It stays set; every byte then reads as 0 */
	bool takes_doubtful, doubtful; /* otherwise such bytes count as hidden */
	__u8 bytes[128];
};

/* The code at which the cursor's frame goes on. */
static inline struct leaf_code unwind_code_ahead(struct unwind_cursor *cursor, __u32 reads)
{
	return (struct leaf_code){ .cursor = cursor,
				   .next = cursor->address + !cursor->interrupted,
				   .reads_left = reads };
}

__u8 unwind_code_byte(struct leaf_code *code);
__u32 unwind_code_word(struct leaf_code *code, bool big_endian);

struct leaf unwind_leaf_x86(struct leaf_code *code);
enum leaf_shape unwind_leaf_arm64(struct leaf_code *code);
enum leaf_shape unwind_leaf_ppc(struct leaf_code *code);

/* Whether an x86 call instruction could end at @address. Code that cannot be read may. */
bool unwind_follows_call(struct unwind_cursor *cursor, __u64 address);
