/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code one JIT log puts at an address during a span of time. */
#pragma once

#include "libsym/jit/jit.h"

/* From some moment between its two times, a range holds this, until a later claim covers it. */
struct jit_claim {
	u64 start, end;
	u64 earliest_ns, latest_ns;
	const char *name; /* NULL for no code; "" for code whose name is not known */
	bool timed;
};

/* Between its two times, the recorder saw the bytes of the granule at @address change. */
struct jit_change {
	u64 address;
	u64 earliest_ns, latest_ns;
	bool replaces; /* as JIT_REPLACE, else as JIT_PATCH */
};

/* A zeroed one is empty. */
struct jit_index {
	VEC(struct jit_claim) claims;	/* in the writer's order; both times ascend */
	VEC(struct jit_change) changes; /* by address, then time */
	VEC(u64) bounds;		/* every start and end, ascending */

	/*
	 * A segment tree: node bounds.count + I is the range from bound I to the next, and node N
	 * joins 2N and 2N + 1. The claims that cover node N but not its parent are, ascending,
	 * entries[lists[N]] up to entries[lists[N + 1]].
	 */
	u32 *lists, *entries;
};

/* @log has been opened, and must outlive the index. @exec_ns is from jit_get_exec(). */
int jit_index_build(struct jit_index *index, struct cursor log, u64 exec_ns);
void jit_index_free(struct jit_index *index);

/*
 * False if the log says nothing about the address for that span. Else @claim is set to the code
 * that was there, or to NULL if there was none, or more than one name could be meant.
 */
bool jit_index_find(const struct jit_index *index, u64 address, u64 first_ns, u64 last_ns,
		    const struct jit_claim **claim);
