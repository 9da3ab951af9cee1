/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files whose cookies the last read defined, until the reader takes them or reads again. */
#pragma once

#include <linux/fs.h>

#define OP_HANDOVER_FILES 128

struct op_handover {
	struct workqueue_struct *queue;
	unsigned int count;
	struct {
		u64 cookie;
		struct file *file; /* NULL once taken */
	} held[OP_HANDOVER_FILES];
};

int op_handover_init(struct op_handover *handover);

/* Returns when every file has been let go. Accepts one that is only zeroed. */
void op_handover_destroy(struct op_handover *handover);

/* Drops a reference elsewhere: the last one closes the file, which can wait for a server. */
void op_handover_drop(struct op_handover *handover, struct file *file);

static inline bool op_handover_full(const struct op_handover *handover)
{
	return handover->count == OP_HANDOVER_FILES;
}

/* Takes over the caller's reference. */
void op_handover_add(struct op_handover *handover, u64 cookie, struct file *file);

/* Returns a new descriptor, or a negative errno. */
int op_handover_take(struct op_handover *handover, u64 cookie);

void op_handover_release(struct op_handover *handover);
