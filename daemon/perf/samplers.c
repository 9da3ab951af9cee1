// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaches to threads and CPUs, and counts what the events lose. */
#include "daemon/perf/samplers.h"

#include <sys/ioctl.h>

#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"
#include "daemon/perf/registers.h"

/* A thread is missed only if each pass meets a new generation that has not inherited events. */
#define MAX_PASSES 8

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

	attr.inherit = !samplers->whole_cpus;
	attr.inherit_thread = attr.inherit && request->own_threads;
	attr.enable_on_exec = samplers->at_exec;
	/* Not switched on later, which a new thread can miss: see samplers_enable_missed(). */
	attr.disabled = probe ? !samplers->enabled : samplers->at_exec;
	if (probe) {
		/* A PMU may refuse this, but it takes few samples of an idle CPU anyway. */
		attr.exclude_idle =
			request->nr_pids && samplers->whole_cpus && probe_counts_time(probe);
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

/* Opens @probe, or with NULL a side band, on one CPU. Returns how many it opened. */
static int add(struct samplers *samplers, struct probe *probe, pid_t tid,
	       const struct cpu_rings *rings, bool keeps_time)
{
	u32 cpu = rings->cpu;
	const struct perf_event_attr attr =
		describe(samplers, probe, probe ? probe_encoding(probe, cpu) : NULL);
	AUTO_CLOSE int fd = access_open_sparingly(&attr, tid, cpu);
	AUTO_FREE struct sampler *sampler = NULL;
	u64 id;
	int ret;

	/* The CPU is offline. */
	if (fd == -ENODEV)
		return 0;
	ret = fd < 0 ? fd : buffers_connect(fd, probe ? rings->samples : rings->side_band);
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

/* Where events are to be opened. */
struct target {
	u32 pid; /* 0 for whole CPUs */
	pid_t tid;
	const struct cpu_rings *only; /* or NULL for every CPU */
};

/* Leaves out the CPUs that lack the event. */
static int add_on_cpus(struct samplers *samplers, struct probe *probe, const struct target *target,
		       struct error *error)
{
	const struct perf_request *request = &samplers->request;
	int opened = 0;

	vec_for_each(rings, &samplers->buffers->cpus) {
		int ret;

		if ((target->only && rings != target->only) ||
		    (probe && !probe_encoding(probe, rings->cpu)))
			continue;
		ret = add(samplers, probe, target->tid, rings, !target->pid || !opened);
		if (ret < 0 && !probe)
			return access_explain(request, target->pid, ret, error);
		if (ret < 0)
			return access_explain_probe(request, target->pid, probe, rings->cpu, ret,
						    error);
		opened += ret;
	}
	if (probe && !opened && !target->only)
		return access_explain_probe(request, target->pid, probe,
					    samplers->buffers->cpus.items->cpu, -ENODEV, error);
	return 0;
}

/* Side bands first: a child that inherits only some events has no sample without its mappings. */
static int attach(struct samplers *samplers, const struct target *target, struct error *error)
{
	int ret = add_on_cpus(samplers, NULL, target, error);

	for (size_t i = 0; i < samplers->probes.count && !ret; i++)
		ret = add_on_cpus(samplers, &samplers->probes.items[i], target, error);
	return ret;
}

/* Returns how many threads were not in @seen. */
static int attach_new_threads(struct samplers *samplers, u32 pid, struct map *seen,
			      struct error *error)
{
	CLEANUP(ids_free) struct ids tids = { 0 };
	int found = 0;

	if (perf_list_threads(&samplers->request, pid, &tids) == -EMFILE)
		return access_explain(&samplers->request, pid, -EMFILE, error);
	vec_for_each(tid, &tids.all) {
		int ret;

		if (map_get(seen, tid, sizeof(*tid)))
			continue;
		if (map_put(seen, tid, sizeof(*tid), seen))
			return error_set(error, ENOMEM, "out of memory");
		found++;
		samplers->attachments++;
		ret = attach(samplers, &(struct target){ pid, (pid_t)*tid, NULL }, error);
		if (ret && ret != -ESRCH)
			return ret;
	}
	return found;
}

static int attach_process(struct samplers *samplers, u32 pid, struct error *error)
{
	size_t before = samplers->by_id.count;
	struct map seen = { 0 };
	int ret = 1;

	for (int pass = 0; pass < MAX_PASSES && ret > 0; pass++)
		ret = attach_new_threads(samplers, pid, &seen, error);
	map_clear(&seen, NULL);
	if (ret >= 0 && samplers->by_id.count == before)
		return access_explain(&samplers->request, pid, -ESRCH, error);
	return MIN(ret, 0);
}

static int attach_cpus(struct samplers *samplers, struct error *error)
{
	samplers->whole_cpus = true;
	samplers->attachments++;
	return attach(samplers, &(struct target){ .tid = ACCESS_EVERY_TASK }, error);
}

/* The kernel's own limit on a copy leaves no room for the fields that follow it. */
static u32 choose_stack_bytes(const struct samplers *samplers)
{
	const struct perf_request *request = &samplers->request;
	size_t rest = SAMPLE_SLACK_BYTES + registers_size() + request->kernel_frames * sizeof(u64) +
		      (request->branches ? BRANCHES_BYTES : 0);
	size_t wanted = request->stack_bytes ?: samplers->buffers->size / STACKS_PER_RING;

	return MIN(wanted, UINT16_MAX - rest) / sizeof(u64) * sizeof(u64);
}

int samplers_open(struct samplers *samplers, struct error *error)
{
	const struct perf_request *request = &samplers->request;
	int ret = 0;

	samplers->request.stack_bytes = choose_stack_bytes(samplers);
	if (!request->nr_pids)
		return attach_cpus(samplers, error);
	samplers->at_exec = request->at_exec;
	for (size_t i = 0; i < request->nr_pids && !ret; i++)
		ret = attach_process(samplers, request->pids[i], error);
	samplers->enabled = TAKE_AND_SET(samplers->at_exec, false);
	return ret;
}

/* A forked child may hold a copy of the descriptor. */
static void retire(struct samplers *samplers, struct sampler *sampler)
{
	ioctl(sampler->fd, PERF_EVENT_IOC_DISABLE, 0);
	closep(&sampler->fd);
	samplers->has_retired = true;
}

static void remove_retired(struct samplers *samplers)
{
	map_for_each(entry, &samplers->by_id) {
		if (((struct sampler *)entry->value)->fd >= 0)
			continue;
		map_remove(&samplers->buffers->layouts, entry->key, entry->key_size);
		free(map_remove(&samplers->by_id, entry->key, entry->key_size));
	}
}

/* By now a process may have ended, or run a program that is not ours to see. */
static int attach_again(struct samplers *samplers, const struct ids *pids, struct error *error)
{
	vec_for_each(pid, &pids->all) {
		int ret = attach_process(samplers, *pid, error);

		if (ret && ret != -ESRCH && ret != -EACCES)
			return ret;
	}
	return 0;
}

/* While both run, a thread's first sample by a new event disowns those of its old ones. */
int samplers_reopen(struct samplers *samplers, const struct ids *pids, struct error *error)
{
	u32 last_old = samplers->attachments;
	int ret = pids ? attach_again(samplers, pids, error) : attach_cpus(samplers, error);

	samplers_read_counters(samplers);
	map_for_each(entry, &samplers->by_id) {
		struct sampler *sampler = entry->value;

		if ((sampler->attachment > last_old) == !!ret)
			retire(samplers, sampler);
	}
	if (ret)
		samplers->whole_cpus = false;
	return ret;
}

int samplers_reopen_cpu(struct samplers *samplers, const struct cpu_rings *cpu, struct error *error)
{
	samplers_read_counters(samplers);
	map_for_each(entry, &samplers->by_id)
		if (((struct sampler *)entry->value)->cpu == cpu->cpu)
			retire(samplers, entry->value);
	return attach(samplers, &(struct target){ 0, ACCESS_EVERY_TASK, cpu }, error);
}

/* Taking a CPU offline ends its events for good, and their clocks stand still from then on. */
bool samplers_observe_cpu(const struct samplers *samplers, u32 cpu)
{
	map_for_each(entry, &samplers->by_id) {
		const struct sampler *sampler = entry->value;

		if (sampler->cpu == cpu && !sampler->probe && sampler->fd >= 0) {
			u64 before = read_sampler(sampler).enabled_ns;

			return read_sampler(sampler).enabled_ns != before;
		}
	}
	return false;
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

		if (sampler->probe && sampler->fd >= 0 &&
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
void samplers_enable_missed(struct samplers *samplers, u64 now, bool at_once)
{
	if (TAKE_AND_SET(samplers->has_retired, false))
		remove_retired(samplers);
	if (samplers->whole_cpus || !samplers->switched_ns || !samplers->forked ||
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

/* PERF_RECORD_LOST only repeats these counts. */
void samplers_read_counters(struct samplers *samplers)
{
	struct counter_usage usages[PERF_MAX_PROBES] = { 0 };
	struct probes *probes = &samplers->probes;
	u64 lost[PERF_MAX_PROBES] = { 0 };
	enum loss cause;

	map_for_each(entry, &samplers->by_id) {
		struct sampler *sampler = entry->value;
		struct counter_usage *usage;
		struct reading reading;

		if (!sampler->probe || sampler->fd < 0)
			continue;
		reading = read_sampler(sampler);
		usage = &usages[sampler->probe - probes->items];
		if (sampler->keeps_time)
			usage->enabled_ns += advance(&sampler->enabled_ns, reading.enabled_ns);
		usage->running_ns += advance(&sampler->running_ns, reading.running_ns);
		sampler->probe->counts.events += advance(&sampler->count, reading.count);
		lost[sampler->probe - probes->items] += advance(&sampler->lost, reading.lost);
	}
	/* At a rate too high for the machine, some kernels count losses though there is room. */
	cause = buffers_were_crowded(samplers->buffers) ? LOSS_OVERFLOW : LOSS_THROTTLED;
	for (size_t i = 0; i < probes->count; i++) {
		struct probe *probe = &probes->items[i];

		probe->counts.lost[cause] += lost[i];
		if (probe->event.unit != EVENT_TIMER)
			pipeline_note_counter(samplers->pipeline, probe->event.name, &usages[i]);
	}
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
		sampler->probe->counts.lost[LOSS_THROTTLED] +=
			MAX(span / MAX(sampler->interval_ns, 1), 1);
		break;
	}
}
