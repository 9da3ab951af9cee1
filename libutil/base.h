/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Integer names, small macros and scope-bound cleanup, for all user-space code. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ALIGN_UP(value, to) (((value) + (to)-1) / (to) * (to))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))

#define CACHE_LINE 64 /* bytes, on most machines */

/* CLEANUP(f) calls f with the variable's address when it goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(freep)
#define AUTO_CLOSE CLEANUP(closep)
#define AUTO_FCLOSE CLEANUP(fclosep)
#define AUTO_CLOSEDIR CLEANUP(closedirp)

/* Defines destructorp(), for use with CLEANUP(). */
#define DEFINE_CLEANUP(type, destructor)                 \
	static inline void destructor##p(type *variable) \
	{                                                \
		if (*variable)                           \
			destructor(*variable);           \
	}

/* Moves a resource out of a variable that would otherwise release it. */
#define TAKE_AND_SET(variable, empty)                 \
	({                                            \
		typeof(variable) taken_ = (variable); \
		(variable) = (empty);                 \
		taken_;                               \
	})
#define TAKE_PTR(variable) TAKE_AND_SET(variable, NULL)
#define TAKE_FD(variable) TAKE_AND_SET(variable, -1)

/* By how much @a exceeds @b, or 0. */
static inline u64 excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline void freep(void *variable)
{
	free(*(void **)variable);
}

/* Closing twice can hit another thread's descriptor, so sanitized builds stop at it. */
static inline void closep(int *fd)
{
	if (*fd < 0 || !close(TAKE_FD(*fd)))
		return;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	if (errno == EBADF)
		abort();
#endif
}

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(DIR *, closedir)
