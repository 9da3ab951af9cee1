/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a mapped file to its image. A device and inode name no content: the file may be rewritten
 * between two mappings, and a mapping shows a write at once. So a sample gets the version that the
 * file is known to have held at that time, and no name if none is.
 */
#pragma once

#include "daemon/process/mapped_file.h"

struct files {
	struct images *images;
	struct map histories;
	struct watches watches;
};

/* @task has just mapped @file. From now on, a write can be told from other changes. */
void files_note_mapping(struct files *files, struct mapped_file *file, const struct task *task);

/* The image for a sample of @task at @time_ns, which @file holds on to. NULL when out of memory. */
struct image *files_find_image(struct files *files, struct mapped_file *file,
			       const struct task *task, u64 time_ns);

void files_free(struct files *files);
