/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a version of a file, as the driver saw it in a sample, to its image. Any change of metadata
 * makes a new version, so those that are known to have one content share an image.
 */
#pragma once

#include "daemon/module/unwind_upload.h"
#include "daemon/process/content.h"

struct versions {
	struct images *images;
	struct uploader *uploader; /* NULL in a replay */
	struct map files;
	struct watches watches;
};

/* Returns a reference, or NULL when out of memory. It takes over the descriptor of @job. */
struct image *versions_image(struct versions *versions, const struct op_cookie *definition,
			     struct worker_job *job);

void versions_free(struct versions *versions);
