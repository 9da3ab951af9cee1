// SPDX-License-Identifier: GPL-2.0-or-later
/* The source that reads a capture. */
#include "daemon/module/decoder.h"
#include "daemon/source.h"

#define ROOM (CAPTURE_MAX_WORDS * sizeof(__u64))
#define ROUND_BODY_WORDS (sizeof(struct op_round) / sizeof(u64))
#define ROUND_WORDS (3 + ROUND_BODY_WORDS)

struct replay {
	struct source source;
	const char *path;
	struct pipeline *pipeline;
	struct decoder *decoder;
	size_t held;	 /* bytes */
	size_t fed;	 /* words */
	size_t searched; /* words, for the end of a round */
	__u64 words[CAPTURE_MAX_WORDS];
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

/* Returns 1 if there is more to read. */
static int read_some(struct replay *replay, struct error *error)
{
	ssize_t got = TEMP_FAILURE_RETRY(
		read(replay->source.fd, (char *)replay->words + replay->held, ROOM - replay->held));
	int failure = got < 0 ? errno : 0;

	replay->held += MAX(got, 0);
	if (feed(replay, got <= 0, error))
		return error_set(error, EBADMSG, "%s is damaged, or is no capture: %s",
				 replay->path, error->text);
	if (failure)
		return error_errno(error, failure, "cannot read %s", replay->path);
	if (got)
		return 1;
	decoder_finish(replay->decoder);
	if (replay->held)
		return error_set(error, EBADMSG,
				 "%s ends within a record; the samples before that were kept",
				 replay->path);
	return 0;
}

static int drain(struct source *source, bool everything, struct error *error)
{
	while (!source->has_ended) {
		int ret = read_some((struct replay *)source, error);

		if (ret <= 0) {
			source->has_ended = true;
			closep(&source->fd);
			return ret;
		}
		if (!everything)
			break;
	}
	return 0;
}

static void close_source(struct source *source)
{
	decoder_destroy(((struct replay *)source)->decoder);
	closep(&source->fd);
	free(source);
}

int replay_source_open(struct source **source, const struct services *services,
		       const struct given_events *given, int fd, const char *path,
		       struct error *error)
{
	static const struct source_ops ops = { .drain = drain, .close = close_source };
	AUTO_FREE struct replay *replay = calloc(1, sizeof(*replay));

	if (replay)
		replay->decoder = decoder_create(services, NULL, given);
	if (!replay || !replay->decoder)
		return error_set(error, ENOMEM, "out of memory");
	replay->source = (struct source){ .ops = &ops, .name = "replay", .fd = fd };
	replay->path = path;
	replay->pipeline = services->pipeline;
	*source = &TAKE_PTR(replay)->source;
	return 0;
}
