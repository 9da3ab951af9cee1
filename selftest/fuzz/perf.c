// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of perf rings, through tasks, mappings, stacks and IBS into a store. */
#include "daemon/perf/clocks.h"
#include "daemon/perf/payload.h"
#include "daemon/perf/ring.h"
#include "daemon/stack/stack.h"
#include "selftest/fuzz/fuzz.h"
#include "selftest/fuzz/recording.h"

#define RING_SIZE 8192
#define NR_RINGS 2
#define DEPTH 16

/* Beyond any real pid, so that nothing in /proc is read. */
#define FIRST_PID 5000000
#define NR_PIDS 8

/* By the id of a sample's event. */
static const struct probe_kind {
	u64 fields;
	enum event_unit unit;
} kinds[] = {
	{ RECORD_FIELDS, EVENT_COUNTER },
	{ RECORD_FIELDS | RECORD_OPTIONAL_FIELDS | RECORD_USER_FIELDS, EVENT_COUNTER },
	{ RECORD_FIELDS | PERF_SAMPLE_BRANCH_STACK, EVENT_COUNTER },
	{ RECORD_FIELDS | PERF_SAMPLE_RAW, EVENT_IBS_FETCH },
	{ RECORD_FIELDS | PERF_SAMPLE_RAW, EVENT_IBS_OP },
};

static const struct event events[] = {
	{ .name = "CYCLES", .kernel = true, .user = true, .unit = EVENT_COUNTER },
	{ .name = "ibs_fetch", .kernel = true, .user = true, .unit = EVENT_IBS_FETCH },
	{ .name = "ibs_op", .kernel = true, .user = true, .unit = EVENT_IBS_OP },
};

struct consumer {
	struct locator locator;
	struct recorder recorder;
	struct tasks tasks;
	struct counter counter;
	struct branches branches;
	struct ibs *ibs;
	struct sample sample;
	struct tracked_process *process;
	u64 began_ns;
	bool damaged;
	struct stack stack;
};

static int locate(struct locator *locator, u64 address, struct frame *frame)
{
	struct consumer *consumer = (struct consumer *)locator;

	return stack_locate(&consumer->stack, &consumer->sample, consumer->process, address,
			    is_kernel_address(address), frame);
}

static void on_sample(struct consumer *consumer, const struct perf_record *record, u32 cpu)
{
	enum event_unit unit = kinds[record->id < ARRAY_SIZE(kinds) ? record->id : 0].unit;
	struct thread *thread = tasks_sampled(&consumer->tasks, record);
	struct sample *sample = &consumer->sample;
	int ret;

	require(thread);
	*sample = (struct sample){ .task = &thread->task,
				   .counter = &consumer->counter,
				   .cpu = cpu,
				   .time_ns = record->time_ns,
				   .weight = 1 };
	consumer->process = thread->process;
	ret = stack_resolve(&consumer->stack, sample, thread->process, record);
	if (!ret && unit == EVENT_COUNTER)
		pipeline_add(&consumer->recorder.pipeline, sample);
	else if (!ret)
		payload_add_ibs(consumer->ibs, unit, sample, record, &consumer->locator);
	payload_add_branches(&consumer->branches, sample, record, &consumer->locator);
}

static void confine_ids(u32 *pid, u32 *tid)
{
	*pid = FIRST_PID + *pid % NR_PIDS;
	*tid = FIRST_PID + *tid % NR_PIDS;
}

static void on_record(void *context, const struct ring *ring, const struct perf_record *parsed)
{
	struct consumer *consumer = context;
	struct perf_record record = *parsed;

	confine_ids(&record.pid, &record.tid);
	if (record.type == PERF_RECORD_FORK)
		confine_ids(&record.parent.pid, &record.parent.tid);
	record.time_ns += consumer->began_ns;
	if (record.type == PERF_RECORD_SAMPLE)
		on_sample(consumer, &record, ring->cpu);
	else
		require(tasks_apply(&consumer->tasks, &record));
}

static void on_gap(void *context, const struct ring *ring UNUSED)
{
	struct consumer *consumer = context;

	consumer->damaged = true;
	tasks_lose_track(&consumer->tasks);
}

static void consume(struct consumer *consumer, struct ring *rings)
{
	static const u64 rounds[] = { NSEC_PER_SEC, 3 * NSEC_PER_SEC, UINT64_MAX };
	const struct ring_reader reader = { on_record, on_gap, consumer };
	struct pipeline *pipeline = &consumer->recorder.pipeline;

	for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
		u64 now = consumer->began_ns + rounds[i];

		rings_read_round(rings, NR_RINGS, rounds[i], &reader);
		tasks_end_round(&consumer->tasks, now);
		jobs_collect(&consumer->recorder.jobs);
		stack_resume(&consumer->stack);
		pipeline_end_round(pipeline, now, now);
	}
}

static struct consumer *consumer_create(void)
{
	const struct ibs_cpu zen4 = { 0x19, 0x11, UINT32_MAX };
	struct consumer *consumer = calloc(1, sizeof(*consumer));
	struct pipeline *pipeline;

	require(consumer);
	recording_begin(&consumer->recorder);
	pipeline = &consumer->recorder.pipeline;
	consumer->locator.locate = locate;
	consumer->counter = counter_of(&events[0]);
	consumer->began_ns = perf_now();
	tasks_init(&consumer->tasks);
	stack_init(&consumer->stack, &consumer->recorder.services, DEPTH, DEPTH);
	consumer->stack.modules.host = &consumer->recorder.host;
	branches_init(&consumer->branches, pipeline, &events[0]);
	require(!ibs_create(&consumer->ibs, pipeline, events, ARRAY_SIZE(events), &zen4, NULL));
	return consumer;
}

static bool consumer_end(struct consumer *consumer)
{
	bool valid;

	tasks_free(&consumer->tasks);
	stack_free(&consumer->stack);
	ibs_destroy(consumer->ibs);
	valid = recording_end(&consumer->recorder) && !consumer->damaged;
	free(consumer);
	return valid;
}

/* The middle of @records lies at the ring's end, so that one of them wraps. */
static void ring_fill(struct ring *ring, struct cursor records, const struct map *layouts)
{
	size_t size = MIN(records.size, RING_SIZE / 2) / 8 * 8, before = size / 16 * 8;
	u8 *data = calloc(1, RING_SIZE);

	*ring = (struct ring){ .control = calloc(1, sizeof(*ring->control)),
			       .data = data,
			       .size = RING_SIZE,
			       .fields = kinds[0].fields,
			       .layouts = layouts,
			       .tail = RING_SIZE - before,
			       .at = RING_SIZE - before };
	require(data && ring->control);
	memcpy(data + ring->at, records.data, before);
	memcpy(data, records.data + before, size - before);
	ring->control->data_head = ring->at + size;
}

bool fuzz_perf(const u8 *data, size_t size)
{
	struct consumer *consumer = consumer_create();
	struct cursor input = cursor_over(data, size);
	struct ring rings[NR_RINGS];
	struct map layouts = { 0 };

	for (u64 id = 0; id < ARRAY_SIZE(kinds); id++)
		require(!map_put(&layouts, &id, sizeof(id), (void *)&kinds[id].fields));
	for (size_t i = 0; i < NR_RINGS; i++)
		ring_fill(&rings[i], next_part(&input, "--ring--"), &layouts);
	consume(consumer, rings);
	for (size_t i = 0; i < NR_RINGS; i++) {
		free(rings[i].control);
		free((void *)rings[i].data);
		vec_free(&rings[i].joined);
	}
	map_clear(&layouts, NULL);
	return consumer_end(consumer);
}
