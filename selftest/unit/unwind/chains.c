// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps through generated code, with and without a frame pointer, wherever it is interrupted. */
#include "selftest/unit/unwind/world.h"

#define RBP 6
#define RSP 7

#define CALLER (JIT + 0x805) /* a return address in generated code */
#define CALLER_SP 512	     /* offsets in the stack */
#define CALLER_FP 544

struct x86_step {
	const char *code;
	size_t size;
	int sp, fp; /* before it runs, as distances below the caller's sp; an fp of 0 is the
		       caller's */
};

#define X86(code, sp, fp)                      \
	{                                      \
		code, sizeof(code) - 1, sp, fp \
	}

/* Generated code, called from native code, has made a call. Returns the root. */
static u64 create_x86_callers(void)
{
	u64 native, root;

	create(OP_UNWIND_X86_64);
	native = FUNCTION_WITH(.frame = value(RSP, 8), .return_address = saved(-8));
	root = ROOT_FUNCTION();
	*code_at(CALLER - 5) = 0xe8;
	poke(CALLER_FP + 8, native);
	poke(CALLER_FP + 16, root);
	poke(CALLER_SP - 8, CALLER);
	poke(CALLER_SP - 16, STACK + CALLER_FP);
	return root;
}

static void interrupt_each(const struct x86_step *steps, size_t count)
{
	u64 root = create_x86_callers(), pc = JIT;

	for (size_t i = 0; i < count; pc += steps[i++].size)
		memcpy(code_at(pc), steps[i].code, steps[i].size);
	pc = JIT;
	for (size_t i = 0; i < count; pc += steps[i++].size) {
		world.cursor.regs[RSP] = STACK + CALLER_SP - steps[i].sp;
		world.cursor.regs[RBP] =
			STACK + (steps[i].fp ? CALLER_SP - steps[i].fp : CALLER_FP);
		assert_walk(pc, OP_END_ROOT, pc, CALLER - 1, FUNCTION(0) + 7, root - 1);
	}
}

static void a_function_like_v8s_has_its_caller_throughout(void **state UNUSED)
{
	static const struct x86_step steps[] = {
		X86("\xf6\x43\x16\x20", 8, 0),		 /* testb $32, 22(%rbx) */
		X86("\x74\x01", 8, 0),			 /* je over a trap */
		X86("\xcc", 32, 16),			 /* which shows nothing */
		X86("\x55", 8, 0),			 /* push %rbp */
		X86("\x48\x89\xe5", 16, 0),		 /* mov %rsp, %rbp */
		X86("\x56", 16, 16),			 /* push %rsi */
		X86("\xc4\xe3\x79\x0b\xc0\x09", 24, 16), /* vroundsd */
		X86("\x48\x8b\xe5", 24, 16),		 /* mov %rbp, %rsp */
		X86("\x5d", 16, 16),			 /* pop %rbp */
		X86("\x49\xba\x5d\x5d\x5d\x5d\x5d\x5d\x5d\x5d", 8,
		    0),			   /* movabs, which pops nothing */
		X86("\x41\xff\xe2", 8, 0), /* jmp *%r10 */
	};

	interrupt_each(steps, ARRAY_SIZE(steps));
}

static void a_function_like_hotspots_has_its_caller_throughout(void **state UNUSED)
{
	static const struct x86_step steps[] = {
		X86("\x48\x81\xec\x18\0\0\0", 8, 0),   /* sub $24, %rsp */
		X86("\x48\x89\x6c\x24\x10", 32, 0),    /* mov %rbp, 16(%rsp) */
		X86("\x48\x8b\xec", 32, 0),	       /* mov %rsp, %rbp */
		X86("\x48\x83\xc5\x10", 32, 32),       /* add $16, %rbp */
		X86("\x48\x83\xc4\x10", 32, 16),       /* add $16, %rsp */
		X86("\x5d", 16, 16),		       /* pop %rbp */
		X86("\x49\x3b\xa7\x40\x03\0\0", 8, 0), /* cmp 832(%r15), %rsp */
		X86("\x0f\x87\x01\0\0\0", 8, 0),       /* ja to a safepoint */
		X86("\xc3", 8, 0),
	};

	interrupt_each(steps, ARRAY_SIZE(steps));
}

static void saving_every_register_is_no_prologue(void **state UNUSED)
{
	static const struct x86_step steps[] = {
		X86("\x48\x83\xec\x20", 16, 16),     /* sub $32, %rsp */
		X86("\x48\x89\x6c\x24\x10", 48, 16), /* mov %rbp, 16(%rsp) */
		X86("\x48\x89\x74\x24\x08", 48, 16), /* mov %rsi, 8(%rsp) */
		X86("\xff\xd0", 48, 16),	     /* call *%rax */
	};

	interrupt_each(steps, ARRAY_SIZE(steps));
}

static void a_leaf_that_may_lack_its_frame_is_marked(void **state UNUSED)
{
	u64 root = create_x86_callers();

	world.cursor.read_code = NULL;
	world.cursor.regs[RBP] = STACK + CALLER_FP;
	for (int pushed = 8; pushed <= 16; pushed += 8) {
		world.cursor.regs[RSP] = STACK + CALLER_SP - pushed;
		assert_walk(JIT, OP_END_NO_RULE, JIT);
	}
	world.cursor.regs[RBP] = STACK + CALLER_SP - 16;
	assert_walk(JIT, OP_END_ROOT, JIT, CALLER - 1, FUNCTION(0) + 7, root - 1);
}

static void hidden_code_between_making_room_and_linking_is_marked(void **state UNUSED)
{
	create_x86_callers();
	world.cursor.read_code = NULL;
	world.cursor.regs[RBP] = STACK + CALLER_FP;
	world.cursor.regs[RSP] = STACK + CALLER_SP - 64;
	assert_walk(JIT, OP_END_NO_RULE, JIT);
}

static int hide_generated_code(struct unwind_cursor *cursor, __u64 address, void *to, __u32 size)
{
	return address >= JIT ? UNWIND_CODE_HIDDEN : read_code(cursor, address, to, size);
}

static void a_builtin_returns_to_distant_code_that_cannot_be_read(void **state UNUSED)
{
	struct unwind_cursor *cursor = &world.cursor;
	__u64 offset;

	create(OP_UNWIND_X86_64);
	offset = function((struct op_unwind_rule){ .kind = OP_UNWIND_CHAIN }) - TEXT;
	memcpy(code_at(TEXT + offset), "\xff\xe1", 3); /* jmp *%rcx */
	poke(0, UINT64_C(1) << 40);
	cursor->regs[RBP] = STACK + 64;
	cursor->read_code = hide_generated_code;
	unwind_begin(cursor, OP_UNWIND_X86_64, TEXT + offset);
	assert_int_equal(unwind_to_caller(cursor, &world.table.header, &offset), 0);
	assert_int_equal(cursor->address, (UINT64_C(1) << 40) - 1);
}

static void only_a_recorded_zero_in_a_threads_first_function_is_the_root(void **state UNUSED)
{
	u64 native, first;

	create(OP_UNWIND_X86_64);
	native = FUNCTION_WITH(.frame = value(RSP, 8), .return_address = saved(-8));
	first = function((struct op_unwind_rule){ .kind = OP_UNWIND_CHAIN });
	*code_at(CALLER - 5) = 0xe8;
	poke(0, CALLER);
	assert_walk(native, OP_END_BAD_FRAME, native, CALLER - 1);
	world.cursor.regs[RBP] = STACK + 32;
	poke(32, 0);
	poke(40, first);
	assert_walk(native, OP_END_ROOT, native, CALLER - 1, first - 1);
	poke(64, CALLER);
	assert_walk(native, OP_END_NO_RULE, native, CALLER - 1, first - 1);
	poke(40, CALLER + 8);
	assert_walk(native, OP_END_NO_RULE, native, CALLER - 1, CALLER + 7);
	poke(32, STACK + 32);
	assert_walk(native, OP_END_BAD_FRAME, native, CALLER - 1, CALLER + 7);
}

#define MIDDLE (JIT + 5) /* where a call from the function under test returns to */
#define ROOM 32		 /* of that function, below its return address */

/* A native leaf that was called from there. The frame pointer is that of MIDDLE's caller. */
static u64 call_out(const char *rest, size_t size, int room)
{
	u64 leaf = FUNCTION_WITH(.frame = value(RSP, 8), .return_address = saved(-8));

	memcpy(code_at(MIDDLE), rest, size);
	world.cursor.regs[RSP] = STACK + CALLER_SP - 16 - room;
	world.cursor.regs[RBP] = STACK + CALLER_FP;
	poke(CALLER_SP - 16 - room, MIDDLE);
	return leaf;
}

#define CALL_OUT(rest) call_out(rest, sizeof(rest) - 1, ROOM)
#define assert_whole(leaf, root) \
	assert_walk(leaf, OP_END_ROOT, leaf, MIDDLE - 1, CALLER - 1, FUNCTION(0) + 7, (root)-1)
#define assert_marked(leaf) assert_walk(leaf, OP_END_NO_RULE, leaf, MIDDLE - 1)

#define ADD_32_RET "\x48\x83\xc4\x20\xc3"
#define ADD_24_POP_RBP_RET "\x48\x83\xc4\x18\x5d\xc3"

static void a_caller_without_a_frame_pointer_is_left_by_its_return(void **state UNUSED)
{
	u64 root = create_x86_callers(), leaf = CALL_OUT(ADD_32_RET);

	assert_whole(leaf, root);
	/* A loop that calls, and is left by a branch. */
	leaf = CALL_OUT("\x74\x04\xff\xd7\xeb\xfa" ADD_32_RET);
	assert_whole(leaf, root);
	/* It saves the register as any other. */
	leaf = CALL_OUT(ADD_24_POP_RBP_RET);
	assert_whole(leaf, root);
}

static void a_caller_that_does_not_show_its_frame_is_marked(void **state UNUSED)
{
	u64 leaf;

	create_x86_callers();
	leaf = CALL_OUT("\xff\xe0"); /* jmp *%rax */
	assert_marked(leaf);
	leaf = CALL_OUT("\xeb\xfe"); /* for ever */
	assert_marked(leaf);
	leaf = CALL_OUT("\x55\x48\x89\xe5\xc9\xc3"); /* the next function */
	assert_marked(leaf);
	leaf = CALL_OUT(ADD_32_RET);
	world.cursor.read_code = NULL;
	assert_marked(leaf);
}

/* Its callee has a record, so its stack pointer may be too low, as after HotSpot's adapters. */
static void a_later_save_of_the_frame_pointer_is_no_evidence(void **state UNUSED)
{
	u64 root = create_x86_callers(), callee = JIT + 0x100, record = CALLER_SP - 24 - ROOM;

	CALL_OUT("\x48\x89\x2c\x24\x48\x8b\x2c\x24"); /* mov %rbp, (%rsp); and back */
	poke(record, STACK + CALLER_FP);
	poke(CALLER_SP - 16, 0);
	world.cursor.regs[RSP] = world.cursor.regs[RBP] = STACK + record;
	assert_marked(callee);
	memcpy(code_at(MIDDLE), "\x5d\xc3", 2); /* pop %rbp, from lower than it really is */
	poke(record, STACK + CALLER_SP - 16);
	poke(CALLER_SP - 16, STACK + CALLER_FP);
	poke(CALLER_SP - 24, CALLER);
	assert_whole(callee, root);
}

static void undescribed_native_code_needs_the_same_evidence(void **state UNUSED)
{
	u64 gap, leaf;

	create_x86_callers();
	gap = function((struct op_unwind_rule){ .kind = OP_UNWIND_CHAIN });
	leaf = CALL_OUT("");
	poke(CALLER_SP - 16 - ROOM, gap);
	assert_walk(leaf, OP_END_NO_RULE, leaf, gap - 1);
}

static void a_leaf_without_a_frame_pointer_has_its_caller_throughout(void **state UNUSED)
{
	static const struct x86_step steps[] = {
		X86("\x53", 16, 0),	/* push %rbx, after one of %rbp */
		X86("\xff\xd0", 24, 0), /* call *%rax */
		X86("\x5b", 24, 0),	/* pop %rbx */
		X86("\x5d", 16, 0),	/* pop %rbp */
		X86("\xc3", 8, 0),
	};

	interrupt_each(steps, ARRAY_SIZE(steps));
}

static void a_leaf_that_pushes_and_never_returns_is_marked(void **state UNUSED)
{
	create_x86_callers();
	memcpy(code_at(JIT), "\xeb\xfe", 2);
	world.cursor.regs[RBP] = STACK + CALLER_FP;
	for (int pushed = 8; pushed <= CALLER_SP; pushed += 8) {
		world.cursor.regs[RSP] = STACK + CALLER_SP - pushed;
		assert_walk(JIT, OP_END_NO_RULE, JIT);
	}
}

static void link_with_a_stale_return_address(void)
{
	world.cursor.regs[RBP] = STACK + CALLER_SP - 16;
	poke(CALLER_SP - 24, CALLER);
}

static void an_epilogue_outweighs_a_stale_return_address(void **state UNUSED)
{
	u64 root = create_x86_callers(), leaf = CALL_OUT(ADD_24_POP_RBP_RET);

	link_with_a_stale_return_address();
	assert_whole(leaf, root);
	memcpy(code_at(MIDDLE), "\xc9\xc3", 2); /* leave */
	assert_whole(leaf, root);
	/* A call that does not return, with a leaf function behind it. */
	memcpy(code_at(MIDDLE), "\x74\x07\xff\xd0\x48\x83\xc4\x10\xc3\xc9", 10);
	assert_whole(leaf, root);
}

static int doubt_code(struct unwind_cursor *cursor, __u64 address, void *to, __u32 size)
{
	return read_code(cursor, address, to, size) ?: UNWIND_CODE_DOUBTFUL;
}

static void doubtful_code_counts_only_if_the_stack_bears_it_out(void **state UNUSED)
{
	u64 root = create_x86_callers(), leaf = CALL_OUT("\xc9\xc3");

	world.cursor.read_code = doubt_code;
	assert_marked(leaf);
	leaf = CALL_OUT(ADD_24_POP_RBP_RET);
	link_with_a_stale_return_address();
	assert_whole(leaf, root);
}

static void a_proof_is_kept_for_the_same_frame_only(void **state UNUSED)
{
	static struct unwind_proofs proofs;
	u64 root = create_x86_callers(), leaf = CALL_OUT(ADD_24_POP_RBP_RET);

	world.cursor.proofs = &proofs;
	link_with_a_stale_return_address();
	assert_whole(leaf, root);
	world.cursor.read_code = NULL;
	assert_whole(leaf, root);
	world.cursor.regs[RBP] = STACK + CALLER_FP;
	assert_marked(leaf);
}

static void a_bare_return_counts_only_once_every_path_is_followed(void **state UNUSED)
{
	u64 root = create_x86_callers(), leaf = CALL_OUT("\x74\x05" ADD_32_RET);

	assert_whole(leaf, root);
	memset(code_at(MIDDLE + 7), 0x90, 600);
	assert_marked(leaf);
}

static void the_stack_pointer_that_hotspot_notes_bears_out_doubtful_code(void **state UNUSED)
{
	u64 root = create_x86_callers(), callee = JIT + 0x100, record = CALLER_SP - 24 - ROOM;

	CALL_OUT("\x48\x83\xc4\x08\x5d"); /* add $8, %rsp; pop %rbp, from 16 bytes higher */
	link_with_a_stale_return_address();
	poke(record, STACK + CALLER_SP - 16);
	world.cursor.regs[RSP] = world.cursor.regs[RBP] = STACK + record;
	world.cursor.read_code = doubt_code;
	assert_marked(callee);
	poke(record - 8, STACK + CALLER_SP - 24);
	assert_whole(callee, root);
}

static size_t nr_scanned;

static bool count_scanned(struct unwind_cursor *cursor UNUSED, __u64 address UNUSED)
{
	nr_scanned++;
	return false;
}

/* Records 4 KiB apart, among words that are not zero. */
static int read_endless_stack(struct unwind_cursor *cursor, __u64 address)
{
	static __u64 word;

	word = address % 4096 ? CALLER : address + 4096;
	cursor->window = (struct unwind_window){ address, &word, sizeof(word) };
	return 0;
}

static void a_walk_scans_only_so_many_words(void **state UNUSED)
{
	u64 frames[64];

	create(OP_UNWIND_X86_64);
	world.cursor.read_stack = read_endless_stack;
	world.cursor.may_be_code = count_scanned;
	world.cursor.regs[RBP] = STACK;
	assert_int_equal(walk_with(NULL, 0, JIT, frames, ARRAY_SIZE(frames)), OP_END_NO_RULE);
	assert_in_range(nr_scanned, UNWIND_SCAN_WORDS / 2, UNWIND_SCAN_WORDS);
}

static int starve_at_caller(struct unwind_cursor *cursor, __u64 address, void *to, __u32 size)
{
	cursor->starved |= address >= CALLER - 8;
	return cursor->starved ? -EFAULT : read_code(cursor, address, to, size);
}

static void a_read_that_is_refused_for_want_of_time_is_no_evidence(void **state UNUSED)
{
	u64 first, leaf;

	create_x86_callers();
	first = function((struct op_unwind_rule){ .kind = OP_UNWIND_CHAIN });
	leaf = CALL_OUT(ADD_32_RET);
	world.cursor.read_code = starve_at_caller;
	assert_marked(leaf);
	world.cursor.regs[RSP] = world.cursor.regs[RBP] = STACK + CALLER_SP - 64;
	poke(CALLER_SP - 64, 0);
	poke(CALLER_SP - 56, first);
	poke(CALLER_SP - 48, 0);
	assert_walk(JIT + 0x100, OP_END_UNREADABLE, JIT + 0x100, first - 1);
}

struct fixed_step {
	u32 word;
	int sp, fp;  /* as for x86 */
	bool linked; /* the link register holds the return address */
};

static void run_fixed(const struct fixed_step *steps, size_t count, u64 native, u64 root)
{
	for (size_t i = 0; i < count; i++) {
		u32 word =
			world.machine == OP_UNWIND_ARM64 ? htole32(steps[i].word) : steps[i].word;

		memcpy(code_at(JIT + 4 * i), &word, 4);
	}
	for (size_t i = 0; i < count; i++) {
		u64 pc = JIT + 4 * i;

		world.cursor.regs[world.abi.fp] =
			STACK + (steps[i].fp ? CALLER_SP - steps[i].fp : CALLER_FP);
		world.cursor.regs[world.abi.sp] = STACK + CALLER_SP - steps[i].sp;
		world.cursor.regs[world.abi.link] = steps[i].linked ? native : JIT + 4;
		assert_walk(pc, OP_END_ROOT, pc, native - 1, root - 1);
	}
}

/* The native caller's rule counts from sp, which the chain does not give. */
static void arm64_code_has_its_caller_throughout(void **state UNUSED)
{
	static const struct fixed_step steps[] = {
		{ 0xd503233f, 0, 0, true },    /* paciasp */
		{ 0xa9bd7bfd, 0, 0, true },    /* stp x29, x30, [sp, #-48]! */
		{ 0x910003fd, 48, 0, true },   /* mov x29, sp */
		{ 0xd63f0020, 48, 48, true },  /* blr x1 */
		{ 0x14000001, 48, 48, false }, /* b to the next */
		{ 0xa8c37bfd, 48, 48, false }, /* ldp x29, x30, [sp], #48 */
		{ 0xd65f0bff, 0, 0, true },    /* retaa */
	};
	u64 native, root;

	create(OP_UNWIND_ARM64);
	native = FUNCTION_WITH(.frame = value(31, 96), .return_address = saved(-56));
	restores(29, saved(-64));
	root = ROOT_FUNCTION();
	poke(CALLER_SP - 48, STACK + CALLER_FP);
	poke(CALLER_SP - 40, native);
	poke(CALLER_FP + 8, root);
	run_fixed(steps, ARRAY_SIZE(steps), native, root);
}

static void put_words(u64 address, const u32 *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		u32 word = world.machine == OP_UNWIND_ARM64 ? htole32(words[i]) : words[i];

		memcpy(code_at(address + 4 * i), &word, 4);
	}
}

#define PUT_WORDS(address, ...) \
	put_words(address, (const u32[]){ __VA_ARGS__ }, sizeof((const u32[]){ __VA_ARGS__ }) / 4)

static void an_arm64_caller_without_its_own_record_is_marked(void **state UNUSED)
{
	u64 leaf, root;

	create(OP_UNWIND_ARM64);
	leaf = FUNCTION_WITH(.frame = value(31, 0), .return_address = value(30, 0));
	root = ROOT_FUNCTION();
	world.cursor.regs[29] = STACK + 64;
	world.cursor.regs[30] = JIT + 4;
	poke(64 + 8, root);
	PUT_WORDS(JIT + 4, 0xaa1303fe, 0xd65f03c0); /* mov x30, x19; ret */
	assert_walk(leaf, OP_END_NO_RULE, leaf, JIT + 3);
	assert_walk(JIT + 4, OP_END_NO_RULE, JIT + 4);
	poke(0, STACK + 64);
	poke(8, CALLER);
	PUT_WORDS(JIT + 4, 0xa8c17bfd, 0xd65f03c0); /* ldp x29, x30, [sp], #16; ret */
	assert_walk(leaf, OP_END_NO_RULE, leaf, JIT + 3);
	assert_walk(JIT + 4, OP_END_NO_RULE, JIT + 4);
	PUT_WORDS(JIT + 4, 0xa9447bfd); /* ldp x29, x30, [sp, #64] */
	assert_walk(leaf, OP_END_ROOT, leaf, JIT + 3, root - 1);
}

static void a_powerpc_caller_that_pops_no_frame_is_marked(void **state UNUSED)
{
	u64 leaf, root;

	create(OP_UNWIND_PPC64);
	leaf = FUNCTION_WITH(.frame = value(1, 0), .return_address = value(OP_UNWIND_PPC_LINK, 0));
	root = ROOT_FUNCTION();
	world.cursor.regs[OP_UNWIND_PPC_LINK] = JIT + 4;
	poke(0, STACK + 48);
	poke(48 + 16, root);
	PUT_WORDS(JIT + 4, 0x7fe803a6, 0x4e800020); /* mtlr r31; blr */
	assert_walk(leaf, OP_END_NO_RULE, leaf, JIT + 3);
	PUT_WORDS(JIT + 4, 0x38210030, 0x7fe803a6, 0x4e800020); /* after addi r1, r1, 48 */
	assert_walk(leaf, OP_END_ROOT, leaf, JIT + 3, root - 1);
}

static void run_ppc(enum op_unwind_machine machine, const struct fixed_step *steps, size_t count,
		    bool saves_link)
{
	int slot = machine == OP_UNWIND_PPC64 ? 16 : 4;
	u64 native;

	/* The thread's first function has no rule, but a back chain of 0. */
	create(machine);
	native = FUNCTION_WITH(.frame = value(1, 64), .return_address = saved(slot));
	poke(CALLER_SP - 48, STACK + CALLER_SP);
	poke(CALLER_SP + slot, saves_link ? native : JIT);
	poke(CALLER_SP + 64, 0);
	poke(CALLER_SP + 64 + slot, FUNCTION(4));
	run_fixed(steps, count, native, FUNCTION(4));
}

static void powerpc_code_has_its_caller_throughout(void **state UNUSED)
{
	static const struct fixed_step calling[] = {
		{ 0x7c0802a6, 0, 0, true },   /* mflr r0 */
		{ 0xf8010010, 0, 0, true },   /* std r0, 16(r1) */
		{ 0xf821ffd1, 0, 0, true },   /* stdu r1, -48(r1) */
		{ 0x4e800421, 48, 0, true },  /* bctrl */
		{ 0x38210030, 48, 0, false }, /* addi r1, r1, 48 */
		{ 0xe8010010, 0, 0, false },  /* ld r0, 16(r1) */
		{ 0x7c0803a6, 0, 0, false },  /* mtlr r0 */
		{ 0x4e800020, 0, 0, true },   /* blr */
	};
	static const struct fixed_step leaf[] = {
		{ 0x9421ffd0, 0, 0, true },  /* stwu r1, -48(r1) */
		{ 0x38630001, 48, 0, true }, /* addi r3, r3, 1 */
		{ 0x38210030, 48, 0, true }, /* addi r1, r1, 48 */
		{ 0x4e800020, 0, 0, true },  /* blr */
	};

	run_ppc(OP_UNWIND_PPC64, calling, ARRAY_SIZE(calling), true);
	run_ppc(OP_UNWIND_PPC32, leaf, ARRAY_SIZE(leaf), false);
}

static void arm_code_has_no_chain(void **state UNUSED)
{
	create(OP_UNWIND_ARM);
	world.cursor.regs[11] = STACK;
	poke(4, CALLER);
	assert_walk(JIT, OP_END_NO_RULE, JIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_like_v8s_has_its_caller_throughout),
		cmocka_unit_test(a_function_like_hotspots_has_its_caller_throughout),
		cmocka_unit_test(saving_every_register_is_no_prologue),
		cmocka_unit_test(a_leaf_that_may_lack_its_frame_is_marked),
		cmocka_unit_test(hidden_code_between_making_room_and_linking_is_marked),
		cmocka_unit_test(a_builtin_returns_to_distant_code_that_cannot_be_read),
		cmocka_unit_test(only_a_recorded_zero_in_a_threads_first_function_is_the_root),
		cmocka_unit_test(a_caller_without_a_frame_pointer_is_left_by_its_return),
		cmocka_unit_test(a_caller_that_does_not_show_its_frame_is_marked),
		cmocka_unit_test(a_later_save_of_the_frame_pointer_is_no_evidence),
		cmocka_unit_test(undescribed_native_code_needs_the_same_evidence),
		cmocka_unit_test(a_leaf_without_a_frame_pointer_has_its_caller_throughout),
		cmocka_unit_test(a_leaf_that_pushes_and_never_returns_is_marked),
		cmocka_unit_test(an_epilogue_outweighs_a_stale_return_address),
		cmocka_unit_test(doubtful_code_counts_only_if_the_stack_bears_it_out),
		cmocka_unit_test(a_proof_is_kept_for_the_same_frame_only),
		cmocka_unit_test(a_bare_return_counts_only_once_every_path_is_followed),
		cmocka_unit_test(the_stack_pointer_that_hotspot_notes_bears_out_doubtful_code),
		cmocka_unit_test(a_walk_scans_only_so_many_words),
		cmocka_unit_test(a_read_that_is_refused_for_want_of_time_is_no_evidence),
		cmocka_unit_test(arm64_code_has_its_caller_throughout),
		cmocka_unit_test(an_arm64_caller_without_its_own_record_is_marked),
		cmocka_unit_test(a_powerpc_caller_that_pops_no_frame_is_marked),
		cmocka_unit_test(powerpc_code_has_its_caller_throughout),
		cmocka_unit_test(arm_code_has_no_chain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
