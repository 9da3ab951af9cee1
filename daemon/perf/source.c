// SPDX-License-Identifier: GPL-2.0-or-later
/* The source that reads perf events: each record goes to the tasks or to the pipeline. */
#include "daemon/perf/source.h"

#include <sys/stat.h>

#include "daemon/coverage/hotplug.h"
#include "daemon/coverage/unseen.h"
#include "daemon/messages.h"
#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"
#include "daemon/perf/payload.h"
#include "daemon/perf/samplers.h"
#include "daemon/process/moves.h"
#include "daemon/stack/stack.h"

#define MAX_HELD 256
#define MAX_HOLD_NS (100 * NSEC_PER_MSEC)

/* Reading every counter interrupts every CPU, so it is done seldom. */
#define COUNTERS_INTERVAL_NS (5 * NSEC_PER_SEC)

/* The inode of /proc/PID/ns/pid in the first namespace. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

/* A sample from within exec, which waits for the record that names the new program. */
struct held {
	struct perf_record record;
	struct probe *probe;
	u32 cpu;
	void *copy; /* of its chain or its raw data, of which it has one at most */
};

struct perf_source {
	struct source source;
	struct host *host;
	struct jit *jit;
	struct pipeline *pipeline;
	struct buffers buffers;
	struct samplers samplers;
	struct hotplug hotplug;
	struct tasks tasks;
	struct family family;
	struct unseen unseen;
	struct moves moves;
	struct task idle, reaped;
	VEC(struct held) held;
	struct ibs *ibs;
	struct branches branches;
	bool overflowed;
	bool missed_forks;
	u64 counters_due_ns; /* when the counters are next read, if any can be multiplexed */
	u64 round_ns;	     /* the end of the last round */
	struct stack stack;
};

struct sample_locator {
	struct locator locator;
	struct stack *stack;
	const struct sample *sample;
	struct tracked_process *process;
};

static int locate(struct locator *locator, u64 address, struct frame *frame)
{
	const struct sample_locator *of = (struct sample_locator *)locator;

	return stack_locate(of->stack, of->sample, of->process, address, is_kernel_address(address),
			    frame);
}

static bool is_tracked(const struct perf_record *record)
{
	return record->pid && record->pid != REAPED_PID && record->tid != REAPED_PID;
}

/* @thread is NULL for a task that has no pid. */
static void emit(struct perf_source *perf, struct thread *thread, const struct perf_record *record,
		 struct probe *probe, u32 cpu)
{
	struct tracked_process *process = thread ? thread->process : NULL;
	struct task *nameless = record->pid ? &perf->reaped : &perf->idle;
	struct sample sample = {
		.task = thread ? &thread->task : nameless,
		.counter = &probe->counter,
		.cpu = cpu,
		.time_ns = record->time_ns,
		.weight = 1,
	};
	struct sample_locator where = { { locate }, &perf->stack, &sample, process };
	int ret;

	if (TAKE_AND_SET(sample.task->cgroup, record->sample.cgroup) != record->sample.cgroup)
		task_changed(sample.task);
	if (process)
		moves_check(&perf->moves, &perf->buffers, &process->space, record);
	ret = stack_resolve(&perf->stack, &sample, process, record);
	if (!ret && !probe_is_ibs(probe))
		pipeline_add(perf->pipeline, &sample);
	else if (!ret &&
		 !payload_add_ibs(perf->ibs, probe->event.unit, &sample, record, &where.locator))
		pipeline_lose(perf->pipeline, LOSS_OTHER, 1);
	payload_add_branches(&perf->branches, &sample, record, &where.locator);
	if (!ret || ret == -EINPROGRESS)
		return;
	pipeline_lose(perf->pipeline, ret == -ENOMEM ? LOSS_NO_MEMORY : LOSS_NO_MAPPING, 1);
	/* A fetch may be of any address that the CPU guessed. */
	if (process && ret == -EFAULT && probe->event.unit != EVENT_IBS_FETCH)
		tasks_note_miss(&perf->tasks, process);
}

static bool hold(struct perf_source *perf, const struct perf_record *record, struct probe *probe,
		 u32 cpu)
{
	size_t size = record->sample.raw_size ?: record->sample.chain_length * sizeof(u64);
	struct held held = { *record, probe, cpu, NULL };

	if (perf->held.count == MAX_HELD || vec_reserve(&perf->held, 1))
		return false;
	if (size) {
		held.copy = malloc(size);
		if (!held.copy)
			return false;
		if (record->sample.raw_size)
			held.record.sample.raw = memcpy(held.copy, record->sample.raw, size);
		else
			held.record.sample.chain = memcpy(held.copy, record->sample.chain, size);
	}
	/* These may be of the old program. */
	held.record.sample.nr_branches = 0;
	held.record.sample.user = (struct user_state){ 0 };
	perf->held.items[perf->held.count++] = held;
	return true;
}

/* Emits the held samples whose program is known by now, and all from before @time_ns. */
static void release_held(struct perf_source *perf, u64 time_ns)
{
	size_t kept = 0;

	vec_for_each(held, &perf->held) {
		struct thread *thread = tasks_sampled(&perf->tasks, &held->record);

		if (thread && thread->process->space.loading && held->record.time_ns >= time_ns) {
			perf->held.items[kept++] = *held;
			continue;
		}
		if (thread)
			emit(perf, thread, &held->record, held->probe, held->cpu);
		else
			pipeline_lose(perf->pipeline, LOSS_NO_MEMORY, 1);
		free(held->copy);
	}
	perf->held.count = kept;
}

/* Of a thread that both inherited events and got its own. */
static bool is_duplicate(const struct perf_source *perf, const struct sampler *sampler,
			 const struct perf_record *record)
{
	const struct thread *thread;

	if (sampler->attachment == perf->samplers.attachments)
		return false;
	thread = tasks_find_thread(&perf->tasks, record->tid);
	return thread && sampler->attachment < thread->attachment;
}

static void on_sample(struct perf_source *perf, const struct sampler *sampler,
		      const struct perf_record *record)
{
	u16 mode = perf_record_mode(record);
	struct thread *thread = NULL;
	struct perf_record corrected;

	family_note_sample(&perf->family);
	if (sampler && is_duplicate(perf, sampler, record))
		return;
	if (sampler)
		unseen_note_sample(&perf->unseen, sampler->probe,
				   is_tracked(record) ? record->pid : 0);
	/* Its event has been closed since, or it is of a virtual machine's guest. */
	if (!sampler || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER)) {
		pipeline_lose(perf->pipeline, LOSS_OTHER, 1);
		return;
	}
	if (probe_is_ibs(sampler->probe)) {
		corrected = *record;
		payload_correct_mode(&corrected);
		record = &corrected;
	} else if (mode == PERF_RECORD_MISC_USER && !sampler->probe->event.user) {
		/* The counter overflowed in the kernel, but its interrupt came after the return. */
		pipeline_lose(perf->pipeline, LOSS_SKID, 1);
		return;
	}
	if (is_tracked(record)) {
		thread = tasks_sampled(&perf->tasks, record);
		if (!thread) {
			pipeline_lose(perf->pipeline, LOSS_NO_MEMORY, 1);
			return;
		}
		thread->attachment = sampler->attachment;
		if (thread->process->space.loading &&
		    hold(perf, record, sampler->probe, sampler->cpu))
			return;
	}
	emit(perf, thread, record, sampler->probe, sampler->cpu);
}

static void note_file(struct perf_source *perf, struct thread *thread,
		      const struct perf_record *record)
{
	const struct mapping *mapping =
		space_find(&thread->process->space, record->mapping.start, record->time_ns);

	if (mapping && mapping->file)
		files_note_mapping(&perf->stack.files, mapping->file, &thread->task);
}

static void on_side_band(struct perf_source *perf, const struct perf_record *record)
{
	struct thread *thread;

	unseen_follow(&perf->unseen, record);
	thread = tasks_apply(&perf->tasks, record);
	if (thread && record->type == PERF_RECORD_EXIT && !perf->samplers.whole_cpus) {
		family_note_exit(&perf->family);
		if (thread_is_hidden(thread))
			family_note_hidden(&perf->family, record->pid);
	}
	if (record->type == PERF_RECORD_FORK)
		perf->samplers.forked = true;
	if (thread && record->type == PERF_RECORD_MMAP2)
		note_file(perf, thread, record);
	/* A JIT compiler maps its dump to announce it, and may be gone before it is sampled. */
	if (thread && record->type == PERF_RECORD_MMAP2 && strstr(record->mapping.name, "/jit-")) {
		tasks_introduce(thread->process);
		jit_note_mapping(perf->jit, &thread->task, record->mapping.name);
	}
	release_held(perf, 0);
}

static bool is_wanted(struct perf_source *perf, const struct perf_record *record)
{
	const struct perf_request *request = &perf->samplers.request;

	/* A process that profiles itself hears of its forks, but its children are not sampled. */
	if (request->own_threads && record->pid != request->pids[0])
		return false;
	return !perf->samplers.whole_cpus || family_admits(&perf->family, record);
}

static void on_sampler_record(struct perf_source *perf, const struct perf_record *record)
{
	struct sampler *sampler = samplers_find(&perf->samplers, record->id);

	if (sampler)
		samplers_note(&perf->samplers, sampler, record);
	if (record->type == PERF_RECORD_LOST)
		perf->overflowed = true;
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	if (is_wanted(perf, record))
		on_sample(perf, sampler, record);
	else if (sampler && perf->missed_forks) /* it may be of a child that we do not know yet */
		sampler->probe->counts.lost[LOSS_NO_MAPPING]++;
}

static void on_record(void *context, const struct ring *ring, const struct perf_record *record)
{
	struct perf_source *perf = context;

	if (ring->kind == RING_SAMPLES)
		on_sampler_record(perf, record);
	else if (record->type == PERF_RECORD_LOST || !is_tracked(record))
		return;
	else if (ring->kind == RING_CPU_TIMES)
		unseen_follow(&perf->unseen, record);
	else if (is_wanted(perf, record))
		on_side_band(perf, record);
}

static void lose_track(struct perf_source *perf)
{
	perf->samplers.forked = perf->missed_forks = true;
	tasks_lose_track(&perf->tasks);
}

static void on_gap(void *context, const struct ring *ring)
{
	struct perf_source *perf = context;

	if (ring->kind == RING_SAMPLES)
		perf->overflowed = true;
	if (ring->kind != RING_SIDE_BAND)
		return;
	log_verbose(LOG_MISC, "CPU %u may have dropped records of mappings", ring->cpu);
	lose_track(perf);
}

static void end_round(struct perf_source *perf)
{
	pipeline_end_round(perf->pipeline, perf->round_ns,
			   perf_time_by(CLOCK_REALTIME, perf->round_ns));
}

static void resume(struct source *source)
{
	struct perf_source *perf = (struct perf_source *)source;

	if (stack_resume(&perf->stack))
		end_round(perf);
}

/* Returns the time up to which it read. */
static u64 read_round(struct perf_source *perf, bool is_flush)
{
	u64 now = buffers_read_round(&perf->buffers,
				     &(struct ring_reader){ on_record, on_gap, perf });

	samplers_enable_missed(&perf->samplers, now, is_flush);
	if (TAKE_AND_SET(perf->overflowed, false) || is_flush || now >= perf->counters_due_ns) {
		samplers_read_counters(&perf->samplers);
		perf->counters_due_ns = MAX(perf->counters_due_ns, now + COUNTERS_INTERVAL_NS);
	}
	unseen_pass_losses(&perf->unseen);
	return now;
}

/* As read_round(). */
static u64 settle_unseen_time(struct perf_source *perf, bool everything)
{
	u64 now;

	unseen_read_clocks(&perf->unseen);
	now = read_round(perf, false);
	unseen_settle(&perf->unseen, everything);
	return now;
}

/* As read_round(). */
static u64 move_to_whole_cpus(struct perf_source *perf)
{
	struct error error;
	u64 now;

	samplers_read_counters(&perf->samplers);
	now = settle_unseen_time(perf, true);
	if (samplers_reopen(&perf->samplers, NULL, &error)) {
		log_line("cannot sample brief or hidden tasks: %s", error.text);
		return now;
	}
	log_verbose(LOG_MISC, "sampling whole CPUs from now on");
	perf->missed_forks |= unseen_stop(&perf->unseen);
	return now;
}

static int drain(struct source *source, bool everything, struct error *error UNUSED)
{
	struct perf_source *perf = (struct perf_source *)source;
	u64 now;

	if (hotplug_follow(&perf->hotplug, &perf->samplers, &perf->family))
		lose_track(perf);
	stack_begin_round(&perf->stack);
	now = read_round(perf, everything);
	if (perf->samplers.enabled && family_takes_cpus(&perf->family))
		now = move_to_whole_cpus(perf);
	else if (unseen_is_due(&perf->unseen, everything ? FOREVER : now))
		now = settle_unseen_time(perf, everything);
	release_held(perf, everything ? FOREVER : now - MAX_HOLD_NS);
	stack_end_round(&perf->stack, everything);
	tasks_end_round(&perf->tasks, now);
	if (TAKE_AND_SET(perf->missed_forks, false) && perf->samplers.whole_cpus)
		family_find_children(&perf->family);
	perf->round_ns = now;
	end_round(perf);
	return 0;
}

static int enable(struct source *source, bool on, struct error *error)
{
	struct perf_source *perf = (struct perf_source *)source;
	int ret;

	/* The clocks run only while the events do. */
	if (!on)
		unseen_enable(&perf->unseen, false);
	ret = samplers_enable(&perf->samplers, on, error);
	if (on && !ret)
		unseen_enable(&perf->unseen, true);
	return ret;
}

void perf_source_note_usage(struct source *source, const struct perf_usage *usage)
{
	struct perf_source *perf = (struct perf_source *)source;

	unseen_note_usage(&perf->unseen, usage);
	end_round(perf);
}

const struct perf_coverage *perf_source_coverage(const struct source *source)
{
	return &((const struct perf_source *)source)->unseen.coverage;
}

static bool is_enabled(struct source *source)
{
	return ((struct perf_source *)source)->samplers.enabled;
}

static void close_source(struct source *source)
{
	struct perf_source *perf = (struct perf_source *)source;

	unseen_close(&perf->unseen);
	samplers_close(&perf->samplers);
	buffers_close(&perf->buffers);
	vec_for_each(held, &perf->held)
		free(held->copy);
	vec_free(&perf->held);
	tasks_free(&perf->tasks);
	moves_free(&perf->moves);
	stack_free(&perf->stack);
	ibs_destroy(perf->ibs);
	free(perf);
}

static void name_nameless_tasks(struct perf_source *perf)
{
	struct stat namespace;
	/* Tasks outside our pid namespace share pid 0 with the idle task. */
	bool nested =
		!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE;

	perf->reaped = (struct task){ .executable = "", .comm = "[exited]" };
	perf->idle = (struct task){ .executable = "" };
	snprintf(perf->idle.comm, COMM_SIZE, "%s", nested ? "[outside]" : "swapper");
}

/* Only a sample whose one address is all that it has can wait for the kernel's symbols. */
static bool can_wait_for_kernel(const struct samplers *samplers)
{
	const struct perf_request *request = &samplers->request;

	for (size_t i = 0; i < samplers->probes.count; i++)
		if (probe_is_ibs(&samplers->probes.items[i]))
			return false;
	return request->at_exec && !request->depth && !request->branches;
}

static int learn_kernel(struct perf_source *perf, struct error *error)
{
	const struct perf_request *request = &perf->samplers.request;
	struct host *host = perf->host;
	bool wanted = false;
	int ret;

	for (size_t i = 0; i < request->nr_events; i++)
		wanted = wanted || request->events[i].kernel;
	perf->stack.modules.host = host;
	if (wanted && can_wait_for_kernel(&perf->samplers) && host_lacks_kernel_symbols(host)) {
		modules_defer(&perf->stack.modules, host);
		perf->stack.kernel_wait.modules = &perf->stack.modules;
		return 0;
	}
	ret = wanted ? modules_init(&perf->stack.modules, host) : 0;
	return ret ? error_errno(error, ret, "cannot read the kernel's symbols") : 0;
}

static int learn_tasks(struct perf_source *perf, struct error *error)
{
	CLEANUP(ids_free) struct ids pids = { 0 };
	const struct perf_request *request = &perf->samplers.request;
	int ret = request->nr_pids ? 0 : proc_list_processes(&pids);

	if (ret)
		return error_errno(error, ret, "cannot list the processes in /proc");
	for (size_t i = 0; i < request->nr_pids; i++)
		tasks_adopt(&perf->tasks, request->pids[i]);
	vec_for_each(pid, &pids.all)
		tasks_adopt(&perf->tasks, *pid);
	return 0;
}

static void describe_recording(struct pipeline *pipeline, const struct perf_request *request)
{
	char depth[16];

	snprintf(depth, sizeof(depth), "%u", request->depth);
	pipeline_set_property(pipeline, "callgraph", depth);
	for (size_t i = 0; i < request->nr_events; i++)
		if (request->events[i].unit != EVENT_TIMER)
			pipeline_set_property(pipeline, "cpu_type", event_cpu_type());
}

static int prepare_payloads(struct perf_source *perf, struct error *error)
{
	const struct perf_request *request = &perf->samplers.request;
	const struct probes *probes = &perf->samplers.probes;
	const struct ibs_cpu cpu = ibs_host_cpu();
	int ret = ibs_create(&perf->ibs, perf->pipeline, request->events, request->nr_events, &cpu,
			     error);

	if (!ret && request->branches)
		ibs_store_targets(perf->ibs);
	perf->counters_due_ns = FOREVER;
	for (const struct probe *probe = probes->items; probe < probes->items + probes->count;
	     probe++) {
		if (probe->fields & PERF_SAMPLE_BRANCH_STACK)
			branches_init(&perf->branches, perf->pipeline, &probe->event);
		if (!probe_is_software(probe))
			perf->counters_due_ns = 0;
	}
	return ret;
}

/* Tasks come last: whatever changes after /proc was read must have a record. */
static int open_events(struct perf_source *perf, struct error *error)
{
	int ret = buffers_open(&perf->buffers, perf->samplers.fields, error);

	ret = ret ?: prepare_payloads(perf, error);
	ret = ret ?: learn_kernel(perf, error);
	ret = ret ?: unseen_open(&perf->unseen, &perf->samplers, &perf->tasks, error);
	ret = ret ?: samplers_open(&perf->samplers, error);
	return ret ?: learn_tasks(perf, error);
}

int perf_source_open(struct source **source, const struct services *services,
		     struct perf_request *request, struct error *error)
{
	static const struct source_ops ops = { enable, is_enabled, drain, close_source,
					       .resume = resume };
	struct perf_source *perf = calloc(1, sizeof(*perf));
	struct samplers *samplers;
	int ret;

	if (!perf)
		return error_set(error, ENOMEM, "out of memory");
	samplers = &perf->samplers;
	ret = access_negotiate(request, &samplers->fields, &samplers->probes, error);
	if (ret) {
		probes_free(&samplers->probes);
		free(perf);
		return ret;
	}
	samplers->request = *request;
	samplers->buffers = &perf->buffers;
	samplers->pipeline = perf->pipeline = services->pipeline;
	perf->host = services->host;
	perf->jit = services->jit;
	stack_init(&perf->stack, services, request->depth, request->kernel_frames);
	tasks_init(&perf->tasks);
	family_init(&perf->family, &samplers->request, &perf->tasks);
	hotplug_init(&perf->hotplug);
	name_nameless_tasks(perf);
	if (!request->own_threads)
		access_raise_descriptor_limit();

	ret = open_events(perf, error);
	if (ret) {
		close_source(&perf->source);
		return ret;
	}
	describe_recording(perf->pipeline, request);
	perf->source = (struct source){ .ops = &ops, .name = "perf", .fd = perf->buffers.epoll };
	*source = &perf->source;
	return 0;
}
