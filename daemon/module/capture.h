/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A capture is the driver's stream, with records of the daemon's own between reads for what it
 * learned from the machine. doc/internals/driver-stream.md has the format.
 */
#pragma once

#include "libdb/model.h"
#include "libutil/error.h"
#include "uapi/oprofile.h"

#define CAPTURE_VERSION 1

/* No record of a capture is longer. */
#define CAPTURE_MAX_WORDS (1U << 17)

enum capture_sub_code {
	CAPTURE_HEADER = OP_SUB_USER, /* CAPTURE_VERSION */
	CAPTURE_PROPERTY,	      /* "key=value" */
	CAPTURE_KERNEL_TEXT,	      /* struct capture_text, then a name; after its symbols */
	CAPTURE_VDSO,		      /* 1 if it is the 32-bit one, then its content */
	CAPTURE_CGROUP,		      /* an inode number, then a path */
};

struct capture_text {
	__u64 kind; /* enum db_image_kind */
	__u64 start, size;
	char build_id[136];
};

struct capture;

/* Replaces a regular file, and refuses anything else that has the name. */
int capture_open(struct capture **result, const char *path, struct error *error);

/* These accept NULL. A capture that is full, or cannot be written, says so once and ends. */
void capture_close(struct capture *capture);
void capture_stream(struct capture *capture, const void *words, size_t count);

/* A MULTI record of two parts, the first of whole words. */
void capture_record(struct capture *capture, u32 sub_code, const void *head, size_t head_size,
		    const void *tail, size_t tail_size);
