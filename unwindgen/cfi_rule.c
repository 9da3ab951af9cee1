// SPDX-License-Identifier: GPL-2.0-or-later
/* Reduces DWARF's expressions and rules to the few forms that the walker knows. */
#include <dwarf.h>
#include <string.h>

#include "unwindgen/cfi.h"

#define PLT_ENTRY_SIZE 16

static bool add_term(struct cfi_value *value, s64 term)
{
	return !__builtin_add_overflow(value->terms[value->loads], term,
				       &value->terms[value->loads]);
}

static bool read_constant(struct cursor *bytes, u8 op, s64 *constant)
{
	if (op >= DW_OP_lit0 && op <= DW_OP_lit31) {
		*constant = op - DW_OP_lit0;
	} else if (op >= DW_OP_const1u && op <= DW_OP_const4s) {
		size_t width = 1u << (op - DW_OP_const1u) / 2;
		u64 sign = (op - DW_OP_const1u) % 2 ? UINT64_C(1) << (8 * width - 1) : 0;

		*constant = (cursor_uint(bytes, width) ^ sign) - sign;
	} else if (op == DW_OP_constu || op == DW_OP_consts) {
		*constant = op == DW_OP_constu ? (s64)cursor_uleb(bytes) : cursor_sleb(bytes);
	} else {
		return false;
	}
	return *constant > INT64_MIN;
}

static bool operate(struct cursor *bytes, struct cfi_value *value)
{
	u8 op = cursor_uint(bytes, 1);
	s64 constant;

	if (op >= DW_OP_breg0 && op <= DW_OP_breg31 && bytes->at == 1) {
		value->base = op - DW_OP_breg0;
		return add_term(value, cursor_sleb(bytes));
	}
	if (op == DW_OP_deref)
		return value->loads++ < CFI_MAX_LOADS;
	if (op == DW_OP_plus_uconst)
		return add_term(value, cursor_uleb(bytes));
	if (!read_constant(bytes, op, &constant))
		return false;
	op = cursor_uint(bytes, 1);
	return (op == DW_OP_plus || op == DW_OP_minus) &&
	       add_term(value, op == DW_OP_plus ? constant : -constant);
}

struct cfi_value cfi_expression(struct cursor expression, u8 base)
{
	struct cfi_value value = { .base = base };

	while (cursor_left(&expression))
		if (!operate(&expression, &value))
			expression.failed = true;
	return expression.failed ? (struct cfi_value){ .base = CFI_NO_BASE } : value;
}

/* sp + word + (((pc & 15) >= N) << log2(word)) */
bool cfi_plt_expression(struct cursor expression, struct cfi_state *state)
{
	static const u8 forms[][11] = {
		{ DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, 0, DW_OP_ge, DW_OP_lit3,
		  DW_OP_shl, DW_OP_plus },
		{ DW_OP_breg4, 4, DW_OP_breg8, 0, DW_OP_lit15, DW_OP_and, 0, DW_OP_ge, DW_OP_lit2,
		  DW_OP_shl, DW_OP_plus },
	};
	u8 bytes[sizeof(forms[0])], push_end;

	if (cursor_left(&expression) != sizeof(bytes))
		return false;
	memcpy(bytes, cursor_bytes(&expression, sizeof(bytes)), sizeof(bytes));
	push_end = TAKE_AND_SET(bytes[6], 0) - DW_OP_lit0;
	for (size_t i = 0; i < ARRAY_SIZE(forms) && push_end && push_end < PLT_ENTRY_SIZE; i++) {
		if (!memcmp(bytes, forms[i], sizeof(bytes))) {
			state->cfa = (struct cfi_value){ bytes[0] - DW_OP_breg0, 0, { bytes[1] } };
			state->plt_push_end = push_end;
			return true;
		}
	}
	return false;
}

static bool to_place(const struct cfi_value *value, struct op_unwind_place *place)
{
	*place = (struct op_unwind_place){ .base = value->base,
					   .offset = value->terms[0],
					   .load = value->loads };
	return value->base != CFI_NO_BASE && value->loads <= 1 && !value->terms[1];
}

static bool set_frame(struct unwind_recipe *recipe, struct cfi_value frame)
{
	recipe->addend = TAKE_AND_SET(frame.terms[1], 0);
	return to_place(&frame, &recipe->frame) && frame.base != OP_UNWIND_FRAME;
}

/* Whether @value is a word of the structure that @model is a word of. */
static bool in_context(const struct cfi_value *value, const struct cfi_value *model)
{
	return value->base == model->base && value->loads == model->loads &&
	       !value->terms[value->loads] &&
	       (value->loads == 1 || value->terms[0] == model->terms[0]);
}

/* A trampoline's expressions all point into the saved context, which we then take as the frame. */
static bool from_context(const struct unwind_rows *rows, const struct cfi_state *state,
			 const struct cfi_value *pc, struct unwind_recipe *recipe)
{
	int last = pc->loads - 1;

	if (!in_context(pc, pc) || !in_context(&state->cfa, pc))
		return false;
	for (int reg = 0; reg < OP_UNWIND_NR_REGS; reg++) {
		if (state->defined & OP_UNWIND_BIT(reg) && in_context(&state->columns[reg], pc))
			unwind_place(recipe, reg, unwind_saved_at(state->columns[reg].terms[last]));
		else
			recipe->lost |= OP_UNWIND_BIT(reg);
	}
	unwind_place(recipe, rows->abi.sp, unwind_saved_at(state->cfa.terms[last]));
	recipe->return_address = unwind_saved_at(pc->terms[last]);
	return set_frame(recipe, (struct cfi_value){ pc->base, last, { last ? pc->terms[0] : 0 } });
}

static bool from_call(const struct unwind_rows *rows, const struct cfi_state *state,
		      const struct cfi_value *pc, struct unwind_recipe *recipe)
{
	u64 sp = OP_UNWIND_BIT(rows->abi.sp);

	recipe->lost = state->undefined;
	for (u64 left = state->defined & ~OP_UNWIND_BIT(CFI_RETURN); left; left &= left - 1) {
		int reg = __builtin_ctzll(left);
		const struct cfi_value *value = &state->columns[reg];
		/*
		 * GCC does not say where a realigning function restores the registers that it found
		 * by the frame pointer. It does so between recovering the CFA and moving sp to it.
		 */
		bool stale = state->realigned && !state->cfa.loads && value->loads &&
			     value->base == rows->abi.fp;
		bool popped = state->popped & OP_UNWIND_BIT(reg) &&
			      -(s64)value->terms[0] > state->cfa.terms[0];

		if ((stale || popped) && state->cfa.base == rows->abi.sp && !state->cfa.loads)
			continue;
		if (!stale && to_place(value, &recipe->places[reg]))
			recipe->placed |= OP_UNWIND_BIT(reg);
		else
			recipe->lost |= OP_UNWIND_BIT(reg);
	}
	recipe->switches_stack |= state->cfa.loads || recipe->placed & sp;
	return !(recipe->lost & sp) && to_place(pc, &recipe->return_address) &&
	       set_frame(recipe, state->cfa);
}

static void make_recipe(const struct unwind_rows *rows, const struct cfi_state *state,
			unsigned int return_column, bool signal_frame, struct unwind_recipe *recipe)
{
	struct cfi_value pc = { .base = return_column < CFI_RETURN ? return_column : CFI_NO_BASE };
	bool usable;

	if (state->defined & OP_UNWIND_BIT(return_column))
		pc = state->columns[return_column];
	recipe->placed = recipe->lost = 0;
	recipe->switches_stack = signal_frame;
	if (signal_frame && pc.loads && pc.base != OP_UNWIND_FRAME)
		usable = from_context(rows, state, &pc, recipe);
	else
		usable = from_call(rows, state, &pc, recipe);
	recipe->kind = signal_frame ? OP_UNWIND_SIGNAL : OP_UNWIND_CALL;
	if (!usable)
		recipe->kind = OP_UNWIND_NO_RULE;
	if (state->undefined & OP_UNWIND_BIT(return_column))
		recipe->kind = OP_UNWIND_ROOT;
}

static void add_plt(struct unwind_rows *rows, u64 start, u64 end, const struct cfi_state *state)
{
	int word = rows->abi.word_size;

	/* Entries that are not code add no rows, so the limit on rows would not stop us. */
	if (unwind_rows_code(rows, start).size < end - start)
		return;
	for (u64 at = start, next; at < end && !rows->error; at = next) {
		bool pushed = at % PLT_ENTRY_SIZE >= state->plt_push_end;
		u64 stop = pushed ? PLT_ENTRY_SIZE : state->plt_push_end;

		next = at + MIN(end - at, stop - at % PLT_ENTRY_SIZE);
		unwind_rows_add_plain(rows, at, next, pushed ? 2 * word : word);
	}
}

void cfi_state_add(struct unwind_rows *rows, u64 start, u64 end, const struct cfi_state *state,
		   unsigned int return_column, bool signal_frame)
{
	struct unwind_recipe recipe;

	if (state->plt_push_end) {
		add_plt(rows, start, end, state);
		return;
	}
	make_recipe(rows, state, return_column, signal_frame, &recipe);
	unwind_rows_add(rows, start, end, &recipe);
}
