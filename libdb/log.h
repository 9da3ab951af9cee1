/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file of the open epoch as its writer sees it: a mapped, append-only log of records. */
#pragma once

#include "libdb/format.h"
#include "libdb/schema.h"
#include "libutil/file.h"

/* A multiple of every page size, so that no page of the map is partly without blocks. */
#define LOG_LEAST_STEP (64U << 10)

enum log_state {
	LOG_MAPPED,
	LOG_DETACHED, /* the map has all the records, but changes no longer reach the file */
	LOG_RUINED,   /* somebody has cut or overwritten the file, and so the map */
};

struct log {
	int fd;
	u8 *map; /* moves when the log grows */
	u32 used, reserved;
	u32 cached; /* see cache_ahead() */
	u64 sequence;
	int sync_error;
	volatile enum log_state state; /* a signal handler may change it */
	char draft_name[48];	       /* until it is placed */
};

/*
 * An empty epoch is drafted under a temporary name, which waits for the disk, and is then placed
 * or discarded. A power cut leaves that epoch or none. After a failure the log is closed.
 * It gets the first free sequence from @sequence on.
 */
int log_draft(struct log *log, int dirfd, u64 sequence);
int log_place(struct log *log, int dirfd);
void log_discard(struct log *log, int dirfd);

/* Gives the empty @log the span and the records of @other, at the same offsets. */
int log_copy(struct log *log, const struct log *other);

void log_close(struct log *log);

/* Publishes a record and yields the offset of its body. On failure the log is as it was. */
int log_append(struct log *log, enum table_tag tag, const void *body, size_t size, size_t live_size,
	       u32 *offset);

/* As db_writer_detach(). */
bool log_detach(struct log *log, const void *address);

/* Looks whether somebody has ruined it. */
enum log_state log_check(struct log *log);

int log_sync(struct log *log);

static inline void *log_at(const struct log *log, u32 offset)
{
	return log->map + offset;
}

/* Changes a live word in one store, on machines that have one for 64 bits. */
static inline void log_store(le64 *word, u64 value)
{
#if __GCC_ATOMIC_LLONG_LOCK_FREE == 2
	__atomic_store_n(word, htole64(value), __ATOMIC_RELAXED);
#else
	*(volatile le64 *)word = htole64(value);
#endif
}

/* The same, after every earlier store. Pairs with the fence in read_steady() of load.c. */
static inline void log_publish(le64 *word, u64 value)
{
	__atomic_thread_fence(__ATOMIC_RELEASE);
	log_store(word, value);
}
