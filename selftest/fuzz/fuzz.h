/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fuzzers' entry points, and what they share. doc/internals/fuzzing.md gives the form of each
 * input.
 */
#pragma once

#include <string.h>

#include "libutil/cursor.h"

/* Returns whether the input was valid throughout, which tells that a seed still gets far. */
typedef bool fuzz_fn(const u8 *data, size_t size);

fuzz_fn fuzz_events, fuzz_jit, fuzz_legacy, fuzz_perf, fuzz_store, fuzz_stream, fuzz_unwind;
fuzz_fn fuzz_cache, fuzz_units;

/* One of those, as the linker is told. */
fuzz_fn fuzz_target;

/* For what must hold whatever the input. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* A copy whose end the sanitizer guards. */
void *exact_copy(const void *data, size_t size);

/* Consumes @input up to and with @separator, or to its end, and returns what came before. */
struct cursor next_part(struct cursor *input, const char *separator);

/* The same as a new string, which ends at any NUL. */
char *next_text(struct cursor *input, const char *separator);

/* Empties this process's scratch folder, and returns its path. */
const char *scratch_clear(void);

/* Writes a file there, with its folders. False if no file there can have this name. */
bool scratch_write(const char *name, const void *data, size_t size);

/* Loads the session in @folder as reports do. False if it is empty or has any damage. */
bool report_on(const char *folder);
