// SPDX-License-Identifier: GPL-2.0-or-later
/* The driver's stream, or a capture of it, through the decoder and the pipeline into a store. */
#include "daemon/module/decoder.h"
#include "selftest/fuzz/fuzz.h"
#include "selftest/fuzz/recording.h"

/* So that records are cut, and the worker's results come in the midst of the stream. */
#define READ_WORDS 61

static bool feed(struct recorder *recorder, struct decoder *decoder, const u8 *data, size_t count)
{
	size_t at = 0, end = 0, used;
	struct error error;

	while (end < count) {
		AUTO_FREE __u64 *words = NULL;

		end = MIN(end + READ_WORDS, count);
		words = exact_copy(data + at * sizeof(*words), (end - at) * sizeof(*words));
		if (decoder_feed(decoder, words, end - at, &used, &error))
			return false;
		require(used <= end - at);
		at += used;
		jobs_collect(&recorder->jobs);
	}
	decoder_finish(decoder);
	return at == count;
}

bool fuzz_stream(const u8 *data, size_t size)
{
	struct given_events given = { 0 };
	struct recorder recorder;
	struct decoder *decoder;
	struct error error;
	bool whole;

	/* Bytes past the last word choose the original's longer records of IBS. */
	if (size % sizeof(u64))
		require(!given_events_add(&given, "GIVEN:1000,IBS_OP_ALL:1600:4,IBS_FETCH_LATENCY",
					  &error));
	recording_begin(&recorder);
	decoder = decoder_create(&recorder.services, NULL, &given);
	require(decoder);
	whole = feed(&recorder, decoder, data, size / sizeof(u64));
	decoder_destroy(decoder);
	vec_free(&given.events);
	return recording_end(&recorder) && whole;
}
