// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the records of perf_event_open(2), for the fields that we ask for. */
#include "daemon/perf/record.h"

#include <endian.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "daemon/perf/registers.h"
#include "libutil/cursor.h"

/* What ends every record but a sample: pid and tid, time, id. */
#define TRAILER_BYTES 24

static void parse_task(struct perf_record *record, struct cursor *cursor)
{
	record->pid = cursor_uint(cursor, 4);
	record->tid = cursor_uint(cursor, 4);
}

/* The room for the stack is always the same, and is followed by how much of it was filled. */
static void parse_user_state(struct user_state *user, struct cursor *cursor)
{
	u64 room, filled;

	user->abi = cursor_uint(cursor, 8);
	user->registers = cursor_bytes(cursor, user->abi ? registers_size() : 0);
	room = cursor_uint(cursor, 8);
	user->stack = cursor_bytes(cursor, room);
	filled = room ? cursor_uint(cursor, 8) : 0;
	user->stack_size = MIN(filled, room);
}

static void parse_sample(struct perf_record *record, struct cursor *cursor, u64 fields)
{
	record->id = cursor_uint(cursor, 8);
	record->sample.ip = cursor_uint(cursor, 8);
	parse_task(record, cursor);
	record->time_ns = cursor_uint(cursor, 8);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		u64 length = cursor_uint(cursor, 8);

		record->sample.chain_length = MIN(length, UINT32_MAX);
		record->sample.chain = cursor_bytes(cursor, (u64)record->sample.chain_length * 8);
	}
	/* The size includes the padding. */
	if (fields & PERF_SAMPLE_RAW) {
		record->sample.raw_size = cursor_uint(cursor, 4);
		record->sample.raw = cursor_bytes(cursor, record->sample.raw_size);
		cursor->failed |= cursor->at % 8 != 0;
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		u64 count = cursor_uint(cursor, 8);

		record->sample.nr_branches = MIN(count, UINT32_MAX);
		record->sample.branches = cursor_bytes(
			cursor, (u64)record->sample.nr_branches * sizeof(struct perf_branch_entry));
	}
	if (fields & RECORD_USER_FIELDS)
		parse_user_state(&record->sample.user, cursor);
	if (fields & PERF_SAMPLE_CGROUP)
		record->sample.cgroup = cursor_uint(cursor, 8);
}

static void parse_mapping(struct announced_mapping *mapping, struct cursor *cursor)
{
	u32 major;

	mapping->start = cursor_uint(cursor, 8);
	mapping->end = mapping->start + cursor_uint(cursor, 8);
	mapping->offset = cursor_uint(cursor, 8);
	major = cursor_uint(cursor, 4);
	mapping->device = makedev(major, cursor_uint(cursor, 4));
	mapping->inode = cursor_uint(cursor, 8);
	mapping->generation = cursor_uint(cursor, 8);
	cursor_uint(cursor, 4); /* the protection: only executable mappings are announced */
	mapping->shared = cursor_uint(cursor, 4) & MAP_SHARED;
	mapping->name = cursor_string(cursor);
	if (mapping->end <= mapping->start)
		cursor->failed = true;
}

/* The trailer names the task that was running, so a record's own pid and tid take its place. */
static void parse_body(struct perf_record *record, struct cursor *cursor)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		parse_task(record, cursor);
		parse_mapping(&record->mapping, cursor);
		break;
	case PERF_RECORD_COMM:
		parse_task(record, cursor);
		record->comm = cursor_string(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = cursor_uint(cursor, 4);
		record->parent.pid = cursor_uint(cursor, 4);
		record->tid = cursor_uint(cursor, 4);
		record->parent.tid = cursor_uint(cursor, 4);
		break;
	case PERF_RECORD_READ:
		parse_task(record, cursor);
		cursor_uint(cursor, 8); /* the count, which a dummy event does not have */
		record->ran_ns = cursor_uint(cursor, 8);
		break;
	}
}

bool perf_record_parse(struct perf_record *record, const void *data, size_t size, u64 fields)
{
	struct cursor cursor = { data, size, .big_endian = BYTE_ORDER == BIG_ENDIAN };
	const struct perf_event_header *header = cursor_bytes(&cursor, sizeof(*header));
	struct cursor body;

	if (!header)
		return false;
	*record = (struct perf_record){ .type = header->type, .misc = header->misc, .mapping = {} };
	if (record->type == PERF_RECORD_SAMPLE) {
		record->sample = (typeof(record->sample)){ 0 };
		parse_sample(record, &cursor, fields);
		return !cursor.failed;
	}
	if (cursor_left(&cursor) < TRAILER_BYTES)
		return false;
	body = cursor_slice(&cursor, cursor_left(&cursor) - TRAILER_BYTES);
	parse_task(record, &cursor);
	record->time_ns = cursor_uint(&cursor, 8);
	record->id = cursor_uint(&cursor, 8);
	parse_body(record, &body);
	return !body.failed;
}
