// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Steps from a frame to its caller, by a table's rule; chain.c has the other way. Functions here
 * return 0 or an enum op_trace_end.
 */
#include "unwind/walker.h"

#include "unwind/step.h"

#define MAX_LEAPS 64
#define ARM64_ADDRESS_BITS 48

HOT int evaluate(struct unwind_cursor *cursor, const struct op_unwind_place *place, __u64 frame,
		 __u64 *value)
{
	int end = place->base == OP_UNWIND_FRAME ? 0 : get(cursor, place->base, &frame);

	if (end)
		return end;
	*value = (frame + (__u64)(__s64)place->offset) & cursor->word_mask;
	return place->load ? load(cursor, *value, value) : 0;
}

/*
 * An arm64 frame record can lie anywhere in its frame, so the chain does not give the stack
 * pointer. The next rule still says how far the record is from the frame's address.
 */
COLD int frame_from_record(struct unwind_cursor *cursor, const struct op_unwind_rule *rule,
			   const struct op_unwind_place *saves, __u64 *frame)
{
	for (const struct op_unwind_place *save = saves; save < saves + rule->nr_saves; save++) {
		if (save->reg == cursor->abi.fp &&
		    save->offset + (__s64)cursor->abi.word_size == rule->return_address.offset) {
			int end = get(cursor, save->reg, frame);

			*frame -= (__u64)(__s64)save->offset;
			return end;
		}
	}
	return OP_END_NO_RULE;
}

/* Moves may refer to each other's registers, so all are computed before any is made. */
COLD __u64 make_moves(struct unwind_cursor *cursor, const struct op_unwind_place *moves,
		      unsigned int count, __u64 frame, __u64 known)
{
	__u64 values[OP_UNWIND_MAX_MOVES] = { 0 };

	for (unsigned int i = 0; i < count; i++) {
		known &= ~OP_UNWIND_BIT(moves[i].reg);
		if (!evaluate(cursor, &moves[i], frame, &values[i]))
			known |= OP_UNWIND_BIT(moves[i].reg);
	}
	for (unsigned int i = 0; i < count; i++) {
		cursor->regs[moves[i].reg] = values[i];
		cursor->in_stack &= ~OP_UNWIND_BIT(moves[i].reg);
	}
	return known;
}

static int step_by_rule(struct unwind_cursor *cursor, const struct op_unwind_rule *rule,
			const struct op_unwind_place *place)
{
	const struct op_unwind_place *saves = place + rule->nr_moves;
	__u64 old_sp = cursor->regs[cursor->abi.sp], sp_bit = OP_UNWIND_BIT(cursor->abi.sp);
	__u64 kept = cursor->abi.preserved & ~rule->lost, saved = 0, frame = 0, known;
	struct caller caller = { .interrupted = rule->kind == OP_UNWIND_SIGNAL,
				 .may_descend = rule->switches_stack };
	int end;

	if (cursor->known & sp_bit || rule->frame.base != cursor->abi.sp)
		end = evaluate(cursor, &rule->frame, 0, &frame);
	else
		end = frame_from_record(cursor, rule, saves, &frame);
	frame = (frame + (__u64)(__s64)rule->addend) & cursor->word_mask;
	end = end ?: evaluate(cursor, &rule->return_address, frame, &caller.pc);
	if (end)
		return end;

	known = (cursor->known & kept) | sp_bit;
	caller.sp = frame;
	if (rule->nr_moves) {
		known = make_moves(cursor, place, rule->nr_moves, frame, known);
		for (; place < saves; place++)
			if (place->reg == cursor->abi.sp)
				caller.sp = cursor->regs[place->reg];
	}
	for (; place < saves + rule->nr_saves; place++) {
		cursor->regs[place->reg] = frame + (__u64)(__s64)place->offset;
		saved |= OP_UNWIND_BIT(place->reg);
	}
	cursor->known = known;
	cursor->in_stack = (cursor->in_stack & kept) | (saved & ~sp_bit);
	cursor->by_chain = false;
	if (!(known & sp_bit) ||
	    (saved & sp_bit && load(cursor, cursor->regs[cursor->abi.sp], &caller.sp)))
		return OP_END_UNREADABLE;
	caller.consumed = caller.sp == frame && rule->return_address.load &&
			  rule->return_address.base == OP_UNWIND_FRAME;
	return enter(cursor, &caller, old_sp);
}

/* A PowerPC thread's first frame says so by its back chain, whatever its rule. */
COLD bool ends_back_chain(struct unwind_cursor *cursor)
{
	__u64 back;

	return !load(cursor, cursor->regs[cursor->abi.sp], &back) && !back;
}

void unwind_begin(struct unwind_cursor *cursor, enum op_unwind_machine machine, __u64 pc)
{
	cursor->machine = machine;
	cursor->abi = op_unwind_abi(machine);
	cursor->word_mask = cursor->abi.word_size == 8 ? ~(__u64)0 : ~(__u32)0;
	cursor->code_mask = cursor->word_mask;
	if (machine == OP_UNWIND_ARM64)
		cursor->code_mask = OP_UNWIND_BIT(ARM64_ADDRESS_BITS) - 1;
	if (machine == OP_UNWIND_ARM) /* the lowest bit selects Thumb */
		cursor->code_mask--;
	cursor->address = pc & (machine == OP_UNWIND_ARM ? cursor->code_mask : cursor->word_mask);
	cursor->regs[cursor->abi.sp] &= cursor->word_mask;
	cursor->window = (struct unwind_window){ 0 };
	cursor->known = OP_UNWIND_BIT(OP_UNWIND_NR_REGS) - 1;
	cursor->in_stack = 0;
	cursor->leaps_left = MAX_LEAPS;
	cursor->instructions_left = UNWIND_SEARCH_INSTRUCTIONS;
	cursor->words_left = UNWIND_SCAN_WORDS;
	cursor->starved = false;
	cursor->interrupted = true;
	cursor->by_chain = cursor->skimmed = cursor->lacked_register = false;
}

int unwind_to_caller(struct unwind_cursor *cursor, const struct op_unwind_table *table,
		     __u64 *offset)
{
	const struct op_unwind_rule *rule;

	if (!table)
		return unwind_by_chain(cursor, CHAIN_GENERATED);
	if (table->machine != cursor->machine)
		return OP_END_NO_RULE;
	rule = unwind_table_find(table, *offset);
	if (is_ppc(cursor) && !cursor->interrupted && ends_back_chain(cursor))
		return OP_END_ROOT;
	if (!rule || rule->kind == OP_UNWIND_NO_RULE)
		return unwind_without_rule(cursor);
	if (rule->kind == OP_UNWIND_ROOT)
		return OP_END_ROOT;
	if (rule->kind == OP_UNWIND_CHAIN)
		return unwind_by_chain(cursor,
				       rule->switches_stack ? CHAIN_SWITCHES : CHAIN_NATIVE);
	if (rule->kind == OP_UNWIND_SIGNAL && !cursor->interrupted)
		++*offset;
	return step_by_rule(cursor, rule, op_unwind_places(table) + rule->first_place);
}
