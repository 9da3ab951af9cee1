// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * meddle STEP...: changes what is mapped, between spells of work. A step is VERB:ARGUMENT, from
 * the table. Libraries are copies of libtenant.so. For x86.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "selftest/programs/burn.h"

#define PAGE 4096
#define BATCH 200000 /* instructions between looks at the clock */

static void *library;
static void (*enter)(long instructions);

static char *page_of(const void *address)
{
	return (char *)address - (uintptr_t)address % PAGE;
}

/* Aligned so that it lies within one page. */
static FUNCTION __attribute__((aligned(256))) void own(long instructions)
{
	BURN(instructions);
}

static void load(const char *path)
{
	library = dlopen(path, RTLD_NOW);
	enter = library ? dlsym(library, "enter") : NULL;
	if (!enter)
		errx(1, "%s", dlerror());
}

static void unload(const char *unused __attribute__((unused)))
{
	dlclose(library);
}

static void use_own(const char *unused __attribute__((unused)))
{
	enter = own;
}

static void name_task(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / MILLION;
}

static void work(const char *milliseconds)
{
	for (long end = cpu_milliseconds() + number(milliseconds); cpu_milliseconds() < end;)
		enter(BATCH);
}

static void run(const char *command)
{
	/* NOLINTNEXTLINE(cert-env33-c): the tests give the commands */
	if (system(command))
		errx(1, "failed: %s", command);
}

static void move_over_entry(char *page)
{
	if (mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page_of(enter)) == MAP_FAILED)
		err(1, "mremap");
}

static char *copy_entry(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memcpy(page, page_of(enter), PAGE);
}

static void move_copy(const char *unused __attribute__((unused)))
{
	move_over_entry(copy_entry());
}

static void move_generated(const char *unused __attribute__((unused)))
{
	/* 1: sub $1, %rdi; jnz 1b; ret */
	static const unsigned char loop[] = { 0x48, 0x83, 0xef, 0x01, 0x75, 0xfa, 0xc3 };
	char *page = copy_entry();

	memcpy(page + (uintptr_t)enter % PAGE, loop, sizeof(loop));
	move_over_entry(page);
}

static void move_library(const char *path)
{
	void (*target)(long) = enter;
	char *page;

	load(path);
	page = page_of(enter);
	enter = target;
	move_over_entry(page);
}

static const struct {
	const char *verb;
	void (*step)(const char *argument);
} steps[] = {
	{ "load:", load },
	{ "unload:", unload },
	{ "own:", use_own },
	{ "as:", name_task },
	{ "work:", work },
	{ "run:", run },
	{ "move-copy:", move_copy },
	{ "move-generated:", move_generated },
	{ "move-library:", move_library },
};

static void take_step(const char *text)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (!strncmp(text, steps[i].verb, strlen(steps[i].verb))) {
			steps[i].step(text + strlen(steps[i].verb));
			return;
		}
	}
	errx(2, "no such step: %s", text);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		take_step(argv[i]);
	/* A library that was rewritten or moved cannot run its destructors. */
	_exit(0);
}
