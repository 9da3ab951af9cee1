/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Supplies the driver with unwind tables. */
#pragma once

#include "daemon/host/host.h"
#include "daemon/sample.h"
#include "daemon/worker/jobs.h"

struct uploader {
	struct host *host;
	struct jobs *jobs;
	int buffer_fd;
	struct map compiling; /* by struct op_table_key */
	struct map preloaded; /* likewise; should the driver evict one, it asks */
	struct map failed;    /* likewise; not tried again before @retry_ns */
	u64 retry_ns;
};

void uploader_free(struct uploader *uploader);

/* Uploads at once if the table is at hand, else when @job has compiled it. */
void uploader_supply(struct uploader *uploader, const struct op_table_key *key,
		     const struct db_identity *identity, struct worker_job job);

/* The same for everything that running programs have mapped. */
void uploader_preload(struct uploader *uploader);
