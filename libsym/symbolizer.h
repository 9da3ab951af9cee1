/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names for the offsets of one recorded image. A name is right, or there is none. */
#pragma once

#include "libsym/cache/cache.h"

enum sym_kind {
	SYM_FILE,      /* offsets count from the start of an ELF file, or of the vdso */
	SYM_TEXT_COPY, /* from the p_vaddr of the lowest executable segment */
	SYM_KERNEL,    /* from _stext; the name is a vmlinux's path, or "kallsyms" */
	SYM_MODULE,    /* from the start of the module's text */
	SYM_JIT,       /* addresses in the process instance that the digest names */
};

/* What the recording knows of an image. */
struct sym_wanted {
	enum sym_kind kind;
	const char *name;
	const struct digest *digest; /* NULL if it was never identified */
	const char *build_id;	     /* of the kernel or a module, in hexadecimal; else "" */
	/* Without a digest, the file at @name is used if all of these match. 0 if unknown. */
	u64 inode, size, mtime_ns, ctime_ns;
};

/* A session of the original OProfile, which knows an image only by its name and a time. */
struct sym_original {
	char *accepted;		/* one more folder, searched after @image_path */
	struct map jit_objects; /* a process's digest -> the path of its ELF file */
	struct map unplaced;	/* a path -> a clause: why its offsets cannot be trusted */
};

/* Where to look for it. */
struct sym_search {
	struct image_cache *cache;
	const char *root;	       /* a prefix for every path, or NULL */
	const char *const *image_path; /* folders searched by base name; NULL-terminated, or NULL */
	bool demangle;
	const struct sym_original *original; /* NULL unless the image is from such a session */
};

/* Identical functions, to which a compiler or a linker gave one body. */
struct sym_merged {
	size_t count;
	char **names;	/* as each would be shown alone */
	char **symbols; /* the same, never demangled */
	int sources;	/* private to libsym/dwarf/lines.c */
	bool by_linker; /* the same: the functions may come from different units */
};

struct sym_symbol {
	/*
	 * "IMAGE+0xSTART" for stripped code whose bounds are known, with @synthetic set.
	 * "FIRST | SECOND | 98 more" for merged functions, with @merged set.
	 */
	const char *name;
	u64 offset, size;
	u64 vma; /* the address at link time; for the kernel's symbol lists, the offset */
	bool synthetic;
	struct sym_merged *merged;
};

struct sym_image;

/* Fails, saying why, unless exactly the recorded content can be had. */
int sym_image_open(struct sym_image **image, const struct sym_search *search,
		   const struct sym_wanted *wanted, struct error *error);
void sym_image_close(struct sym_image *image);
DEFINE_CLEANUP(struct sym_image *, sym_image_close)

/*
 * The symbol that covers @offset, or NULL. The same symbol is always the same pointer, valid
 * until the image is closed. Only SYM_JIT heeds the span: the symbol is the one that held the
 * address throughout it.
 */
const struct sym_symbol *sym_image_find(struct sym_image *image, u64 offset, u64 first_ns,
					u64 last_ns);

/* True only if every offset within @symbol, which was found in @image, would find it too. */
bool sym_image_is_sole(struct sym_image *image, const struct sym_symbol *symbol);
