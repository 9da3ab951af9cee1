// SPDX-License-Identifier: GPL-2.0-or-later
/* What single ARM instructions do to a frame, and the rule that a state amounts to. */
#include "unwindgen/arm/state.h"

#define THUMB_FP 7
#define ARM_FP 11
#define CALL_CLOBBERS (0xf | ARM_BIT(ARM_IP) | ARM_BIT(ARM_LR))

static bool in_frame(int32_t value)
{
	return value < ARM_MAX_FRAME;
}

static int32_t offset_by(int32_t value, u32 addend)
{
	s64 sum = (s64)value + (int32_t)addend;

	if (!addend)
		return value;
	return in_frame(value) && llabs(sum) < ARM_MAX_FRAME ? sum : ARM_UNKNOWN;
}

struct arm_state arm_root_state(void)
{
	struct arm_state state = { .root = true };

	for (int reg = 0; reg < ARM_NR_REGS; reg++)
		state.values[reg] = ARM_UNKNOWN;
	return state;
}

struct arm_state arm_entry_state(void)
{
	struct arm_state state = arm_root_state();

	state.root = false;
	state.values[ARM_SP] = 0;
	for (int reg = 0; reg < ARM_PC; reg++)
		if ((ARM_PRESERVED | ARM_BIT(ARM_LR)) & ARM_BIT(reg))
			state.values[reg] = ARM_CALLERS(reg);
	return state;
}

void arm_state_generalise(struct arm_state *state)
{
	/* With a fixed frame, these two are registers like any other. */
	bool variable = !in_frame(state->values[ARM_SP]);

	for (int reg = 0; reg < ARM_PC; reg++) {
		int32_t value = state->values[reg];
		bool is_base = reg == ARM_SP || (variable && (reg == THUMB_FP || reg == ARM_FP));

		if (in_frame(value) ? !is_base : state->slots[reg] || value != ARM_CALLERS(reg))
			state->values[reg] = ARM_UNKNOWN;
	}
}

void arm_state_meet(struct arm_state *state, const struct arm_state *other)
{
	for (int reg = 0; reg < ARM_PC; reg++) {
		if (state->values[reg] != other->values[reg])
			state->values[reg] = ARM_UNKNOWN;
		if (state->slots[reg] != other->slots[reg])
			state->slots[reg] = 0;
	}
	state->root &= other->root;
}

static void store(struct arm_state *state, int32_t slot, int32_t value)
{
	/* The old procedure call standard saves the caller's sp too. */
	u32 owner = value ? (u32)value - ARM_CALLERS(0) : ARM_SP;

	for (int reg = 0; reg < ARM_PC; reg++)
		if (state->slots[reg] == slot)
			state->slots[reg] = 0;
	if (owner < ARM_PC && !state->slots[owner] && slot < 0)
		state->slots[owner] = slot;
}

static int32_t load(const struct arm_state *state, int32_t slot, u8 into)
{
	if (slot >= 0)
		return ARM_UNKNOWN;
	if (into == ARM_SP)
		return state->slots[ARM_SP] == slot ? 0 : ARM_UNKNOWN;
	for (int reg = 0; reg < ARM_PC; reg++)
		if (state->slots[reg] == slot && reg != ARM_SP)
			return ARM_CALLERS(reg);
	return ARM_UNKNOWN;
}

static void forget(struct arm_state *state, u32 registers)
{
	for (; registers; registers &= registers - 1)
		state->values[__builtin_ctz(registers)] = ARM_UNKNOWN;
}

/* Only these stores are taken to reach a slot: no correct program has a pointer to one. */
static void access_memory(struct arm_state *state, const struct arm_insn *insn)
{
	int32_t base = state->values[insn->rn];
	bool exact = in_frame(base) && insn->rm == ARM_NO_REG;

	for (int i = 0; exact && insn->op == ARM_STORE && i < insn->nr_regs; i++)
		store(state, offset_by(base, insn->imm + 4 * i), state->values[insn->regs[i]]);
	state->values[insn->rn] = offset_by(base, insn->writeback);
	forget(state, insn->writes);
	for (int i = 0; exact && insn->op == ARM_LOAD && i < insn->nr_regs; i++)
		state->values[insn->regs[i]] =
			load(state, offset_by(base, insn->imm + 4 * i), insn->regs[i]);
}

/* Once there is a frame pointer, the stack may grow by another amount on another path. */
static bool moves_by_constant(const struct arm_state *state, const struct arm_insn *insn,
			      const struct arm_constants *constants)
{
	if (insn->op != ARM_ADD_REG || insn->rd != ARM_SP || !arm_is_known(constants, insn->rm))
		return false;
	return (int32_t)(constants->values[insn->rm] * insn->imm) > 0 ||
	       !(in_frame(state->values[THUMB_FP]) || in_frame(state->values[ARM_FP]));
}

void arm_state_apply(struct arm_state *state, const struct arm_insn *insn,
		     const struct arm_constants *constants)
{
	int32_t *values = state->values;

	if (insn->op == ARM_ADD)
		values[insn->rd] = offset_by(values[insn->rn], insn->imm);
	else if (moves_by_constant(state, insn, constants))
		values[ARM_SP] =
			offset_by(values[insn->rn], constants->values[insn->rm] * insn->imm);
	else if (insn->op == ARM_LOAD || insn->op == ARM_STORE)
		access_memory(state, insn);
	else if (insn->op == ARM_CALL)
		forget(state, CALL_CLOBBERS);
	else
		forget(state, insn->op == ARM_SYSCALL ? ARM_BIT(0) : insn->writes);
	/* A signal overwrites what lies below the stack pointer. */
	if ((insn->writeback || insn->writes & ARM_BIT(ARM_SP)) && in_frame(values[ARM_SP]))
		for (int reg = 0; reg < ARM_PC; reg++)
			if (state->slots[reg] < values[ARM_SP])
				state->slots[reg] = 0;
}

void arm_constants_apply(struct arm_constants *constants, const struct arm_insn *insn)
{
	bool derived = (insn->op == ARM_ADD || insn->op == ARM_SET_TOP) &&
		       arm_is_known(constants, insn->rn);
	u32 value = insn->imm;

	constants->known &= ~(insn->writes | (insn->writeback ? ARM_BIT(insn->rn) : 0));
	if ((!derived && insn->op != ARM_SET) || insn->condition != ARM_ALWAYS)
		return;
	if (insn->op == ARM_ADD)
		value += constants->values[insn->rn];
	if (insn->op == ARM_SET_TOP)
		value = value << 16 | (constants->values[insn->rn] & 0xffff);
	constants->known |= ARM_BIT(insn->rd);
	constants->values[insn->rd] = value;
}

bool arm_state_is_unwound(const struct arm_state *state)
{
	for (int reg = 0; reg < ARM_PC; reg++)
		if (ARM_PRESERVED & ARM_BIT(reg) && state->values[reg] != ARM_CALLERS(reg))
			return false;
	return !state->values[ARM_SP];
}

/* The walker always knows sp, and most often knows a preserved register. */
static u8 frame_base(const struct arm_state *state)
{
	static const u8 order[] = { ARM_SP, THUMB_FP, ARM_FP, 4, 5, 6, 8, 9, 10, ARM_IP };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (in_frame(state->values[order[i]]))
			return order[i];
	return ARM_NO_REG;
}

static bool locate(const struct arm_state *state, u8 reg, struct op_unwind_place *place)
{
	*place = state->slots[reg] ? unwind_saved_at(state->slots[reg]) : unwind_value(reg, 0);
	if (state->slots[reg] || state->values[reg] == ARM_CALLERS(reg))
		return true;
	for (place->base = 0; place->base < ARM_PC; place->base++)
		if (state->values[place->base] == ARM_CALLERS(reg))
			return true;
	return false;
}

bool arm_state_has_rule(const struct arm_state *state)
{
	struct op_unwind_place place;

	return state->root || (frame_base(state) != ARM_NO_REG && locate(state, ARM_LR, &place));
}

struct unwind_recipe arm_state_recipe(const struct arm_state *state)
{
	struct unwind_recipe recipe = { .kind = state->root ? OP_UNWIND_ROOT : OP_UNWIND_NO_RULE };
	struct op_unwind_place place;
	u8 base = frame_base(state);

	if (state->root || !arm_state_has_rule(state))
		return recipe;
	recipe.kind = OP_UNWIND_CALL;
	recipe.frame = unwind_value(base, -state->values[base]);
	locate(state, ARM_LR, &recipe.return_address);
	for (u32 left = ARM_PRESERVED; left; left &= left - 1) {
		u8 reg = __builtin_ctz(left);

		if (!locate(state, reg, &place))
			recipe.lost |= ARM_BIT(reg);
		else if (place.base != reg)
			unwind_place(&recipe, reg, place);
	}
	return recipe;
}
