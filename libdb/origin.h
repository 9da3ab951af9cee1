/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which files in a store's folder a recorder wrote. A name alone proves nothing. */
#pragma once

#include "libutil/base.h"

enum db_origin {
	DB_OURS,   /* an epoch, even a damaged or newer one, or the draft of one */
	DB_ROOTS,  /* it has such a name, but is root's and unreadable: it may be moved, no more */
	DB_OTHERS, /* or it is absent */
};

enum db_origin db_file_origin(int dirfd, const char *name);
enum db_origin db_epoch_origin(int dirfd, u64 sequence);

/* Removes the drafts of ours whose sequences are below @end. */
int db_remove_drafts(int dirfd, u64 end);
