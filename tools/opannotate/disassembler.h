/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions of one function as text, with the targets of branches named. */
#pragma once

#include "libquery/profile.h"

struct disassembly_style {
	char *options; /* for libopcodes, as objdump's -M takes them; or NULL */
	bool raw_bytes, line_numbers;
};

/* Adds what a value of --objdump-params asks for, or dies. */
void disassembly_style_add(struct disassembly_style *style, const char *params);

struct instruction {
	u64 offset, vma;
	const u8 *bytes;
	size_t size;
	const char *text; /* raw, with tabs; lasts until the next instruction */
};

struct disassembler;

/* NULL if the function cannot be disassembled; @why is then a clause. */
struct disassembler *disassembler_open(const struct profile_symbol *function,
				       const struct disassembly_style *style, const char **why);
void disassembler_close(struct disassembler *self);
DEFINE_CLEANUP(struct disassembler *, disassembler_close)

/* False at the end of the function. Every byte is part of exactly one instruction. */
bool disassembler_next(struct disassembler *self, struct instruction *instruction);
