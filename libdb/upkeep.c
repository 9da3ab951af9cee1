// SPDX-License-Identifier: GPL-2.0-or-later
/* Replaces a run of epochs with one. */
#include "libdb/upkeep.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libdb/draft.h"
#include "libdb/hold.h"
#include "libdb/join.h"
#include "libdb/load.h"
#include "libdb/origin.h"
#include "libdb/sealed.h"

/* Decompressed. A row takes two bytes or more, so this bounds the memory of a merge. */
#define MAX_MERGEABLE_SIZE (2U << 20)

/* How long a reader gets to leave what is being dropped. */
#define GRACE_STEPS 40
#define GRACE_STEP_US 50000

static u64 bytes_of(int dirfd, u64 sequence)
{
	struct stat status;

	if (fstatat(dirfd, epoch_name(sequence, EPOCH_SUFFIX).text, &status, AT_SYMLINK_NOFOLLOW))
		return 0;
	return (u64)status.st_blocks * S_BLKSIZE;
}

/* An error that may pass says nothing about the file, nor about what it has absorbed. */
static int describe(struct db_entry *entry, int dirfd, u64 sequence)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };
	int ret = epoch_file_open(&file, dirfd, sequence, NULL);

	*entry = (struct db_entry){ sequence, sequence, .bytes = bytes_of(dirfd, sequence),
				    .condition = ret == -ENOTSUP ? DB_FOREIGN : DB_DROPPABLE };
	if (ret == -ENOMEM || ret == -EMFILE || ret == -ENFILE)
		return ret;
	if (ret && ret != -ENOENT && db_epoch_origin(dirfd, sequence) != DB_OURS)
		*entry = (struct db_entry){ sequence, sequence, .condition = DB_FOREIGN };
	if (ret)
		return 0;
	entry->last_sequence = header_last_sequence(&file.header);
	epoch_file_span(&file, &entry->first_ns, &entry->last_ns);
	if (le32toh(file.header.form) == FORM_SEALED &&
	    le32toh(file.header.tables_size) <= MAX_MERGEABLE_SIZE)
		entry->condition = DB_MERGEABLE;
	return 0;
}

/* An epoch whose sealing failed gets another try. */
static int describe_finished(struct db_entry *entry, int dirfd, u64 sequence)
{
	int ret = describe(entry, dirfd, sequence);

	if (ret || entry->condition != DB_DROPPABLE)
		return ret;
	seal_if_abandoned(dirfd, sequence);
	return describe(entry, dirfd, sequence);
}

static void remove_file(struct db_upkeep *upkeep, u64 sequence)
{
	u64 bytes = bytes_of(upkeep->dirfd, sequence);

	if (db_epoch_origin(upkeep->dirfd, sequence) == DB_OURS &&
	    !unlinkat(upkeep->dirfd, epoch_name(sequence, EPOCH_SUFFIX).text, 0))
		upkeep->bytes -= MIN(bytes, upkeep->bytes);
}

/* The last goes first, so that none comes back into view when the one that hides it goes. */
static void remove_absorbed(struct db_upkeep *upkeep, u64 sequence, u64 last_sequence)
{
	const u64 *files = upkeep->files.items;
	size_t end = 0;

	for (size_t high = upkeep->files.count; end < high;) {
		size_t middle = end + (high - end) / 2;

		if (files[middle] > last_sequence)
			high = middle;
		else
			end = middle + 1;
	}
	while (end-- && files[end] > sequence)
		remove_file(upkeep, files[end]);
}

static bool is_held(const struct db_upkeep *upkeep, const struct db_entry *first,
		    const struct db_entry *last)
{
	return db_is_held(upkeep->dirfd, first->sequence, last->last_sequence);
}

int db_upkeep_begin(struct db_upkeep *upkeep, int dirfd, u64 open_sequence)
{
	struct db_entry entry = { 0 };
	int ret;

	*upkeep = (struct db_upkeep){ .dirfd = dirfd };
	ret = db_remove_drafts(dirfd, open_sequence)
		      ?: folder_list(dirfd, EPOCH_SUFFIX, &upkeep->files);
	for (size_t i = 0; !ret && i < upkeep->files.count; i++) {
		u64 sequence = upkeep->files.items[i];
		bool absorbed = upkeep->entries.count && sequence <= entry.last_sequence;

		if (!absorbed && sequence < open_sequence) {
			ret = describe_finished(&entry, dirfd, sequence)
				      ?: vec_push(&upkeep->entries, entry);
			upkeep->bytes += entry.bytes;
			continue;
		}
		if (db_epoch_origin(dirfd, sequence) == DB_OURS)
			upkeep->bytes += bytes_of(dirfd, sequence);
		/* Whoever renamed may have died before that was on the disk. */
		if (absorbed && sequence < open_sequence && !is_held(upkeep, &entry, &entry) &&
		    !fsync(dirfd))
			remove_file(upkeep, sequence);
	}
	return ret;
}

void db_upkeep_free(struct db_upkeep *upkeep)
{
	vec_free(&upkeep->entries);
	vec_free(&upkeep->files);
}

static int load(const struct db_upkeep *upkeep, const struct db_entry *entry,
		struct db_epoch **epoch)
{
	CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };

	return epoch_file_open(&file, upkeep->dirfd, entry->sequence, NULL)
		       ?: epoch_file_load(&file, epoch, NULL);
}

static void forget(struct db_upkeep *upkeep, size_t index, size_t count)
{
	struct db_entry *entry = &upkeep->entries.items[index];

	upkeep->entries.count -= count;
	memmove(entry, entry + count, (upkeep->entries.count - index) * sizeof(*entry));
}

/* From here on, @epoch stands for @count entries. Their files are for the caller to remove. */
static int commit(struct db_upkeep *upkeep, size_t index, size_t count, struct db_epoch *epoch)
{
	struct db_entry *first = &upkeep->entries.items[index];
	u64 absorbed = first[count - 1].last_sequence - first->sequence;
	u64 bytes = bytes_of(upkeep->dirfd, first->sequence);
	int ret;

	if (absorbed > UINT32_MAX)
		return -EOVERFLOW;
	epoch->sequence = first->sequence;
	epoch->absorbed = absorbed;
	ret = sealed_write(upkeep->dirfd, epoch) ?: describe(first, upkeep->dirfd, first->sequence);
	if (ret)
		return ret;
	upkeep->bytes += first->bytes - MIN(bytes, upkeep->bytes);
	forget(upkeep, index + 1, count - 1);
	return first->last_sequence == first->sequence + absorbed ? 0 : -EIO;
}

int db_merge(struct db_upkeep *upkeep, size_t index, size_t count)
{
	struct db_entry *first = &upkeep->entries.items[index];
	CLEANUP(join_free) struct join join = { 0 };
	int ret = 0;

	for (struct db_entry *entry = first; !ret && entry < first + count; entry++) {
		CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

		if (entry->condition != DB_MERGEABLE || is_held(upkeep, first, entry))
			break;
		if (load(upkeep, entry, &epoch))
			entry->condition = DB_DROPPABLE;
		if (!epoch || !join_accepts(&join, epoch))
			break;
		ret = join_add(&join, epoch);
	}
	if (ret || join.nr_joined < 2)
		return ret ?: 1;
	ret = join_finish(&join) ?: commit(upkeep, index, join.nr_joined, &join.sum);
	if (ret)
		return ret;
	/* A reader may have come since, and opened the first one before it was replaced. */
	if (!is_held(upkeep, first, first))
		remove_absorbed(upkeep, first->sequence, first->last_sequence);
	return (int)join.nr_joined;
}

static u64 samples_taken(const struct db_epoch *epoch)
{
	u64 sum =
		db_sum(db_epoch_tally(epoch, DB_FILTERED), db_epoch_tally(epoch, DB_DERIVED_FROM));

	vec_for_each(count, &epoch->counts)
		if (db_counts_samples(epoch, count))
			sum = db_sum(sum, count->count);
	vec_for_each(tally, &epoch->tallies)
		if (!strncmp(tally->name, DB_LOST_PREFIX, strlen(DB_LOST_PREFIX)))
			sum = db_sum(sum, tally->count);
	return sum;
}

/* Adds the entry to @dropped unless it is itself what an earlier drop left. Returns that tally. */
static u64 account(const struct db_upkeep *upkeep, const struct db_entry *entry,
		   struct db_dropped *dropped)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	u64 earlier = 0;

	if (load(upkeep, entry, &epoch)) {
		dropped->unreadable++;
	} else {
		earlier = db_epoch_tally(epoch, DB_DROPPED);
		dropped->samples = db_sum(dropped->samples, samples_taken(epoch));
	}
	dropped->epochs += !earlier;
	dropped->last_ns = entry->last_ns ?: dropped->last_ns;
	return earlier;
}

/* For a full disk, or nothing to tally. A crash between the two steps loses only the count. */
static int remove_then_commit(struct db_upkeep *upkeep, size_t index, size_t count,
			      struct db_epoch *epoch)
{
	const struct db_entry *first = &upkeep->entries.items[index];
	int ret;

	remove_absorbed(upkeep, first->sequence, first[count - 1].last_sequence);
	remove_file(upkeep, first->sequence);
	ret = epoch->tallies.count ? commit(upkeep, index, count, epoch) : 0;
	if (ret == -ENOSPC || !epoch->tallies.count)
		forget(upkeep, index, count);
	return ret;
}

int db_drop(struct db_upkeep *upkeep, size_t index, size_t count, struct db_dropped *dropped)
{
	const struct db_entry *first = &upkeep->entries.items[index];
	struct db_dropped these = { 0 };
	struct db_tally tally = { DB_DROPPED, 0 };
	struct db_epoch epoch = { .tallies = { &tally, 1, 1 } };
	int ret;

	for (const struct db_entry *entry = first; entry < first + count; entry++)
		tally.count = db_sum(tally.count, account(upkeep, entry, &these));
	if (!these.epochs)
		return 0;
	/* A moment, so that any range of time which reaches back past what is kept holds it. */
	epoch.first_ns = epoch.last_ns = these.last_ns;
	tally.count = db_sum(tally.count, these.samples);
	epoch.tallies.count = tally.count != 0;
	ret = tally.count ? commit(upkeep, index, count, &epoch) : 0;
	if (ret && ret != -ENOSPC)
		return ret;
	if (ret || !tally.count) {
		ret = remove_then_commit(upkeep, index, count, &epoch);
	} else {
		for (int i = 0; i < GRACE_STEPS && is_held(upkeep, first, first); i++)
			usleep(GRACE_STEP_US);
		remove_absorbed(upkeep, first->sequence, first->last_sequence);
	}
	dropped->samples = db_sum(dropped->samples, these.samples);
	dropped->last_ns = these.last_ns;
	dropped->epochs += these.epochs;
	dropped->unreadable += these.unreadable;
	return ret;
}
