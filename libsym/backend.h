/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What libsym/symbolizer.c asks of each kind of image, and what it offers them. */
#pragma once

#include "libsym/symbol_table.h"
#include "libsym/symbolizer.h"

struct elf_code;

/* The functions that share a symbol's code. */
struct sym_names {
	sym_table all;	  /* a name for each, best first; ignored unless there are several */
	const char *part; /* what follows each name, such as ".cold"; or "" */
	bool by_linker;	  /* the image was made by a linker that can merge functions */
};

struct sym_backend {
	const struct sym_symbol *(*find)(struct sym_image *image, u64 offset, u64 first_ns,
					 u64 last_ns);
	void (*close)(struct sym_image *image);		   /* frees the image */
	struct elf_code *(*code)(struct sym_image *image); /* may be NULL, or return it */
	bool (*is_sole)(struct sym_image *image, const struct sym_symbol *symbol); /* may be NULL */
	/* May be NULL. Called once for each symbol. */
	void (*names)(struct sym_image *image, const struct sym_symbol *symbol,
		      struct sym_names *names);
};

/* The first member of a backend's own structure. It sets @backend and leaves the rest zeroed. */
struct sym_image {
	const struct sym_backend *backend;
	bool demangle;
	u64 mtime_ns;
	struct map symbols;
};

/* The error's text is a clause, such as "it is truncated"; the caller names the image. */
typedef int sym_open_fn(struct sym_image **image, const struct sym_search *search,
			const struct sym_wanted *wanted, struct error *error);

/*
 * The image's lasting copy of the symbol with the bounds of @symbol. Its name is made on first
 * use: without a version, demangled if that was asked for, and followed by @suffix.
 */
const struct sym_symbol *sym_image_intern(struct sym_image *image, const struct sym_symbol *symbol,
					  const char *suffix);

sym_open_fn jit_image_open;

/* These take @content over, even on failure. */
int elf_image_open(struct sym_image **image, struct blob *content, const struct sym_search *search,
		   const struct sym_wanted *wanted, struct error *error);
int list_image_open(struct sym_image **image, struct blob *content, const struct sym_search *search,
		    const struct sym_wanted *wanted, struct error *error);
