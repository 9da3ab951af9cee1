// SPDX-License-Identifier: GPL-2.0-or-later
/* A JIT compiler for x86 whose one function is at 0x40000000. Its arguments are steps to take. */
/* build: -l:../lib/libopagent.so -Wl,-rpath,'$ORIGIN/../lib' */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "oprofile/opagent.h"
#include "selftest/programs/spend.h"

#define ADDRESS 0x40000000

/* At both widths: push bp; mov $0x40000, ecx; 1: dec ecx; jnz 1b; pop bp; ret */
static const u8 loop[] = { 0x55, 0xb9, 0, 0, 4, 0, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };

static char **next_step;
static void *code;

static void take_steps(void);

static void count(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

static void run_generated(const char *milliseconds)
{
	spend((void (*)(void))code, strtoul(milliseconds, NULL, 10));
}

static void run_compiled(const char *milliseconds)
{
	spend(count, strtoul(milliseconds, NULL, 10));
}

/* The same loop with another register. */
static void replace_code(const char *argument UNUSED)
{
	static const u8 other[] = { 0x53, 0xba, 0, 0, 4, 0, 0xff, 0xca, 0x75, 0xfc, 0x5b, 0xc3 };

	memcpy(code, other, sizeof(other));
}

static void patch_count(const char *argument UNUSED)
{
	((u8 *)code)[4]++;
}

static void write_map(const char *mode, const char *name)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, mode);
	if (!map || fprintf(map, "%x %zx %s\n", ADDRESS, sizeof(loop), name) < 0 || fclose(map))
		err(1, "%s", path);
}

static void append_to_map(const char *name)
{
	write_map("a", name);
}

static void replace_map(const char *name)
{
	write_map("w", name);
}

static void tell_agent(const char *name)
{
	static op_agent_t agent;

	agent = agent ?: op_open_agent();
	if (!agent || op_write_native_code(agent, name, ADDRESS, code, sizeof(loop)))
		err(1, "libopagent");
}

static void put(FILE *file, const u32 *words, size_t size, const char *name)
{
	char padded[32] = "";

	snprintf(padded, sizeof(padded), "%s", name);
	if (!file || !fwrite(words, size, 1, file) || !fwrite(padded, sizeof(padded), 1, file) ||
	    fflush(file))
		err(1, "cannot write a dump");
}

/* As the original's i386 library does. The folder must exist. */
static void write_old_dump(const char *name)
{
	const u32 header[] = { 0x4f74496a, 1, 60, 9, 4, time(NULL), 0 };
	const u32 load[] = { 0, 72, time(NULL), 0, ADDRESS, 0, 0, 0, sizeof(loop), ~0U };
	AUTO_FCLOSE FILE *file = NULL;
	char path[64];

	snprintf(path, sizeof(path), "/tmp/.oprofile/jitdump/%d.dump", getpid());
	file = fopen(path, "w");
	put(file, header, sizeof(header), "elf32-i386");
	put(file, load, sizeof(load), name);
}

static void write_jitdump(const char *name)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	const u32 header[] = { 0x4a695444, 1, 72, 62, 0, getpid(), 0, 0, 0, 0 };
	const u32 load[] = { 0, 88,	 now, now >> 32,    getpid(), gettid(), ADDRESS,
			     0, ADDRESS, 0,   sizeof(loop), 0,	      0,	0 };
	static FILE *file;
	char path[32];

	if (!file) {
		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		file = fopen(path, "w+");
		put(file, header, sizeof(header), "");
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) ==
		    MAP_FAILED)
			err(1, "%s", path);
	}
	put(file, load, sizeof(load), name);
}

/* In the command, $PPID is this process. */
static void run_shell(const char *command)
{
	pid_t child = fork();
	int status;

	if (!child) {
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "'%s' failed", command);
}

static void go_on_in_new_program(const char *argument UNUSED)
{
	execv("/proc/self/exe", next_step - 1);
	err(1, "exec");
}

static void go_on_in_child(const char *argument UNUSED)
{
	int status;

	if (fork())
		exit(wait(&status) < 0 || status);
}

static void *thread_main(void *argument UNUSED)
{
	take_steps();
	exit(0);
}

static void go_on_in_thread(const char *argument UNUSED)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL))
		errx(1, "cannot start a thread");
	pthread_exit(NULL);
}

static const struct {
	const char *prefix;
	void (*take)(const char *argument);
} steps[] = {
	{ "run:", run_generated },	  { "idle:", run_compiled },
	{ "map:", append_to_map },	  { "new-map:", replace_map },
	{ "agent:", tell_agent },	  { "old-dump:", write_old_dump },
	{ "jitdump:", write_jitdump },	  { "sh:", run_shell },
	{ "exec", go_on_in_new_program }, { "fork", go_on_in_child },
	{ "thread", go_on_in_thread },	  { "replace", replace_code },
	{ "patch", patch_count },
};

static void take_steps(void)
{
	while (*next_step) {
		const char *step = *next_step++;
		size_t i = 0;

		while (strncmp(step, steps[i].prefix, strlen(steps[i].prefix)) != 0)
			if (++i == ARRAY_SIZE(steps))
				errx(2, "no such step: %s", step);
		steps[i].take(step + strlen(steps[i].prefix));
	}
}

int main(int argc UNUSED, char **argv)
{
	code = mmap((void *)ADDRESS, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, loop, sizeof(loop));
	next_step = argv + 1;
	take_steps();
	return 0;
}
