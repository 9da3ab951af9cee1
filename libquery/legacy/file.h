/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One sample file of the original OProfile: a header, and a hash table of 32-bit counts. */
#pragma once

#include "libdb/buffer.h"
#include "libutil/cursor.h"
#include "libutil/error.h"

#define LEGACY_VERSION 0x13 /* the newest, which is the one that is written */
#define LEGACY_MAX_NODES (1U << 24)

struct legacy_header {
	u32 version;
	u32 cpu_type; /* its numbering depends on the version */
	u32 event, unit_mask, count;
	bool kernel, callee_kernel;
	double mhz;
	u64 mtime; /* of the image, or of the caller's; in seconds, 0 if unknown */
	u64 anon_start, callee_anon_start;
};

struct legacy_file {
	struct legacy_header header;
	size_t header_size;
	struct cursor nodes; /* those that legacy_file_next() has yet to yield */
};

struct legacy_node {
	u64 key, count;
};

/*
 * Reads any version, word size and byte order. @file points into @data. The error's text is a
 * clause: "it is truncated".
 */
int legacy_file_parse(struct legacy_file *file, const void *data, size_t size, struct error *error);

/* Skips counts of 0. A key may come more than once. */
bool legacy_file_next(struct legacy_file *file, struct legacy_node *node);

/* The same from disk. Free @data also after a failure. */
int legacy_file_read(struct legacy_file *file, char **data, int dirfd, const char *path,
		     struct error *error);

/*
 * Fills the empty @out with a file for this machine, of LEGACY_VERSION. A count past 32 bits takes
 * several nodes, which readers add up; -EFBIG if that makes LEGACY_MAX_NODES.
 */
int legacy_file_encode(struct buffer *out, const struct legacy_header *header,
		       const struct legacy_node *nodes, size_t count);

/* Describes the files that legacy_file_encode() makes, as a session's file "abi" does. */
void legacy_write_abi(FILE *out);

/* "x86-64/generic", or NULL for a number that is not known. */
const char *legacy_cpu_type(const struct legacy_header *header);

/* The number of @type in LEGACY_VERSION. That of "timer", which goes with any event, if none. */
u32 legacy_cpu_number(const char *type);
