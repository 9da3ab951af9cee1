/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's address space: its code, and which of that is its program. A zeroed one is empty. */
#pragma once

#include "daemon/process/maps.h"
#include "daemon/process/procfs.h"

/* Unmapping is not reported, so mappings at ever new addresses would pile up. */
#define SPACE_MAX_MAPPINGS 32768

struct space {
	struct maps *maps;
	struct mapped_file *program; /* NULL for a kernel thread */
	u64 text_start, text_end;    /* the program's code, in whole pages */
	u32 uncounted;		     /* mappings that were announced since @maps was counted */

	/* For moves.c. */
	u64 code_bytes; /* what proc_code_bytes() gives, unless code has gone */
	u64 pages; /* all that was mapped at the last check; 0 if unknown, or announced since */
	u64 checked_ns;	 /* samples up to this time need no further check */
	bool has_copies; /* some mapping may be COPY_ASSUMED */

	bool loading; /* it is in exec, and @program is still the old one */
	/* Until exec is known to be over, the user registers may still point into these. */
	struct maps *old_maps;
};

void space_free(struct space *space);

/* Drops the mappings, and keeps the program's name. */
void space_forget(struct space *space);

/* @child is empty. */
void space_fork(struct space *child, struct space *parent);
void space_exec(struct space *space);

/* Thread @tid mapped this. For want of memory, the space forgets its mappings. */
void space_map(struct space *space, const struct announced_mapping *announced, u32 tid,
	       u64 time_ns);

/* The mapping that a record or a line of /proc describes, without its file. */
struct mapping space_describe(const struct announced_mapping *announced, u64 time_ns);

/* As space_map(), but anonymous memory is never taken for a copy. */
void space_replace(struct space *space, const struct announced_mapping *announced, u32 tid,
		   u64 time_ns);

/* The files in this range are now on anonymous pages, which may hold a copy of them. */
void space_assume_copy(struct space *space, u64 start, u64 end);

/* Call for each announced mapping. Now and then it counts them, and may find too many. */
bool space_is_overgrown(struct space *space);

/* Both take what /proc has just said of thread @tid. True if that is another program. */
bool space_read_program(struct space *space, const struct proc_maps *maps,
			const struct proc_status *status, u32 tid);
void space_read(struct space *space, const struct proc_maps *maps, const struct proc_status *status,
		u32 tid);

/* Whether @sample, whose user registers point at @address, is of the space's present program. */
bool space_is_entered(struct space *space, const struct perf_record *sample, u64 address);

/* What held @address at @time_ns, or NULL. */
const struct mapping *space_find(const struct space *space, u64 address, u64 time_ns);
