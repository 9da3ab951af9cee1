/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts that save JIT files.
 *
 *   recorder ── helper ─┬─ follower
 *                       └─ follower
 *
 * The helper is a process, so that the recorder can leave it behind if a file system hangs. A
 * follower is one of its threads, and serves one process, so that it holds up no other. In a
 * process that profiles itself, the helper is a thread too.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

#include "daemon/sample.h"
#include "libsym/jit/index.h"
#include "libutil/clock.h"
#include "libutil/map.h"

#define JIT_MAX_FOLLOWERS 1024
#define JIT_MAX_CUTS 32
#define JIT_MAX_NEW_GRANULES 256

/* By how much a file's time can lag. */
#define FILE_TICK_NS (10 * NSEC_PER_MSEC)

/* /proc counts in ticks, and a source may know only when the fork was reported. */
#define START_TOLERANCE_NS (100 * NSEC_PER_MSEC)

static inline bool jit_is_same_process(const struct process *process, u32 tgid, u64 start_ns)
{
	return process->tgid == tgid &&
	       process->start_ns - start_ns + START_TOLERANCE_NS <= 2 * START_TOLERANCE_NS;
}

/* Whose files to follow. Times are by CLOCK_MONOTONIC. */
struct jit_subject {
	struct process process;
	u32 uid;
	u64 fresh_ns; /* a file last written before this is not this program's */
	struct digest digest;
};

/* In place of a slot: the request only carries a descriptor for the session folder, made anew. */
#define JIT_NEW_SESSION UINT32_MAX

/* Asks a follower to look at its files. It is sent up to the NUL of @dump_path. */
struct jit_request {
	u32 slot;
	bool first; /* makes the follower */
	bool last;  /* the program is over */
	u64 flush;  /* a number for the reply; a new one asks for a full search */
	struct jit_subject subject;
	u32 nr_granules;
	u64 granules[JIT_MAX_NEW_GRANULES]; /* of code that was sampled */
	char dump_path[PATH_MAX];	    /* a jitdump that it mapped, or "" */
};

struct jit_reply {
	u32 slot;
	bool found; /* it has saved names */
	bool done;  /* the slot is free, and no reply follows */
	u64 flush;
	u64 saved_bytes; /* since the last reply */
	u32 nr_cuts;
	u64 cuts[JIT_MAX_CUTS]; /* when addresses were reused */
	char problem[512];	/* for the log, or "" */
};

/* jit_helper.c */

__attribute__((noreturn)) void jit_helper_run(int socket, int session_dirfd);

/* The caller keeps @socket. Once its peer stops writing, the last thread to end shuts it down. */
int jit_helper_start_thread(int socket, int session_dirfd);

/* jit_target.c: the way to a process's files. */

struct jit_target {
	const struct jit_subject *subject;
	int pidfd, proc; /* -1 if it was gone when we came */
	int task;	 /* the folder under @proc of a thread that was alive */
	int root, tmp;	 /* both, since a dying namespace takes its mounts apart; or -1 */
	u64 monotonic_ahead;
};

void jit_target_open(struct jit_target *target, const struct jit_subject *subject);
void jit_target_close(struct jit_target *target);

/* Takes hold of the folders that it has now. Returns its jitdump as below, and sets @path. */
int jit_target_survey(struct jit_target *target, char path[PATH_MAX]);

/* An O_PATH descriptor for an absolute path in its namespace, through no link; or -errno. */
int jit_target_find(const struct jit_target *target, const char *path);

bool jit_is_dump_path(const char *path, u32 pid);

/* jit_code.c: watches the code that was sampled. */

struct jit_code {
	int memory;	  /* -1 if the process may not be traced */
	struct map pages; /* of granules, by address */
	size_t nr_granules;
	u64 next_look_ns;
	VEC(struct jit_change) changes; /* all so far */
};

void jit_code_open(struct jit_code *code, const struct jit_target *target);
void jit_code_close(struct jit_code *code);

void jit_code_watch(struct jit_code *code, u64 address);

/* Adds to the changes, unless it has looked only just now. */
void jit_code_look(struct jit_code *code);

/* jit_leftovers.c: maps that other processes have left. Any thread may use them. */

struct jit_leftover {
	u64 size;
	struct digest tail;
	u64 written_ns;
};

struct jit_leftovers {
	pthread_mutex_t lock;
	struct map files;
};

void jit_leftovers_scan(struct jit_leftovers *leftovers);
void jit_leftovers_note(struct jit_leftovers *leftovers, int fd);
bool jit_leftovers_find(struct jit_leftovers *leftovers, const struct stat *status,
			struct jit_leftover *result);

/* Of the last bytes before @offset, which tells a file that was added to from one written anew. */
struct digest jit_tail_before(int fd, u64 offset);

/* When a file was last written, by CLOCK_MONOTONIC. */
u64 jit_written_ns(const struct stat *status);

/* jit_file.c: follows one file. */

/* What the files of one follower share. */
struct jit_work {
	struct jit_target target;
	struct jit_code code;
	struct jit_leftovers *leftovers;
	struct image_cache *cache;
	int socket;
	struct jit_reply reply; /* the next one */
	u64 saved_bytes;	/* for the caller to take */
	u8 *used;		/* which addresses have held code, roughly; or NULL */
	u8 buffer[JIT_READ_SIZE];
};

struct jit_file;

struct jit_file *jit_file_create(struct jit_work *work, enum jit_format format);
void jit_file_destroy(struct jit_file *file);

/* Follows @found from now on, if it is new and can be trusted. Takes it; it may be -errno. */
void jit_file_offer(struct jit_file *file, int found, const char *path);

/* Whether it has a file that the program has written to. */
bool jit_file_is_live(const struct jit_file *file);

/* Saves what is new. With @last, nothing more will be written. */
void jit_file_read(struct jit_file *file, bool last);

/* Saves the changes of the code that it has not yet, if it has any names. */
void jit_file_save_changes(struct jit_file *file);

/* Makes what it has saved survive a power cut. */
void jit_file_sync(struct jit_file *file);

void jit_send_reply(struct jit_work *work);
