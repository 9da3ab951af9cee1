/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The unwind tables in memory. They go by the digest of an identified image, so a table is of
 * exactly the version that was mapped, whichever file the worker came to compile.
 */
#pragma once

#include <sys/queue.h>

#include "daemon/process/file_images.h"
#include "unwind/skim.h"

/* Beyond this, those that were used longest ago go back to being only in the image cache. */
#define TABLES_MAX_BYTES (64 << 20)

struct loaded_table;

struct tables {
	struct image_cache *cache;
	struct jobs *jobs;
	size_t max_bytes, bytes;
	struct map by_digest;
	TAILQ_HEAD(, loaded_table) by_use;
	struct map requests; /* by the address of the image */
	u64 last_serial;
	struct unwind_memo memo;
	size_t reach; /* how much stack the deepest of the last walks used */

	int code_fd; /* the cache's copy of the image that was last read, if not negative */
	struct digest code_digest;
};

void tables_init(struct tables *tables, struct image_cache *cache, struct jobs *jobs,
		 size_t max_bytes);
void tables_free(struct tables *tables);

/*
 * Gives the table and serial number of @image, which is @file as @task has it mapped, or a vdso
 * if @file is NULL. The table lasts until tables_trim(), and is NULL for a file that is not ELF.
 * Fails with -ENOENT if there is none to be had, and with -EINPROGRESS while the worker is at it.
 */
int tables_find(struct tables *tables, struct image *image, const struct mapped_file *file,
		const struct task *task, struct unwind_mapping *result);

/* Whether the worker has yet to finish with an image that tables_find() was given. */
bool tables_awaits(const struct tables *tables, const struct image *image);

/* The ticket of the last job that such an image awaits, to compare with the last ticket. */
u64 tables_ticket(const struct tables *tables, const struct image *image);

/* Once those who waited have had their answer: a table that is missing later is asked for anew. */
void tables_forget_requests(struct tables *tables);

void tables_trim(struct tables *tables);

/* Reads from the image cache's copy of an identified image. */
int tables_read_code(struct tables *tables, const struct image *image, u64 offset, void *to,
		     size_t size);
