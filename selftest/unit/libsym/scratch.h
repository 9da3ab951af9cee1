/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs each test in an empty folder with an image cache, where it makes its inputs with the shell.
 */
#pragma once

#include "selftest/unit/unit.h"

#include <limits.h>

#include "libsym/cache/cache.h"
#include "libutil/file.h"

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("\"%s\" lacks \"%s\"", text, part); \
	} while (0)

static char scratch[PATH_MAX];
static struct image_cache *cache;

static inline int enter_scratch(void **state UNUSED)
{
	snprintf(scratch, sizeof(scratch), "/tmp/oprofile-test.XXXXXX");
	unsetenv("DEBUGINFOD_URLS");
	umask(022);
	if (!mkdtemp(scratch) || chmod(scratch, 0755) || chdir(scratch))
		return -1;
	return image_cache_open(&cache, AT_FDCWD, true, NULL);
}

static inline int leave_scratch(void **state UNUSED)
{
	image_cache_close(TAKE_PTR(cache));
	return chdir("/") || remove_tree(AT_FDCWD, scratch);
}

/* Runs a command, which must succeed. Its output lasts until the next call. */
PRINTF(1, 2) static inline const char *sh(const char *format, ...)
{
	static char output[4096];
	char command[4096] = "set -e; ";
	va_list args;
	FILE *pipe;

	va_start(args, format);
	vsnprintf(command + strlen(command), sizeof(command) - strlen(command), format, args);
	va_end(args);
	pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
	assert_non_null(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	if (pclose(pipe))
		fail_msg("failed: %s", command);
	return output;
}

static inline void write_text(const char *name, const char *text)
{
	assert_int_equal(replace_file(AT_FDCWD, name, text, strlen(text), 0644, false), 0);
}

/* The result lasts until the next call. */
static inline const char *absolute(const char *name)
{
	static char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", scratch, name);
	return path;
}

static inline struct digest digest_of_file(const char *name)
{
	AUTO_BLOB struct blob content = { 0 };

	assert_int_equal(blob_from_path(&content, name, BLOB_STABLE), 0);
	return digest_of(content.data, content.size);
}

static inline struct digest put_in_cache(const char *name)
{
	AUTO_BLOB struct blob content = { 0 };
	struct digest digest;

	assert_int_equal(blob_from_path(&content, name, BLOB_STABLE), 0);
	assert_int_equal(image_cache_put(cache, content.data, content.size, &digest), 0);
	return digest;
}

/* A program whose static function is called NAME, or else "hot". */
static inline void write_program(void)
{
	write_text("program.c",
		   "#ifndef NAME\n"
		   "#define NAME hot\n"
		   "#endif\n"
		   "int puts(const char *);\n"
		   "__attribute__((noinline)) static int NAME(char *s) { return puts(s) * 3; }\n"
		   "int main(int argc, char **argv) { return NAME(argv[argc - 1]) + 1; }\n");
}
