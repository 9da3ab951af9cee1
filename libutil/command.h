/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command does: parse options and print messages. Libraries call none of this. */
#pragma once

#include <popt.h>

#include "libutil/base.h"

/* Prints "COMMAND: message" and a newline to standard error, with control characters escaped. */
PRINTF(1, 2) void complain(const char *format, ...);

/* The same, then exits with status 1. */
PRINTF(1, 2) __attribute__((noreturn)) void die(const char *format, ...);

/*
 * Parses the options into the variables that @options points to, and returns the other
 * arguments, NULL-terminated. Adds --help, --usage and -v/--version; dies on a bad option.
 * A string option that takes a "LIST" or "WORD,..." gets all its values, joined by commas.
 * @help has the command's arguments on its first line and its purpose on the second; what follows
 * an empty line is shown below the options. The man page is made of it. @flags are popt's.
 */
const char **parse_options(int argc, const char **argv, struct poptOption *options,
			   const char *help, unsigned int flags);

/* The value of a numeric option, in C notation. Dies unless it is within the bounds. */
u64 option_number(const char *option, const char *text, u64 least, u64 most);

/* The same for a duration, in nanoseconds. A number without a unit is seconds. */
u64 option_duration(const char *option, const char *text, u64 least_ns, u64 most_ns);

/* The same for bytes, which may have a unit. */
u64 option_size(const char *option, const char *text, u64 least, u64 most);

/* The same for a point in time, or 0 if @text is NULL. "Now" is the same in every call. */
u64 option_date(const char *option, const char *text);

/* Dies if output to @stream, which messages call @name, was lost. */
void finish_output(FILE *stream, const char *name);
