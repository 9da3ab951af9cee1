/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder's side of samples/current: its writer, the account of all samples, and the span of
 * the open epoch. Other stages add rows through @writer, and change no field.
 */
#pragma once

#include "daemon/sample.h"
#include "daemon/session/session.h"
#include "daemon/settings.h"
#include "libdb/writer.h"
#include "libutil/map.h"

struct totals {
	u64 stored, filtered;
	u64 lost[NR_LOSSES];
};

static inline u64 totals_lost(const struct totals *totals)
{
	u64 lost = 0;

	for (size_t i = 0; i < NR_LOSSES; i++)
		lost += totals->lost[i];
	return lost;
}

/* By how much CLOCK_REALTIME is ahead of the samples' clock, modulo 2^64. */
struct wall_clock {
	u64 ahead_ns;
	u64 read_ns;	    /* when that was, by the samples' clock; 0 if never */
	u64 epoch_ahead_ns; /* for the samples of the open epoch */
};

struct store {
	const struct settings *settings;
	const struct session *session;
	struct db_writer *writer; /* NULL while it is closed */
	int fd;
	u64 epoch; /* changes whenever the writer's ids become void */
	struct map properties;

	struct totals totals;
	struct totals at_close; /* as they were when it was last closed */
	struct totals at_epoch; /* and when the open epoch began */
	int error;		/* why samples were dropped since the last sync */

	u64 first_began_ns; /* the recording's first sample; 0 until there is one */
	u64 began_ns;	    /* the epoch's first sample; FOREVER until there is one */
	u64 round_ns;	    /* the end of the last round */
	u64 retry_ns;	    /* no sealing before this, after a failure */
	u64 earliest_ns;    /* of this round's samples */
	struct wall_clock clock;
};

/* store.c */

void store_init(struct store *store, const struct settings *settings,
		const struct session *session);
void store_free(struct store *store);

int store_open(struct store *store, struct error *error);
int store_close(struct store *store, struct error *error);

/* Fails too if samples were lost to the disk since last time. */
int store_sync(struct store *store, struct error *error);

/* Describes the recording, in this store and any later one. */
void store_set_property(struct store *store, const char *key, const char *value);

/* Dropped while the store is closed, unlike losses and filtered samples. */
void store_add_tally(struct store *store, const char *name, u64 amount);

static inline void store_count_stored(struct store *store, u64 count)
{
	store->totals.stored += count;
}

void store_count_filtered(struct store *store);
void store_count_lost(struct store *store, enum loss cause, u64 count);

/* For samples that the writer refused with @code. */
void store_count_refused(struct store *store, int code, u64 count);

/* For the samples that were taken between two readings of the totals. */
void store_count_removed(struct store *store, struct totals from, struct totals to, bool as_lost);

/* False once the open epoch is no longer in samples/current. */
bool store_is_intact(const struct store *store);

/* Whether it is still in its folder, which may have been moved. */
bool store_has_file(const struct store *store);

/* Writes the open epoch again in the folder *@fd, which it takes if it succeeds. */
int store_restore(struct store *store, int *fd, bool counts_loss, struct error *error);

/* epochs.c */

/* After the writer has begun one. */
void store_begin_epoch(struct store *store);

/* This round has something from that time. */
static inline void store_note_time(struct store *store, u64 time_ns)
{
	store->earliest_ns = MIN(store->earliest_ns, time_ns);
}

void store_end_round(struct store *store, u64 time_ns, u64 real_time_ns);

/* Lets the open epoch age while there are no rounds. */
void store_note_idle(struct store *store, u64 time_ns);

/* Collects a seal that is done. With @images_pending, the next one is put off for a while. */
bool store_seal_is_due(struct store *store, bool images_pending);

/* Waits for the writer to finish the seal that it has begun, if any. */
void store_end_seal(struct store *store);

/* Begins the next epoch. If it cannot, it logs why, and no seal is due for a while. */
bool store_begin_seal(struct store *store, struct db_prelude prelude);

/* clock.c */

/* Between rounds: a reading of both clocks, for a source that ends no round while it is idle. */
void store_note_clock(struct store *store, u64 time_ns, u64 real_time_ns);

/* The same for the end of the next round. False if it is ignored, since no idle gap precedes it. */
bool store_foresee_clock(struct store *store, u64 time_ns, u64 real_time_ns);

/* Widens the open epoch's span, for a round whose first sample was at @earliest_ns. */
void store_date_round(struct store *store, u64 earliest_ns, u64 time_ns, u64 real_time_ns);

/* Whether the wall clock has jumped, so that the epoch must be sealed before the next round. */
bool store_clock_has_stepped(const struct store *store);
