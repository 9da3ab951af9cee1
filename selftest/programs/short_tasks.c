// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * short_tasks threads|processes COUNT MILLISECONDS: starts that many tasks in turn, which each use
 * half a millisecond of CPU time, and then uses MILLISECONDS itself. If the file "go" is missing
 * and "hold" is there, it first creates "ready" and waits for "go".
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "libutil/clock.h"
#include "selftest/programs/burn.h"

#define TASK_NS (NSEC_PER_MSEC / 2)
#define STEP 20000

#define BURN_FOR(ns)                                                \
	for (u64 end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + (ns); \
	     clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)           \
	BURN(STEP)

static FUNCTION void *in_short_task(void *unused)
{
	BURN_FOR(TASK_NS);
	return unused;
}

static FUNCTION void in_long_task(u64 milliseconds)
{
	BURN_FOR(milliseconds * NSEC_PER_MSEC);
}

static void run_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, in_short_task, NULL))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
}

static void run_process(void)
{
	if (!fork()) {
		in_short_task(NULL);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: short_tasks threads|processes COUNT MILLISECONDS");
	if (!access("hold", F_OK)) {
		close(creat("ready", 0644));
		while (access("go", F_OK))
			usleep(1000);
	}
	for (long left = number(argv[2]); left > 0; left--)
		(strcmp(argv[1], "threads") ? run_process : run_thread)();
	in_long_task(number(argv[3]));
	return 0;
}
