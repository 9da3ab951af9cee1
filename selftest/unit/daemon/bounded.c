// SPDX-License-Identifier: GPL-2.0-or-later
/* A call that blocks holds up neither its caller nor calls that wait for something else. */
#include "selftest/unit/libsym/scratch.h"

#include <semaphore.h>

#include "daemon/bounded.h"
#include "libutil/clock.h"

struct lock_holder {
	sem_t unlocked, released;
};

static void wait_for_lock(void *argument)
{
	sem_wait(&((struct lock_holder *)argument)->unlocked);
}

static void note_release(void *argument)
{
	sem_post(&((struct lock_holder *)argument)->released);
}

static void count(void *argument)
{
	++*(int *)argument;
}

static void ignore(void *argument UNUSED)
{
}

static void a_blocked_call_is_left_behind(void **state UNUSED)
{
	const struct bounded_call blocked = { wait_for_lock, note_release, BOUNDED_PROCESS, 1 };
	const struct bounded_call same = { count, ignore, BOUNDED_PROCESS, 1 };
	const struct bounded_call other = { count, ignore, BOUNDED_PROCESS, 2 };
	static struct lock_holder holder;
	int runs = 0;

	sem_init(&holder.unlocked, 0, 0);
	sem_init(&holder.released, 0, 0);
	assert_int_equal(bounded_run(&blocked, &holder, NSEC_PER_MSEC), -ETIMEDOUT);
	assert_int_equal(bounded_run(&same, &runs, NSEC_PER_SEC), -ETIMEDOUT);
	assert_int_equal(runs, 0);
	assert_int_equal(bounded_run(&other, &runs, NSEC_PER_SEC), 0);
	assert_int_equal(runs, 1);

	sem_post(&holder.unlocked);
	sem_wait(&holder.released);
	assert_int_equal(bounded_run(&same, &runs, NSEC_PER_SEC), 0);
	assert_int_equal(runs, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_blocked_call_is_left_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
