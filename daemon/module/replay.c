// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture as a source. */
#include "daemon/module/decoder.h"
#include "daemon/source.h"

#define ROOM (CAPTURE_MAX_WORDS * sizeof(__u64))
#define ROUND_BODY_WORDS (sizeof(struct op_round) / sizeof(u64))
#define ROUND_WORDS (3 + ROUND_BODY_WORDS)

DEFINE_CLEANUP(struct decoder *, decoder_destroy)

struct replay {
	struct pipeline *pipeline;
	struct decoder *decoder;
	__u64 *words;
	size_t held;	 /* bytes */
	size_t fed;	 /* words */
	size_t searched; /* words, for the end of a round */
};

/* Another record's content may look like one, which at worst ends an epoch early. */
static const __u64 *next_round(struct replay *replay)
{
	const __u64 *words = replay->words;
	size_t count = replay->held / sizeof(u64), at = MAX(replay->searched, replay->fed);

	for (; at + ROUND_WORDS <= count; at++) {
		if (words[at + 2] == OP_MULTI(OP_SUB_ROUND, ROUND_BODY_WORDS) &&
		    words[at] == OP_ESCAPE && words[at + 1] == OP_CODE_MULTI) {
			replay->searched = at + ROUND_WORDS;
			return words + at;
		}
	}
	replay->searched = at;
	return NULL;
}

static int feed_up_to(struct replay *replay, size_t end, struct error *error)
{
	size_t used;
	int ret = decoder_feed(replay->decoder, replay->words + replay->fed, end - replay->fed,
			       &used, error);

	replay->fed += used;
	return ret;
}

/* A round's time follows its samples, so those wait for it while there is room. */
static int feed(struct replay *replay, bool is_last, struct error *error)
{
	int ret = 0;

	for (const __u64 *round; !ret && (round = next_round(replay));) {
		const struct op_round *times = (const void *)(round + 3);

		pipeline_foresee_round(replay->pipeline, times->time_ns, times->real_time_ns);
		ret = feed_up_to(replay, replay->searched, error);
	}
	if (!ret && (is_last || (replay->held == ROOM && !replay->fed)))
		ret = feed_up_to(replay, replay->held / sizeof(u64), error);
	replay->held -= replay->fed * sizeof(u64);
	memmove(replay->words, replay->words + replay->fed, replay->held);
	replay->searched -= MIN(replay->searched, replay->fed);
	replay->fed = 0;
	return ret;
}

int replay_capture(struct pipeline *pipeline, const struct given_events *given, int fd,
		   const char *path, struct error *error)
{
	CLEANUP(decoder_destroyp) struct decoder *decoder = decoder_create(pipeline, NULL, given);
	AUTO_FREE __u64 *words = malloc(ROOM);
	struct replay replay = { .pipeline = pipeline, .decoder = decoder, .words = words };
	int failure;
	ssize_t got;

	if (!decoder || !words)
		return error_set(error, ENOMEM, "out of memory");
	do {
		got = TEMP_FAILURE_RETRY(read(fd, (char *)words + replay.held, ROOM - replay.held));
		failure = got < 0 ? errno : 0;
		replay.held += MAX(got, 0);
		if (feed(&replay, got <= 0, error))
			return error_set(error, EBADMSG, "%s is damaged, or is no capture: %s",
					 path, error->text);
		jobs_collect(pipeline_jobs(pipeline));
	} while (got > 0);
	if (failure)
		return error_errno(error, failure, "cannot read %s", path);
	decoder_finish(decoder);
	if (replay.held)
		return error_set(error, EBADMSG,
				 "%s ends within a record; the samples before that were kept",
				 path);
	return 0;
}
