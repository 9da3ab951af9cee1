// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps freed memory for the next epoch, and asks for huge pages at the start of the heap. */
#include "tools/common/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include "libutil/base.h"

/* Below the largest threshold that glibc takes on a 64-bit machine. */
#define RESERVED (30 << 20)

void prepare_heap(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *room;

	if (!mallopt(M_MMAP_THRESHOLD, RESERVED + (1 << 20)))
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
	/* This only extends the heap, and touches none of it. */
	room = malloc(RESERVED);
	if (room)
		madvise(room - (uintptr_t)room % page, RESERVED, MADV_HUGEPAGE);
	free(room);
}
