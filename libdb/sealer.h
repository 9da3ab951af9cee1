/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts of changing epochs that wait for the disk. One runs at a time, on a thread that lasts
 * as long as it does; if no thread can be had, it runs in the caller.
 */
#pragma once

#include <pthread.h>

#include "libdb/log.h"
#include "libdb/writer.h"

/* An epoch whose sealed form is written, but neither synced nor in place. */
struct replacement {
	u64 sequence;
	int open_fd;
	int sync_error; /* of the open form, if it has had one */
	struct file_draft
		draft; /* its descriptor is -1 if the epoch was empty, and has been removed */
	struct db_prelude prelude;
};

/* While it is busy, its fields are the thread's. */
struct sealer {
	int dirfd;
	pthread_t thread;
	void (*task)(struct sealer *sealer);
	bool started, done;

	struct log spare; /* the next epoch, not yet in place; its fd is -1 if there is none */
	bool spare_tried;
	struct replacement replacement;

	int error;	/* why the last replacement failed; for the caller to clear */
	int sync_error; /* why an epoch is on the disk in neither form; likewise */
	u64 bytes;	/* that all the replaced epochs took */
};

bool sealer_is_busy(struct sealer *sealer);
void sealer_wait(struct sealer *sealer);

/*
 * Has the spare made, once for each that is taken, with the first free sequence from @sequence on.
 * Returns whether that is over.
 */
bool sealer_prepare(struct sealer *sealer, u64 sequence);

/* Waits, and hands over the spare, which it makes now if there is none. */
int sealer_take_spare(struct sealer *sealer, u64 sequence, struct log *log);

/* Takes both descriptors. It must not be busy. */
void sealer_replace(struct sealer *sealer, const struct replacement *replacement);

/* Waits, and removes the spare. */
void sealer_close(struct sealer *sealer);
