// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of names that compilers, linkers and runtimes make up anew for each build. */
#include "libquery/diff/stable_name.h"

#include <ctype.h>

#define RUST_HASH "::h0123456789abcdef"

/* Compilers number their copies of a function anew in each build. */
static const char *const clone_marks[] = {
	" [clone .", ".constprop.", ".isra.", ".part.", ".cold", ".lto_priv.", ".llvm.", " (.llvm.",
};

static size_t before_mark(const char *name, size_t length, const char *mark)
{
	const char *found = memmem(name, length, mark, strlen(mark));

	return found && found > name ? (size_t)(found - name) : length;
}

size_t lasting_length(const struct profile_symbol *symbol)
{
	const size_t hash = strlen(RUST_HASH);
	const char *name = symbol->name;
	size_t length = strlen(name);

	if (symbol->image->space == SPACE_JIT)
		return length;
	for (size_t i = 0; i < ARRAY_SIZE(clone_marks); i++) {
		size_t kept = before_mark(name, length, clone_marks[i]);

		/* Go's "pkg.coldStart" is no clone. */
		if (strcmp(clone_marks[i], ".cold") != 0 || kept == length ||
		    strchr(".", name[kept + strlen(".cold")]))
			length = kept;
	}
	if (length > hash && !strncmp(name + length - hash, RUST_HASH, 3) &&
	    strspn(name + length - hash + 3, &RUST_HASH[3]) == hash - 3)
		length -= hash;
	return length;
}

const char *lasting_image(const char *name, size_t *length)
{
	const char *base = profile_short_name(name);
	size_t whole = before_mark(base, strlen(base), " (tgid:");

	*length = MIN(before_mark(base, whole, ".so.") + strlen(".so"), whole);
	return base;
}

/* What a position follows. */
static const char *const position_marks[] = {
	"$_",	      /* Clang's lambdas */
	"'lambda",    /* and those in inline functions */
	"#",	      /* GCC's "{lambda()#1}", Rust's "{closure#0}" */
	"$",	      /* Java's "Outer$1" and "lambda$main$0" */
	"/",	      /* and the address of a hidden class */
	":",	      /* a script's line and column */
	".",	      /* nested and outlined functions, as in "main._omp_fn.0" */
	".func",      /* Go's closures */
	".gowrap",    /* its wrappers */
	".deferwrap", /* likewise */
	"-range",     /* and the bodies of its loops */
	"_FUNCTION_", /* LLVM's "OUTLINED_FUNCTION_0" */
};

static bool follows_mark(const char *name, const char *at)
{
	for (size_t i = 0; i < ARRAY_SIZE(position_marks); i++) {
		size_t length = strlen(position_marks[i]);

		if ((size_t)(at - name) >= length &&
		    !memcmp(at - length, position_marks[i], length))
			return true;
	}
	return false;
}

/* 0 unless @text begins with a number that is no part of a longer word. */
static size_t number_length(const char *text)
{
	size_t length = strspn(text, "0123456789");

	if (!strncmp(text, "0x", 2))
		length = 2 + strspn(text + 2, "0123456789abcdef");
	return isalpha((u8)text[length]) ? 0 : length;
}

/* V8 writes "JS:~name" while it interprets a function, and "JS:*name" once that is optimized. */
static void drop_tier(char *name)
{
	char *colon = name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
	size_t marks = *colon == ':' ? strspn(colon + 1, "~^+*'") : 0;

	if (marks)
		memmove(colon + 1, colon + 1 + marks, strlen(colon + marks));
}

void drop_positions(char *name, enum profile_space space)
{
	char *out = name;

	if (space == SPACE_JIT)
		drop_tier(name);
	for (const char *at = name; *at;) {
		size_t length = isdigit((u8)*at) && follows_mark(name, out) ? number_length(at) : 0;

		*out++ = length ? '*' : *at;
		at += length ?: 1;
	}
	*out = '\0';
}

void drop_folders(char *name)
{
	char *first = strchr(name, '/'), *last = strrchr(name, '/');

	/* Java writes the name of a class with slashes. */
	if (first && (first == name || strchr(" :(", first[-1])))
		memmove(first, last, strlen(last) + 1);
}
