// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares a few pages with the file, in a thread: reading either can take for ever. */
#include "daemon/process/copies.h"

#include <fcntl.h>

#include "daemon/bounded.h"
#include "libsym/debug/debug_link.h"

#define PIECE_BYTES 4096
#define MAX_PIECES 16
#define TIMEOUT_NS (50 * NSEC_PER_MSEC)

struct comparison {
	int file; /* O_PATH */
	u32 tid;
	u64 start, end, bias;
	int result;
};

/* Returns as copy_compare() does. A file may end within its last page. */
static int compare_piece(int memory, int file, u64 address, u64 offset)
{
	u8 ours[PIECE_BYTES], theirs[PIECE_BYTES];
	ssize_t size = pread(file, theirs, sizeof(theirs), (off_t)offset);

	if (size < 0 || pread(memory, ours, size, (off_t)address) != size)
		return -EIO;
	return !memcmp(ours, theirs, size);
}

/* Breakpoints and patches change some pages of a true copy, so half of them are enough. */
static void compare(void *argument)
{
	struct comparison *comparison = argument;
	u64 pages = howmany(comparison->end - comparison->start, PIECE_BYTES);
	u64 count = MIN(pages, MAX_PIECES), equal = 0;
	AUTO_CLOSE int file = reopen_regular(comparison->file, 0);
	AUTO_CLOSE int memory = -1;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/mem", comparison->tid);
	memory = open(path, O_RDONLY | O_CLOEXEC);
	for (u64 i = 0; i < count; i++) {
		u64 address = comparison->start + i * pages / count * PIECE_BYTES;

		comparison->result =
			compare_piece(memory, file, address, address + comparison->bias);
		if (comparison->result < 0)
			return;
		equal += comparison->result;
	}
	comparison->result = 2 * equal >= count;
}

static void free_comparison(void *argument)
{
	closep(&((struct comparison *)argument)->file);
	free(argument);
}

int copy_compare(const struct mapping *mapping, u32 pid, u32 tid)
{
	const struct bounded_call call = { compare, free_comparison, BOUNDED_PROCESS, pid };
	const struct task task = { .process.tgid = pid, .tid = tid };
	AUTO_CLOSE int file = mapped_file_open(mapping->file, tid);
	struct comparison *comparison;
	int ret;

	if (file < 0)
		file = mapped_file_follow(mapping->file, &task);
	if (file < 0)
		return -ENOENT;
	comparison = malloc(sizeof(*comparison));
	if (!comparison)
		return -ENOMEM;
	*comparison = (struct comparison){ TAKE_FD(file), tid, mapping->start, mapping->end,
					   .bias = mapping->bias };
	ret = bounded_run(&call, comparison, TIMEOUT_NS);
	if (ret)
		return ret;
	ret = comparison->result;
	free_comparison(comparison);
	return ret;
}
