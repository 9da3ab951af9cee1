/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of a 32-bit ARM function's frame before one instruction, on every path to it. */
#pragma once

#include <string.h>

#include "unwindgen/arm/insn.h"
#include "unwindgen/rows.h"

/* A value is one of these, or else an offset from the frame's address: the caller's sp. */
#define ARM_MAX_FRAME (1 << 28)
#define ARM_CALLERS(reg) (ARM_MAX_FRAME + (reg)) /* what the register held on entry */
#define ARM_UNKNOWN INT32_MAX

#define ARM_PRESERVED 0x0ff0U

/* It has no padding, so equal states have equal bytes. */
struct arm_state {
	int32_t values[ARM_NR_REGS];
	int32_t slots[ARM_PC]; /* the offset at which the caller's register is saved, or 0 */
	u32 root;	       /* there is no caller */
};

/* Constants. They are kept only along straight code, and so hold for one path. */
struct arm_constants {
	u32 known; /* a bit for each of values[] */
	u32 values[ARM_NR_REGS];
};

static inline bool arm_is_known(const struct arm_constants *constants, u8 reg)
{
	return constants->known & ARM_BIT(reg);
}

static inline bool arm_pushes_link(const struct arm_insn *insn)
{
	return insn->op == ARM_STORE && insn->rn == ARM_SP && insn->writeback &&
	       memchr(insn->regs, ARM_LR, insn->nr_regs);
}

struct arm_state arm_entry_state(void);
struct arm_state arm_root_state(void);

/* Keeps only what holds throughout a function's body. */
void arm_state_generalise(struct arm_state *state);

/* Keeps what @other agrees with. */
void arm_state_meet(struct arm_state *state, const struct arm_state *other);

/* Both give what holds after @insn. A jump leaves its target in values[ARM_PC]. */
void arm_state_apply(struct arm_state *state, const struct arm_insn *insn,
		     const struct arm_constants *constants);
void arm_constants_apply(struct arm_constants *constants, const struct arm_insn *insn);

/* The stack and the preserved registers are as the caller left them. */
bool arm_state_is_unwound(const struct arm_state *state);

static inline bool arm_state_can_tail_call(const struct arm_state *state)
{
	return arm_state_is_unwound(state) && state->values[ARM_LR] == ARM_CALLERS(ARM_LR);
}

bool arm_state_has_rule(const struct arm_state *state);
struct unwind_recipe arm_state_recipe(const struct arm_state *state);

/* The state in the body of the function at @address, by .ARM.exidx. False if that does not say. */
bool arm_state_from_exidx(struct arm_state *state, const struct elf_file *file,
			  const GElf_Phdr *index, u32 address);
