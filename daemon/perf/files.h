/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a mapped file to its image. A device and inode name no content: the file may be rewritten
 * between two mappings. So mappings share an image only if one version is known to span them.
 */
#pragma once

#include "daemon/perf/record.h"
#include "daemon/pipeline.h"

/* One act of mapping a file, shared by the pieces and the forked copies of that mapping. */
struct mapped_file {
	unsigned int references;
	enum db_image_kind kind;
	u64 start, end;
	u64 device, inode, generation;
	u64 mapped_ns; /* CLOCK_REALTIME */

	struct image *image; /* NULL until it is sampled */
	u32 asked_pid;	     /* through whom the worker looked; 0 if the image is another's */
	unsigned int retries;
	char path[];
};

/* @pid has it mapped at @time_ns. NULL when out of memory. */
struct mapped_file *mapped_file_create(const struct announced_mapping *mapping, u32 pid,
				       u64 time_ns);

/* Both accept NULL. */
struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);
DEFINE_CLEANUP(struct mapped_file *, mapped_file_unref)

/* A job for the worker on the file as it is now, with a descriptor if one can be had at once. */
struct worker_job mapped_file_job(const struct mapped_file *file, const struct task *task);

struct files {
	struct pipeline *pipeline;
	struct map versions; /* the latest of each file */
};

/* The image for a sample of @task, which @file holds on to. NULL when out of memory. */
struct image *files_image(struct files *files, struct mapped_file *file, const struct task *task);

/* The same for a sample at @time_ns. */
struct image *files_find_image(struct files *files, struct mapped_file *file,
			       const struct task *task, u64 time_ns);

/* @task has just mapped @file. From now on, a write can be told from other changes. */
void files_note_mapping(struct files *files, struct mapped_file *file, const struct task *task);

void files_free(struct files *files);
