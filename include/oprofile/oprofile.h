/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads OProfile's samples, also while they are being recorded, and lets a process profile itself.
 * Build with "pkg-config --cflags --libs oprofile".
 *
 * A function that returns int gives a negative errno on failure, leaves its outputs alone, and sets
 * the text of oprofile_error(). Nothing here prints, exits, forks, handles a signal, or changes a
 * limit or the environment.
 *
 * Threads: one at a time may use a session, and different sessions share nothing. A profile never
 * changes, so any number may read one. No function may be cancelled, or called by a signal handler.
 *
 * Later versions may add values to any enum, and members at the end of any struct. So set the size
 * of an options struct and zero what you do not use, and reach the others only through pointers.
 * Names are raw bytes from the profiled programs: escape them for output.
 */
#ifndef OPROFILE_OPROFILE_H
#define OPROFILE_OPROFILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A recording, and a reader's place in it. */
struct oprofile_session;

/* The result of one read. It owns all that it points to, and may outlive its session. */
struct oprofile_profile;

/* The release, such as "2.0.0". */
const char *oprofile_version(void);

/* Why this thread's last failed call failed. Valid until its next one. */
const char *oprofile_error(void);

/* Opening a session */

enum oprofile_flags {
	OPROFILE_FLAT = 1 << 0,	   /* no callers: cheaper to record and to read */
	OPROFILE_LINES = 1 << 1,   /* frames have their address, file and line */
	OPROFILE_INLINED = 1 << 2, /* an inlined function is a frame of its own */
	OPROFILE_MANGLED = 1 << 3, /* C++ and Rust names as the linker has them */
	OPROFILE_WAIT = 1 << 4	   /* oprofile_open() only: the session need not exist yet */
};

struct oprofile_open_options {
	size_t size;
	unsigned long flags;
	const char *session_dir; /* NULL: ./oprofile_data if it exists, else /var/lib/oprofile */
	const char *name;	 /* NULL: "current", the one that is recorded into */
};

/* Opens what operf or the daemon recorded, or is recording. @options may be NULL. */
int oprofile_open(struct oprofile_session **session, const struct oprofile_open_options *options);

/* Stops a recording of its own, and removes it unless its folder was named. Accepts NULL. */
void oprofile_close(struct oprofile_session *session);

/* 1 if a recorder, paused or not, has the session now; else 0. */
int oprofile_is_recording(const struct oprofile_session *session);

/* Profiling this process */

struct oprofile_start_options {
	size_t size;
	unsigned long flags;
	const char *session_dir; /* NULL: a private folder in $TMPDIR or /tmp */
	const char *events;	 /* as operf's --events; NULL: "TIMER", about 1,000 a second */
};

/*
 * Samples every thread, present and future, but the library's own. @options may be NULL. -EBUSY if
 * this process is already profiling itself. A recording that is open at exit() is closed then. A
 * forked child is not sampled; it may read and close the session, and gets -ECHILD from the rest.
 */
int oprofile_start(struct oprofile_session **session, const struct oprofile_start_options *options);

/* These four give -EINVAL for a session that this process is not recording. */
int oprofile_pause(struct oprofile_session *session);
int oprofile_resume(struct oprofile_session *session);

/* Returns when every sample taken so far is stored, with what its names need. */
int oprofile_flush(struct oprofile_session *session);

/* Flushes and ends the recording, which can still be read. */
int oprofile_stop(struct oprofile_session *session);

/* Selecting and reading */

/*
 * Narrows later reads by one word of opreport's profile specification, such as "comm:nginx",
 * "tgid:1234", "event:TIMER" or "lib-image:libc*". Words with the same tag are alternatives. NULL
 * drops all words, and leaves the time as it is.
 */
int oprofile_select(struct oprofile_session *session, const char *word);

/* Nanoseconds of CLOCK_REALTIME; 0 leaves that end open. As with opreport, epochs are not split. */
int oprofile_select_time(struct oprofile_session *session, uint64_t since_ns, uint64_t until_ns);

/* All that is selected and stored by now. It does not move the place of oprofile_read_new(). */
int oprofile_read(struct oprofile_session *session, struct oprofile_profile **profile);

/*
 * What no earlier call gave, at first from the session's beginning. It does not wait for samples,
 * and goes on through resets and new recordings. A sample whose names may be on their way is left
 * for a later call; one that is not selected is passed over for good.
 */
int oprofile_read_new(struct oprofile_session *session, struct oprofile_profile **profile);

/* Passes over all that is stored by now, much faster than reading it. */
int oprofile_skip(struct oprofile_session *session);

/* Accepts NULL. */
void oprofile_profile_free(struct oprofile_profile *profile);

/* What a profile holds */

/* Of the time that was read. A lost sample has nothing else to select it by. */
struct oprofile_totals {
	uint64_t first_ns, last_ns; /* CLOCK_REALTIME; 0 if there were no samples */
	uint64_t stored;	    /* selected or not */
	uint64_t filtered;	    /* left out by the recorder's --image */
	uint64_t lost;
	uint64_t unseen_ns; /* CPU time that could not be sampled, and is in none of those */
};

struct oprofile_event {
	const char *name;
	uint64_t period; /* events per sample; nanoseconds for TIMER */
	uint64_t count;	 /* of the selected stacks */
	uint32_t unit_mask;
};

enum oprofile_code {
	OPROFILE_CODE_USER,
	OPROFILE_CODE_KERNEL,
	OPROFILE_CODE_GENERATED,
	OPROFILE_CODE_NOT_SAMPLED /* CPU time, in periods, of which only the program is known */
};

/* Within a profile, one function is one pointer. */
struct oprofile_function {
	const char *name;
	const char *image; /* a path, or a label such as "[vdso]" */
	enum oprofile_code code;
	int named; /* 0 if the name only says where the code is, as "libz.so.1+0x3a10" does */
};

struct oprofile_frame {
	const struct oprofile_function *function;
	const struct oprofile_frame *caller; /* NULL in the outermost */
	/* Only with OPROFILE_LINES: */
	uint64_t address; /* as linked; in a caller, within the call instruction */
	const char *file; /* NULL if not known */
	uint32_t line;
};

#define OPROFILE_NO_ID UINT32_MAX

struct oprofile_stack {
	uint64_t count;
	const struct oprofile_frame *frame; /* the innermost */
	const struct oprofile_event *event;
	const char *executable; /* "" for a kernel thread */
	const char *comm;
	uint32_t pid, tid, cpu; /* OPROFILE_NO_ID unless the recording kept them apart */
	int truncated;		/* the outermost frame has callers that are not known */
};

struct oprofile_hot_spot {
	const struct oprofile_function *function;
	const struct oprofile_event *event;
	uint64_t self;	/* samples in the function itself */
	uint64_t total; /* samples with it anywhere in their stack */
};

const struct oprofile_totals *oprofile_get_totals(const struct oprofile_profile *profile);

/*
 * Each counts from 0, and gives NULL past the last. Stacks come by falling count and hot spots by
 * falling self, with all events in one list. Two stacks may differ only in what is not shown here.
 */
const struct oprofile_event *oprofile_get_event(const struct oprofile_profile *profile,
						size_t index);
const struct oprofile_stack *oprofile_get_stack(const struct oprofile_profile *profile,
						size_t index);
const struct oprofile_hot_spot *oprofile_get_hot_spot(const struct oprofile_profile *profile,
						      size_t index);

/*
 * A message for each damaged file that was left out, each image whose symbols were not had, and
 * each thing that the recording does not cover, such as the kernel.
 */
const char *oprofile_get_warning(const struct oprofile_profile *profile, size_t index);

#ifdef __cplusplus
}
#endif

#endif
