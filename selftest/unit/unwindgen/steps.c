// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Single-steps a program from its first instruction to its last, and compares the walker's frames
 * at each with a shadow stack, which is kept by watching calls, returns and signals.
 */
#include "selftest/unit/libsym/scratch.h"

#ifdef __x86_64__
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "unwind/walker.h"
#include "unwindgen/compile.h"

#define MAX_FRAMES 64
#define MAX_MAPPINGS 16

struct mapping {
	u64 start, end, offset;
	struct blob table; /* empty for anonymous memory */
};

struct shadow {
	u64 resumes_at, sp; /* the frame is left when the program is here with this much stack */
	u64 recorded;
};

static struct {
	pid_t pid;
	size_t word;
	struct user_regs_struct regs;
	struct mapping mappings[MAX_MAPPINGS];
	size_t nr_mappings, depth;
	struct shadow shadows[MAX_FRAMES];
	size_t steps, marked, signals, generated;
} child;

static int read_memory(struct unwind_cursor *cursor UNUSED, __u64 address, void *to, __u32 size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };

	return process_vm_readv(child.pid, &local, 1, &remote, 1, 0) == size ? 0 : -EFAULT;
}

/* Like the kernel's copy for perf, this has nothing below the stack pointer of its own stack. */
static int read_stack(struct unwind_cursor *cursor, __u64 address)
{
	static u8 bytes[4096];
	u32 size = sizeof(bytes) - address % sizeof(bytes);

	cursor->window = (struct unwind_window){ address, bytes, size };
	return (address < child.regs.rsp && child.regs.rsp - address <= 128) ||
	       read_memory(cursor, address, bytes, size);
}

static void load_table(struct mapping *mapping, const char *name)
{
	AUTO_CLOSE int debug = strstr(name, "/program") ? open("debug", O_RDONLY) : -1;
	AUTO_CLOSE int fd = -1;

	if (!strcmp(name, "[vdso]")) {
		size_t size = mapping->end - mapping->start;
		AUTO_FREE void *copy = malloc(size);

		assert_int_equal(read_memory(NULL, mapping->start, copy, size), 0);
		assert_int_equal(replace_file(AT_FDCWD, "vdso", copy, size, 0644, false), 0);
		name = "vdso";
	}
	fd = open(name, O_RDONLY);
	assert_int_equal(unwind_table_compile_fd(&mapping->table, fd, debug, NULL), 0);
	assert_true(unwind_table_check(mapping->table.data, mapping->table.size));
}

static struct mapping *add_mapping(u64 address)
{
	struct mapping *new = &child.mappings[child.nr_mappings];
	AUTO_FCLOSE FILE *maps = NULL;
	char line[PATH_MAX];

	assert_true(child.nr_mappings < MAX_MAPPINGS);
	snprintf(line, sizeof(line), "/proc/%d/maps", child.pid);
	maps = fopen(line, "r");
	while (fgets(line, sizeof(line), maps)) {
		char *at, *name = strpbrk(line, "/[");

		new->start = strtoull(line, &at, 16);
		new->end = strtoull(at + 1, &at, 16);
		new->offset = strtoull(at + 5, NULL, 16);
		if (address < new->start || address >= new->end || at[3] != 'x')
			continue;
		if (name)
			load_table(new, strtok(name, "\n"));
		child.nr_mappings++;
		return new;
	}
	return NULL;
}

static struct mapping *mapping_of(u64 address)
{
	for (size_t i = 0; i < child.nr_mappings; i++)
		if (address >= child.mappings[i].start && address < child.mappings[i].end)
			return &child.mappings[i];
	return add_mapping(address);
}

static void begin(struct unwind_cursor *cursor)
{
	const struct user_regs_struct *r = &child.regs;
	const u64 wide[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
			     r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };
	const u64 narrow[16] = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi };

	*cursor = (struct unwind_cursor){ .read_stack = read_stack, .read_code = read_memory };
	memcpy(cursor->regs, child.word == 8 ? wide : narrow, sizeof(wide));
	unwind_begin(cursor, child.word == 8 ? OP_UNWIND_X86_64 : OP_UNWIND_I386, r->rip);
}

static __attribute__((noreturn)) void reject(size_t frame, const char *fault)
{
	const struct mapping *mapping = mapping_of(child.regs.rip);

	fail_msg("at offset %#llx of mapping %td, frame %zu is %s",
		 child.regs.rip - mapping->start + mapping->offset, mapping - child.mappings, frame,
		 fault);
	abort();
}

/* Every frame must be right, and only a stack that has them all may claim the root. */
static void compare(void)
{
	struct unwind_cursor cursor;
	size_t count = 0;
	int end = 0;

	for (begin(&cursor); !end; count++) {
		struct mapping *mapping = mapping_of(cursor.address);
		u64 expected = child.regs.rip;
		__u64 offset;

		/* As after a push that the rules of glibc's i386 memcpy() leave out. */
		if (!mapping)
			break;
		if (count > child.depth)
			reject(count, "invented");
		offset = cursor.address - mapping->start + mapping->offset;
		child.generated += !mapping->table.data;
		end = unwind_to_caller(&cursor, mapping->table.data, &offset);
		if (count)
			expected = child.shadows[child.depth - count].recorded;
		if (offset - mapping->offset + mapping->start != expected)
			reject(count, "wrong");
	}
	/* i386's _start calls into its own last bytes to learn its address. */
	if (end == OP_END_ROOT && count != child.depth + 1 &&
	    (child.depth > 1 || child.regs.rip - child.shadows[0].resumes_at > 64))
		reject(count, "missing");
	child.marked += end != OP_END_ROOT;
	child.steps++;
}

static void push(u64 resumes_at, u64 sp, u64 recorded)
{
	assert_true(child.depth < MAX_FRAMES);
	child.shadows[child.depth++] = (struct shadow){ resumes_at, sp, recorded };
}

static void follow(const struct user_regs_struct *before, bool signalled)
{
	const struct shadow *top = child.depth ? &child.shadows[child.depth - 1] : NULL;
	u64 pc = child.regs.rip, sp = child.regs.rsp, on_top = 0;
	bool pushed = signalled || sp == before->rsp - child.word;

	if (pushed)
		assert_int_equal(read_memory(NULL, sp, &on_top, child.word), 0);
	if (signalled) {
		push(before->rip, before->rsp, before->rip);
		push(on_top, sp + child.word, on_top);
		child.signals++;
	} else if (pushed && on_top - before->rip <= 15 &&
		   pc - before->rip > on_top - before->rip) {
		/* It pushed the address after itself, and went elsewhere. */
		push(on_top, before->rsp, on_top - 1);
	} else if (top && pc == top->resumes_at && sp >= top->sp) {
		child.depth--;
	}
}

static void step_to_exit(void)
{
	int status, pending = 0;

	assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
	assert_true(WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, child.pid, 0, PTRACE_O_EXITKILL), 0);
	assert_int_equal(ptrace(PTRACE_GETREGS, child.pid, 0, &child.regs), 0);
	for (;;) {
		struct user_regs_struct before = child.regs;

		compare();
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child.pid, 0, pending), 0);
		assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
		if (!WIFSTOPPED(status))
			break;
		assert_int_equal(ptrace(PTRACE_GETREGS, child.pid, 0, &child.regs), 0);
		follow(&before, pending);
		pending = WSTOPSIG(status) == SIGUSR1 || WSTOPSIG(status) == SIGUSR2
				  ? WSTOPSIG(status)
				  : 0;
	}
	assert_int_equal(status, 0);
}

static void step_program(size_t word)
{
	memset(&child, 0, sizeof(child));
	child.word = word;
	child.pid = fork();
	assert_true(child.pid >= 0);
	if (!child.pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execve("./program", (char *[]){ "program", NULL }, (char *[]){ NULL });
		_exit(127);
	}
	step_to_exit();
	for (size_t i = 0; i < child.nr_mappings; i++)
		blob_free(&child.mappings[i].table);
	print_message("# %zu of %zu instructions are marked\n", child.marked, child.steps);
	assert_true(child.marked * 100 <= child.steps);
	assert_int_equal(child.signals, 2);
	assert_true(child.generated > 10);
}

#define BUILD "gcc -O2 -Wl,-z,lazy \"${SRC:?}/selftest/programs/stepped.c\" -o program "

static void a_64_bit_program_is_right_or_marked(void **state UNUSED)
{
	sh(BUILD);
	step_program(8);
}

static void a_32_bit_program_is_right_or_marked(void **state UNUSED)
{
	sh(BUILD "-m32");
	step_program(4);
}

static void a_static_program_unwinds_by_its_compressed_debug_file(void **state UNUSED)
{
	sh(BUILD
	   "-static -fuse-ld=lld -g -fno-asynchronous-unwind-tables; "
	   "objcopy --only-keep-debug --compress-debug-sections program debug; strip program");
	step_program(8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_64_bit_program_is_right_or_marked),
		SCRATCH_TEST(a_32_bit_program_is_right_or_marked),
		SCRATCH_TEST(a_static_program_unwinds_by_its_compressed_debug_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
static void single_stepping(void **state UNUSED)
{
	print_message("# the shadow stack knows only x86's calls\n");
	skip();
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(single_stepping) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
