// SPDX-License-Identifier: GPL-2.0-or-later
/* A channel's life. */
#include <linux/file.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "kernel/stream/cpu_buffer.h"

struct op_channel *op_channel_create(unsigned int cpu, unsigned long samples)
{
	struct op_channel *channel = kvzalloc_node(sizeof(*channel), GFP_KERNEL, cpu_to_node(cpu));

	if (!channel)
		return NULL;
	if (op_ring_init(&channel->ring, samples * OP_WORDS(sizeof(struct op_sample_record)),
			 cpu_to_node(cpu))) {
		kvfree(channel);
		return NULL;
	}
	channel->cpu = cpu;
	return channel;
}

void op_channel_destroy(struct op_channel *channel)
{
	struct op_record *record;

	if (!channel)
		return;
	while ((record = op_ring_peek(&channel->ring, op_ring_head(&channel->ring)))) {
		struct op_cookie_record *cookie = (struct op_cookie_record *)record;

		if ((record->type == OP_RECORD_COOKIE || record->type == OP_RECORD_TABLE_WANTED) &&
		    cookie->file)
			fput(cookie->file);
		op_ring_consume(&channel->ring, record);
		cond_resched();
	}
	op_ring_free(&channel->ring);
	kvfree(channel);
}
