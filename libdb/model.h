/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the store holds. Every number in an enum here is part of the file format. */
#pragma once

#include "libutil/digest.h"

/* The kind of an image says what a frame's offset counts from. */
enum db_image_kind {
	DB_IMAGE_UNKNOWN = 0, /* code that belongs to nothing known; the offset is 0 */
	DB_IMAGE_FILE = 1,    /* the start of the file */
	DB_IMAGE_KERNEL = 2,  /* _stext */
	DB_IMAGE_MODULE = 3,  /* the start of the module's text */
	DB_IMAGE_VDSO = 4,    /* the start of the vdso */
	DB_IMAGE_ANON = 5,    /* address 0 of one process */
	/* the file's lowest executable segment, copied to anonymous pages */
	DB_IMAGE_TEXT_COPY = 6,
	/*
	 * No code, and no samples: CPU time that the source could not sample, in periods of an
	 * event that counts time. It is the only frame of its stack, and the offset is 0.
	 */
	DB_IMAGE_UNSEEN = 7,
};

/* Such an image is one row of a report, under its name, and there is nothing to identify. */
static inline bool db_kind_has_no_code(enum db_image_kind kind)
{
	return kind == DB_IMAGE_UNKNOWN || kind == DB_IMAGE_UNSEEN;
}

/* Whether the recorder learned what an image contains, or why not. */
enum db_identity_state {
	DB_PENDING = 0,	   /* not yet, or the recorder died first */
	DB_IDENTIFIED = 1, /* the digest is valid */
	DB_UNREADABLE = 2, /* the recorder was not allowed, or not able, to read it */
	DB_GONE = 3,	   /* the file that was mapped could not be found */
	DB_CHANGED = 4,	   /* it was rewritten before it could be read */
	DB_TIMED_OUT = 5,
	DB_UNNAMED = 6, /* there is nothing to identify, as with --no-vmlinux */
};

struct db_identity {
	enum db_identity_state state;
	/* Its name in the image cache. Of an anonymous image: the name of its process instance. */
	struct digest digest;
};

struct db_image {
	enum db_image_kind kind;
	const char *name;     /* a path, a module's name, "kallsyms", "[vdso]", "anon", ... */
	const char *build_id; /* of the kernel or a module, in hexadecimal; else "" */
	struct db_identity identity;

	/* Files: which version was mapped, to find it when there is no identity. 0 if unknown. */
	u64 inode, size, mtime_ns, ctime_ns;

	/* Anonymous memory: the range, and when it was sampled, by CLOCK_MONOTONIC. */
	u32 tgid;
	u64 start, end;
	u64 first_ns, last_ns;
};

/* What the counts under an event are. */
enum db_role {
	DB_SAMPLES = 0,
	/* One sample can count under several of these two, so DB_DERIVED_FROM tallies the samples.
	 */
	DB_DERIVED = 1, /* samples that met a condition */
	DB_SUMMED = 2,	/* an amount that samples carried, such as cycles of latency */
	/* The last two have stacks of two frames: where control went, and where it came from. */
	DB_BRANCHES = 3,
	DB_ARCS = 4, /* calls, from the original's files, which hold no stacks */
};

struct db_event {
	const char *name;
	u64 count; /* events per sample; nanoseconds for TIMER */
	u32 unit_mask;
	bool kernel, user;
	enum db_role role;
};

#define DB_MERGED UINT32_MAX

struct db_context {
	const char *executable; /* "" for kernel threads */
	const char *comm;
	const char *cgroup; /* "" if unknown */
	u32 tgid, tid, cpu; /* DB_MERGED unless separated */
};

/*
 * The innermost frame is the interrupted instruction. Every other frame lies inside the
 * instruction that made the call (the return address less one), so no reader adjusts anything.
 */
struct db_frame {
	u32 image;
	u64 offset;
};

#define DB_MAX_FRAMES 4096

/* Why a stack ends where it does. Every value from DB_END_DEPTH up means truncated. */
enum db_stack_end {
	DB_END_FLAT = 0, /* no walk was asked for */
	DB_END_ROOT = 1,
	DB_END_DEPTH = 2,      /* the depth limit */
	DB_END_BAD_FRAME = 3,  /* the frame chain leads nowhere */
	DB_END_UNREADABLE = 4, /* stack memory that is absent or was not copied */
	DB_END_NO_MAPPING = 5, /* a return address outside all code */
	DB_END_MMAP_BUSY = 6,  /* the address space was being changed */
	DB_END_NO_USER = 7,    /* in exec or exit, with no user stack to walk */
	DB_END_UNKNOWN = 8,    /* the source did not say */
	DB_END_NO_TABLE = 9,   /* an image whose unwind table was not loaded yet */
	DB_END_NO_RULE = 10,   /* code without usable call-frame information */
};

/* The name of a tally that counts lost samples is this, then the cause. */
#define DB_LOST_PREFIX "lost."

/*
 * The name of a tally of CPU time that was not sampled is this, then the cause. Under an event that
 * counts time, the same time is also in rows of a DB_IMAGE_UNSEEN, for each program.
 */
#define DB_UNSEEN_PREFIX "unseen_ns."
#define DB_UNSEEN_KERNEL DB_UNSEEN_PREFIX "kernel" /* the user may not sample the kernel */
#define DB_UNSEEN_BRIEF DB_UNSEEN_PREFIX "brief"   /* tasks ended in the middle of a period */
#define DB_UNSEEN_HIDDEN DB_UNSEEN_PREFIX "hidden" /* set-user-ID and unreadable programs */
#define DB_UNSEEN_OTHER DB_UNSEEN_PREFIX "other"   /* such as interrupts that were held up */

/* This property lists the causes that a recording accounts for, since a tally of 0 is not kept. */
#define DB_UNSEEN_PROPERTY "unseen"

/* The names of a DB_IMAGE_UNSEEN: for the first of those causes, and for the others. */
#define DB_KERNEL_NOT_SAMPLED "[kernel, not sampled]"
#define DB_NOT_SAMPLED "[not sampled]"

/* The tally of samples that the recorder was asked to leave out. */
#define DB_FILTERED "filtered"

/* The tally of samples that are stored only as DB_DERIVED and DB_SUMMED counts. */
#define DB_DERIVED_FROM "derived"

/* The tally of samples, stored, filtered or lost, whose epochs were dropped to keep a limit. */
#define DB_DROPPED "dropped"

/* The DB_BRANCHES event of last-branch records. */
#define DB_TAKEN "BRANCH_TAKEN"

/* In the name of a DB_BRANCHES event: it counts again those of its taken branches that were. */
#define DB_MISPREDICTED "MISPREDICTED"

/* The tallies of a counter are one of these, then its event's name. */
#define DB_ENABLED_PREFIX "enabled_ns."
#define DB_RUNNING_PREFIX "running_ns." /* less than that if it had to take turns with others */
#define DB_THROTTLES_PREFIX "throttles."

/* The most bytes in an open epoch, and in a sealed one after decompression. */
#define DB_MAX_EPOCH_SIZE (256U << 20)

/* Counts saturate rather than wrap. */
static inline u64 db_sum(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
