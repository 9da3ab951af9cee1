// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls libiberty's demanglers within bounds. A name can refer back to its own parts, so a short
 * one can stand for endless text, or for endless work that prints nothing. Text is cut off in the
 * callback; a name that could loop in silence, or overrun the stack, is left to a child process.
 */
#include "libsym/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#undef ARRAY_SIZE /* libiberty has one too */
#include "libsym/isolate.h"

#define MAX_TEXT (64 << 10)
#define MAX_SAFE_LENGTH 1000 /* libiberty's own guard of the stack refuses names over 1024 */
#define MAX_SAFE_REFERENCES 24
#define CHILD_CPU_MS 200
#define OPTIONS (DMGL_PARAMS | DMGL_ANSI)

struct output {
	jmp_buf overflow;
	size_t length;
	char text[MAX_TEXT];
};

static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length > sizeof(output->text) - output->length)
		longjmp(output->overflow, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
}

static bool try_each(struct output *output, const char *name, int options)
{
	if (setjmp(output->overflow))
		return false;
	/* Rust's older names are also valid C++, in which they would keep their hash. */
	output->length = 0;
	if (rust_demangle_callback(name, OPTIONS, append, output))
		return true;
	output->length = 0;
	return cplus_demangle_v3_callback(name, options, append, output);
}

static char *demangle(const char *name, int options)
{
	AUTO_FREE struct output *output = malloc(sizeof(*output));

	if (!output || !try_each(output, name, options) || !output->length)
		return NULL;
	return strndup(output->text, output->length);
}

/* S_, S0_, T_ and the like. Letters inside identifiers count too, which errs on the safe side. */
static size_t count_references(const char *name)
{
	size_t count = 0;

	for (name = strpbrk(name, "ST"); name; name = strpbrk(name + 1, "ST"))
		count += name[1 + strspn(name + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return count;
}

static bool is_risky(const char *name)
{
	/* Rust: a binder gives its count of lifetimes. C++: packs are searched for before printing.
	 */
	if (name[1] == 'R')
		return strstr(name, "FG") || strstr(name, "DG");
	return strlen(name) > MAX_SAFE_LENGTH ||
	       ((strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ")) &&
		count_references(name) > MAX_SAFE_REFERENCES);
}

static bool print_demangled(FILE *output, const void *name)
{
	AUTO_FREE char *text = demangle(name, OPTIONS | DMGL_NO_RECURSE_LIMIT);

	return text && fputs(text, output) >= 0;
}

char *sym_demangle(const char *name)
{
	const struct isolated task = { print_demangled, name, CHILD_CPU_MS, MAX_TEXT };
	struct blob text;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > MAX_TEXT)
		return NULL;
	if (!is_risky(name))
		return demangle(name, OPTIONS);
	return run_isolated(&task, &text) ? NULL : text.data;
}
