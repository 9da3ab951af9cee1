// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the state of each ARM instruction, and runs and undoes trials. */
#include "unwindgen/arm/flow.h"

#include <endian.h>

#define MAX_STATES (1 << 20)
#define STEPS_PER_CELL 16 /* compiled code takes about 1 */

#define push(flow, list, ...) \
	(!((flow)->error = (flow)->error ?: vec_push(&(flow)->list, __VA_ARGS__)))

int arm_flow_init(struct arm_flow *flow, u32 start, struct cursor code)
{
	*flow = (struct arm_flow){ .start = start, .nr_cells = code.size / 2, .code = code };
	flow->steps_left = (s64)flow->nr_cells * STEPS_PER_CELL;
	flow->cells = calloc(flow->nr_cells + 1, sizeof(*flow->cells));
	return flow->cells ? 0 : -ENOMEM;
}

void arm_flow_free(struct arm_flow *flow)
{
	free(flow->cells);
	vec_free(&flow->states);
	vec_free(&flow->entries);
	vec_free(&flow->changes);
	vec_free(&flow->branches);
	vec_free(&flow->supposed);
	vec_free(&flow->trials);
	map_clear(&flow->state_indexes, NULL);
}

u32 arm_code_word(const struct arm_flow *flow, u32 address)
{
	u32 at = (address & ~ARM_THUMB) - flow->start, word = 0;

	if (at < flow->code.size)
		memcpy(&word, flow->code.data + at, MIN(sizeof(word), flow->code.size - at));
	return le32toh(word);
}

void arm_decode_at(const struct arm_flow *flow, u32 address, struct arm_insn *insn)
{
	if (address & ARM_THUMB)
		arm_decode_thumb(insn, address - ARM_THUMB, arm_code_word(flow, address));
	else
		arm_decode_arm(insn, address, arm_code_word(flow, address));
	if (address % 4 == 2)
		insn->op = ARM_INVALID;
}

/* Equal states get the same number. 0 if there is no room. */
static u32 number_of(struct arm_flow *flow, const struct arm_state *state)
{
	struct map_entry *entry;

	if (flow->states.count == MAX_STATES)
		return 0;
	entry = map_intern(&flow->state_indexes, state, sizeof(*state));
	if (!entry)
		flow->error = -ENOMEM;
	else if (!entry->value && push(flow, states, entry->key))
		entry->value = (void *)flow->states.count;
	return entry ? (uintptr_t)entry->value : 0;
}

/* Most instructions leave the state alone, and comparing is cheaper than hashing. */
static u32 recent_number_of(struct arm_flow *flow, const struct arm_state *state)
{
	if (!flow->recent || memcmp(arm_state_of(flow, flow->recent), state, sizeof(*state)))
		flow->recent = number_of(flow, state);
	return flow->recent;
}

void arm_flow_mark(struct arm_flow *flow, struct arm_cell *cell, u32 marks)
{
	if (push(flow, changes, (struct arm_change){ cell - flow->cells, *cell }))
		cell->marks |= marks;
}

bool arm_flow_arrive(struct arm_flow *flow, u32 address, u8 size, struct arm_state *state,
		     bool *changed)
{
	struct arm_cell *cell = arm_cell_at(flow, address);
	u32 marks = address & ARM_THUMB ? ARM_MARK_THUMB : 0;
	u32 number;

	if (!cell || flow->steps_left-- <= 0)
		return false;
	if (cell->state) {
		const struct arm_state *old = arm_state_of(flow, cell->state);

		if ((cell->marks ^ marks) & ARM_MARK_THUMB || old->root != state->root)
			return false;
		arm_state_meet(state, old);
		flow->evidence |= ARM_JOINS | (cell->marks & ARM_MARK_SETTLED ? ARM_RETURNS : 0);
	} else if (!arm_cell_is_free(cell)) {
		return false;
	} else if (size == 4) {
		if (!arm_cell_is_free(arm_cell_at(flow, address + 2)))
			return false;
		arm_flow_mark(flow, cell + 1, ARM_MARK_TAIL);
	}
	number = recent_number_of(flow, state);
	*changed = number != cell->state;
	if (number && *changed) {
		arm_flow_mark(flow, cell, marks);
		cell->state = number;
	}
	return number;
}

static bool is_entry(const struct arm_flow *flow, u32 address)
{
	u32 index = (address - flow->start) / 2;

	return index < flow->nr_cells && flow->cells[index].marks & ARM_MARK_ENTRY;
}

bool arm_flow_branch(struct arm_flow *flow, u32 target, const struct arm_state *state)
{
	struct arm_edge edge = { target, recent_number_of(flow, state) };

	if (is_entry(flow, target) && arm_state_can_tail_call(state)) {
		flow->evidence |= ARM_RETURNS;
		return true;
	}
	return edge.state && push(flow, branches, edge);
}

void arm_flow_call(struct arm_flow *flow, u32 callee)
{
	flow->evidence |= ARM_CALLS;
	if (callee && arm_cell_at(flow, callee) && !is_entry(flow, callee))
		flow->error = flow->error ?: vec_push(&flow->entries, callee);
}

bool arm_flow_suppose(struct arm_flow *flow, u32 target, const struct arm_state *state)
{
	struct arm_edge edge = { target, recent_number_of(flow, state) };

	return edge.state && push(flow, supposed, edge);
}

static void add_trial(struct arm_flow *flow, struct arm_edge edge)
{
	size_t at = flow->trials.count;

	if (!push(flow, trials, edge))
		return;
	for (; at && flow->trials.items[(at - 1) / 2].address > edge.address; at = (at - 1) / 2)
		flow->trials.items[at] = flow->trials.items[(at - 1) / 2];
	flow->trials.items[at] = edge;
}

/* Literals follow their loads, so in this order they are known before a call seems to return there.
 */
static struct arm_edge take_lowest_trial(struct arm_flow *flow)
{
	struct arm_edge *heap = flow->trials.items, lowest = heap[0];
	size_t count = --flow->trials.count, at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && heap[child + 1].address < heap[child].address;
		if (heap[child].address >= heap[count].address)
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return lowest;
}

static void undo(struct arm_flow *flow, size_t nr_changes, size_t nr_entries)
{
	while (flow->changes.count > nr_changes) {
		const struct arm_change *change = &flow->changes.items[--flow->changes.count];

		flow->cells[change->index] = change->old;
	}
	flow->entries.count = nr_entries;
}

/* Follows every branch that is sure to be real, and returns the evidence. */
static u32 run_trial(struct arm_flow *flow, struct arm_edge edge, bool supposed)
{
	size_t nr_changes = flow->changes.count, nr_entries = flow->entries.count;
	bool sound;

	flow->evidence = ARM_TAKEN_ON_TRUST;
	flow->branches.count = flow->supposed.count = 0;
	sound = arm_walk(flow, edge);
	while (sound && flow->branches.count)
		sound = arm_walk(flow, flow->branches.items[--flow->branches.count]);
	/* Such code could as well be the next function, making a tail call. */
	if (supposed && flow->evidence == (ARM_TAKEN_ON_TRUST | ARM_DISPATCHES))
		sound = false;
	if (!sound) {
		undo(flow, nr_changes, nr_entries);
		return flow->evidence & ARM_UNBALANCED;
	}
	vec_for_each(next, &flow->supposed)
		add_trial(flow, *next);
	return flow->evidence;
}

bool arm_flow_attempt(struct arm_flow *flow, u32 address, const struct arm_state *state, u32 wanted)
{
	struct arm_edge edge = { address, recent_number_of(flow, state) };
	size_t nr_entries = flow->entries.count;
	u32 evidence;

	flow->changes.count = 0;
	evidence = edge.state ? run_trial(flow, edge, false) : 0;
	while (flow->trials.count) {
		edge = take_lowest_trial(flow);
		if (!is_entry(flow, edge.address))
			evidence |= run_trial(flow, edge, true);
	}
	if (evidence & ARM_UNBALANCED && !(evidence & ARM_RETURNS))
		evidence = 0;
	/* Work that was cut short may have left states that hold for only some paths. */
	if (!(evidence & wanted) || flow->steps_left < 0 || flow->states.count == MAX_STATES) {
		undo(flow, 0, nr_entries);
		return false;
	}
	vec_for_each(change, &flow->changes)
		flow->cells[change->index].marks |= ARM_MARK_SETTLED;
	for (size_t i = nr_entries; i < flow->entries.count; i++)
		flow->cells[(flow->entries.items[i] - flow->start) / 2].marks |= ARM_MARK_ENTRY;
	return true;
}
