/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Cookies: names for the places where user code lies. Each CPU makes its own and defines them in
 * its own ring, ahead of their use, so CPUs share nothing and need no order between them.
 */
#pragma once

#include <linux/mm_types.h>

#include "kernel/sample/unwind_tables.h"
#include "kernel/stream/cpu_buffer.h"

/* A mapping, as a way to turn its addresses into offsets. */
struct op_place {
	unsigned long start, end;
	u64 bias; /* offset = address + bias */
	u64 cookie;
	bool anonymous;
	struct op_cookie_slot *slot;
	struct file *file; /* that of the mapping, if it has an image; no reference */
};

/*
 * Finds the executable mapping of current that holds @address, under the mmap lock. -EFAULT if
 * there is none; -ENOSPC if the ring or the cache has no room to define its cookie.
 */
int op_cookie_for_address(struct op_channel *channel, unsigned long address,
			  struct op_place *place);

/* OP_NO_COOKIE if @mm has no executable; -ENOSPC as above. Needs only RCU. */
int op_cookie_for_program(struct op_channel *channel, struct mm_struct *mm, u64 *cookie);

/* The unwind table of an image; or NULL, having asked the reader for it. Under the same lock. */
const struct op_table *op_cookie_table(struct op_channel *channel, const struct op_place *place);

struct op_file_version op_file_version(const struct inode *inode);
