// SPDX-License-Identifier: GPL-2.0-or-later
/* What the stream's counter numbers stand for, and so under which events a sample is stored. */
#include "daemon/messages.h"
#include "daemon/module/decoder_state.h"

#include <linux/perf_event.h>

static bool is_ibs(const struct event *event)
{
	return event->unit == EVENT_IBS_FETCH || event->unit == EVENT_IBS_OP;
}

static void set_event(struct decoder *decoder, struct sampler *sampler, const struct event *event)
{
	ibs_destroy(sampler->ibs);
	*sampler = (struct sampler){ .event = *event };
	sampler->counter = counter_of(&sampler->event);
	branches_init(&sampler->branches, decoder->pipeline, &sampler->event);
}

/* The first that was given for an IBS unit, or for a counter number; or NULL. */
static const struct event *find_given(const struct decoder *decoder, enum event_unit unit,
				      u64 counter)
{
	vec_for_each(given, &decoder->given->events)
		if (given->event.unit == unit &&
		    (is_ibs(&given->event) || given->counter == counter))
			return &given->event;
	return NULL;
}

void decoder_assume_events(struct decoder *decoder)
{
	static const struct event timer = { .name = "TIMER", .kernel = true, .user = true };
	static const struct event fetch = {
		.name = "ibs_fetch", .kernel = true, .user = true, .unit = EVENT_IBS_FETCH
	};
	static const struct event op = {
		.name = "ibs_op", .kernel = true, .user = true, .unit = EVENT_IBS_OP
	};

	set_event(decoder, &decoder->samplers[0], &timer);
	for (u64 counter = 0; counter < MAX_COUNTERS; counter++) {
		const struct event *given = find_given(decoder, EVENT_COUNTER, counter);

		if (given)
			set_event(decoder, &decoder->samplers[counter], given);
	}
	set_event(decoder, &decoder->legacy_fetch,
		  find_given(decoder, EVENT_IBS_FETCH, 0) ?: &fetch);
	set_event(decoder, &decoder->legacy_op, find_given(decoder, EVENT_IBS_OP, 0) ?: &op);
}

void decoder_free_events(struct decoder *decoder)
{
	for (size_t i = 0; i < MAX_COUNTERS; i++)
		ibs_destroy(decoder->samplers[i].ibs);
	ibs_destroy(decoder->legacy_fetch.ibs);
	ibs_destroy(decoder->legacy_op.ibs);
}

static void name_by_encoding(struct event *event, const struct op_encoding *code)
{
	if (code->type == PERF_TYPE_RAW && !code->config1 && !code->config2)
		snprintf(event->name, sizeof(event->name), "r%llx",
			 (unsigned long long)code->config);
	else if (code->type == PERF_TYPE_RAW)
		snprintf(event->name, sizeof(event->name),
			 "cpu/config=%#llx,config1=%#llx,config2=%#llx/",
			 (unsigned long long)code->config, (unsigned long long)code->config1,
			 (unsigned long long)code->config2);
	else
		snprintf(event->name, sizeof(event->name),
			 "type%u/config=%#llx,config1=%#llx,config2=%#llx/", (u32)code->type,
			 (unsigned long long)code->config, (unsigned long long)code->config1,
			 (unsigned long long)code->config2);
}

/* A label is "NAME [UNITMASK [NUMBER...]]"; the numbers choose derived events. */
static void name_event(const struct decoder *decoder, struct event *event,
		       const struct description *description)
{
	const struct event *given = find_given(decoder, event->unit, description->event.counter);
	const char *label = description->label;
	int length = strcspn(label, " ");

	if (length) {
		snprintf(event->name, sizeof(event->name), "%.*s", length, label);
		event->unit_mask = strtoul(label + length, NULL, 0);
	} else if (given) {
		memcpy(event->name, given->name, sizeof(event->name));
		event->unit_mask = given->unit_mask;
	} else if (is_ibs(event)) {
		snprintf(event->name, sizeof(event->name), "ibs_%s",
			 event->unit == EVENT_IBS_OP ? "op" : "fetch");
	} else {
		name_by_encoding(event, &description->encoding);
	}
}

void decoder_describe(struct decoder *decoder, const struct description *description)
{
	static const enum event_unit units[] = {
		[OP_EVENT_TIMER] = EVENT_TIMER,
		[OP_EVENT_COUNTER] = EVENT_COUNTER,
		[OP_EVENT_IBS_FETCH] = EVENT_IBS_FETCH,
		[OP_EVENT_IBS_OP] = EVENT_IBS_OP,
	};
	const struct op_event *told = &description->event;
	struct sampler *sampler = &decoder->samplers[told->counter];
	bool known = told->kind && told->kind < ARRAY_SIZE(units);
	struct event event;

	if (!memcmp(&sampler->description, description, sizeof(*description)))
		return;
	event = (struct event){
		.name = "TIMER",
		.count = told->period,
		.kernel = told->modes & OP_MODE_KERNEL,
		.user = told->modes & OP_MODE_USER,
		.unit = known ? units[told->kind] : EVENT_TIMER,
	};
	if (event.unit != EVENT_TIMER)
		name_event(decoder, &event, description);
	set_event(decoder, sampler, &event);
	sampler->description = *description;
	/* The samples of a kind that a later driver has are counted as lost. */
	if (!known)
		sampler->counter.db.name = NULL;
}

/* The derived events that the label names, or else those that were given, or else all. */
static size_t choose_derived(const struct decoder *decoder, const struct sampler *sampler,
			     u32 *numbers, size_t room)
{
	const char *label = sampler->description.label;
	char *at = strchr(label, ' ');
	size_t count = 0;

	/* Past the unit mask. */
	at = at ? strchr(at + strspn(at, " "), ' ') : NULL;
	while (at && count < room && (numbers[count] = strtoul(at, &at, 0)))
		count++;
	vec_for_each(given, &decoder->given->events)
		if (!*label && count < room && given->event.unit == sampler->event.unit)
			numbers[count++] = given->event.number;
	if (!count)
		numbers[count++] = EVENT_IBS_ALL;
	return count;
}

static void prepare_ibs(struct decoder *decoder, struct sampler *sampler)
{
	u32 numbers[NR_IBS_EVENTS];
	size_t count = choose_derived(decoder, sampler, numbers, ARRAY_SIZE(numbers));
	AUTO_FREE struct event *events = calloc(count, sizeof(*events));
	struct error error;

	ibs_destroy(TAKE_PTR(sampler->ibs));
	sampler->ibs_cpu = decoder->ibs.cpu;
	sampler->ibs_tried = events;
	if (!events)
		return;
	for (size_t i = 0; i < count; i++) {
		events[i] = sampler->event;
		events[i].number = numbers[i];
	}
	if (ibs_create(&sampler->ibs, decoder->pipeline, events, count, &sampler->ibs_cpu, &error))
		log_line("IBS samples are counted as lost: %s", error.text);
	else if (sampler->description.event.modes & OP_MODE_BRANCHES)
		ibs_store_targets(sampler->ibs);
}

static bool store_ibs(struct decoder *decoder, struct sampler *sampler, const struct sample *sample)
{
	const u64 *registers = decoder->ibs.registers;

	if (decoder->ibs.unit != sampler->event.unit)
		return false;
	if (!sampler->ibs_tried ||
	    memcmp(&sampler->ibs_cpu, &decoder->ibs.cpu, sizeof(struct ibs_cpu)) != 0)
		prepare_ibs(decoder, sampler);
	if (!sampler->ibs)
		return false;
	if (sampler->event.unit == EVENT_IBS_FETCH)
		ibs_add_fetch(sampler->ibs, sample, registers[IBS_CONTROL], registers[IBS_ADDRESS]);
	else
		ibs_add_op(sampler->ibs, sample,
			   &(struct ibs_op_registers){ registers[IBS_DATA], registers[IBS_DATA2],
						       registers[IBS_DATA3] },
			   decoder->nr_branches ? &decoder->branches[0].to : NULL);
	return true;
}

bool decoder_is_plain(const struct decoder *decoder, const struct sampler *sampler)
{
	return sampler->counter.db.name && !is_ibs(&sampler->event) && !decoder->nr_branches &&
	       decoder->ibs.unit == EVENT_TIMER && !decoder->short_of_memory;
}

void decoder_store(struct decoder *decoder, struct sampler *sampler, const struct sample *sample)
{
	if (sampler->counter.db.name && !is_ibs(&sampler->event)) {
		pipeline_add(decoder->pipeline, sample);
		for (u32 i = 0; i < decoder->nr_branches; i++)
			branches_add(&sampler->branches, sample, &decoder->branches[i]);
	} else if (!sampler->counter.db.name || !store_ibs(decoder, sampler, sample)) {
		pipeline_lose(decoder->pipeline, LOSS_OTHER, 1);
	}
}
