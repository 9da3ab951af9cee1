// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a sample's IBS registers, and turns the addresses of its branches into cookies. */
#include "kernel/sample/ibs_lbr.h"

#include "kernel/sample/cookie.h"
#include "kernel/stats.h"

#define IBS_HAS_TARGET BIT(5)
#define IBS_BRANCH_RETIRED BIT_ULL(37)

struct branches {
	struct op_channel *channel;
	u64 modes;
	bool locked;	       /* so that user addresses can be resolved */
	struct op_place place; /* of the last user address; most branches stay within it */
	struct op_branch *next;
};

static bool resolve(struct branches *branches, unsigned long address, struct op_branch_end *end)
{
	struct op_place *place = &branches->place;

	if (op_is_kernel_address(address)) {
		*end = (struct op_branch_end){ OP_NO_COOKIE, address };
		return true;
	}
	if (!branches->locked)
		return false;
	if ((address < place->start || address >= place->end) &&
	    op_cookie_for_address(branches->channel, address, place)) {
		place->end = 0;
		return false;
	}
	*end = (struct op_branch_end){ place->cookie, address + place->bias };
	return true;
}

static bool is_wanted(const struct branches *branches, unsigned long address)
{
	return branches->modes & (op_is_kernel_address(address) ? OP_MODE_KERNEL : OP_MODE_USER);
}

static void add(struct branches *branches, unsigned long from, unsigned long to, u64 flags)
{
	struct op_branch *branch = branches->next;

	if (!is_wanted(branches, from) || !is_wanted(branches, to))
		return;
	branch->flags = flags;
	if (resolve(branches, from, &branch->from) && resolve(branches, to, &branch->to))
		branches->next++;
	else
		op_count(OP_STAT_BRANCHES_LOST, 1);
}

static bool has_ibs_target(const struct op_origin *origin)
{
	return origin->sampler == OP_IBS_OP && origin->nr_registers > OP_IBS_OP_TARGET &&
	       (origin->ibs.head.capabilities & IBS_HAS_TARGET) &&
	       (origin->ibs.registers[OP_IBS_OP_DATA] & IBS_BRANCH_RETIRED);
}

static u64 *put_branches(u64 *out, struct op_channel *channel, const struct op_origin *origin,
			 const struct op_hit *hit, bool locked)
{
	struct op_branch *first = (struct op_branch *)(out + OP_MULTI_HEAD_WORDS);
	struct branches branches = {
		.channel = channel,
		.modes = op_session.samplers[origin->sampler].event.modes,
		.locked = locked,
		.next = first,
	};

	if (has_ibs_target(origin))
		add(&branches, origin->pc, origin->ibs.registers[OP_IBS_OP_TARGET], 0);
	else if (hit)
		for (unsigned int i = 0; i < hit->nr_branches; i++)
			add(&branches, hit->branches[i].from, hit->branches[i].to,
			    hit->branches[i].mispredicted ? OP_BRANCH_MISPREDICTED : 0);
	if (branches.next == first)
		return out;
	op_put_code_with(out, OP_CODE_MULTI,
			 OP_MULTI(OP_SUB_BRANCHES, (u64 *)branches.next - (u64 *)first));
	return (u64 *)branches.next;
}

unsigned int op_details(struct op_channel *channel, const struct op_origin *origin,
			const struct op_hit *hit, bool locked)
{
	u64 *start = channel->details + 1;
	u64 *out = start;

	if (origin->nr_registers)
		out = op_put_multi(
			out, origin->sampler == OP_IBS_OP ? OP_SUB_IBS_OP : OP_SUB_IBS_FETCH,
			&origin->ibs, sizeof(struct op_ibs) + origin->nr_registers * sizeof(u64),
			NULL);
	out = put_branches(out, channel, origin, hit, locked);
	channel->details[0] = out - start;
	return out == start ? 0 : out - channel->details;
}
