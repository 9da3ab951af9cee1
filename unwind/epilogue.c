// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Searches depth first, past branches and calls. A call may never return, so a path can run on into
 * the next function; it ends where that sets the frame pointer, as any path does.
 */
#include "unwind/epilogue.h"

#include "unwind/step.h"
#include "unwind/x86.h"

#define MAX_FORKS 16
#define MAX_TARGETS 32

struct path {
	__u64 next, sp;
	bool sp_lost;
};

enum flow {
	GOES_ON,
	FORKS,
	JUMPS,
	ENDS,
};

struct search {
	struct leaf_code code;
	__u64 fp;
	struct path path;
	__u64 target; /* of the last instruction, if that forks or jumps */
	struct epilogue found;

	struct path forks[MAX_FORKS]; /* a ring of the latest that were not taken */
	unsigned int top, nr_forks;
	__u32 targets[MAX_TARGETS]; /* where it has been */
	unsigned int nr_targets;
	bool lost_path; /* for want of room in those two */
};

/* Doubtful code is believed only where the stack bears it out, which this does not ask. */
static enum flow conclude(struct search *search, enum epilogue_kind kind, __u64 slot)
{
	if (!search->code.doubtful)
		search->found = (struct epilogue){ kind, slot };
	return ENDS;
}

/* HotSpot's interpreter notes its caller's true stack pointer just below its own record. */
static bool is_noted_sp(struct unwind_cursor *cursor, __u64 sp)
{
	__u64 note = cursor->regs[cursor->abi.sp] - 3 * (__u64)cursor->abi.word_size, word;

	return cursor->by_chain && !load(cursor, note, &word) && word == sp;
}

/* The code loads the frame pointer from that far above its stack pointer. */
static enum flow restores_fp(struct search *search, __s64 displacement)
{
	struct unwind_cursor *cursor = search->code.cursor;
	__u64 slot = search->path.sp + (__u64)displacement, word;

	if (search->path.sp_lost || slot < cursor->regs[cursor->abi.sp] || slot > search->fp)
		return ENDS;
	if (slot == search->fp ||
	    is_noted_sp(cursor, cursor->regs[cursor->abi.sp] + (search->fp - slot))) {
		search->found.kind = EPILOGUE_LINKED;
		return ENDS;
	}
	/* It only saved the value that the register still has. */
	if (!load(cursor, slot, &word) && word == search->fp)
		return GOES_ON;
	return cursor->by_chain ? conclude(search, EPILOGUE_RESTORES, slot) : ENDS;
}

/* This may be the next function's return, so it holds only if no other path shows more. */
static enum flow returns(struct search *search)
{
	struct unwind_cursor *cursor = search->code.cursor;
	const struct path *path = &search->path;
	bool in_stack =
		!path->sp_lost && path->sp >= cursor->regs[cursor->abi.sp] && path->sp < search->fp;

	if (!search->found.kind && (in_stack || cursor->abi.link))
		search->found = (struct epilogue){ EPILOGUE_BARE, path->sp };
	return ENDS;
}

static enum flow follow_x86(struct search *search)
{
	struct path *path = &search->path;
	struct x86_instruction insn;
	__s64 offset = 0;

	/* Zeros decode as an addition, but are padding. */
	if (!unwind_decode_x86(&search->code, &insn) || !insn.opcode)
		return ENDS;
	search->target = search->code.next + (__u64)(__s64)insn.immediate;
	if (x86_sets_sp_from_fp(&insn))
		return conclude(search, EPILOGUE_LINKED, 0);
	if (x86_pops_fp(&insn) && restores_fp(search, 0) == ENDS)
		return ENDS;
	if (insn.opcode == 0x8b && insn.reg == X86_BP && insn.base == X86_SP && !insn.indexed)
		return restores_fp(search, insn.displacement);
	if (x86_is_return(&insn))
		return returns(search);
	/* After a save, a load of the frame pointer would say nothing of the frame. */
	if (x86_pushes_fp(&insn) || x86_stores_fp(&insn))
		return ENDS;
	if (x86_sets(&insn, X86_BP) || x86_is_indirect_jump(&insn))
		return ENDS;
	if (x86_is_jump(&insn))
		return JUMPS;
	if (x86_is_branch(&insn))
		return FORKS;
	path->sp_lost |= !x86_track_stack(&insn, search->code.cursor->abi.word_size, &offset);
	path->sp += (__u64)offset;
	return GOES_ON;
}

/* The signed number in @bits bits of @word, from bit @low on. */
static __s64 field(__u32 word, int low, int bits)
{
	return (__s32)(word << (32 - low - bits)) >> (32 - bits);
}

static enum flow arm64_branches(struct search *search, __u32 word)
{
	__u64 here = search->code.next - 4;

	if (word >> 26 == 0x05) { /* b */
		search->target = here + (__u64)(4 * field(word, 0, 26));
		return JUMPS;
	}
	if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) { /* b.cond, cbz, cbnz */
		search->target = here + (__u64)(4 * field(word, 5, 19));
		return FORKS;
	}
	if ((word >> 25 & 0x3f) == 0x1b) { /* tbz, tbnz */
		search->target = here + (__u64)(4 * field(word, 5, 14));
		return FORKS;
	}
	return GOES_ON;
}

static enum flow arm64_loads_record(struct search *search, __u32 word)
{
	unsigned int base = word >> 5 & 31;
	bool post_indexed = !(word & 1u << 24);

	if (base == 29)
		return conclude(search, EPILOGUE_LINKED, 0);
	return base == 31 ? restores_fp(search, post_indexed ? 0 : 8 * field(word, 15, 7)) : ENDS;
}

static enum flow follow_arm64(struct search *search)
{
	__u32 word = unwind_code_word(&search->code, false);

	if ((word & 0xfe407c1f) == 0xa840781d) /* ldp x29, x30, ... */
		return arm64_loads_record(search, word);
	if ((word & 0xbf8003ff) == 0x910003bf) /* add or sub sp, x29, #n */
		return conclude(search, EPILOGUE_LINKED, 0);
	if ((word & 0xff8003ff) == 0x910003ff) /* add sp, sp, #n */
		search->path.sp += (__u64)(word >> 10 & 0xfff) << (word & 1u << 22 ? 12 : 0);
	if ((word & 0xfffff01f) == 0xd65f001f || word == 0xd65f03c0) /* ret, retaa, retab */
		return returns(search);
	if ((word & 0xfeff0000) == 0xd63f0000) /* blr */
		return GOES_ON;
	if ((word & 0xfe407c1f) == 0xa800781d || (word & 0xffc003ff) == 0x910003fd)
		return ENDS; /* a prologue */
	if (word >> 25 == 0x6b || word >> 21 == 0x6a1 || word >> 16 == 0)
		return ENDS; /* br, brk, no instruction */
	return arm64_branches(search, word);
}

/* False if the search has been there. */
static bool go_to(struct search *search, __u64 target)
{
	for (unsigned int i = 0; i < search->nr_targets; i++)
		if (search->targets[i] == (__u32)target)
			return false;
	if (search->nr_targets == MAX_TARGETS) {
		search->lost_path = true;
		return false;
	}
	search->targets[search->nr_targets++] = (__u32)target;
	search->code.next = target;
	return true;
}

/* A branch backwards closes a loop, whose exits are met anyway. */
static void note_fork(struct search *search)
{
	struct path *fork = &search->forks[search->top % MAX_FORKS];

	if (search->target <= search->code.next)
		return;
	*fork = search->path;
	fork->next = search->target;
	search->top++;
	if (search->nr_forks < MAX_FORKS)
		search->nr_forks++;
	else
		search->lost_path = true;
}

static bool take_fork(struct search *search)
{
	while (search->nr_forks) {
		search->nr_forks--;
		search->path = search->forks[--search->top % MAX_FORKS];
		if (go_to(search, search->path.next))
			return true;
	}
	return false;
}

static bool is_over(const struct search *search)
{
	return search->code.failed || search->found.kind == EPILOGUE_LINKED ||
	       search->found.kind == EPILOGUE_RESTORES;
}

/* Goes on until a path shows a frame. Returns false if it had to leave any path untried. */
static bool follow_paths(struct search *search)
{
	struct unwind_cursor *cursor = search->code.cursor;

	for (int n = 0; n < EPILOGUE_MAX_INSTRUCTIONS && cursor->instructions_left; n++) {
		enum flow flow = cursor->machine == OP_UNWIND_ARM64 ? follow_arm64(search)
								    : follow_x86(search);

		cursor->instructions_left--;
		if (flow == FORKS)
			note_fork(search);
		if (flow == JUMPS && !go_to(search, search->target))
			flow = ENDS;
		if (flow == ENDS && (is_over(search) || !take_fork(search)))
			return !search->code.failed && !search->lost_path;
	}
	return false;
}

struct epilogue unwind_find_epilogue(struct unwind_cursor *cursor, __u64 fp)
{
	struct search search = {
		.code = unwind_code_ahead(cursor, EPILOGUE_MAX_READS),
		.fp = fp,
		.path = { .sp = cursor->regs[cursor->abi.sp] },
	};

	search.code.takes_doubtful = true;
	/* A path that was not tried may show a frame. On arm64, a bare return only ends the stack.
	 */
	if (!follow_paths(&search) && search.found.kind == EPILOGUE_BARE && !cursor->abi.link)
		search.found.kind = EPILOGUE_NONE;
	return search.found;
}
