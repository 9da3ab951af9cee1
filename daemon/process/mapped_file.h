/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One act of mapping a file, and how to find that file again. */
#pragma once

#include "daemon/perf/record.h"
#include "daemon/process/content.h"

/* It is shared by the pieces and the forked copies of the mapping. */
struct mapped_file {
	unsigned int references;
	enum db_image_kind kind;
	u64 start, end;
	u64 device, inode, generation;
	u64 mapped_ns;	 /* by perf_now(), as are the other times */
	bool is_program; /* exec mapped it, so it cannot be written while it stays mapped */
	u64 running_ns;	 /* the last time at which such a program was seen to run */

	/* For files.c. */
	struct image *image; /* of the samples from @from_ns up to @until_ns; NULL before any */
	u64 from_ns, until_ns;
	u32 asked_pid; /* through whom the worker looked; 0 if the image is another's */
	unsigned int retries;
	bool followed; /* mapped_file_follow() has been tried */
	char path[];
};

/* @pid has it mapped at @time_ns. NULL when out of memory. */
struct mapped_file *mapped_file_create(const struct announced_mapping *mapping, u32 pid,
				       u64 time_ns);

/* Both accept NULL. */
struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);
DEFINE_CLEANUP(struct mapped_file *, mapped_file_unref)

/* An O_PATH descriptor, if the file is at its path for thread @tid or for us; or -1. */
int mapped_file_open(const struct mapped_file *file, u32 tid);

/* The same for a file that has lost its path, through the task's mapping. This is slower. */
int mapped_file_follow(const struct mapped_file *file, const struct task *task);

/* Whether thread @tid is still running the program, from the same exec. */
bool mapped_file_is_running(const struct mapped_file *file, u32 tid);

/* A job for the worker. It takes @fd, which may be -1, if that is sure to be of the same file. */
struct worker_job mapped_file_describe(const struct mapped_file *file, const struct task *task,
				       int *fd);

/* A job on the file as it is now, with a descriptor if one can be had at once. */
struct worker_job mapped_file_job(const struct mapped_file *file, const struct task *task);
