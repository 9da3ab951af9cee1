/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What /dev/oprofile/buffer yields; doc/internals/driver-stream.md describes it in full.
 *
 * The stream is native-endian 64-bit words. OP_ESCAPE begins a record, whose code is the next
 * word. Any other word begins a sample: a program counter, then a counter number.
 */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

#define OPROFILEFS_MAGIC 0x6f70726f

#define OP_ESCAPE (~(__u64)0)
#define OP_NO_COOKIE 0

/* No record is longer, and read() needs room for this many words. */
#define OP_MIN_READ_WORDS 4096
#define OP_MAX_DEPTH 1024

enum op_code {
	OP_CODE_CONTEXT = 1, /* tid, the program's cookie */
	OP_CODE_CPU = 2,     /* cpu */
	OP_CODE_COOKIE = 3,  /* cookie */
	OP_CODE_KERNEL_ENTER = 4,
	OP_CODE_KERNEL_EXIT = 5,
	OP_CODE_MODULE_LOADED = 6,
	OP_CODE_TGID = 7, /* tgid */
	/* The original driver sent these three; this one does not. */
	OP_CODE_TRACE_BEGIN = 8,
	OP_CODE_IBS_FETCH = 13,
	OP_CODE_IBS_OP = 14,
	OP_CODE_MULTI = 15, /* OP_MULTI(), then that many words */
};

#define OP_MULTI(sub_code, words) ((__u64)(words) << 32 | (sub_code))
#define OP_MULTI_SUB_CODE(word) ((__u32)(word))
#define OP_MULTI_WORDS(word) ((__u32)((word) >> 32))

/* A reader skips the sub-codes that it does not know, and words after those that it expects. */
enum op_sub_code {
	OP_SUB_TIME = 1,	  /* CLOCK_MONOTONIC of the samples that follow */
	OP_SUB_EVENT = 2,	  /* struct op_event; but for the timer, op_encoding and a name */
	OP_SUB_TASK = 3,	  /* struct op_timed_task */
	OP_SUB_COOKIE = 4,	  /* struct op_cookie, then a path */
	OP_SUB_BACKTRACE = 5,	  /* OP_TRACE(), then the callers of the next sample */
	OP_SUB_LOST = 6,	  /* struct op_lost */
	OP_SUB_SYMBOL = 7,	  /* struct op_symbol, then a name: of the next module */
	OP_SUB_MODULE_LOAD = 8,	  /* struct op_module, then a name */
	OP_SUB_MODULE_UNLOAD = 9, /* struct op_module */
	OP_SUB_ROUND = 10,	  /* struct op_round */
	OP_SUB_TABLE_WANTED = 11, /* the cookie of an image that has no unwind table */
	OP_SUB_IBS_FETCH = 12,	  /* struct op_ibs, then the registers of the next sample */
	OP_SUB_IBS_OP = 13,	  /* likewise */
	OP_SUB_BRANCHES = 14,	  /* a struct op_branch for each that led to the next sample */
	OP_SUB_COVERAGE = 15,	  /* struct op_coverage */
	OP_SUB_USER = 0x10000,	  /* from here up, never sent by the driver */
};

/* What a counter number stands for on this CPU. */
struct op_event {
	__u64 counter;
	__u64 kind;
	__u64 period;
	__u64 modes;
};

#define OP_EVENT_TIMER 1 /* the period is in nanoseconds */
#define OP_EVENT_COUNTER 2
#define OP_EVENT_IBS_FETCH 3
#define OP_EVENT_IBS_OP 4
#define OP_MODE_KERNEL 1
#define OP_MODE_USER 2
#define OP_MODE_BRANCHES 4 /* branch records were asked for */

/* As in struct perf_event_attr. */
struct op_encoding {
	__u64 type;
	__u64 config, config1, config2;
};

/* The most that a counter's "name" file holds, with the NUL. */
#define OP_NAME_SIZE 384

/* What a counter's PMU did since the last such record, summed over the CPUs. */
struct op_coverage {
	__u64 counter;
	__u64 enabled_ns;
	__u64 running_ns; /* less, if it shared the PMU or was paused */
	__u64 throttles;  /* times that the kernel or the time budget stopped it */
};

/* What it takes to read the registers, which follow in the order that perf's raw samples have. */
struct op_ibs {
	__u32 capabilities; /* EAX of CPUID 0x8000001b */
	__u16 family, model;
};

#define OP_MAX_IBS_REGISTERS 12

/* A taken branch; the latest comes first. An end with OP_NO_COOKIE is a kernel address. */
struct op_branch {
	struct op_branch_end {
		__u64 cookie;
		__u64 pc;
	} from, to;
	__u64 flags;
};

#define OP_BRANCH_MISPREDICTED 1
#define OP_MAX_BRANCHES 64

/* Follows OP_CODE_TGID. The last three are 0 for a task with no address space. */
struct op_task {
	char comm[16];
	__u64 cgroup;	/* the inode number of its folder in cgroup2 */
	__u64 uid;	/* effective */
	__u64 start_ns; /* of the process, by CLOCK_BOOTTIME */
	__u64 exec_count;
	__u64 inner_tgid; /* in its own pid namespace */
};

/* As the driver sends it. A capture may have only the first part. */
struct op_timed_task {
	struct op_task task;
	__u64 exec_ns; /* when its program began, by CLOCK_MONOTONIC; 0 if unknown */
};

/* The kind of a cookie says what a program counter under it counts from. */
enum op_cookie_kind {
	OP_COOKIE_PROGRAM = 1, /* only names a task's executable */
	OP_COOKIE_FILE = 2,    /* the start of the file */
	OP_COOKIE_VDSO = 3,    /* the start of the vdso */
	OP_COOKIE_VDSO32 = 4,  /* the same, in a 32-bit process on a 64-bit kernel */
	OP_COOKIE_ANON = 5,    /* address 0, as do the next two */
	OP_COOKIE_HEAP = 6,
	OP_COOKIE_STACK = 7,
	OP_COOKIE_TEXT_COPY = 8, /* the start of the program's code, now on anonymous pages */
};

struct op_file_version {
	__u64 device; /* as stat() encodes it */
	__u64 inode;
	__u64 generation;
	__u64 size;
	__u64 mtime_ns;
	__u64 ctime_ns;
};

/* Defines a cookie, before its first use. No value is defined twice while the buffer is open. */
struct op_cookie {
	__u64 cookie;
	__u64 retires; /* a cookie that will not be used again, or OP_NO_COOKIE */
	__u64 kind;
	__u64 start, end;	     /* of anonymous memory; else 0 */
	struct op_file_version file; /* of a file; else 0 */
};

/* Why a backtrace ends. */
enum op_trace_end {
	OP_END_ROOT = 1,
	OP_END_DEPTH = 2,
	OP_END_BAD_FRAME = 3,
	OP_END_UNREADABLE = 4,
	OP_END_NO_MAPPING = 5,
	OP_END_MMAP_BUSY = 6,
	OP_END_NO_USER = 7,
	OP_END_NO_TABLE = 8,
	OP_END_NO_RULE = 9,
};

/*
 * After this word come @kernel_frames kernel addresses, then user frames, innermost first. Each
 * lies inside its calling instruction, or is where interrupted code will resume. Among user frames,
 * a word with OP_TRACE_COOKIE set is no frame: it gives the cookie of those that follow it.
 */
#define OP_TRACE(end, kernel_frames) ((__u64)(kernel_frames) << 32 | (end))
#define OP_TRACE_END(word) ((__u32)(word))
#define OP_TRACE_KERNEL_FRAMES(word) ((__u32)((word) >> 32))
#define OP_TRACE_COOKIE ((__u64)1 << 63)

enum op_loss {
	OP_LOST_OVERFLOW = 0,
	OP_LOST_THROTTLED = 1,
	OP_LOST_MMAP_BUSY = 2,
	OP_LOST_NO_MM = 3,
	OP_LOST_NO_MAPPING = 4,
	OP_LOST_INVALID_PC = 5,
	OP_LOST_SKID = 6,
};

/* Samples lost on this CPU since the last such record. */
struct op_lost {
	__u64 cause;
	__u64 count;
};

struct op_symbol {
	__u64 offset;
	__u64 size;
	__u64 global;
};

/* Kernel text that holds a module's code from, or until, a time. */
struct op_module {
	__u64 time_ns;
	__u64 start;
	__u64 size;
};

/* Everything that was queued at this time has now been read. */
struct op_round {
	__u64 time_ns;
	__u64 real_time_ns;
	__u64 dumped; /* 1 if a dump or a stop came since the last round began */
};

/*
 * Takes the cookie of an image file that the last read() defined or wanted a table for, and
 * returns an O_PATH descriptor. Works once for each record. The next read() lets go of the rest.
 * Without CAP_SYS_ADMIN it fails with EPERM, and lets go of the file too.
 */
#define OP_IOC_TAKE_FILE _IOW('o', 0xe0, __u64)

/* Takes a descriptor, also an O_PATH one, and gives the version that its mappings would have. */
struct op_file_query {
	__u64 fd;
	struct op_file_version file;
};

#define OP_IOC_FILE_VERSION _IOWR('o', 0xe1, struct op_file_query)

struct op_table_key {
	__u64 kind;		     /* OP_COOKIE_FILE, which serves text copies too, or a vdso's */
	struct op_file_version file; /* 0 for a vdso */
};

enum op_table_use {
	OP_TABLE_RULES = 0, /* the data is a table of unwind.h */
	OP_TABLE_CHAIN = 1, /* the file holds generated code: follow frame pointers */
	OP_TABLE_NONE = 2,  /* no table could be had: stop there, and do not ask again */
};

struct op_table_upload {
	struct op_table_key key;
	__u64 use;
	__u64 data; /* a pointer */
	__u64 size;
};

/* EINVAL for a table that is malformed or of another release; EFBIG if it cannot ever fit. */
#define OP_IOC_UPLOAD_TABLE _IOW('o', 0xe2, struct op_table_upload)
