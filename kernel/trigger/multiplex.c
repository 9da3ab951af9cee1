// SPDX-License-Identifier: GPL-2.0-or-later
/* The sums behind coverage.h. */
#include "kernel/trigger/multiplex.h"

#include <linux/string.h>

static struct account {
	struct op_description description; /* a copy, since the reader may come after a restart */
	struct op_coverage total, unread;
} accounts[OP_NR_PMU_SAMPLERS];

static DEFINE_MUTEX(lock);

void op_coverage_begin(unsigned int sampler)
{
	const struct op_description *description = &op_session.samplers[sampler];
	struct account *account = &accounts[sampler];

	mutex_lock(&lock);
	account->total = (struct op_coverage){ 0 };
	if (op_session_uses(sampler) &&
	    memcmp(&account->description, description, sizeof(*description)))
		*account = (struct account){ .description = *description };
	mutex_unlock(&lock);
}

static void add(struct op_coverage *sum, u64 enabled_ns, u64 running_ns, u64 throttles)
{
	sum->enabled_ns += enabled_ns;
	sum->running_ns += running_ns;
	sum->throttles += throttles;
}

void op_coverage_add(unsigned int sampler, u64 enabled_ns, u64 running_ns, u64 throttles)
{
	mutex_lock(&lock);
	add(&accounts[sampler].total, enabled_ns, running_ns, throttles);
	add(&accounts[sampler].unread, enabled_ns, running_ns, throttles);
	mutex_unlock(&lock);
}

struct op_coverage op_coverage_total(unsigned int sampler)
{
	struct op_coverage total;

	mutex_lock(&lock);
	total = accounts[sampler].total;
	mutex_unlock(&lock);
	return total;
}

bool op_coverage_take(struct op_description *description, struct op_coverage *coverage)
{
	struct account *account = accounts, *end = accounts + ARRAY_SIZE(accounts);

	mutex_lock(&lock);
	while (account < end && !account->unread.enabled_ns && !account->unread.throttles)
		account++;
	if (account < end) {
		*description = account->description;
		*coverage = account->unread;
		coverage->counter = description->event.counter;
		account->unread = (struct op_coverage){ 0 };
	}
	mutex_unlock(&lock);
	return account < end;
}

void op_coverage_forget(void)
{
	mutex_lock(&lock);
	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++)
		accounts[i].unread = (struct op_coverage){ 0 };
	mutex_unlock(&lock);
}
