/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Merges and drops the old epochs of a store, beside its writer and its readers. One process does
 * so at a time, on the writer's behalf. It may be killed, or the power cut, at any moment: each
 * change is one rename, and the files that this makes needless are ignored until they are removed.
 */
#pragma once

#include "libdb/folder.h"

enum db_condition {
	DB_MERGEABLE,
	DB_DROPPABLE, /* too large to merge, not to be sealed, or damaged */
	DB_FOREIGN,   /* in a newer format, or not known to be an epoch, and so left alone */
};

struct db_entry {
	u64 sequence, last_sequence;
	u64 first_ns, last_ns;
	u64 bytes; /* on the disk */
	enum db_condition condition;
};

struct db_upkeep {
	int dirfd;
	VEC(struct db_entry) entries; /* the epochs that are finished, oldest first */
	u64 bytes;		      /* of those, and of all the store's other epoch files */
	sequence_list files;
};

/*
 * Lists the store in @dirfd, whose writer is at the epoch @open_sequence or later, and removes
 * or seals what was left behind. Free @upkeep also after a failure.
 */
int db_upkeep_begin(struct db_upkeep *upkeep, int dirfd, u64 open_sequence);
void db_upkeep_free(struct db_upkeep *upkeep);

/*
 * Merges up to @count entries, from @index on, into the first of them. Returns how many are now
 * one. That is 1 if the first two are of different recordings or lie around a reader, say.
 */
int db_merge(struct db_upkeep *upkeep, size_t index, size_t count);

struct db_dropped {
	u64 samples; /* stored, filtered and lost */
	u64 last_ns;
	size_t epochs, unreadable;
};

/*
 * Puts an epoch that only tallies their samples in the place of @count entries, none foreign, and
 * adds them to @dropped. With -ENOSPC they are gone all the same, but the tally lacks them.
 */
int db_drop(struct db_upkeep *upkeep, size_t index, size_t count, struct db_dropped *dropped);
