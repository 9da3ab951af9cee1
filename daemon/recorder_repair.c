// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices that a part of the session has been removed or moved, and makes it again. */
#include "daemon/messages.h"
#include "daemon/recorder.h"
#include "daemon/session/control.h"
#include "libutil/clock.h"

#define LOOK_INTERVAL_NS (90 * NSEC_PER_MSEC)
#define RETRY_NS NSEC_PER_SEC

static bool is_intact(const struct recorder *recorder)
{
	if (!session_is_intact(&recorder->session) || !store_is_intact(&recorder->store))
		return false;
	return !recorder->listener || control_is_intact(recorder->listener, &recorder->session);
}

static int repair(struct recorder *recorder, struct error *error)
{
	struct listener *listener = recorder->listener;
	struct error cause;
	int ret = session_repair(&recorder->session, error);

	if (ret)
		return ret;
	if (listener && !control_is_intact(listener, &recorder->session) &&
	    control_listen(listener, &recorder->session, &cause) && !recorder->repair_failed)
		log_line("%s", cause.text);
	if (store_is_intact(&recorder->store))
		return 0;
	/* It is about to be sealed where it now is. */
	if (store_has_file(&recorder->store))
		recorder_finish_jobs(recorder);
	/* To remove a daemon's samples is to reset it; another recording then lacks a part. */
	return pipeline_repair_store(&recorder->pipeline, !listener, error);
}

int recorder_repair(struct recorder *recorder, struct error *error)
{
	struct error cause;
	int ret = is_intact(recorder) ? 0 : repair(recorder, &cause);

	recorder->seems_damaged = false;
	if (!ret) {
		recorder->repair_failed = !is_intact(recorder);
		return 0;
	}
	error_describe(
		&cause, 0,
		"the session in %s was removed or damaged while recording, and cannot be made again, so it lacks these samples: %s",
		recorder->session.path, cause.text);
	if (!TAKE_AND_SET(recorder->repair_failed, true))
		log_line("%s", cause.text);
	return error_set(error, ret, "%s", cause.text);
}

/* It acts at the second look, since "rm -r" fails if a file appears where it is at work. */
void recorder_watch_session(struct recorder *recorder)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (now < recorder->look_ns)
		return;
	if (recorder->seems_damaged)
		recorder_repair(recorder, NULL);
	else
		recorder->seems_damaged = !is_intact(recorder);
	recorder->look_ns = now + (recorder->repair_failed ? RETRY_NS : LOOK_INTERVAL_NS);
}
