/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records that the kernel writes into a perf ring, parsed in place. */
#pragma once

#include <linux/perf_event.h>

#include "libutil/base.h"

/* What every event asks for, with sample_id_all. A sampling one may add the optional fields. */
#define RECORD_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RECORD_OPTIONAL_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CGROUP)
#define RECORD_USER_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* The pid and tid of a task that has been reaped, but is still on its CPU. */
#define REAPED_PID UINT32_MAX

/* An executable mapping, as a record or /proc describes it. */
struct announced_mapping {
	u64 start, end, offset;
	u64 device, inode, generation;
	bool shared;
	const char *name;
};

/* Where a sampled task was in user space. */
struct user_state {
	u32 abi;	      /* enum perf_sample_regs_abi; 0 if the sample has none of this */
	const u64 *registers; /* those of registers_mask() */
	const void *stack;    /* from the stack pointer, up to the first page that was absent */
	u32 stack_size;
};

struct perf_record {
	u32 type;
	u16 misc;
	u32 pid, tid; /* whom it is about; 0 for the idle task, and outside our pid namespace */
	u64 time_ns;
	u64 id; /* of the event that was opened, even if an inherited one wrote the record */
	union {
		struct {
			u64 ip, cgroup;
			const u64 *chain;
			u32 chain_length;
			u32 raw_size, nr_branches;
			const void *raw; /* aligned to 4 bytes only */
			const struct perf_branch_entry *branches;
			struct user_state user;
		} sample;
		struct announced_mapping mapping;
		struct {
			u32 pid, tid;
		} parent;
		const char *comm;
		u64 ran_ns; /* PERF_RECORD_READ: the CPU time of a thread that has ended */
	};
};

/*
 * @data is one record with its header, aligned to 8 bytes; @record points into it. @fields is the
 * event's sample_type. False if the record is too short for what it should hold.
 */
bool perf_record_parse(struct perf_record *record, const void *data, size_t size, u64 fields);

static inline u16 perf_record_mode(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
