/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a store, at any time, without blocking or disturbing its writer. */
#pragma once

#include "libdb/model.h"
#include "libutil/error.h"
#include "libutil/vec.h"

#define DB_NO_PARENT UINT32_MAX

/* A node of the stack trie. Its parent is its caller, and comes before it in the array. */
struct db_node {
	u32 parent;
	u32 image;
	u64 offset;
};

struct db_count {
	u32 context, event;
	u32 node; /* the innermost frame */
	enum db_stack_end end;
	u64 count;
};

struct db_property {
	const char *key, *value;
};

struct db_tally {
	const char *name;
	u64 count;
};

/*
 * One epoch, checked: every index is within its array, no stack is over DB_MAX_FRAMES, and no
 * count or tally is 0. An enum holds only values that model.h names: one from a later writer
 * reads as DB_IMAGE_UNKNOWN, DB_UNREADABLE or DB_END_UNKNOWN. An open epoch may hold equal images,
 * and rows that no count refers to.
 */
struct db_epoch {
	u64 sequence;
	u32 absorbed; /* it was merged from the epochs up to this many sequences later */
	bool sealed;
	bool absent;	       /* removed or absorbed, and so empty */
	u64 first_ns, last_ns; /* CLOCK_REALTIME; 0 if no time was noted */
	VEC(struct db_property) properties;
	VEC(struct db_image) images;
	VEC(struct db_event) events;
	VEC(struct db_context) contexts;
	VEC(struct db_node) nodes;
	VEC(struct db_count) counts;
	VEC(struct db_tally) tallies;
	void *storage; /* what the strings point into */
};

struct db_reader;

/*
 * Lists the epochs that the store holds now. -ENOENT if there is no such folder. Going through
 * them in order gives each sample once, even if they are merged meanwhile.
 */
int db_reader_open(struct db_reader **result, const char *path, struct error *error);
void db_reader_close(struct db_reader *reader);
DEFINE_CLEANUP(struct db_reader *, db_reader_close)

size_t db_reader_epochs(const struct db_reader *reader);

/* Reads no more than the header. Fails if that cannot be read; db_reader_load() says why. */
int db_reader_span(struct db_reader *reader, size_t index, u64 *first_ns, u64 *last_ns);

/*
 * Loads the epoch at @index, oldest first, also if it was sealed after the listing. A damaged
 * one gives -EBADMSG, one in a newer format -ENOTSUP, and a message with its file's name; the
 * others can still be loaded. -ESTALE stands for all that retention dropped ahead of the reader.
 */
int db_reader_load(struct db_reader *reader, size_t index, struct db_epoch **epoch,
		   struct error *error);

/* The same, but it may read and fill no more than the images, and does not check those. */
int db_reader_load_images(struct db_reader *reader, size_t index, struct db_epoch **epoch);

void db_epoch_free(struct db_epoch *epoch);
DEFINE_CLEANUP(struct db_epoch *, db_epoch_free)

/* Whether the accounts hold @count: it is neither derived from samples, nor unseen time. */
static inline bool db_counts_samples(const struct db_epoch *epoch, const struct db_count *count)
{
	return epoch->events.items[count->event].role == DB_SAMPLES &&
	       epoch->images.items[epoch->nodes.items[count->node].image].kind != DB_IMAGE_UNSEEN;
}

/* NULL if the epoch has no such property. */
const char *db_epoch_property(const struct db_epoch *epoch, const char *key);

/* 0 if it has no such tally. */
u64 db_epoch_tally(const struct db_epoch *epoch, const char *name);
