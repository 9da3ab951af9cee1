/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the stream of /dev/oprofile/buffer, ours or the original's, into samples. It trusts
 * nothing. */
#pragma once

#include "daemon/module/event_names.h"
#include "daemon/module/unwind_upload.h"
#include "daemon/services.h"

struct decoder;

/*
 * @uploader leads to the driver; a replay has none. @given, which must last, names the events that
 * the stream does not. NULL when out of memory.
 */
struct decoder *decoder_create(const struct services *services, struct uploader *uploader,
			       const struct given_events *given);
void decoder_destroy(struct decoder *decoder);

/*
 * Decodes the whole records among @count words and sets @used to the words that they took.
 * At a record that cannot be, it stops with -EBADMSG.
 */
int decoder_feed(struct decoder *decoder, const __u64 *words, size_t count, size_t *used,
		 struct error *error);

/* The end of the stream, which ends a backtrace of the original's. */
void decoder_finish(struct decoder *decoder);

/* How many rounds have ended, and how many of those a dump or a stop had asked for. */
struct decoder_rounds {
	u64 all, dumped;
};

struct decoder_rounds decoder_rounds(const struct decoder *decoder);
