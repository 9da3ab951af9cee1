// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives epochs their span by the wall clock. Samples have only CLOCK_MONOTONIC, from which the wall
 * clock moves away when it is set and in a suspend. No epoch reaches across such a step.
 */
#include "libutil/clock.h"
#include "daemon/pipeline/store.h"

/* Less than a leap second, and more than the reader of the two clocks is ever held up. */
#define LEAST_STEP_NS (500 * NSEC_PER_MSEC)

/*
 * A step ends a round at once, so that round's samples are from before it. But one that follows the
 * last by more than this comes after an idle gap, in which the step most likely lay.
 */
#define IDLE_GAP_NS (300 * NSEC_PER_MSEC)

static bool is_step(u64 ahead_ns, u64 other_ns)
{
	return MIN(ahead_ns - other_ns, other_ns - ahead_ns) >= LEAST_STEP_NS;
}

static bool follows_idle_gap(const struct wall_clock *clock, u64 time_ns)
{
	return !clock->read_ns || time_ns > clock->read_ns + IDLE_GAP_NS;
}

void store_note_clock(struct store *store, u64 time_ns, u64 real_time_ns)
{
	struct wall_clock *clock = &store->clock;

	clock->read_ns = time_ns;
	clock->ahead_ns = real_time_ns - time_ns;
	if (store->began_ns == FOREVER && store->earliest_ns == FOREVER)
		clock->epoch_ahead_ns = clock->ahead_ns;
}

void store_date_round(struct store *store, u64 earliest_ns, u64 time_ns, u64 real_time_ns)
{
	struct wall_clock *clock = &store->clock;
	u64 ahead_ns = real_time_ns - time_ns;

	if (store->began_ns == FOREVER && follows_idle_gap(clock, time_ns))
		clock->epoch_ahead_ns = ahead_ns;
	if (is_step(ahead_ns, clock->epoch_ahead_ns))
		ahead_ns = clock->epoch_ahead_ns;
	db_note_time(store->writer, earliest_ns + ahead_ns);
	db_note_time(store->writer, time_ns + ahead_ns);
}

bool store_clock_has_stepped(const struct store *store)
{
	return store->writer && store->began_ns != FOREVER && store->round_ns >= store->retry_ns &&
	       is_step(store->clock.ahead_ns, store->clock.epoch_ahead_ns);
}

bool store_foresee_clock(struct store *store, u64 time_ns, u64 real_time_ns)
{
	if (store->earliest_ns != FOREVER || !follows_idle_gap(&store->clock, time_ns))
		return false;
	store_note_clock(store, time_ns, real_time_ns);
	return true;
}
