/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes one store: a folder with sealed epochs and the open epoch.
 *
 * There is one writer at a time. What a call has added is visible to readers when it returns,
 * and survives the writer's death; after db_writer_sync() it also survives a power cut. A call
 * that fails (-ENOSPC on a full disk) leaves the store readable and the writer usable.
 * A quota or RLIMIT_FSIZE counts as a full disk; ignore SIGXFSZ. An epoch that has reached
 * DB_MAX_EPOCH_SIZE gives -EFBIG until it is sealed.
 * Ids of images, events and contexts hold until the next successful db_writer_begin_seal().
 */
#pragma once

#include <linux/types.h>

#include "libdb/model.h"
#include "libutil/error.h"

struct db_writer;

/*
 * Opens the store in the folder @dirfd, which messages call @path; the caller keeps @dirfd.
 * Takes over from a writer that died. -EBUSY if another is alive; a forked child holds
 * the lock, and can write to the open epoch, until it calls exec.
 */
int db_writer_open(struct db_writer **result, int dirfd, const char *path, struct error *error);

/* The same, with sequences above @after: readers may remember epochs that have left the folder. */
int db_writer_open_after(struct db_writer **result, int dirfd, const char *path, u64 after,
			 struct error *error);

/*
 * For a handler of SIGBUS, which a file gives that is cut short, or is copied on write on a full
 * disk. If @address is in the open epoch, parts that from its file so that the writer can go on.
 */
bool db_writer_detach(struct db_writer *writer, const void *address);

/* Whether somebody has written over the open epoch. Its samples are lost: close the writer. */
bool db_writer_is_ruined(struct db_writer *writer);

/* Whether the open epoch is still a sound file in the writer's folder, wherever that is now. */
bool db_writer_has_file(struct db_writer *writer);

/*
 * If it is not, nor ruined: writes the open epoch again, in the folder @dirfd, and goes on there
 * with the same ids. Returns whether that folder has the earlier epochs. After a failure the writer
 * is as it was.
 */
int db_writer_restore(struct db_writer *writer, int dirfd, struct error *error);

/* Seals the open epoch and frees the writer. If sealing fails, the epoch stays readable. */
int db_writer_close(struct db_writer *writer, struct error *error);

/* Describes the recording in this epoch and every later one. */
int db_set_property(struct db_writer *writer, const char *key, const char *value);

/* Always adds: two images that look alike may be identified differently later. */
int db_add_image(struct db_writer *writer, const struct db_image *image, u32 *id);

/* Settles the identity of a DB_PENDING image. Needs no space. */
void db_identify_image(struct db_writer *writer, u32 id, const struct db_identity *identity);

/* Widens the first_ns to last_ns of an anonymous image to hold @time_ns. Needs no space. */
void db_touch_image(struct db_writer *writer, u32 id, u64 time_ns);

int db_intern_event(struct db_writer *writer, const struct db_event *event, u32 *id);
int db_intern_context(struct db_writer *writer, const struct db_context *context, u32 *id);

struct db_sample {
	u32 context, event;
	const struct db_frame *frames; /* innermost first */
	u32 nr_frames;		       /* 1 to DB_MAX_FRAMES */
	enum db_stack_end end;
	u64 weight;
};

int db_add_sample(struct db_writer *writer, const struct db_sample *sample);

/* The same, cheaply, after db_add_sample() has succeeded in this epoch with the same frames. */
int db_repeat_sample(struct db_writer *writer, const struct db_sample *sample);

/*
 * Straight after db_add_sample() has succeeded: @count more samples, which differ from that one
 * only in their innermost offset. Those are every @stride'th word from @offsets. Returns how many
 * it added before one failed.
 */
size_t db_add_alike(struct db_writer *writer, const __u64 *offsets, size_t count, size_t stride);

/*
 * Adds to a named counter. A name that this writer has seen, with an @amount of 0 even, has its
 * place in every later epoch, so counting under it cannot fail on a full disk.
 */
int db_add_tally(struct db_writer *writer, const char *name, u64 amount);

/* Widens the span of the open epoch to hold this CLOCK_REALTIME. */
void db_note_time(struct db_writer *writer, u64 time_ns);

/* The bytes that the open epoch uses. */
u64 db_writer_size(const struct db_writer *writer);

/* Of the open epoch, or the one being sealed. The writer touches no earlier one again. */
u64 db_writer_sequence(const struct db_writer *writer);

/* What the epochs whose sealing has ended took on the disk. */
u64 db_writer_sealed_bytes(const struct db_writer *writer);

/* Also waits for an epoch that is being sealed. After a write error, it fails until the next seal.
 */
int db_writer_sync(struct db_writer *writer, struct error *error);

/*
 * Sealing syncs three times, and a busy disk can take seconds over each. So it has three steps, of
 * which the first two leave their syncs to a thread. None waits for the disk if the step before it
 * was taken and the writer is not busy.
 */
bool db_writer_is_busy(struct db_writer *writer);

/* Optional: has the next epoch's file made ahead of time. Ask again until it returns true. */
bool db_writer_prepare_seal(struct db_writer *writer);

/* For that thread to call before the sealed epoch is put in place, unless @run is NULL. */
struct db_prelude {
	void (*run)(void *context);
	void *context;
};

/*
 * Begins to seal the open epoch, or removes it if all its counts and tallies are 0, and opens the
 * next. On failure the open epoch and its ids stay in use, and @prelude is not run.
 */
int db_writer_begin_seal(struct db_writer *writer, struct db_prelude prelude, struct error *error);

/* Must precede the next beginning. On failure that epoch stays readable, for upkeep or the next
 * writer to seal. */
int db_writer_end_seal(struct db_writer *writer, struct error *error);

/* Begins and ends. */
int db_writer_seal(struct db_writer *writer, struct error *error);
