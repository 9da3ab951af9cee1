/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns an open epoch's file into a sealed one. */
#pragma once

#include "libdb/reader.h"
#include "libutil/file.h"

/*
 * Writes the sealed form under a temporary name. An empty epoch is removed, and leaves @draft
 * alone.
 */
int draft_epoch(int dirfd, struct db_epoch *epoch, struct file_draft *draft);

/* Syncs that, puts it in place and closes it, unless its descriptor is negative. */
int commit_epoch(int dirfd, u64 sequence, struct file_draft *draft);

/*
 * For an epoch that no writer has any more. One that is damaged, newer, or too large for the disk
 * stays as it is, for readers to judge. Returns the last sequence that it stands for.
 */
u64 seal_if_abandoned(int dirfd, u64 sequence);
