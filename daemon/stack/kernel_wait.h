/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading /proc/kallsyms takes longer than many a command. So a flat profile of one can start
 * without: the worker reads it when the kernel is first sampled, and such samples wait meanwhile.
 */
#pragma once

#include "daemon/host/kernel_modules.h"
#include "daemon/pipeline/pipeline.h"
#include "daemon/process/file_images.h"

/* With more than this, the recorder reads the symbols itself. */
#define KERNEL_WAIT_MAX_SAMPLES 65536

struct kernel_sample {
	struct sample sample;
	struct task task;
	struct mapped_file *program; /* holds the task's executable */
	u64 address;
};

/* A zeroed one keeps no sample. */
struct kernel_wait {
	struct jobs *jobs;
	struct pipeline *pipeline;
	struct modules *modules; /* from modules_defer(), until they have caught up */
	u64 ticket;
	VEC(struct kernel_sample) samples;
};

/* Keeps a sample that has no frames yet. If it returns false, modules_find() may be used. */
bool kernel_wait_keep(struct kernel_wait *wait, const struct sample *sample,
		      struct mapped_file *program, u64 address);

/* Adds the samples to the pipeline, if the worker is done. Returns whether it did. */
bool kernel_wait_resume(struct kernel_wait *wait);

void kernel_wait_free(struct kernel_wait *wait);
