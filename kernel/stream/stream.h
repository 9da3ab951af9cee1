/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the rings into the stream, in rounds. A round notes where every ring ends and delivers up
 * to there, over as many reads as it takes, so no CPU starves another.
 */
#pragma once

#include "kernel/stream/file_handover.h"

struct op_stream;

/* NULL when out of memory. */
struct op_stream *op_stream_create(struct op_handover *handover);
void op_stream_destroy(struct op_stream *stream);

bool op_stream_in_round(const struct op_stream *stream);

/*
 * Continues the round, or begins one, and returns the words written. @room is at least
 * OP_MIN_READ_WORDS. A round that nothing woke and that finds nothing writes nothing.
 */
size_t op_stream_fill(struct op_stream *stream, u64 *words, size_t room);
