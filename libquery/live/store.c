// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes up each epoch of a store once, and lets go of it when it has no more to give. */
#include "libquery/live/store.h"

#include <fcntl.h>

#include "libdb/folder.h"
#include "libdb/hold.h"
#include "libquery/intern.h"
#include "libutil/clock.h"

/* The coarsest that a file system's times may be. */
#define FILE_TIME_NS (2 * NSEC_PER_SEC)

int followed_store_open(struct followed_store *store, int dirfd, const char *path)
{
	*store = (struct followed_store){ .dirfd = openat(dirfd, path,
							  O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	return store->dirfd < 0 || fstat(store->dirfd, &store->status) ? negative_errno(errno) : 0;
}

void followed_store_close(struct followed_store *store)
{
	vec_for_each(followed, &store->epochs)
		followed_epoch_close(followed);
	vec_free(&store->epochs);
	closep(&store->dirfd);
}

static u64 sequence_of(const struct followed_epoch *followed)
{
	return le64toh(followed->file.header.sequence);
}

/* Whether the epoch's name still leads to the open file that we hold. */
static bool is_open(const struct followed_store *store, const struct followed_epoch *followed)
{
	struct epoch_name name = epoch_name(sequence_of(followed), EPOCH_SUFFIX);
	struct stat named, held;

	if (le32toh(followed->file.header.form) != FORM_OPEN)
		return false;
	if (fstatat(store->dirfd, name.text, &named, AT_SYMLINK_NOFOLLOW))
		return errno != ENOENT;
	return fstat(followed->file.fd, &held) || is_same_file(&named, &held);
}

static bool is_damage(int code)
{
	return code == -EBADMSG || code == -ENOTSUP;
}

static int note_damage(struct followed_store *store, const struct follow_pass *pass, u64 sequence,
		       const struct error *cause)
{
	struct profile *profile = pass->profile;
	struct error message;
	const char *text;

	store->sequence = MAX(store->sequence, sequence);
	error_describe(&message, 0, "cannot read %s/%s: %s", profile->path,
		       epoch_name(sequence, EPOCH_SUFFIX).text, cause->text);
	text = intern_string(&profile->interned.strings, message.text);
	return text ? vec_push(&profile->damage, text) : -ENOMEM;
}

/* Returns 1 if the epoch at @index is still followed, 0 if it was removed, or an error. */
static int read_epoch(struct followed_store *store, size_t index, const struct follow_pass *pass)
{
	struct followed_epoch *followed = &store->epochs.items[index];
	struct error cause = { "" };
	int ret;

	/* First, so that the read which follows is known to be the last. */
	if (!followed->final && !is_open(store, followed)) {
		followed->final = true;
		followed->recheck_ns = 0;
		store->listed = false;
	}
	ret = followed_epoch_read(followed, pass, &cause);
	if (followed->has_content)
		store->sequence =
			MAX(store->sequence, header_last_sequence(&followed->file.header));
	store->latest_ns = MAX(store->latest_ns, le64toh(followed->file.header.last_ns));
	if (is_damage(ret))
		ret = note_damage(store, pass, sequence_of(followed), &cause);
	else if (ret || !followed->final || followed->holds_back)
		return ret ?: 1;
	followed_epoch_close(followed);
	memmove(followed, followed + 1, (--store->epochs.count - index) * sizeof(*followed));
	return ret;
}

static int take_up(struct followed_store *store, u64 sequence, const struct follow_pass *pass)
{
	struct followed_epoch followed = { .file.fd = -1 };
	struct error cause = { "" };
	int ret = epoch_file_open(&followed.file, store->dirfd, sequence, &cause)
			  ?: vec_push(&store->epochs, followed);

	if (!ret) {
		ret = read_epoch(store, store->epochs.count - 1, pass);
		return MIN(ret, 0);
	}
	followed_epoch_close(&followed);
	if (is_damage(ret))
		return note_damage(store, pass, sequence, &cause);
	return ret == -ENOENT ? 0 : ret;
}

static const struct followed_epoch *find(const struct followed_store *store, u64 sequence)
{
	vec_for_each(followed, &store->epochs)
		if (sequence_of(followed) == sequence)
			return followed;
	return NULL;
}

/* A store of weeks is dear to list. */
static bool needs_listing(struct followed_store *store, u64 now)
{
	u64 before_ns = timespec_ns(store->status.st_mtim);

	if (fstat(store->dirfd, &store->status) || !store->changed_ns ||
	    timespec_ns(store->status.st_mtim) != before_ns)
		store->changed_ns = now;
	else if (store->listed)
		return false;
	store->listed = now > store->changed_ns + FILE_TIME_NS;
	return true;
}

static int note_dropped(struct followed_store *store, u64 oldest, const struct follow_pass *pass)
{
	static const struct error cause = { "it was dropped unread, by --max-size or --max-age" };
	u64 last = db_dropped_past(store->dirfd, oldest, store->sequence);

	return last ? note_damage(store, pass, last, &cause) : 0;
}

/* A merge must not join what was read, or is being followed, to what comes after it. */
static void hold_place(const struct followed_store *store)
{
	u64 last = store->sequence;

	vec_for_each(followed, &store->epochs)
		last = MAX(last, sequence_of(followed));
	db_hold(store->dirfd, store->sequence, last);
}

static int take_up_new(struct followed_store *store, const struct follow_pass *pass)
{
	sequence_list listing = { 0 };
	int ret;

	db_hold(store->dirfd, store->sequence, MAX_SEQUENCE);
	ret = folder_list(store->dirfd, EPOCH_SUFFIX, &listing);
	if (!ret && listing.count)
		ret = note_dropped(store, listing.items[0], pass);
	for (size_t i = 0; !ret && i < listing.count; i++) {
		const struct followed_epoch *followed;

		if (listing.items[i] <= store->sequence)
			continue;
		followed = find(store, listing.items[i]);
		/* It was empty. Only its next read can tell whose number this is now. */
		if (followed && !is_open(store, followed))
			break;
		if (!followed)
			ret = take_up(store, listing.items[i], pass);
	}
	vec_free(&listing);
	hold_place(store);
	if (ret)
		store->listed = false;
	/* The folder was removed. */
	return ret == -ENOENT ? 0 : ret;
}

int followed_store_read(struct followed_store *store, const struct follow_pass *pass)
{
	for (size_t i = 0; i < store->epochs.count;) {
		int ret = read_epoch(store, i, pass);

		if (ret < 0)
			return ret;
		i += ret;
	}
	return needs_listing(store, pass->now_ns) ? take_up_new(store, pass) : 0;
}

bool followed_store_holds_back(const struct followed_store *store)
{
	vec_for_each(followed, &store->epochs)
		if (followed->holds_back)
			return true;
	return false;
}

u64 followed_store_end(const struct followed_store *store)
{
	sequence_list listing = { 0 };
	u64 first_ns, last_ns = 0;

	folder_list(store->dirfd, EPOCH_SUFFIX, &listing);
	for (size_t i = listing.count; i-- && !last_ns;) {
		CLEANUP(epoch_file_close) struct epoch_file file = { .fd = -1 };

		if (!epoch_file_open(&file, store->dirfd, listing.items[i], NULL))
			epoch_file_span(&file, &first_ns, &last_ns);
	}
	vec_free(&listing);
	return last_ns;
}
