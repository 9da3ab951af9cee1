/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recorder's hold on a session folder: its lock, its log and its stores. The folder may hold
 * anybody's files, under any names: nothing is changed or removed that is not provably ours.
 */
#pragma once

#include "libutil/error.h"
#include "libutil/file.h"

#define SESSION_DIR_MODE 0750
#define SESSION_FILE_MODE 0640
#define SESSION_CURRENT "current"

/* How many names a log or a socket tries, where other files have the first. */
#define SESSION_MAX_NAMES 10

struct session {
	char *path;	       /* absolute */
	char *relative;	       /* the path as given, if it is relative; else NULL */
	int base_fd;	       /* the folder from which that starts */
	int dirfd, samples_fd; /* these keep their numbers in a repair */
	int claim_fd;	       /* the folder again, locked */
	int lock_fd;	       /* -1 if the name is somebody else's */
	const char *log_name;  /* NULL while no log is open */
	u64 last_sequence;     /* of the epochs that left a folder one by one */
};

#define SESSION_CLOSED                                                                      \
	{                                                                                   \
		.base_fd = -1, .dirfd = -1, .samples_fd = -1, .claim_fd = -1, .lock_fd = -1 \
	}

struct session_name {
	char text[NAME_MAX + 1];
};

/* session.c */

/* Creates what is missing and takes the lock; -EBUSY if a live recorder has it. */
int session_acquire(struct session *session, const char *path, struct error *error);
void session_release(struct session *session);

/* Whether the folder, samples/, the lock and the log are still where they were. */
bool session_is_intact(const struct session *session);

/* Makes again, or takes over, whichever of them is not. */
int session_repair(struct session *session, struct error *error);

/* Describes the failure @code on @part of the folder, with what to do, and returns it. */
int session_cannot_use(const struct session *session, const char *part, int code,
		       struct error *error);

/* session_files.c */

/* Locks the folder, and writes our pid to the file "lock" unless that is somebody else's. */
int session_lock(struct session *session, struct error *error);
void session_unlock(struct session *session);
bool session_has_lock(const struct session *session);

/* Whether a recorder died in the folder @dirfd, and left its lock. */
bool session_is_abandoned(int dirfd);

/* Sends the log to samples/@name, or to a name like it if that is somebody else's file. */
int session_open_log(struct session *session, const char *name, struct error *error);

/* Calls @visit with each log of ours in the folder @samples_fd, open for reading and appending. */
void session_each_log(int samples_fd, void (*visit)(int fd, const char *name, void *context),
		      void *context);

void session_note_dump(const struct session *session);

/* Removes the logs and complete_dump. */
void session_remove_files(const struct session *session);

/* session_stores.c */

/* Returns a descriptor for samples/current, which it creates. */
int session_open_current(const struct session *session, struct error *error);

/* No writer may have samples/current open during these two. They leave other files there. */
int session_remove_current(struct session *session, struct error *error);
int session_rename_current(struct session *session, const char *name, struct error *error);

/* What session_rotate() did. */
struct rotation {
	bool moved;		       /* samples/current became samples/previous */
	bool vacant;		       /* there are no samples in samples/current now */
	struct session_name displaced; /* where the old samples/previous is, if anywhere */
};

/* Makes way for a new recording, unless that is to @append. Nothing is removed yet. */
int session_rotate(struct session *session, bool append, struct rotation *rotation,
		   struct error *error);

/* If the recording @started, removes the old samples/previous; if not, puts everything back. */
void session_end_rotation(struct session *session, const struct rotation *rotation, bool started);

/* Whether samples/current could be given this name. */
int session_check_name(const struct session *session, const char *name, struct error *error);
