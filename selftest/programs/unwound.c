// SPDX-License-Identifier: GPL-2.0-or-later
/* unwound KIND MILLIONS: works on a stack that only tables can walk. See stack_cases.sh. */
/* build: -fomit-frame-pointer -falign-functions=1 -fno-toplevel-reorder -pthread */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>

#include "selftest/programs/burn.h"

static long budget; /* instructions */

static FUNCTION void burn(long instructions)
{
	BURN(instructions);
}

/* Defines a caller of burn() that has no frame pointer. */
#define WORKER(name, instructions)      \
	static FUNCTION void name(void) \
	{                               \
		burn(instructions);     \
		NOT_A_TAIL_CALL();      \
	}

WORKER(work, budget)
WORKER(half, budget / 20)
WORKER(third, budget / 100 * 3)
WORKER(fifth, budget / 50)

static FUNCTION void shares(void)
{
	for (int i = 0; i < 10; i++) {
		half();
		third();
		fifth();
	}
}

static FUNCTION int compare(const void *a, const void *b)
{
	work();
	return a != b;
}

static FUNCTION void sort(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare);
}

static FUNCTION void ask(void)
{
	struct timespec now;

	for (long i = 0; i < budget / 100; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* The callee is so short that its stub takes a good part of the time. */
static FUNCTION void hop(void)
{
	for (long i = 0; i < budget / 20; i++)
		pthread_testcancel();
}

static FUNCTION void enter(void)
{
	static char bytes[16384];

	for (long i = 0; i < budget / 200000; i++)
		if (getrandom(bytes, sizeof(bytes), 0) < 0)
			err(1, "getrandom");
}

static FUNCTION void handler(int number __attribute__((unused)))
{
	work();
	NOT_A_TAIL_CALL();
}

static FUNCTION void victim(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	NOT_A_TAIL_CALL();
}

static FUNCTION void elsewhere(void)
{
	static char memory[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	victim();
	NOT_A_TAIL_CALL();
}

static FUNCTION _Noreturn void die(void)
{
	work();
	exit(0);
}

/* The address that its call would return to is the next function's. */
static FUNCTION void last_call(void)
{
	die();
}

/* With one array aligned and one of variable size, the frame's address is itself saved. */
static FUNCTION void realign(void)
{
	_Alignas(128) char aligned[128];
	char variable[budget % 64 + 1];

	__asm__ volatile("" ::"r"(aligned), "r"(variable) : "memory");
	work();
	NOT_A_TAIL_CALL();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static FUNCTION void descend(int depth, size_t frame_bytes)
{
	char frame[frame_bytes];

	/* The kernel's copy of a stack would end at a page that was never touched. */
	frame[frame_bytes / 2] = 0;
	__asm__ volatile("" ::"r"(frame) : "memory");
	if (depth > 1)
		descend(depth - 1, frame_bytes);
	else
		work();
	NOT_A_TAIL_CALL();
}

static FUNCTION void tall(void)
{
	descend(500, 1);
	NOT_A_TAIL_CALL();
}

static FUNCTION void deep(void)
{
	descend(41, 4096);
	NOT_A_TAIL_CALL();
}

static FUNCTION void *in_thread(void *unused)
{
	burn(budget / 2);
	return unused;
}

static FUNCTION void threads(void)
{
	pthread_t both[2];

	for (int i = 0; i < 2; i++)
		if (pthread_create(&both[i], NULL, in_thread, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < 2; i++)
		pthread_join(both[i], NULL);
}

#ifdef __x86_64__
/* Runs @middle inside a frame, as a JIT compiler would make it, with a count and a callback. */
static inline __attribute__((always_inline)) void generate(const char *middle, size_t size)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		err(1, "mmap");
	/* push %rbp; mov %rsp, %rbp; ...; pop %rbp; ret */
	mempcpy(mempcpy(mempcpy(code, "\x55\x48\x89\xe5", 4), middle, size), "\x5d\xc3", 2);
	((void (*)(long, void (*)(void)))code)(budget / 50, work);
	NOT_A_TAIL_CALL();
}

static FUNCTION void into_jit(void)
{
	char loop[48 + 5];

	/* 1: nop...; dec %rdi; jg 1b */
	mempcpy((char *)memset(loop, 0x90, 48) + 48, "\x48\xff\xcf\x7f\xcb", 5);
	generate(loop, sizeof(loop));
}

static FUNCTION void across_jit(void)
{
	/* call *%rsi */
	generate("\xff\xd6", 2);
}

/* It keeps a frame pointer, whose record would lead past it. */
static FUNCTION void across_bare_jit(void)
{
	/* sub $0x2008, %rsp; touch each page; call *%rdi; add $0x2008, %rsp; ret */
	static const char body[] = "\x48\x81\xec\x08\x20\0\0\x89\x84\x24\0\x10\0\0"
				   "\xff\xd7\x48\x81\xc4\x08\x20\0\0\xc3";
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, body, sizeof(body));
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	((void (*)(void (*)(void)))code)(work);
	NOT_A_TAIL_CALL();
}

static FUNCTION __attribute__((used)) void clobber(void)
{
	__asm__ volatile("xor %%ebx, %%ebx" ::: "rbx");
	work();
	NOT_A_TAIL_CALL();
}

/* Keeps its frame in a register that a callee has saved and changed, as the dynamic linker does. */
void by_hand(void);
__asm__(".pushsection .text; .type by_hand, @function; by_hand: .cfi_startproc;"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16;"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx; and $-64, %rsp; call clobber;"
	"mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8; ret;"
	".cfi_endproc; .size by_hand, . - by_hand; .popsection");
#endif

static const struct {
	const char *name;
	void (*run)(void);
} kinds[] = {
	{ "shares", shares },	   { "libc", sort },
	{ "vdso", ask },	   { "plt", hop },
	{ "kernel", enter },	   { "signal", victim },
	{ "altstack", elsewhere }, { "noreturn", last_call },
	{ "realigned", realign },  { "tall", tall },
	{ "deep", deep },	   { "threads", threads },
#ifdef __x86_64__
	{ "jit", into_jit },	   { "jit-callback", across_jit },
	{ "by-hand", by_hand },	   { "jit-bare", across_bare_jit },
#endif
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (!strcmp(argv[1], kinds[i].name)) {
			budget = number(argv[2]) * MILLION;
			kinds[i].run();
			return 0;
		}
	}
	errx(2, "usage: unwound KIND MILLIONS");
}
