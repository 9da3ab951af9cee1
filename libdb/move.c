// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves or removes epochs one by one, for folders that also hold other files. */
#include "libdb/move.h"

#include "libdb/canonical.h"
#include "libdb/folder.h"
#include "libdb/load.h"
#include "libdb/origin.h"
#include "libdb/sealed.h"

static int list_epochs(int dirfd, bool also_roots, sequence_list *epochs)
{
	int ret = folder_list(dirfd, EPOCH_SUFFIX, epochs);
	size_t kept = 0;

	vec_for_each(sequence, epochs) {
		enum db_origin origin = db_epoch_origin(dirfd, *sequence);

		if (origin == DB_OURS || (origin == DB_ROOTS && also_roots))
			epochs->items[kept++] = *sequence;
	}
	epochs->count = kept;
	return ret;
}

static bool names_are_free(int dirfd, const sequence_list *epochs, u64 shift)
{
	vec_for_each(sequence, epochs)
		if (folder_free_sequence(dirfd, *sequence + shift) != *sequence + shift)
			return false;
	return true;
}

static int remove_epoch(int dirfd, u64 sequence)
{
	return unlinkat(dirfd, epoch_name(sequence, EPOCH_SUFFIX).text, 0) ? -errno : 0;
}

/* The sequence is in the file too. One that cannot be read is no worse off under another name. */
static int move_epoch(int from, int to, u64 sequence, u64 shift)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	int ret = 0;

	if (sequence + shift > MAX_SEQUENCE)
		return -EOVERFLOW;
	if (shift && !epoch_file_open(&file, from, sequence, NULL))
		ret = epoch_file_load(&file, &epoch, NULL);
	if (ret == -ENOMEM)
		return ret;
	if (!epoch)
		return rename_to_free(from, epoch_name(sequence, EPOCH_SUFFIX).text, to,
				      epoch_name(sequence + shift, EPOCH_SUFFIX).text);
	epoch->sequence += shift;
	ret = epoch_make_canonical(epoch) ?: sealed_write(to, epoch);
	return ret ?: remove_epoch(from, sequence);
}

int db_move_epochs(int from, int to, u64 *last)
{
	sequence_list epochs = { 0 };
	int ret = db_remove_drafts(from, UINT64_MAX) ?: list_epochs(from, to >= 0, &epochs);
	size_t count = epochs.count;
	u64 shift = 0;

	while (to >= 0 && !names_are_free(to, &epochs, shift))
		shift++;
	if (count)
		*last = MAX(*last, epochs.items[count - 1]);
	/* The last goes first, so that none comes back into view when the one that hides it goes.
	 */
	for (size_t i = count; !ret && i--;)
		ret = to < 0 ? remove_epoch(from, epochs.items[i])
			     : move_epoch(from, to, epochs.items[i], shift);
	vec_free(&epochs);
	return ret ?: (int)count;
}
