/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An unwind table under construction. Producers run one after another, the most trusted first;
 * each describes ranges of code, and gets those that no earlier one has described.
 */
#pragma once

#include "libsym/elf/file.h"
#include "libutil/map.h"
#include "uapi/unwind.h"

/* A rule as a producer states it; struct op_unwind_rule explains the fields. */
struct unwind_recipe {
	enum op_unwind_kind kind;
	bool switches_stack;
	struct op_unwind_place frame, return_address;
	int32_t addend;
	u32 lost;
	u64 placed; /* a bit for each of places[] that counts */
	struct op_unwind_place places[OP_UNWIND_NR_REGS];
};

static inline struct op_unwind_place unwind_value(u8 base, int32_t offset)
{
	return (struct op_unwind_place){ .base = base, .offset = offset };
}

static inline struct op_unwind_place unwind_saved_at(int32_t offset)
{
	return (struct op_unwind_place){ .base = OP_UNWIND_FRAME, .offset = offset, .load = true };
}

static inline void unwind_place(struct unwind_recipe *recipe, u8 reg, struct op_unwind_place place)
{
	recipe->placed |= OP_UNWIND_BIT(reg);
	recipe->places[reg] = place;
}

/* The index of a rule, which holds from where the step before it ends up to a file offset. */
struct unwind_step {
	u32 end, rule;
};

/* Code without a gap, as a function's is. Its steps begin at index @first, and may go on longer. */
struct unwind_run {
	u32 start, end, first;
};

typedef VEC(struct unwind_run) unwind_runs;

#define UNWIND_MAX_SEGMENTS 16

struct unwind_rows {
	const struct elf_file *image, *debug; /* the second may be NULL */
	enum op_unwind_machine machine;
	struct op_unwind_abi abi;
	u64 entry; /* where a process begins, or 0; unwind_from_entry() sets it */
	int error; /* stays set, and nothing more is added */

	/* The builder's own. */
	GElf_Phdr code[UNWIND_MAX_SEGMENTS];
	size_t nr_segments;
	VEC(struct unwind_step) steps; /* ten for each run, so they are never moved */
	unwind_runs settled, pending;
	VEC(struct op_unwind_rule) rules;
	VEC(struct op_unwind_place) places;
	struct map rule_indexes, place_indexes;
};

/* The address of a Thumb function has its lowest bit set. */
static inline u64 unwind_code_address(const struct unwind_rows *rows, u64 address)
{
	return rows->machine == OP_UNWIND_ARM ? address & ~UINT64_C(1) : address;
}

void unwind_rows_init(struct unwind_rows *rows, const struct elf_file *image,
		      const struct elf_file *debug);
void unwind_rows_free(struct unwind_rows *rows);

/* Describes the code at link-time addresses from @start up to @end. What is not code is ignored. */
void unwind_rows_add(struct unwind_rows *rows, u64 start, u64 end,
		     const struct unwind_recipe *recipe);

/* The same for a frame of @size bytes above the stack pointer, which saves no register. */
void unwind_rows_add_plain(struct unwind_rows *rows, u64 start, u64 end, int32_t size);

/* The code from a link-time address to the end of its segment; empty if it is not code. */
struct cursor unwind_rows_code(const struct unwind_rows *rows, u64 address);

/* Visits each stretch of code that earlier producers left out, with its link-time address. */
void unwind_rows_for_each_gap(struct unwind_rows *rows,
			      void (*visit)(struct unwind_rows *rows, u64 address,
					    struct cursor code));

/* Ends a producer's turn. */
void unwind_rows_settle(struct unwind_rows *rows);

/* Returns 0, -ENOMEM or -EFBIG. */
int unwind_rows_finish(struct unwind_rows *rows, struct blob *table);

/* The producers; unwindgen/compile.c gives their order. */
void unwind_from_entry(struct unwind_rows *rows);
void unwind_from_go(struct unwind_rows *rows);
void unwind_from_eh_frame(struct unwind_rows *rows);
void unwind_from_trampolines(struct unwind_rows *rows);
void unwind_from_debug_frame(struct unwind_rows *rows);
void unwind_from_plt(struct unwind_rows *rows);
void unwind_from_arm_code(struct unwind_rows *rows);
void unwind_from_bare_entry(struct unwind_rows *rows);
void unwind_from_chains(struct unwind_rows *rows);
