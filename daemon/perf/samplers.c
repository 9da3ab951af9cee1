// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaches to threads and CPUs, and counts what the events lose. */
#include "daemon/perf/samplers.h"

#include <sys/ioctl.h>

#include "daemon/log.h"
#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"
#include "daemon/perf/registers.h"

/* A thread is missed only if each pass meets a new generation that has not inherited events. */
#define MAX_PASSES 8

/* For the store, the worker and /proc. */
#define SPARE_FDS 64

#define EVERY_TASK (-1)

/* Unless its size is given, the copy of a stack shrinks for a small ring. */
#define STACKS_PER_RING 16
#define SAMPLE_SLACK_BYTES 256 /* a sample's fixed fields, and the markers in its chain */
#define BRANCHES_BYTES (8 + 64 * sizeof(struct perf_branch_entry)) /* Arm's BRBE holds the most */

/* What read() gives with the read_format of probe_describe(). */
struct reading {
	u64 count, enabled_ns, running_ns, lost;
};

static struct reading read_sampler(const struct sampler *sampler)
{
	struct reading reading = { 0 };

	return read(sampler->fd, &reading, sizeof(reading)) > 0 ? reading : (struct reading){ 0 };
}

static void free_sampler(void *sampler)
{
	closep(&((struct sampler *)sampler)->fd);
	free(sampler);
}

static struct perf_event_attr describe(const struct samplers *samplers, const struct probe *probe,
				       const struct event_encoding *encoding)
{
	const struct perf_request *request = &samplers->request;
	struct perf_event_attr attr = probe_describe(probe, encoding);

	attr.inherit = request->pid != 0;
	attr.inherit_thread = request->own_threads != NULL;
	attr.enable_on_exec = request->at_exec;
	/* Not switched on later, which a new thread can miss: see samplers_settle(). */
	attr.disabled = probe ? !samplers->enabled : request->at_exec;
	if (probe) {
		attr.sample_max_stack = request->kernel_frames;
		attr.exclude_callchain_user = true;
		/* Asking for it can take privilege, even with no sample in the kernel. */
		attr.exclude_callchain_kernel = !probe->event.kernel;
		attr.sample_regs_user = registers_mask();
		attr.sample_stack_user = request->stack_bytes;
	} else {
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
	}
	return attr;
}

/* Opens @probe, or with NULL a side band, on the CPU at @index. Returns how many it opened. */
static int add(struct samplers *samplers, struct probe *probe, pid_t tid, size_t index,
	       bool keeps_time)
{
	u32 cpu = samplers->buffers->cpus.all.items[index];
	const struct perf_event_attr attr =
		describe(samplers, probe, probe ? probe_encoding(probe, cpu) : NULL);
	AUTO_CLOSE int fd = access_open(&attr, tid, cpu);
	AUTO_FREE struct sampler *sampler = NULL;
	u64 id;
	int ret;

	/* The CPU is offline. */
	if (fd == -ENODEV)
		return 0;
	if (fd >= sysconf(_SC_OPEN_MAX) - SPARE_FDS)
		return -EMFILE;
	ret = fd < 0 ? fd : buffers_connect(samplers->buffers, fd, index, !probe);
	if (ret)
		return ret;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return -errno;
	if (probe && probe->fields != samplers->fields &&
	    map_put(&samplers->buffers->layouts, &id, sizeof(id), &probe->fields))
		return -ENOMEM;
	sampler = malloc(sizeof(*sampler));
	if (!sampler || map_put(&samplers->by_id, &id, sizeof(id), sampler))
		return -ENOMEM;
	*TAKE_PTR(sampler) = (struct sampler){
		.fd = TAKE_FD(fd),
		.probe = probe,
		.cpu = cpu,
		.attachment = samplers->attachments,
		.keeps_time = keeps_time,
	};
	return 1;
}

/* On the CPUs from index @first up to @end, but for those that lack the event. */
static int add_on_cpus(struct samplers *samplers, struct probe *probe, pid_t tid, size_t first,
		       size_t end, struct error *error)
{
	const u32 *cpus = samplers->buffers->cpus.all.items;
	int opened = 0;

	for (size_t index = first; index < end; index++) {
		int ret = 0;

		if (!probe || probe_encoding(probe, cpus[index]))
			ret = add(samplers, probe, tid, index, tid == EVERY_TASK || !opened);
		if (ret < 0 && !probe)
			return access_explain(&samplers->request, ret, error);
		if (ret < 0)
			return access_explain_probe(&samplers->request, probe, cpus[index], ret,
						    error);
		opened += ret;
	}
	if (probe && !opened && end - first == samplers->buffers->cpus.all.count)
		return access_explain_probe(&samplers->request, probe, cpus[0], -ENODEV, error);
	return 0;
}

/* Side bands first: a child that inherits only some events has no sample without its mappings. */
static int attach(struct samplers *samplers, pid_t tid, size_t first, size_t end,
		  struct error *error)
{
	int ret = add_on_cpus(samplers, NULL, tid, first, end, error);

	for (size_t i = 0; i < samplers->probes.count && !ret; i++)
		ret = add_on_cpus(samplers, &samplers->probes.items[i], tid, first, end, error);
	return ret;
}

static bool is_own_thread(const struct perf_request *request, u32 tid)
{
	char comm[COMM_SIZE];

	return request->own_threads && !proc_read_comm(request->pid, tid, comm) &&
	       !strcmp(comm, request->own_threads);
}

/* Returns how many threads were not in @seen. */
static int attach_new_threads(struct samplers *samplers, struct map *seen, struct error *error)
{
	CLEANUP(ids_free) struct ids tids = { 0 };
	int found = 0;

	if (proc_list_threads(samplers->request.pid, &tids) == -EMFILE)
		return access_explain(&samplers->request, -EMFILE, error);
	vec_for_each(tid, &tids.all) {
		int ret;

		if (map_get(seen, tid, sizeof(*tid)) || is_own_thread(&samplers->request, *tid))
			continue;
		if (map_put(seen, tid, sizeof(*tid), seen))
			return error_set(error, ENOMEM, "out of memory");
		found++;
		samplers->attachments++;
		ret = attach(samplers, (pid_t)*tid, 0, samplers->buffers->cpus.all.count, error);
		if (ret && ret != -ESRCH)
			return ret;
	}
	return found;
}

static int attach_process(struct samplers *samplers, struct error *error)
{
	struct map seen = { 0 };
	int ret = 1;

	for (int pass = 0; pass < MAX_PASSES && ret > 0; pass++)
		ret = attach_new_threads(samplers, &seen, error);
	map_clear(&seen, NULL);
	if (ret >= 0 && !samplers->by_id.count)
		return access_explain(&samplers->request, -ESRCH, error);
	return MIN(ret, 0);
}

/* The kernel's own limit on a copy leaves no room for the fields that follow it. */
static u32 choose_stack_bytes(const struct samplers *samplers)
{
	const struct perf_request *request = &samplers->request;
	size_t ring = buffers_sample_ring_size(samplers->buffers);
	size_t rest = SAMPLE_SLACK_BYTES + registers_size() + request->kernel_frames * sizeof(u64) +
		      (request->branches ? BRANCHES_BYTES : 0);
	size_t wanted = request->stack_bytes ?: ring / STACKS_PER_RING;

	return MIN(wanted, UINT16_MAX - rest) / sizeof(u64) * sizeof(u64);
}

int samplers_open(struct samplers *samplers, struct error *error)
{
	samplers->request.stack_bytes = choose_stack_bytes(samplers);
	if (samplers->request.pid)
		return attach_process(samplers, error);
	samplers->changes = proc_device_changes();
	return attach(samplers, EVERY_TASK, 0, samplers->buffers->cpus.all.count, error);
}

void samplers_close(struct samplers *samplers)
{
	map_clear(&samplers->by_id, free_sampler);
	probes_free(&samplers->probes);
}

static int switch_probes(struct samplers *samplers, bool enable, struct error *error)
{
	map_for_each(entry, &samplers->by_id) {
		const struct sampler *sampler = entry->value;

		if (sampler->probe &&
		    ioctl(sampler->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return error_errno(error, errno, "cannot %s sampling on CPU %u",
					   enable ? "start" : "stop", sampler->cpu);
	}
	return 0;
}

int samplers_enable(struct samplers *samplers, bool enable, struct error *error)
{
	int ret = switch_probes(samplers, enable, error);

	if (ret)
		return ret;
	samplers->enabled = enable;
	samplers->forked = false;
	samplers->switched_ns = samplers->settle_ns = perf_now();
	return 0;
}

/*
 * A new task copies the state of its parent's events before it joins the list that a switch walks,
 * so it can keep the old state, and hand it on. Its record of the fork comes after it has joined.
 * The switch is therefore repeated after forks, at doubling intervals.
 */
void samplers_settle(struct samplers *samplers, u64 now, bool at_once)
{
	if (!samplers->request.pid || !samplers->switched_ns || !samplers->forked ||
	    (now < samplers->settle_ns && !at_once))
		return;
	samplers->forked = false;
	samplers->settle_ns = now + (now - samplers->switched_ns);
	switch_probes(samplers, samplers->enabled, NULL);
}

static u64 advance(u64 *counted, u64 now)
{
	return now > *counted ? now - TAKE_AND_SET(*counted, now) : 0;
}

/* PERF_RECORD_LOST repeats these counts, so it is ignored. */
void samplers_take_stock(struct samplers *samplers)
{
	struct counter_usage usages[PERF_MAX_PROBES] = { 0 };
	const struct probes *probes = &samplers->probes;
	u64 lost = 0;

	map_for_each(entry, &samplers->by_id) {
		struct sampler *sampler = entry->value;
		struct counter_usage *usage;
		struct reading reading;

		if (!sampler->probe)
			continue;
		reading = read_sampler(sampler);
		usage = &usages[sampler->probe - probes->items];
		if (sampler->keeps_time)
			usage->enabled_ns += advance(&sampler->enabled_ns, reading.enabled_ns);
		usage->running_ns += advance(&sampler->running_ns, reading.running_ns);
		lost += advance(&sampler->lost, reading.lost);
	}
	/* At a rate too high for the machine, some kernels count losses though there is room. */
	pipeline_lose(samplers->pipeline,
		      buffers_were_crowded(samplers->buffers) ? LOSS_OVERFLOW : LOSS_THROTTLED,
		      lost);
	for (size_t i = 0; i < probes->count; i++)
		if (probes->items[i].event.unit != EVENT_TIMER)
			pipeline_note_counter(samplers->pipeline, probes->items[i].event.name,
					      &usages[i]);
}

void samplers_note(struct samplers *samplers, struct sampler *sampler,
		   const struct perf_record *record)
{
	u64 now = record->time_ns, span;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		sampler->interval_ns = now - TAKE_AND_SET(sampler->sampled_ns, now);
		break;
	case PERF_RECORD_THROTTLE:
		sampler->throttled_ns = now;
		pipeline_note_counter(samplers->pipeline, sampler->probe->event.name,
				      &(struct counter_usage){ .throttles = 1 });
		break;
	case PERF_RECORD_UNTHROTTLE:
		if (!sampler->throttled_ns)
			break;
		/* Throttling ends with the tick. If it seems longer, the task was not running. */
		span = MIN(now - sampler->throttled_ns, perf_tick_ns());
		sampler->throttled_ns = 0;
		if (sampler->probe->event.unit == EVENT_TIMER)
			sampler->interval_ns = sampler->probe->event.count;
		pipeline_lose(samplers->pipeline, LOSS_THROTTLED,
			      MAX(span / MAX(sampler->interval_ns, 1), 1));
		break;
	}
}

/* Taking a CPU offline ends its events for good, and their clocks stand still from then on. */
static bool is_observed(const struct samplers *samplers, u32 cpu)
{
	map_for_each(entry, &samplers->by_id) {
		const struct sampler *sampler = entry->value;

		if (sampler->cpu == cpu && !sampler->probe) {
			u64 before = read_sampler(sampler).enabled_ns;

			return read_sampler(sampler).enabled_ns != before;
		}
	}
	return false;
}

static void reattach(struct samplers *samplers, size_t index)
{
	u32 cpu = samplers->buffers->cpus.all.items[index];
	struct error error;

	samplers_take_stock(samplers);
	map_for_each(entry, &samplers->by_id)
		if (((struct sampler *)entry->value)->cpu == cpu)
			free_sampler(map_remove(&samplers->by_id, entry->key, entry->key_size));
	if (attach(samplers, EVERY_TASK, index, index + 1, &error))
		log_line("CPU %u came online, but is not sampled: %s", cpu, error.text);
}

bool samplers_follow_cpus(struct samplers *samplers)
{
	const struct ids *cpus = &samplers->buffers->cpus;
	CLEANUP(ids_free) struct ids online = { 0 };
	bool missed = false;
	size_t index = 0;
	u64 changes;

	/* The events of a task are not tied to a CPU's life. */
	if (samplers->request.pid)
		return false;
	changes = proc_device_changes();
	if (TAKE_AND_SET(samplers->changes, changes) == changes ||
	    proc_list_cpus("online", &online))
		return false;
	vec_for_each(cpu, &online.all) {
		while (index < cpus->all.count && cpus->all.items[index] < *cpu)
			index++;
		if (index < cpus->all.count && cpus->all.items[index] == *cpu &&
		    !is_observed(samplers, *cpu)) {
			reattach(samplers, index);
			missed = true;
		}
	}
	return missed;
}
