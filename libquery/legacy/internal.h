/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What legacy_scan.c learns of a whole store, for legacy_epoch.c to read each file by. */
#pragma once

#include "libquery/legacy/file.h"
#include "libquery/legacy/legacy.h"
#include "libquery/legacy/name.h"
#include "libsym/legacy/symbols.h"

struct legacy_entry {
	char *path;
	int problem; /* a negative errno, if the walk already found it unusable */
};

struct legacy_key {
	u64 key, mtime; /* of the image */
	u64 count;
};

typedef VEC(struct legacy_key) legacy_keys;

/* What the files say, between them, of one image that is a file. */
struct legacy_known {
	u64 mtime; /* a file of arcs has only the caller's */
	bool rebuilt, is_user_file;
	legacy_keys sampled, callers;
	struct sym_image *symbols; /* opened only for arcs; may be NULL */
	bool symbols_sought;
	u64 shift;    /* from a key to an offset */
	u64 measured; /* 1 + the mtime_ns of the version that @shift is for; else 0 */
};

struct legacy {
	char *path;
	int dirfd;
	VEC(struct legacy_entry) entries;
	struct map known;	  /* path of an image -> struct legacy_known */
	bool by_operf, by_daemon; /* whose logs lie beside the store */
	bool separate_lib, separate_kernel;
	enum original_base base; /* as the user stated it, or as its images agree */
	bool others_asked;
	struct sym_original images;
};

#define MHZ_SIZE 32

/* A sample file that was read. */
struct legacy_open_file {
	char *path; /* then MHZ_SIZE spare bytes, so that it can hold all the text of an epoch */
	char *data;
	struct legacy_name name;
	struct legacy_file file;
};

/* Release the zeroed @opened also after a failure. The error is a clause. */
int legacy_open_file(struct legacy_open_file *opened, const struct legacy *legacy,
		     const struct legacy_entry *entry, struct error *error);

static inline void legacy_close_file(struct legacy_open_file *opened)
{
	free(opened->path);
	free(opened->data);
}

/* Sorts the keys, and adds up equal ones. */
void legacy_keys_finish(legacy_keys *keys);

/* An arc leads to a sampled address, or to a return address, from which another arc leads on. */
bool legacy_is_return_address(const struct legacy *legacy, const struct legacy_known *known,
			      u64 key, u64 count);

/*
 * What to add to the keys of a program or library, read from a file of that @version. If nothing
 * settles it, the image is noted as one that must get no names. Returns 0 or -ENOMEM.
 */
int legacy_file_shift(struct legacy *legacy, const struct sym_search *search,
		      const struct sym_wanted *wanted, u32 version, u64 *shift);

/* By LEGACY_RELEASE beside the folder @store. */
enum original_base legacy_stated_base(int store);

/* The original tells processes apart by their number alone. */
static inline struct digest legacy_process_digest(u32 tgid)
{
	return digest_of(&tgid, sizeof(tgid));
}
