// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides when the open epoch ends, and seals it. */
#include "daemon/messages.h"
#include "daemon/pipeline/store.h"
#include "libutil/clock.h"

/* Sealing is put off for the disk, and for the worker, since a sealed image stays as it is. */
#define SEAL_DELAY_NS (60 * NSEC_PER_SEC)
#define SEAL_DELAY_BYTES (32 << 20)
#define SEAL_RETRY_NS (5 * NSEC_PER_SEC)

/* A growing epoch lasts this fraction of the time recorded before it. */
#define GROWTH_DIVISOR 8

/* Without samples there are no rounds, which are what ends an epoch. */
#define IDLE_NS (10 * NSEC_PER_SEC)

void store_begin_epoch(struct store *store)
{
	store->epoch++;
	store->began_ns = FOREVER;
	store->at_epoch = store->totals;
	store->clock.epoch_ahead_ns = store->clock.ahead_ns;
}

void store_end_round(struct store *store, u64 time_ns, u64 real_time_ns)
{
	u64 earliest = TAKE_AND_SET(store->earliest_ns, FOREVER);

	if (!store->writer)
		return;
	if (earliest != FOREVER) {
		earliest = MIN(earliest, time_ns);
		store_date_round(store, earliest, time_ns, real_time_ns);
		store->began_ns = MIN(store->began_ns, earliest);
		store->first_began_ns = MIN(store->first_began_ns ?: FOREVER, earliest);
	}
	store->round_ns = time_ns;
	store_note_clock(store, time_ns, real_time_ns);
}

void store_note_idle(struct store *store, u64 time_ns)
{
	if (store->settings->keep.age_ns && time_ns > store->round_ns + IDLE_NS)
		store->round_ns = time_ns - IDLE_NS;
}

static bool is_older_or_larger(const struct store *store, u64 age_ns, u64 bytes)
{
	return store->round_ns - MIN(store->began_ns, store->round_ns) >= age_ns ||
	       db_writer_size(store->writer) >= bytes;
}

static u64 epoch_length(const struct store *store)
{
	u64 grown = MAX((store->began_ns - store->first_began_ns) / GROWTH_DIVISOR, NSEC_PER_SEC);

	return MIN(store->settings->epoch_ns, store->settings->epochs_grow ? grown : FOREVER);
}

static bool should_seal(struct store *store, bool images_pending)
{
	const struct settings *settings = store->settings;
	u64 bytes = retention_epoch_bytes(&settings->keep, settings->epoch_bytes);
	bool prepared;

	if (store->began_ns == FOREVER || store->round_ns < store->retry_ns)
		return false;
	if (!is_older_or_larger(store, epoch_length(store) / 2, bytes / 2))
		return false;
	prepared = settings->source.can_wait || db_writer_prepare_seal(store->writer);
	if (!is_older_or_larger(store, epoch_length(store), bytes))
		return false;
	return settings->source.can_wait || (!images_pending && prepared) ||
	       is_older_or_larger(store, epoch_length(store) + SEAL_DELAY_NS,
				  bytes + retention_epoch_bytes(&settings->keep, SEAL_DELAY_BYTES));
}

void store_end_seal(struct store *store)
{
	struct error error;

	if (db_writer_end_seal(store->writer, &error))
		log_line("%s; the epoch stays readable", error.text);
}

bool store_seal_is_due(struct store *store, bool images_pending)
{
	if (!store->writer)
		return false;
	if (!db_writer_is_busy(store->writer))
		store_end_seal(store);
	return should_seal(store, images_pending);
}

bool store_begin_seal(struct store *store, struct db_prelude prelude)
{
	struct error error;

	if (db_writer_begin_seal(store->writer, prelude, &error)) {
		if (!store->retry_ns)
			log_line("%s; the epoch stays open until there is room", error.text);
		store->retry_ns = store->round_ns + SEAL_RETRY_NS;
		return false;
	}
	log_verbose(LOG_MISC, "sealed an epoch");
	store->retry_ns = 0;
	store_begin_epoch(store);
	return true;
}
