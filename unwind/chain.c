// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Steps from a frame that has no call-frame information. Code that keeps no frame pointer leaves
 * that register on a caller's record, and following it would skip a frame. So a record is followed
 * only on evidence that it is this frame's, of which there are two kinds:
 *
 *  - The stack below the record holds no address of code, so the return address is not there.
 *  - The code ahead returns through the record.
 *
 * Functions here return 0 or an enum op_trace_end.
 */
#include "unwind/epilogue.h"
#include "unwind/step.h"

#define MAX_SCAN_WORDS 512
#define ROOT_SCAN_WORDS 64
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

/* With its size and its caller, so that other code at the same address is not taken for it. */
static __u64 frame_key(const struct unwind_cursor *cursor, __u64 record, __u64 caller)
{
	__u64 size = record - cursor->regs[cursor->abi.sp];

	return ((cursor->address * HASH_FACTOR + caller) * HASH_FACTOR + size + 1) * HASH_FACTOR;
}

static __u64 *proof_of(const struct unwind_cursor *cursor, __u64 key)
{
	return &cursor->proofs->keys[key >> (64 - UNWIND_PROOF_BITS)];
}

static bool is_proven(const struct unwind_cursor *cursor, __u64 key)
{
	return cursor->proofs && *proof_of(cursor, key) == key;
}

static void note_proof(const struct unwind_cursor *cursor, __u64 key)
{
	if (cursor->proofs)
		*proof_of(cursor, key) = key;
}

static bool may_be_code(struct unwind_cursor *cursor, __u64 word)
{
	word &= cursor->code_mask;
	return word && (!cursor->may_be_code || cursor->may_be_code(cursor, word));
}

/* Takes the words from @start to @end off the walk's allowance, if they are not too many. */
static bool can_scan(struct unwind_cursor *cursor, __u64 start, __u64 end)
{
	__u64 words = (end - start) >> (cursor->abi.word_size == 8 ? 3 : 2);

	if (words > MAX_SCAN_WORDS || words > cursor->words_left)
		return false;
	cursor->words_left -= words;
	return true;
}

static bool may_return_below(struct unwind_cursor *cursor, __u64 record)
{
	__u64 at = cursor->regs[cursor->abi.sp], word;

	if (!can_scan(cursor, at, record))
		return true;
	for (; at < record; at += cursor->abi.word_size)
		if (load(cursor, at, &word) || may_be_code(cursor, word))
			return true;
	return false;
}

/* Code that saved the frame pointer and did not set it has left a copy, at @at or above. */
static bool may_have_copy(struct unwind_cursor *cursor, __u64 at, __u64 record)
{
	__u64 word;

	if (!can_scan(cursor, at, record))
		return true;
	for (; at < record; at += cursor->abi.word_size)
		if (load(cursor, at, &word) || word == record)
			return true;
	return false;
}

static struct epilogue examine(struct unwind_cursor *cursor, __u64 record)
{
	static const struct epilogue linked = { EPILOGUE_LINKED, 0 };
	struct epilogue epilogue;

	/* The stack is the quicker evidence, but arm64 code may keep its return address in a
	 * register. */
	if (!cursor->abi.link && !may_return_below(cursor, record))
		return linked;
	epilogue = unwind_find_epilogue(cursor, record);
	if (epilogue.kind == EPILOGUE_RESTORES && !may_have_copy(cursor, epilogue.slot, record))
		return linked;
	if (cursor->abi.link && epilogue.kind != EPILOGUE_BARE &&
	    epilogue.kind != EPILOGUE_LINKED && !may_return_below(cursor, record))
		return linked;
	return epilogue;
}

/* Nothing says where such code saves registers, so only the two pointers survive. */
static int enter_by_chain(struct unwind_cursor *cursor, const struct caller *caller, __u64 fp)
{
	__u64 old_sp = cursor->regs[cursor->abi.sp];

	cursor->regs[cursor->abi.fp] = fp;
	cursor->in_stack = 0;
	cursor->known = OP_UNWIND_BIT(cursor->abi.fp);
	if (cursor->machine != OP_UNWIND_ARM64)
		cursor->known |= OP_UNWIND_BIT(cursor->abi.sp);
	cursor->by_chain = caller->consumed;
	return enter(cursor, caller, old_sp);
}

/* A frame record is the caller's frame pointer, then the return address. */
static int read_record(struct unwind_cursor *cursor, __u64 record, struct caller *caller, __u64 *fp)
{
	unsigned int size = cursor->abi.word_size;

	if (!record || record & (size - 1) ||
	    (record < cursor->regs[cursor->abi.sp] && !caller->may_descend))
		return OP_END_BAD_FRAME;
	caller->sp = (record + 2 * size) & cursor->word_mask;
	caller->consumed = true;
	return load(cursor, record, fp) ?: load(cursor, record + size, &caller->pc);
}

/* For a record that is known to be this frame's. */
static int step_by_record(struct unwind_cursor *cursor, __u64 record, bool may_descend)
{
	struct caller caller = { .may_descend = may_descend };
	__u64 fp;

	return read_record(cursor, record, &caller, &fp) ?: enter_by_chain(cursor, &caller, fp);
}

/* For x86 code that leaves the frame pointer alone, and returns to the word at @top. */
static int step_by_return(struct unwind_cursor *cursor, __u64 top, __u64 fp)
{
	struct caller caller = { .sp = (top + cursor->abi.word_size) & cursor->word_mask,
				 .consumed = !cursor->interrupted };
	int end;

	if (load(cursor, top, &caller.pc))
		return OP_END_UNREADABLE;
	if (!unwind_follows_call(cursor, caller.pc))
		return OP_END_NO_RULE;
	end = enter_by_chain(cursor, &caller, fp);
	cursor->by_chain = false;
	return end;
}

static int step_on_evidence(struct unwind_cursor *cursor, __u64 record, enum chain_code code)
{
	struct caller caller = { 0 };
	struct epilogue epilogue;
	__u64 fp, key;
	int end;

	if (code == CHAIN_SWITCHES)
		return step_by_record(cursor, record, true);
	end = read_record(cursor, record, &caller, &fp);
	if (end)
		return end;
	key = frame_key(cursor, record, caller.pc);
	if (is_proven(cursor, key))
		return enter_by_chain(cursor, &caller, fp);
	epilogue = examine(cursor, record);
	if (cursor->starved)
		return OP_END_UNREADABLE;
	if (epilogue.kind == EPILOGUE_BARE && !cursor->abi.link)
		return step_by_return(cursor, epilogue.slot, record);
	if (epilogue.kind != EPILOGUE_LINKED)
		return OP_END_NO_RULE;
	note_proof(cursor, key);
	return enter_by_chain(cursor, &caller, fp);
}

/*
 * A zero from a record ends the chain, unless it is what a caller without a frame pointer happened
 * to have in that register. No thread begins in generated code, or with a call behind it.
 */
static int end_at_zero(struct unwind_cursor *cursor, enum chain_code code)
{
	__u64 at = cursor->regs[cursor->abi.sp], word;

	if (!cursor->by_chain)
		return OP_END_BAD_FRAME;
	if (code == CHAIN_GENERATED)
		return OP_END_NO_RULE;
	if (code == CHAIN_SWITCHES || cursor->abi.link)
		return OP_END_ROOT;
	for (int n = 0; n < ROOT_SCAN_WORDS && !load(cursor, at, &word); n++) {
		if (may_be_code(cursor, word) && unwind_follows_call(cursor, word))
			return OP_END_NO_RULE;
		at += cursor->abi.word_size;
	}
	return cursor->starved ? OP_END_UNREADABLE : OP_END_ROOT;
}

static struct leaf look_ahead_x86(struct unwind_cursor *cursor)
{
	struct leaf_code code = unwind_code_ahead(cursor, LEAF_MAX_READS);

	return unwind_leaf_x86(&code);
}

static int step_from_x86_leaf(struct unwind_cursor *cursor, __u64 fp, enum chain_code code)
{
	struct leaf leaf = look_ahead_x86(cursor);
	__u64 top = cursor->regs[cursor->abi.sp] + (__u64)leaf.offset, word;
	int end;

	if (leaf.shape == LEAF_FRAMED || leaf.shape == LEAF_UNSURE)
		return step_on_evidence(cursor, fp, code);
	/* With a negative offset, the return address is in a register, to be pushed again. */
	if (leaf.offset < 0)
		return OP_END_NO_RULE;
	if (load(cursor, top, &word))
		return OP_END_UNREADABLE;
	if (leaf.shape == LEAF_PUSHED && (word == fp || top == fp + leaf.offset))
		return step_by_record(cursor, top, false);
	if (leaf.shape == LEAF_PUSHED)
		return OP_END_NO_RULE;
	end = step_by_return(cursor, top, fp);
	if (end == OP_END_NO_RULE && leaf.shape == LEAF_LEAVING && word != fp)
		return step_on_evidence(cursor, fp, code);
	return end;
}

static int step_from_arm64_leaf(struct unwind_cursor *cursor, __u64 fp, enum chain_code code)
{
	struct leaf_code ahead = unwind_code_ahead(cursor, LEAF_MAX_READS);
	struct caller caller = { .sp = cursor->regs[cursor->abi.sp] };
	enum leaf_shape shape = unwind_leaf_arm64(&ahead);
	__u64 recorded = 0;
	int end = get(cursor, cursor->abi.link, &caller.pc);

	if (end)
		return end;
	if (shape == LEAF_BARE)
		return enter_by_chain(cursor, &caller, fp);
	if (shape == LEAF_FRAMED)
		return step_on_evidence(cursor, fp, code);
	/* Until a function makes a call, its record and the link register agree. */
	if (load(cursor, fp + 8, &recorded) || (recorded ^ caller.pc) & cursor->code_mask)
		return OP_END_NO_RULE;
	return step_by_record(cursor, fp, code == CHAIN_SWITCHES);
}

static enum leaf_shape look_ahead_ppc(struct unwind_cursor *cursor)
{
	struct leaf_code code = unwind_code_ahead(cursor, LEAF_MAX_READS);

	return unwind_leaf_ppc(&code);
}

/* The ABI gives a frame to code that calls. It is doubted if the code returns and pops none. */
static enum leaf_shape shape_of_ppc_caller(struct unwind_cursor *cursor)
{
	enum leaf_shape shape;
	__u64 back, key;

	if (load(cursor, cursor->regs[cursor->abi.sp], &back) || !back)
		return LEAF_FRAMED;
	key = frame_key(cursor, back, 0);
	if (is_proven(cursor, key) || cursor->instructions_left < LEAF_MAX_INSTRUCTIONS)
		return LEAF_FRAMED;
	cursor->instructions_left -= LEAF_MAX_INSTRUCTIONS;
	shape = look_ahead_ppc(cursor);
	if (shape == LEAF_POPPED)
		return LEAF_UNSURE;
	if (shape == LEAF_FRAMED)
		note_proof(cursor, key);
	return LEAF_FRAMED;
}

/* A PowerPC frame begins with the address of its caller's, in which it saves the link register. */
static int step_by_back_chain(struct unwind_cursor *cursor)
{
	enum leaf_shape shape =
		cursor->interrupted ? look_ahead_ppc(cursor) : shape_of_ppc_caller(cursor);
	struct caller caller = { .sp = cursor->regs[cursor->abi.sp],
				 .consumed = shape == LEAF_FRAMED };
	int end;

	if (shape == LEAF_UNSURE)
		return OP_END_NO_RULE;
	if ((shape == LEAF_FRAMED || shape == LEAF_LINKED) && load(cursor, caller.sp, &caller.sp))
		return OP_END_UNREADABLE;
	if (!caller.sp)
		return OP_END_ROOT;
	if (shape == LEAF_BARE || shape == LEAF_LINKED)
		end = get(cursor, cursor->abi.link, &caller.pc);
	else
		end = load(cursor, caller.sp + (cursor->abi.word_size == 8 ? 16 : 4), &caller.pc);
	return end ?: enter_by_chain(cursor, &caller, caller.sp);
}

int unwind_by_chain(struct unwind_cursor *cursor, enum chain_code code)
{
	__u64 fp;
	int end;

	if (is_ppc(cursor))
		return step_by_back_chain(cursor);
	/* ARM and Thumb code agree on neither the register nor the record. */
	if (cursor->machine == OP_UNWIND_ARM || cursor->machine == OP_UNWIND_OTHER)
		return OP_END_NO_RULE;
	end = get(cursor, cursor->abi.fp, &fp);
	if (end)
		return end;
	if (!cursor->interrupted)
		return fp ? step_on_evidence(cursor, fp, code) : end_at_zero(cursor, code);
	if (cursor->machine == OP_UNWIND_ARM64)
		return step_from_arm64_leaf(cursor, fp, code);
	return step_from_x86_leaf(cursor, fp, code);
}

/*
 * Such as glibc's clone(), whose rules stop at the system call, and the C runtime's start files.
 * Where code is not known to keep a chain, nothing but a return instruction is evidence.
 */
int unwind_without_rule(struct unwind_cursor *cursor)
{
	struct leaf leaf;
	__u64 fp;

	if (!cursor->interrupted || cursor->abi.link || get(cursor, cursor->abi.fp, &fp))
		return OP_END_NO_RULE;
	leaf = look_ahead_x86(cursor);
	if (leaf.shape != LEAF_RETURNING || leaf.offset < 0)
		return OP_END_NO_RULE;
	return step_by_return(cursor, cursor->regs[cursor->abi.sp] + (__u64)leaf.offset, fp);
}
