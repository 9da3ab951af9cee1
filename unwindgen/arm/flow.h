/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows ARM code from a place where its state is known or supposed. Every supposition, such as
 * that a call returns, is a trial: if the code then does what no function does (returns with the
 * stack unbalanced, runs into data, meets itself with another frame), all that came of it is
 * undone.
 */
#pragma once

#include "unwindgen/arm/state.h"

enum arm_mark {
	ARM_MARK_THUMB = 1 << 0,
	ARM_MARK_TAIL = 1 << 1,	   /* the second half of an instruction */
	ARM_MARK_DATA = 1 << 2,	   /* a literal, or part of a jump table */
	ARM_MARK_ENTRY = 1 << 3,   /* a symbol or a call says that a function begins here */
	ARM_MARK_BODY = 1 << 4,	   /* a call or computed jump, so the prologue is over */
	ARM_MARK_UNSURE = 1 << 5,  /* two threads come here, with different stacks */
	ARM_MARK_SETTLED = 1 << 6, /* by an earlier attempt */
};

/* A halfword of code. */
struct arm_cell {
	u32 state : 24; /* 1 + an index into states, where an instruction begins; else 0 */
	u32 marks : 8;
};

/* What an attempt has come across. */
enum arm_evidence {
	ARM_TAKEN_ON_TRUST = 1 << 0, /* always set */
	ARM_RETURNS = 1 << 1,	     /* or joins settled code: either confirms the state */
	ARM_JOINS = 1 << 2,	     /* any code that was followed before */
	ARM_CALLS = 1 << 3,
	ARM_DISPATCHES = 1 << 4, /* a jump to an unknown place, from within a frame */
	ARM_UNBALANCED =
		1 << 5, /* a trial that failed at a return; only ARM_RETURNS outweighs it */
};

struct arm_edge {
	u32 address, state;
};

struct arm_change {
	u32 index;
	struct arm_cell old;
};

/* Addresses of instructions have ARM_THUMB set as the processor would. */
struct arm_flow {
	u32 start, nr_cells;
	struct cursor code;
	struct arm_cell *cells;
	VEC(const void *) states; /* the keys of state_indexes */
	VEC(u32) entries;	  /* grows as calls are found */
	int error;

	/* For unwind_arm_flow.c and unwind_arm_walk.c. */
	struct map state_indexes;
	VEC(struct arm_change) changes;
	VEC(struct arm_edge) branches; /* that the trial has yet to follow */
	VEC(struct arm_edge) supposed; /* by the trial */
	VEC(struct arm_edge) trials;   /* a heap, with the lowest address first */
	u32 recent;		       /* the state that was last looked up */
	u32 evidence;
	s64 steps_left; /* keeps the time linear in the code */
};

/* @start is even. */
int arm_flow_init(struct arm_flow *flow, u32 start, struct cursor code);
void arm_flow_free(struct arm_flow *flow);

/* Keeps the result, and returns true, only if it finds one of the kinds of evidence @wanted. */
bool arm_flow_attempt(struct arm_flow *flow, u32 address, const struct arm_state *state,
		      u32 wanted);

/* NULL outside the code. */
static inline struct arm_cell *arm_cell_at(const struct arm_flow *flow, u32 address)
{
	u32 index = (address - flow->start) / 2;

	return index < flow->nr_cells ? &flow->cells[index] : NULL;
}

static inline const struct arm_state *arm_state_of(const struct arm_flow *flow, u32 number)
{
	return flow->states.items[number - 1];
}

static inline bool arm_cell_is_free(const struct arm_cell *cell)
{
	return cell && !cell->state && !(cell->marks & (ARM_MARK_TAIL | ARM_MARK_DATA));
}

/* Bytes outside the code read as zero. */
u32 arm_code_word(const struct arm_flow *flow, u32 address);
void arm_decode_at(const struct arm_flow *flow, u32 address, struct arm_insn *insn);

/* For unwind_arm_walk.c. Those that return a bool return false to fail the trial. */
void arm_flow_mark(struct arm_flow *flow, struct arm_cell *cell, u32 marks);
bool arm_flow_branch(struct arm_flow *flow, u32 target, const struct arm_state *state);
void arm_flow_call(struct arm_flow *flow, u32 callee);

/* A branch that may never be taken. It is followed later, as a trial of its own. */
bool arm_flow_suppose(struct arm_flow *flow, u32 target, const struct arm_state *state);

/* Meets @state with what the instruction has, and leaves the result in both. */
bool arm_flow_arrive(struct arm_flow *flow, u32 address, u8 size, struct arm_state *state,
		     bool *changed);

/* Follows straight code until it ends or has nothing new to learn. */
bool arm_walk(struct arm_flow *flow, struct arm_edge edge);
