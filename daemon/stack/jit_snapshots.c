// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the last two snapshots of each piece. The reading thread touches nothing but its batch. */
#include "daemon/stack/jit_snapshots.h"

#include <fcntl.h>

#include "daemon/perf/clocks.h"

/* Of a mapping, aligned. The first sample in each gets no sure code, so they are larger than a
 * page. */
#define PIECE_BYTES (64 << 10)
#define MAX_PIECES 256 /* 32 MiB; then all are dropped */

/* No sample waits longer, so a process that holds up the thread delays none for long. */
#define MAX_WAIT_NS NSEC_PER_SEC
#define EXIT_WAIT_NS (100 * NSEC_PER_MSEC)

struct snapshot {
	u64 began_ns, ended_ns;
	u8 *bytes; /* NULL if they could not be read */
};

struct span {
	u64 start, end;
};

struct code_piece {
	struct span span;
	u32 tid;     /* through which to read it */
	bool wanted; /* it is in that list */
	struct snapshot older, newer;
};

struct snapshot_batch {
	size_t count;
	struct reading {
		struct code_piece *piece;
		struct span span;
		u32 tid;
		struct snapshot result;
	} readings[];
};

static struct code_piece *piece_of(struct snapshots *snapshots, const struct task *task,
				   const struct mapping *mapping, u64 address)
{
	u64 start = address - address % PIECE_BYTES;
	const struct {
		struct process process;
		struct span span;
	} key = { task->process,
		  { MAX(start, mapping->start), start + MIN(PIECE_BYTES, mapping->end - start) } };
	struct code_piece *piece = map_get(&snapshots->pieces, &key, sizeof(key));

	if (piece || snapshots->pieces.count == MAX_PIECES)
		return piece;
	piece = calloc(1, sizeof(*piece));
	if (!piece || map_put(&snapshots->pieces, &key, sizeof(key), piece)) {
		free(piece);
		return NULL;
	}
	piece->span = key.span;
	return piece;
}

/* Returns whether a sample of that time should wait for the snapshot. */
static bool ask_for(struct snapshots *snapshots, struct code_piece *piece,
		    const struct sample *sample)
{
	bool unreadable = piece->newer.began_ns && !piece->newer.bytes;

	piece->tid = sample->task->tid;
	piece->wanted = piece->wanted || !vec_push(&snapshots->wanted, piece);
	return !unreadable && perf_now() - sample->time_ns < MAX_WAIT_NS;
}

static bool agree(const struct code_piece *piece, u64 time_ns, size_t at, size_t size)
{
	return piece->older.bytes && piece->newer.bytes && piece->older.ended_ns <= time_ns &&
	       piece->newer.began_ns >= time_ns &&
	       !memcmp(piece->older.bytes + at, piece->newer.bytes + at, size);
}

int snapshots_read(struct snapshots *snapshots, const struct sample *sample,
		   const struct mapping *mapping, u64 address, void *to, size_t size)
{
	struct code_piece *piece = piece_of(snapshots, sample->task, mapping, address);
	const u8 *bytes;
	size_t at;

	if (!piece || size > piece->span.end - address)
		return -EFAULT;
	if (piece->newer.began_ns < sample->time_ns && ask_for(snapshots, piece, sample))
		return -EAGAIN;
	at = address - piece->span.start;
	bytes = piece->newer.bytes ?: piece->older.bytes;
	if (!bytes)
		return -EFAULT;
	memcpy(to, bytes + at, size);
	return agree(piece, sample->time_ns, at, size) ? 0 : -ESTALE;
}

/* Unlike process_vm_readv(), this file does not wait for a userfaultfd's handler. */
static void read_piece(struct reading *reading)
{
	struct snapshot *result = &reading->result;
	size_t size = reading->span.end - reading->span.start;
	AUTO_FREE u8 *bytes = malloc(size);
	AUTO_CLOSE int fd = -1;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/mem", reading->tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	result->began_ns = perf_now();
	if (fd >= 0 && bytes && pread(fd, bytes, size, (off_t)reading->span.start) == (ssize_t)size)
		result->bytes = TAKE_PTR(bytes);
	result->ended_ns = perf_now();
}

static void *read_batch(void *argument)
{
	struct snapshot_batch *batch = argument;

	for (size_t i = 0; i < batch->count; i++)
		read_piece(&batch->readings[i]);
	return NULL;
}

static void free_piece(void *pointer)
{
	struct code_piece *piece = pointer;

	free(piece->older.bytes);
	free(piece->newer.bytes);
	free(piece);
}

static void drop_pieces(struct snapshots *snapshots)
{
	map_clear(&snapshots->pieces, free_piece);
	vec_free(&snapshots->wanted);
}

void snapshots_take(struct snapshots *snapshots)
{
	struct snapshot_batch *batch;

	if (snapshots->batch)
		return;
	if (snapshots->pieces.count == MAX_PIECES)
		drop_pieces(snapshots);
	if (!snapshots->wanted.count)
		return;
	batch = malloc(sizeof(*batch) + snapshots->wanted.count * sizeof(*batch->readings));
	if (!batch)
		return;
	batch->count = TAKE_AND_SET(snapshots->wanted.count, 0);
	for (size_t i = 0; i < batch->count; i++) {
		struct code_piece *piece = snapshots->wanted.items[i];

		piece->wanted = false;
		batch->readings[i] = (struct reading){ piece, piece->span, .tid = piece->tid };
	}
	if (pthread_create(&snapshots->reader, NULL, read_batch, batch))
		free(batch);
	else
		snapshots->batch = batch;
}

/* Not by pthread_clockjoin_np(), which a host process's ThreadSanitizer would miss. */
void snapshots_collect(struct snapshots *snapshots, u64 patience_ns)
{
	struct snapshot_batch *batch = snapshots->batch;
	u64 until = patience_ns ? clock_ns(CLOCK_REALTIME) + patience_ns : 0;
	const struct timespec deadline = { (time_t)(until / NSEC_PER_SEC),
					   (long)(until % NSEC_PER_SEC) };

	if (!batch || pthread_timedjoin_np(snapshots->reader, NULL, &deadline))
		return;
	for (struct reading *each = batch->readings; each < batch->readings + batch->count;
	     each++) {
		free(each->piece->older.bytes);
		each->piece->older = each->piece->newer;
		each->piece->newer = each->result;
	}
	free(TAKE_PTR(snapshots->batch));
}

void snapshots_free(struct snapshots *snapshots)
{
	snapshots_collect(snapshots, EXIT_WAIT_NS);
	/* A thread that is stuck keeps its batch. */
	if (TAKE_PTR(snapshots->batch))
		pthread_detach(snapshots->reader);
	drop_pieces(snapshots);
}
