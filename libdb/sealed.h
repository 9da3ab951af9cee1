/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file of a sealed epoch. */
#pragma once

#include "libdb/buffer.h"
#include "libdb/format.h"
#include "libdb/reader.h"
#include "libutil/file.h"

/* Writes the whole file for @epoch, which must be canonical, to the empty @file. */
int sealed_encode(struct buffer *file, const struct db_epoch *epoch);

/* Puts it in the store @dirfd, in place of any file of its name, so that it survives a power cut.
 */
int sealed_write(int dirfd, const struct db_epoch *epoch);

/* Only the first step of that, as draft_file(). */
int sealed_draft(struct file_draft *draft, int dirfd, const struct db_epoch *epoch);

/* Fills the tables and storage of @epoch from the @size bytes that follow @header. */
int sealed_decode(struct db_epoch *epoch, const struct epoch_header *header, const void *body,
		  size_t size, struct error *error);

/* Fills only the images, unchecked, and reads no more of the sealed epoch @fd than that takes. */
int sealed_read_images(struct db_epoch *epoch, int fd);
