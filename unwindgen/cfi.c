// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs DWARF call-frame instructions. libdw can only answer for one address at a time, running a
 * function's instructions again for each, which takes time that grows with their square.
 */
#include "unwindgen/cfi.h"

#include <dwarf.h>

#define MAX_REMEMBERED 8
#define MAX_COMMON_SIZE 1024 /* they are run again for every description */
#define NO_COLUMN (-1)
#define OPERAND_MASK 0x3f

/* PowerPC's link register. .debug_frame may use the second, which in .eh_frame is a vector's. */
#define PPC_LINK_EH 65
#define PPC_LINK_DEBUG 108

struct machine {
	struct unwind_rows *rows;
	const struct cfi_common *common;
	struct cursor code;
	u64 start, at, end;
	int return_column;
	size_t nr_remembered;
	struct cfi_state state, initial, remembered[MAX_REMEMBERED];
};

static int column_of(const struct machine *machine, u64 number)
{
	const struct op_unwind_abi *abi = &machine->rows->abi;
	u64 return_register = machine->common->return_register;

	if (abi->link == OP_UNWIND_PPC_LINK &&
	    number == (return_register == PPC_LINK_DEBUG ? PPC_LINK_DEBUG : PPC_LINK_EH))
		return OP_UNWIND_PPC_LINK;
	if (number == return_register && (!abi->link || number >= 32))
		return CFI_RETURN;
	return number < 32 ? (int)number : NO_COLUMN;
}

static struct cfi_value value_of(int base, s64 offset)
{
	if (base == NO_COLUMN || offset != (int32_t)offset)
		return (struct cfi_value){ .base = CFI_NO_BASE };
	return (struct cfi_value){ .base = base, .terms = { offset } };
}

static struct cfi_value loaded(struct cfi_value address)
{
	if (address.loads++ == CFI_MAX_LOADS)
		return value_of(NO_COLUMN, 0);
	return address;
}

static int read_register(struct machine *machine)
{
	int column = column_of(machine, cursor_uleb(&machine->code));

	return column == CFI_RETURN ? NO_COLUMN : column;
}

static s64 read_factored(struct machine *machine, bool is_signed)
{
	u64 factor = is_signed ? (u64)cursor_sleb(&machine->code) : cursor_uleb(&machine->code);

	return factor * machine->common->data_alignment;
}

static struct cursor read_block(struct machine *machine)
{
	return cursor_slice(&machine->code, cursor_uleb(&machine->code));
}

static void advance(struct machine *machine, u64 distance)
{
	u64 to = machine->at + MIN(distance, machine->end - machine->at);
	bool signal_frame = machine->common->signal_frame;

	if (machine->code.failed || to == machine->at)
		return;
	/* A handler's caller is looked up by the byte before it, which Linux's vdso leaves out. */
	cfi_state_add(machine->rows, machine->at - (signal_frame && machine->at == machine->start),
		      to, &machine->state, machine->return_column, signal_frame);
	machine->at = to;
}

/*
 * On x86, compilers seldom say that a popped register has its value back, since its slot stays
 * intact below the stack pointer. A copy of the stack does not reach there.
 */
static void note_popped(struct machine *machine, const struct cfi_value *old)
{
	struct cfi_state *state = &machine->state;
	u8 sp = machine->rows->abi.sp;
	bool from_sp = old->base == sp && !old->loads;

	if (state->cfa.base != sp || (from_sp && old->terms[0] <= state->cfa.terms[0]))
		return;
	for (u64 left = state->defined & machine->rows->abi.preserved; left; left &= left - 1) {
		const struct cfi_value *value = &state->columns[__builtin_ctzll(left)];
		s64 depth = -(s64)value->terms[0];

		if (value->base == OP_UNWIND_FRAME && value->loads && depth > state->cfa.terms[0] &&
		    (!from_sp || depth <= old->terms[0]))
			state->popped |= left & -left;
	}
}

static void set_cfa(struct machine *machine, struct cfi_value cfa)
{
	struct cfi_value old = TAKE_AND_SET(machine->state.cfa, cfa);

	machine->state.plt_push_end = 0;
	machine->state.realigned |= cfa.loads;
	if (!machine->rows->abi.link && !cfa.loads && old.base != CFI_NO_BASE)
		note_popped(machine, &old);
}

/* Returns false if @op does not define the CFA. */
static bool define_cfa(struct machine *machine, u8 op)
{
	const struct cfi_value *cfa = &machine->state.cfa;
	/* Half a definition cannot amend an expression. */
	int base = cfa->base == CFI_NO_BASE || cfa->loads ? NO_COLUMN : cfa->base;
	s64 offset = base == NO_COLUMN ? INT64_MAX : cfa->terms[0];
	struct cursor expression;

	switch (op) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		base = read_register(machine);
		/* fall through */
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		offset = op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset
				 ? (s64)cursor_uleb(&machine->code)
				 : read_factored(machine, true);
		break;
	case DW_CFA_def_cfa_register:
		base = read_register(machine);
		break;
	case DW_CFA_def_cfa_expression:
		expression = read_block(machine);
		if (!cfi_plt_expression(expression, &machine->state))
			set_cfa(machine, cfi_expression(expression, CFI_NO_BASE));
		return true;
	default:
		return false;
	}
	set_cfa(machine, value_of(base, offset));
	return true;
}

static struct cfi_value read_rule(struct machine *machine, u8 op)
{
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return loaded(value_of(OP_UNWIND_FRAME,
				       read_factored(machine, op == DW_CFA_offset_extended_sf)));
	case DW_CFA_GNU_negative_offset_extended:
		return loaded(value_of(OP_UNWIND_FRAME, -(u64)read_factored(machine, false)));
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return value_of(OP_UNWIND_FRAME,
				read_factored(machine, op == DW_CFA_val_offset_sf));
	case DW_CFA_register:
		return value_of(read_register(machine), 0);
	case DW_CFA_expression:
		return loaded(cfi_expression(read_block(machine), OP_UNWIND_FRAME));
	case DW_CFA_val_expression:
		return cfi_expression(read_block(machine), OP_UNWIND_FRAME);
	default:
		machine->code.failed = true;
		return value_of(NO_COLUMN, 0);
	}
}

static void define_register(struct machine *machine, u8 op, u64 number)
{
	struct cfi_state *state = &machine->state;
	int column = column_of(machine, number);
	u64 bit = column == NO_COLUMN ? 0 : OP_UNWIND_BIT(column);
	struct cfi_value value;

	state->defined &= ~bit;
	state->undefined &= ~bit;
	state->popped &= ~bit;
	if (op == DW_CFA_undefined) {
		state->undefined |= bit;
	} else if (op == DW_CFA_restore_extended) {
		state->defined |= machine->initial.defined & bit;
		state->undefined |= machine->initial.undefined & bit;
		if (state->defined & bit)
			state->columns[column] = machine->initial.columns[column];
	} else if (op != DW_CFA_same_value) {
		value = read_rule(machine, op);
		state->defined |= bit;
		if (bit)
			state->columns[column] = value;
	}
}

static void execute_extended(struct machine *machine, u8 op)
{
	struct cursor *code = &machine->code;

	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* the walker strips every return address */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(code);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(machine, cursor_uint(code, 1u << (op - DW_CFA_advance_loc1)) *
					 machine->common->code_alignment);
		break;
	case DW_CFA_remember_state:
		code->failed |= machine->nr_remembered == MAX_REMEMBERED;
		if (!code->failed)
			machine->remembered[machine->nr_remembered++] = machine->state;
		break;
	case DW_CFA_restore_state:
		code->failed |= !machine->nr_remembered;
		if (!code->failed)
			machine->state = machine->remembered[--machine->nr_remembered];
		break;
	default:
		if (!define_cfa(machine, op))
			define_register(machine, op, cursor_uleb(code));
	}
}

static bool execute(struct machine *machine, struct cursor code)
{
	for (machine->code = code; cursor_left(&machine->code);) {
		u8 op = *(const u8 *)cursor_bytes(&machine->code, 1), operand = op & OPERAND_MASK;

		if (op - operand == DW_CFA_advance_loc)
			advance(machine, operand * machine->common->code_alignment);
		else if (op - operand == DW_CFA_offset)
			define_register(machine, DW_CFA_offset_extended, operand);
		else if (op - operand == DW_CFA_restore)
			define_register(machine, DW_CFA_restore_extended, operand);
		else
			execute_extended(machine, op);
	}
	return !machine->code.failed;
}

int unwind_add_frame(void *context, const struct cfi_frame *frame)
{
	static const struct unwind_recipe no_rule = { .kind = OP_UNWIND_NO_RULE };
	const struct cfi_common *common = frame->common;
	struct unwind_rows *rows = context;
	struct machine machine; /* too large to clear for each function */
	bool valid;

	machine.rows = rows;
	machine.common = common;
	machine.start = machine.at = unwind_code_address(rows, frame->start);
	machine.end = machine.at + MIN(frame->size, UINT64_MAX - machine.at);
	machine.return_column = column_of(&machine, common->return_register);
	machine.nr_remembered = 0;
	machine.state = (struct cfi_state){ .cfa.base = CFI_NO_BASE };
	machine.initial.defined = machine.initial.undefined = 0;

	valid = common->instructions.size <= MAX_COMMON_SIZE &&
		execute(&machine, common->instructions);
	machine.initial = machine.state;
	if (valid && execute(&machine, frame->instructions))
		advance(&machine, UINT64_MAX);
	else
		unwind_rows_add(rows, machine.at, machine.end, &no_rule);
	return rows->error;
}

void unwind_from_eh_frame(struct unwind_rows *rows)
{
	cfi_for_each(rows->image, unwind_add_frame, rows);
}
