// SPDX-License-Identifier: GPL-2.0-or-later
/* One rename puts the sealed form in place of the open one: there is never both, or neither. */
#include "libdb/draft.h"

#include "libdb/canonical.h"
#include "libdb/folder.h"
#include "libdb/load.h"
#include "libdb/sealed.h"

int draft_epoch(int dirfd, struct db_epoch *epoch, struct file_draft *draft)
{
	struct epoch_name name = epoch_name(epoch->sequence, EPOCH_SUFFIX);

	if (!epoch->counts.count && !epoch->tallies.count)
		return unlinkat(dirfd, name.text, 0) && errno != ENOENT ? -errno : 0;
	return epoch_make_canonical(epoch) ?: sealed_draft(draft, dirfd, epoch);
}

int commit_epoch(int dirfd, u64 sequence, struct file_draft *draft)
{
	int ret;

	if (draft->fd < 0)
		return 0;
	ret = commit_file(draft, dirfd, epoch_name(sequence, EPOCH_SUFFIX).text, true);
	closep(&draft->fd);
	return ret;
}

u64 seal_if_abandoned(int dirfd, u64 sequence)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	struct file_draft draft = { .fd = -1 };

	if (epoch_file_open(&file, dirfd, sequence, NULL))
		return sequence;
	if (le32toh(file.header.form) == FORM_OPEN && !epoch_file_load(&file, &epoch, NULL) &&
	    !draft_epoch(dirfd, epoch, &draft))
		commit_epoch(dirfd, sequence, &draft);
	return header_last_sequence(&file.header);
}
