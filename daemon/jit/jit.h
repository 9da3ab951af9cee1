/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Has the JIT files of processes that run anonymous code saved in the image cache, and divides
 * such a process's samples into generations. Nothing here waits for a user's file.
 */
#pragma once

#include "daemon/host/host.h"
#include "daemon/sample.h"

struct jit;

/* Forks, unless the source is foreign or the recorder is in the sampled process. */
int jit_create(struct jit **result, const struct host *host, int session_dirfd,
	       struct error *error);
void jit_destroy(struct jit *jit);

/* To be told of every sample, since that shows when a process changed its program. */
void jit_note_sample(struct jit *jit, const struct task *task, u64 time_ns);

/* Optional, for a source that sees mappings: finds the jitdump of a process that is soon gone. */
void jit_note_mapping(struct jit *jit, const struct task *task, const char *path);

/* To be told of each frame in anonymous memory, so that a change of its code is noticed. */
void jit_note_code(struct jit *jit, const struct task *task, u64 address);

/*
 * Gives the identity for anonymous code that a task ran, and returns its generation. A report
 * names an address only if it had one name for all of a generation's samples, so how they are
 * divided decides how many get a name, and never whether it is right.
 */
u64 jit_identify(struct jit *jit, const struct task *task, u64 time_ns,
		 struct db_identity *identity);

void jit_end_round(struct jit *jit);

/* Polls readable when jit_collect() should be called. It can change, and be -1. */
int jit_fd(const struct jit *jit);
void jit_collect(struct jit *jit);

/* By how much it has made the image cache grow, give or take a little for each process. */
u64 jit_saved_bytes(const struct jit *jit);

/* Asks for all that has been written so far. It is flushed within a bounded time. */
void jit_flush(struct jit *jit);
bool jit_is_flushed(struct jit *jit);
