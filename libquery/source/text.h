/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A source file as it was read. */
#pragma once

#include "libutil/vec.h"

/* One file on disk is one pointer, whatever names lead to it. */
struct source_file {
	const char *name;    /* the first of them, as the debug information has it */
	char *path;	     /* where it was read; NULL if it was not */
	char *real_path;     /* the same, without links */
	const char *problem; /* then a clause: "it was not found" */
	bool guessed; /* found by the end of its name, in a folder that the user did not give */
	u64 mtime_ns;
	u32 md5[4];
	VEC(const char *) lines; /* without their line ends, and with '?' for a NUL */
	char *text;
};

/* Lines count from 1. NULL if the file has no such line. */
static inline const char *source_file_line(const struct source_file *file, u32 line)
{
	return line && line <= file->lines.count ? file->lines.items[line - 1] : NULL;
}
