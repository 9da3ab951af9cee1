// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds kernel samples while the worker saves the kernel's symbols. If it fails, we read them. */
#include "daemon/stack/kernel_wait.h"

static void ignore_result(void *context UNUSED, const struct worker_result *result UNUSED)
{
}

static void ask_worker(struct kernel_wait *wait)
{
	struct worker_job job = { .path = "/proc/kallsyms", .fd = -1, .kernel_symbols = true };

	jobs_submit(wait->jobs, &job, ignore_result, NULL);
	wait->ticket = job.ticket;
}

static bool is_being_read(const struct kernel_wait *wait)
{
	return map_get(&wait->jobs->awaited, &wait->ticket, sizeof(u64));
}

static void finish(struct kernel_wait *wait)
{
	modules_catch_up(wait->modules);
	vec_for_each(kept, &wait->samples) {
		struct sample sample = kept->sample;
		const struct frame frame =
			modules_find(wait->modules, kept->address, sample.time_ns);

		sample.task = &kept->task;
		sample.frames = &frame;
		sample.nr_frames = 1;
		pipeline_add(wait->pipeline, &sample);
	}
	kernel_wait_free(wait);
}

bool kernel_wait_keep(struct kernel_wait *wait, const struct sample *sample,
		      struct mapped_file *program, u64 address)
{
	const struct task *task = sample->task;

	if (!wait->modules)
		return false;
	if (!wait->samples.count)
		ask_worker(wait);
	if (!is_being_read(wait) || wait->samples.count == KERNEL_WAIT_MAX_SAMPLES ||
	    vec_push(&wait->samples, (struct kernel_sample){ *sample, *task, program, address })) {
		finish(wait);
		return false;
	}
	mapped_file_ref(program);
	/* Its path is learned through a task that is still in it. */
	host_cgroup(wait->modules->host, task->cgroup, task->tid);
	return true;
}

bool kernel_wait_resume(struct kernel_wait *wait)
{
	if (!wait->samples.count || is_being_read(wait))
		return false;
	finish(wait);
	return true;
}

void kernel_wait_free(struct kernel_wait *wait)
{
	vec_for_each(kept, &wait->samples)
		mapped_file_unref(kept->program);
	vec_free(&wait->samples);
	wait->modules = NULL;
}
