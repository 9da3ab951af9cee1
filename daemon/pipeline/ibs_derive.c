// SPDX-License-Identifier: GPL-2.0-or-later
/* From the chosen IBS events to the counters that a sample can add to. */
#include "daemon/pipeline/ibs_derive.h"

#include "daemon/pipeline/branches.h"

/* The original's bit of an op's unit mask that asks for branch targets. */
#define MASK_BRANCH_TARGETS 0x4

struct derived {
	const struct ibs_event *event;
	struct counter counter;
};

struct unit {
	struct event first; /* whose count, unit mask and modes hold for all */
	struct derived chosen[NR_IBS_EVENTS];
	size_t count;
};

struct ibs {
	struct pipeline *pipeline;
	struct ibs_cpu cpu;
	struct unit fetch, op;
	/* The conditions on a branch; NULL if targets are not stored. */
	const struct ibs_event *taken, *mispredicted;
	struct branches branches;
};

static bool is_chosen(const struct unit *unit, const struct ibs_event *event)
{
	for (size_t i = 0; i < unit->count; i++)
		if (unit->chosen[i].event == event)
			return true;
	return false;
}

static void choose_one(struct unit *unit, const struct ibs_event *event)
{
	struct derived *derived = &unit->chosen[unit->count];

	if (is_chosen(unit, event))
		return;
	unit->count++;
	derived->event = event;
	derived->counter = counter_of(&unit->first);
	derived->counter.db.name = event->name;
	derived->counter.db.role = event->per ? DB_SUMMED : DB_DERIVED;
}

static bool are_alike(const struct event *a, const struct event *b)
{
	return a->count == b->count && a->unit_mask == b->unit_mask && a->kernel == b->kernel &&
	       a->user == b->user;
}

static int choose(struct ibs *ibs, const struct event *event, struct error *error)
{
	struct unit *unit = event->unit == EVENT_IBS_FETCH ? &ibs->fetch : &ibs->op;
	const struct ibs_event *named = ibs_event_numbered(event->number);
	int ret;

	if (!unit->count)
		unit->first = *event;
	if (!are_alike(&unit->first, event))
		return error_set(
			error, EINVAL,
			"%s and %s come from the same samples; give them the same count, unit mask and modes",
			unit->first.name, event->name);
	if (event->number == EVENT_IBS_ALL) {
		for (const struct ibs_event *any = ibs_events; any < ibs_events + NR_IBS_EVENTS;
		     any++)
			if (ibs_event_unit(any) == event->unit &&
			    !ibs_event_check(any, &ibs->cpu, NULL))
				choose_one(unit, any);
		return 0;
	}
	if (!named || ibs_event_unit(named) != event->unit)
		return error_set(error, ENOENT,
				 "%s has the number %#x, which is no event of its unit",
				 event->name, event->number);
	ret = ibs_event_check(named, &ibs->cpu, error);
	if (ret)
		return ret;
	choose_one(unit, named);
	/* A sum says little without its mean. */
	if (named->per)
		choose_one(unit, ibs_event_numbered(named->per));
	return 0;
}

void ibs_store_targets(struct ibs *ibs)
{
	ibs->taken = ibs_event_numbered(IBS_OP_TAKEN_BRANCH);
	ibs->mispredicted = ibs_event_numbered(IBS_OP_MISPREDICTED_BRANCH_TAKEN);
	branches_init(&ibs->branches, ibs->pipeline, &ibs->op.first);
	ibs->branches.taken.db.name = ibs->taken->name;
	ibs->branches.mispredicted.db.name = ibs->mispredicted->name;
}

int ibs_create(struct ibs **result, struct pipeline *pipeline, const struct event *events,
	       size_t nr_events, const struct ibs_cpu *cpu, struct error *error)
{
	AUTO_FREE struct ibs *ibs = calloc(1, sizeof(*ibs));
	int ret = 0;

	if (!ibs)
		return error_set(error, ENOMEM, "out of memory");
	ibs->pipeline = pipeline;
	ibs->cpu = *cpu;
	for (size_t i = 0; i < nr_events && !ret; i++)
		if (events[i].unit == EVENT_IBS_FETCH || events[i].unit == EVENT_IBS_OP)
			ret = choose(ibs, &events[i], error);
	if (ret)
		return ret;
	if (is_chosen(&ibs->op, ibs_event_numbered(IBS_OP_TAKEN_BRANCH)) ||
	    ibs->op.first.unit_mask & MASK_BRANCH_TARGETS)
		ibs_store_targets(ibs);
	*result = TAKE_PTR(ibs);
	return 0;
}

void ibs_destroy(struct ibs *ibs)
{
	free(ibs);
}

/* The hardware has no filter by mode. */
static bool is_in_mode(const struct unit *unit, const struct frame *frame)
{
	return image_is_kernel(frame->image) ? unit->first.kernel : unit->first.user;
}

static void add(struct ibs *ibs, struct unit *unit, const struct sample *sample,
		const struct ibs_facts *facts)
{
	size_t candidates = is_in_mode(unit, sample->frames) ? unit->count : 0, count = 0;
	struct amount amounts[NR_IBS_EVENTS];

	for (size_t i = 0; i < candidates; i++) {
		u64 weight = ibs_amount(unit->chosen[i].event, facts);

		if (weight)
			amounts[count++] = (struct amount){ &unit->chosen[i].counter, weight };
	}
	pipeline_add_derived(ibs->pipeline, sample, amounts, count);
}

void ibs_add_fetch(struct ibs *ibs, const struct sample *sample, u64 control, u64 address)
{
	struct ibs_facts facts;

	if (ibs_read_fetch(&facts, &ibs->cpu, control, address))
		add(ibs, &ibs->fetch, sample, &facts);
	else
		pipeline_lose(ibs->pipeline, LOSS_INVALID_PC, 1);
}

bool ibs_wants_target(const struct ibs *ibs, const struct ibs_op_registers *registers)
{
	struct ibs_facts facts;

	return ibs->taken && ibs_read_op(&facts, &ibs->cpu, registers) &&
	       ibs_amount(ibs->taken, &facts);
}

void ibs_add_op(struct ibs *ibs, const struct sample *sample,
		const struct ibs_op_registers *registers, const struct frame *target)
{
	struct ibs_facts facts;

	if (!ibs_read_op(&facts, &ibs->cpu, registers)) {
		pipeline_lose(ibs->pipeline, LOSS_INVALID_PC, 1);
		return;
	}
	add(ibs, &ibs->op, sample, &facts);
	if (target && ibs->taken && ibs_amount(ibs->taken, &facts) &&
	    is_in_mode(&ibs->op, sample->frames) && is_in_mode(&ibs->op, target))
		branches_add(&ibs->branches, sample,
			     &(struct branch){ sample->frames[0], *target,
					       ibs_amount(ibs->mispredicted, &facts) });
}
