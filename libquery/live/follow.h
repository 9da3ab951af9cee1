/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a session as it is recorded: each call gives the samples that no earlier one gave. It
 * goes on through resets, saves and new recordings under the session's name.
 */
#pragma once

#include "libquery/profile.h"

struct follow;

/*
 * The session need not exist yet. @query must outlive the follower; its times, and what it selects
 * within the session, may change between calls. NULL when out of memory.
 */
struct follow *follow_create(const struct profile_query *query);
void follow_free(struct follow *follow);
DEFINE_CLEANUP(struct follow *, follow_free)

/*
 * The profile lasts until the next call, and is empty while there is no session. A sample whose
 * names may be on their way is left for a later call, for some seconds at most. After a failure
 * other than -ENOMEM, the next success has all that this call should have had.
 */
int follow_next(struct follow *follow, const struct profile **profile, struct error *error);

/* Passes over all that is recorded so far, without reading any symbols. */
int follow_skip(struct follow *follow, struct error *error);

/*
 * Symbols are kept from call to call, but begun afresh now and then, which bounds memory. If the
 * last call did that, this hands over the profile that earlier symbols, events and strings belong
 * to, which the next call would free. Else NULL.
 */
struct profile *follow_take_retired(struct follow *follow);

/* Of the store, as of the last call; NULL while there is none. */
const char *follow_path(const struct follow *follow);

/* Whether a recorder had the session when the last call began. If not, that held nothing back. */
bool follow_saw_recorder(const struct follow *follow);

/* Whether a recorder holds the session folder @dir now. */
bool is_being_recorded(const char *dir);
