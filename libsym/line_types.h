/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of ELF and DWARF say of a piece of code, and libsym/dwarf/lines.h hands on. */
#pragma once

#include "libutil/base.h"

/* Deeper inlining than this is not followed. */
#define SYM_MAX_INLINED 256

struct sym_line {
	const char *file; /* joined to the compile directory, which may be relative; or NULL */
	u32 line;	  /* 0 exactly when @file is NULL */
};

struct sym_inlined {
	const char *name;	  /* demangled, if the image's search asked for that */
	struct sym_line call;	  /* where it was called, in the next function out */
	struct sym_line declared; /* only if it has no linkage name to tell it from its namesakes */
};

/* @name was declared on @line; or, if that is NULL, the line gave code. */
typedef void sym_landmark_fn(void *context, u32 line, const char *name);

#define SYM_CHECKSUM_SIZE 16

enum sym_encoding {
	SYM_INSTRUCTIONS,
	SYM_THUMB,
	SYM_DATA, /* constants among the instructions; ARM and arm64 mark them */
};
