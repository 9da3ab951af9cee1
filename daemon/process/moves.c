// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compares a space with /proc, by ever dearer questions. Code that is moved over other code makes
 * the address space smaller, and the total of its code too. The list of mappings is read when both
 * are off, and now and then for moves that change neither.
 */
#include "daemon/process/moves.h"

#include <fcntl.h>

#include "daemon/perf/clocks.h"
#include "daemon/process/copies.h"

/* Checks may take one part in this many of a CPU's time, on average over the given span. */
#define BUDGET_RATIO 500
#define BUDGET_SPAN_NS (10 * NSEC_PER_SEC)

/* What they are charged. Measuring would charge them for being preempted. */
#define SIZE_COST_NS 5000
#define TOTAL_COST_NS 40000
#define LIST_COST_NS 200000
#define LINE_COST_NS 1000
#define TIMEOUT_COST_NS (2 * NSEC_PER_MSEC)

/* For how long a space that found no budget goes unchecked. */
#define SKIP_NS (100 * NSEC_PER_MSEC)

/* The most that is spent on lists that nothing called for is this part of the budget. */
#define SPARE_FRACTION 8

struct check {
	const struct buffers *buffers;
	struct space *space;
	u32 pid, tid;
	u64 time_ns;
};

static void charge(struct moves *moves, u64 now, u64 cost_ns)
{
	moves->paid_ns = MAX(moves->paid_ns, now) + cost_ns * BUDGET_RATIO;
}

static bool changes_range(const struct perf_record *record, u64 start, u64 end)
{
	if (record->type == PERF_RECORD_COMM)
		return record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return record->type == PERF_RECORD_MMAP2 && record->mapping.start < end &&
	       record->mapping.end > start;
}

static bool ring_will_announce(const struct ring *ring, u32 pid, u64 start, u64 end)
{
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 bytes[(PATH_MAX + 256) / sizeof(u64)];
	size_t size;

	head = ring->at + (u32)(head - ring->at);
	for (u64 at = ring->at; at < head; at += size) {
		size_t offset = at & (ring->size - 1), first;
		struct perf_record record;

		size = ((const struct perf_event_header *)(ring->data + offset))->size;
		if (!size || size % sizeof(u64) || size > MIN(sizeof(bytes), ring->size))
			return false;
		first = MIN(size, ring->size - offset);
		memcpy(bytes, ring->data + offset, first);
		memcpy((u8 *)bytes + first, ring->data, size - first);
		if (perf_record_parse(&record, bytes, size, ring->fields) && record.pid == pid &&
		    changes_range(&record, start, end))
			return true;
	}
	return false;
}

/* /proc is ahead of the stream, so what it shows may have a record that is still to be read. */
static bool will_be_announced(const struct check *check, u64 start, u64 end)
{
	vec_for_each(ring, &check->buffers->rings)
		if (ring->kind == RING_SIDE_BAND &&
		    ring_will_announce(ring, check->pid, start, end))
			return true;
	return false;
}

static bool is_anonymous(const struct mapping *mapping)
{
	return mapping->kind != MAPPING_FILE && mapping->kind != MAPPING_VDSO;
}

/* Some kernels give a file on an overlay other numbers in /proc than in a record. */
static bool agrees(const struct mapping *known, const struct announced_mapping *found)
{
	const struct mapping actual = space_describe(found, 0);

	if (!known->file)
		return is_anonymous(known)
			       ? is_anonymous(&actual)
			       : actual.kind == known->kind && actual.bias == known->bias;
	return known->bias == found->offset - found->start &&
	       (known->file->inode == found->inode || !known->file->inode ||
		!strcmp(known->file->path, found->name));
}

/* @found lies where @known is believed to be. @shrunk says that the process has lost some code. */
static void reconcile(const struct check *check, const struct mapping *known,
		      const struct announced_mapping *found, bool shrunk)
{
	const struct mapping actual = space_describe(found, 0);
	bool may_be_copy = known->file && is_anonymous(&actual);
	u64 start = MAX(known->start, found->start), end = MIN(known->end, found->end);
	struct announced_mapping part = *found;

	if (agrees(known, found) || (may_be_copy && known->copy && !shrunk) ||
	    will_be_announced(check, start, end))
		return;
	if (may_be_copy) {
		space_assume_copy(check->space, start, end);
		return;
	}
	part.offset += start - part.start;
	part.start = start;
	part.end = end;
	space_replace(check->space, &part, check->tid, check->time_ns);
}

/* Other code may be moved to its place later, and the total would not show that. */
static void note_gone(const struct check *check, const struct mapping *known, u64 start, u64 end)
{
	struct mapping gone = *known;

	gone.start = start;
	gone.end = end;
	gone.gone_ns = perf_now();
	maps_insert(&check->space->maps, &gone);
}

/* Goes through both lists in the order of addresses, one overlap or gap at a time. */
static void compare(const struct check *check, const struct proc_maps *maps, bool shrunk)
{
	const struct announced_mapping *found = maps->executable.items;
	const struct announced_mapping *last = found + maps->executable.count;
	const struct mapping *known;

	for (u64 at = 0; (known = maps_next(check->space->maps, at));) {
		u64 start = MAX(at, known->start);

		while (found < last && found->end <= start)
			found++;
		if (known->gone_ns) {
			at = known->end;
		} else if (found < last && found->start <= start) {
			at = MIN(known->end, found->end);
			reconcile(check, known, found, shrunk);
		} else {
			at = found < last ? MIN(known->end, found->start) : known->end;
			note_gone(check, known, start, at);
		}
	}
}

static void close_kept(struct kept_file *kept)
{
	if (TAKE_AND_SET(kept->pid, 0))
		closep(&kept->fd);
}

void moves_free(struct moves *moves)
{
	for (size_t i = 0; i < MOVES_KEPT_FILES; i++)
		close_kept(&moves->kept[i]);
}

/* The size of the whole address space, or 0. This is the cheapest question that /proc takes. */
static u64 count_pages(struct moves *moves, u32 pid)
{
	struct kept_file *kept = &moves->kept[pid % MOVES_KEPT_FILES];
	char path[32], text[32] = "";

	if (kept->pid != pid) {
		close_kept(kept);
		snprintf(path, sizeof(path), "/proc/%u/statm", pid);
		*kept = (struct kept_file){ pid, open(path, O_RDONLY | O_CLOEXEC) };
	}
	if (pread(kept->fd, text, sizeof(text) - 1, 0) <= 0)
		close_kept(kept);
	return strtoull(text, NULL, 10);
}

static bool has_same_size(struct moves *moves, const struct check *check)
{
	u64 pages = count_pages(moves, check->pid);

	charge(moves, check->time_ns, SIZE_COST_NS);
	return TAKE_AND_SET(check->space->pages, pages) == pages && pages;
}

/* A thread that has gone leaves the check to the main one. */
static u64 read_total(struct moves *moves, struct check *check)
{
	u64 total = proc_code_bytes(check->pid, check->tid);

	charge(moves, check->time_ns, TOTAL_COST_NS);
	if (total || check->tid == check->pid)
		return total;
	check->tid = check->pid;
	return proc_code_bytes(check->pid, check->tid);
}

static void read_list(struct moves *moves, struct check *check, u64 total)
{
	CLEANUP(proc_maps_free) struct proc_maps maps = { 0 };
	struct space *space = check->space;
	int ret = proc_read_maps(check->tid, &maps);
	u64 cost_ns =
		ret == -ETIMEDOUT ? TIMEOUT_COST_NS : LIST_COST_NS + maps.lines * LINE_COST_NS;

	check->time_ns = perf_now();
	charge(moves, check->time_ns, cost_ns);
	moves->spare_ns = check->time_ns + cost_ns * BUDGET_RATIO * SPARE_FRACTION;
	if (ret == -ETIMEDOUT) {
		space->pages = 0;
		return;
	}
	if (!ret)
		compare(check, &maps, total < space->code_bytes);
	space->code_bytes = total;
}

static void check_mappings(struct moves *moves, struct check *check)
{
	struct space *space = check->space;
	u64 now = perf_now(), total;
	/* Most processes are never checked a second time. */
	bool again = space->checked_ns, spare = again && now >= moves->spare_ns;

	if (moves->paid_ns > now + BUDGET_SPAN_NS) {
		space->checked_ns = now + SKIP_NS;
		return;
	}
	space->checked_ns = check->time_ns = now;
	if (again && has_same_size(moves, check) && !spare)
		return;
	total = read_total(moves, check);
	if (total && (total != space->code_bytes || spare))
		read_list(moves, check, total);
}

/* Where the pages cannot be read, a copy is believed only of the program's own text. */
static bool holds_copy(const struct check *check, const struct mapping *mapping)
{
	int ret = copy_compare(mapping, check->pid, check->tid);

	if (ret < 0)
		return mapping->file == check->space->program;
	return ret || will_be_announced(check, mapping->start, mapping->end);
}

/* Only once it runs is a copy sure to be complete. */
static void check_copy(const struct check *check, u64 address)
{
	const struct mapping *known = maps_find(check->space->maps, address);
	struct mapping copy;

	if (!known || known->copy != COPY_ASSUMED)
		return;
	copy = *known;
	copy.copy = COPY_ACCEPTED;
	if (copy.file->kind != DB_IMAGE_TEXT_COPY && !holds_copy(check, known))
		copy = (struct mapping){ copy.start, copy.end, .time_ns = perf_now(),
					 .kind = MAPPING_ANON };
	maps_insert(&check->space->maps, &copy);
}

void moves_check_slowly(struct moves *moves, const struct buffers *buffers, struct space *space,
			const struct perf_record *sample)
{
	struct check check = { buffers, space, sample->pid, .tid = sample->tid };
	bool in_user = perf_record_mode(sample) == PERF_RECORD_MISC_USER;

	if ((!in_user && !sample->sample.user.abi) || space->loading || !space->maps)
		return;
	if (sample->time_ns > space->checked_ns)
		check_mappings(moves, &check);
	if (space->has_copies && in_user)
		check_copy(&check, sample->sample.ip);
}
