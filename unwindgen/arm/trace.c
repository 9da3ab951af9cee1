// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps through straight ARM code, and finds where it branches to and what data lies in it. */
#include "unwindgen/arm/flow.h"

#define SYSCALL_NUMBER 7 /* the register */
#define MAX_TABLE_DISTANCE 6

enum {
	NR_EXIT = 1,
	NR_SIGRETURN = 119,
	NR_CLONE,
	NR_RT_SIGRETURN = 173,
	NR_CLONE3 = 435
};

enum outcome {
	FAILS,
	ENDS,
	GOES_ON
};

struct walk {
	struct arm_flow *flow;
	u32 address;
	struct arm_insn insn;
	struct arm_state state;
	struct arm_constants constants;
	u8 if_then; /* the processor's ITSTATE */

	/* After a conditional instruction moved sp: its condition, and the state had it not run. */
	u8 split;
	struct arm_state skipped;

	u32 nr_cases; /* by the last comparison, if it was of a switch's index */
	u8 compared;
	u32 table;   /* the address that was last taken from the pc */
	bool cloned; /* a new thread runs this too, until the system call's result is tested */
};

static u32 next_address(const struct walk *walk)
{
	return walk->address + walk->insn.size;
}

static u32 read_data(const struct arm_flow *flow, u32 address, u8 width)
{
	struct cursor data = flow->code;

	cursor_bytes(&data, address - flow->start);
	return cursor_uint(&data, width);
}

static void mark_data(struct arm_flow *flow, u32 address, u32 size)
{
	for (u32 at = 0; at < size; at += 2) {
		struct arm_cell *cell = arm_cell_at(flow, address + at);

		if (arm_cell_is_free(cell))
			arm_flow_mark(flow, cell, ARM_MARK_DATA);
	}
}

static void track_constants(struct walk *walk)
{
	const struct arm_insn *insn = &walk->insn;
	struct arm_constants *constants = &walk->constants;
	bool literal =
		insn->op == ARM_LOAD && insn->rm == ARM_NO_REG && arm_is_known(constants, insn->rn);
	u32 address = literal ? constants->values[insn->rn] + insn->imm : 0;

	literal = literal && (insn->rn == ARM_PC || constants->values[insn->rn] == walk->table);
	arm_constants_apply(constants, insn);
	if (literal)
		mark_data(walk->flow, address, insn->width);
	if (literal && insn->nr_regs == 1 && insn->condition == ARM_ALWAYS) {
		constants->known |= ARM_BIT(insn->regs[0]);
		constants->values[insn->regs[0]] = read_data(walk->flow, address, 4);
	}
	if (insn->op == ARM_ADD && insn->rn == ARM_PC)
		walk->table = constants->values[ARM_PC] + insn->imm;
	if (insn->op == ARM_COMPARE) {
		walk->compared = insn->rn;
		walk->nr_cases = insn->imm + 1;
	}
}

/* Entries of a word hold an address or a distance from the table; shorter ones count halfwords. */
static u32 table_target(const struct walk *walk, u32 table, u32 at, u8 width)
{
	u32 entry = read_data(walk->flow, at, width);

	if (width < 4)
		return table + 2 * entry + ARM_THUMB;
	return walk->insn.op == ARM_LOAD ? entry : (table + entry) | (walk->address & ARM_THUMB);
}

/* A table ends after @count entries or where a case begins. Cases it misses are found as gaps. */
static enum outcome follow_table(struct walk *walk, u32 table, u8 width, u32 count)
{
	struct arm_flow *flow = walk->flow;
	u32 at = table, end = UINT32_MAX;

	for (; count && at + width <= end && flow->steps_left-- > 0; count--, at += width) {
		const struct arm_cell *cell = arm_cell_at(flow, at);
		u32 target = table_target(walk, table, at, width);

		if (!cell || cell->state || !arm_cell_at(flow, target) ||
		    (target ^ walk->address) & ARM_THUMB || target - table < at + width - table)
			break;
		if (target > table)
			end = MIN(end, target & ~ARM_THUMB);
		if (!arm_flow_suppose(flow, target, &walk->state))
			return FAILS;
	}
	mark_data(flow, table, at - table);
	return ENDS;
}

/* ARM code's switch: the pc is moved into a row of branches, of which the first is the default. */
static enum outcome follow_branches(struct walk *walk, u32 count)
{
	for (u32 at = walk->address + 8; count && walk->flow->steps_left-- > 0; count--, at += 4)
		if (!arm_flow_branch(walk->flow, at, &walk->state))
			return FAILS;
	return ENDS;
}

static enum outcome call(struct walk *walk, u32 callee)
{
	arm_state_apply(&walk->state, &(struct arm_insn){ .op = ARM_CALL }, NULL);
	arm_flow_mark(walk->flow, arm_cell_at(walk->flow, walk->address), ARM_MARK_BODY);
	if (!arm_state_has_rule(&walk->state))
		return FAILS;
	arm_flow_call(walk->flow, callee);
	return arm_flow_suppose(walk->flow, next_address(walk), &walk->state) ? ENDS : FAILS;
}

static u32 cases_of(const struct walk *walk, u8 index)
{
	return walk->compared == index ? walk->nr_cases : UINT32_MAX;
}

static enum outcome unbalanced(struct arm_flow *flow)
{
	flow->evidence |= ARM_UNBALANCED;
	return FAILS;
}

/* After any instruction that wrote the pc. */
static enum outcome jump(struct walk *walk)
{
	const struct arm_insn *insn = &walk->insn;
	struct arm_flow *flow = walk->flow;
	struct arm_state *state = &walk->state;
	int32_t target = TAKE_AND_SET(state->values[ARM_PC], ARM_UNKNOWN);
	u32 next = next_address(walk);

	if (target == ARM_CALLERS(ARM_LR)) {
		flow->evidence |= ARM_RETURNS;
		return arm_state_is_unwound(state) ? ENDS : unbalanced(flow);
	}
	if (arm_is_known(&walk->constants, ARM_LR) && walk->constants.values[ARM_LR] == next)
		return call(walk, 0); /* as it was made before there was blx */
	if (insn->rn == ARM_SP)
		return unbalanced(flow);
	if (insn->rn == ARM_PC && insn->op == ARM_LOAD && insn->rm != ARM_NO_REG)
		return follow_table(walk, next + 4, 4, cases_of(walk, insn->rm));
	if (insn->rn == ARM_PC && insn->op == ARM_ADD_REG && insn->imm == 4 &&
	    walk->compared == insn->rm)
		return follow_branches(walk, walk->nr_cases);
	if (walk->table - (next & ~ARM_THUMB) <= MAX_TABLE_DISTANCE)
		return follow_table(walk, walk->table, 4, walk->nr_cases ?: UINT32_MAX);
	if (insn->op == ARM_ADD && insn->rn == ARM_LR)
		return FAILS;
	if (!arm_state_can_tail_call(state)) {
		arm_flow_mark(flow, arm_cell_at(flow, walk->address), ARM_MARK_BODY);
		flow->evidence |= ARM_DISPATCHES;
	}
	return ENDS;
}

static enum outcome system_call(struct walk *walk)
{
	struct arm_constants *constants = &walk->constants;
	u32 number =
		arm_is_known(constants, SYSCALL_NUMBER) ? constants->values[SYSCALL_NUMBER] : 0;

	if (number == NR_SIGRETURN || number == NR_RT_SIGRETURN)
		return FAILS; /* a trampoline is no function */
	/* With constant flags or no new stack, it is a fork, and the child keeps its callers. */
	walk->cloned = number == NR_CLONE3 || (number == NR_CLONE && !arm_is_known(constants, 0) &&
					       !arm_is_known(constants, 1));
	constants->known &= ~ARM_BIT(0);
	return number == NR_EXIT ? ENDS : GOES_ON;
}

/* The default of a switch that has none can lead anywhere, such as into the next function. */
static bool guards_table(const struct walk *walk)
{
	struct arm_insn next;

	if (walk->insn.condition != ARM_HI)
		return false;
	arm_decode_at(walk->flow, next_address(walk), &next);
	return next.op == ARM_TABLE_BRANCH || (next.op == ARM_ADD && next.rn == ARM_PC);
}

static bool branch(struct walk *walk)
{
	u32 target = walk->insn.imm;

	if (TAKE_AND_SET(walk->cloned, false)) {
		struct arm_state root = arm_root_state();

		return walk->insn.condition == ARM_EQ && arm_flow_branch(walk->flow, target, &root);
	}
	if (guards_table(walk))
		return arm_flow_suppose(walk->flow, target, &walk->state);
	return arm_flow_branch(walk->flow, target, &walk->state);
}

/* What happens if the instruction's condition holds. */
static enum outcome execute(struct walk *walk)
{
	const struct arm_insn *insn = &walk->insn;
	struct arm_state *state = &walk->state;

	/* This is how the next function begins, after a call that does not return. */
	if (arm_pushes_link(insn) &&
	    (state->slots[ARM_LR] || state->values[ARM_LR] != ARM_CALLERS(ARM_LR)))
		return FAILS;
	arm_state_apply(state, insn, &walk->constants);
	track_constants(walk);
	switch (insn->op) {
	case ARM_INVALID:
		return FAILS;
	case ARM_TRAP:
		return ENDS;
	case ARM_BRANCH:
		return branch(walk) ? ENDS : FAILS;
	case ARM_CALL:
		return call(walk, insn->imm);
	case ARM_TABLE_BRANCH:
		return follow_table(walk, next_address(walk) - ARM_THUMB, insn->imm,
				    cases_of(walk, insn->rm));
	case ARM_SYSCALL:
		return system_call(walk);
	case ARM_IF_THEN:
		walk->if_then = insn->imm;
		return GOES_ON;
	default:
		return insn->writes & ARM_BIT(ARM_PC) ? jump(walk) : GOES_ON;
	}
}

/* Epilogues can be conditional as a whole, so both outcomes are kept while they differ in sp. */
static enum outcome execute_if(struct walk *walk)
{
	enum outcome outcome;

	if (walk->split == ARM_ALWAYS)
		walk->skipped = walk->state;
	outcome = execute(walk);
	walk->split = ARM_ALWAYS;
	if (outcome == ENDS)
		walk->state = walk->skipped;
	else if (walk->state.values[ARM_SP] != walk->skipped.values[ARM_SP])
		walk->split = walk->insn.condition;
	else
		arm_state_meet(&walk->state, &walk->skipped);
	if (walk->insn.op == ARM_CALL)
		walk->constants.known = 0;
	return outcome == FAILS ? FAILS : GOES_ON;
}

static void fetch(struct walk *walk)
{
	arm_decode_at(walk->flow, walk->address, &walk->insn);
	walk->constants.known |= ARM_BIT(ARM_PC);
	walk->constants.values[ARM_PC] = walk->address + (walk->address & ARM_THUMB ? 3 : 8);
	if (walk->if_then) {
		u8 rest = walk->if_then << 1 & 0x1f;

		walk->insn.condition = walk->if_then >> 4;
		walk->if_then = rest & 15 ? (walk->if_then & 0xe0) | rest : 0;
	}
}

static enum outcome step(struct walk *walk)
{
	bool in_block = walk->if_then, changed;
	struct arm_state either, *recorded = &walk->state;

	fetch(walk);
	if (walk->split != ARM_ALWAYS && walk->split == walk->insn.condition) {
		either = walk->state;
		recorded = &either;
	}
	if (walk->split != ARM_ALWAYS)
		arm_state_meet(recorded, &walk->skipped);
	if (recorded == &walk->state)
		walk->split = ARM_ALWAYS;
	if (walk->state.values[ARM_SP] > 0 && walk->state.values[ARM_SP] < ARM_MAX_FRAME)
		return unbalanced(walk->flow);
	if (!arm_flow_arrive(walk->flow, walk->address, walk->insn.size, recorded, &changed) ||
	    !arm_state_has_rule(&walk->state))
		return FAILS;
	if (!changed && !in_block && walk->split == ARM_ALWAYS)
		return ENDS;
	if (walk->cloned)
		arm_flow_mark(walk->flow, arm_cell_at(walk->flow, walk->address), ARM_MARK_UNSURE);
	return walk->insn.condition == ARM_ALWAYS ? execute(walk) : execute_if(walk);
}

bool arm_walk(struct arm_flow *flow, struct arm_edge edge)
{
	struct walk walk = { .flow = flow,
			     .address = edge.address,
			     .state = *arm_state_of(flow, edge.state),
			     .split = ARM_ALWAYS,
			     .compared = ARM_NO_REG };
	enum outcome outcome;

	while ((outcome = step(&walk)) == GOES_ON)
		walk.address = next_address(&walk);
	return outcome == ENDS && !flow->error;
}
