// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a call in a thread of its own, and keeps the list of those that are stuck. */
#include "daemon/bounded.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

#include "libutil/clock.h"
#include "libutil/file.h"

#define MAX_STUCK 64 /* then every call fails */

struct attempt {
	struct bounded_call call;
	void *argument;
	/* Under the lock: */
	pid_t tid; /* 0 until the thread runs */
	bool done, stuck;
	LIST_ENTRY(attempt) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, attempt) stuck_attempts;

static void *run_attempt(void *argument)
{
	struct attempt *attempt = argument;
	bool stuck;

	pthread_mutex_lock(&lock);
	attempt->tid = gettid();
	pthread_mutex_unlock(&lock);

	attempt->call.run(attempt->argument);

	pthread_mutex_lock(&lock);
	attempt->done = true;
	stuck = attempt->stuck;
	if (stuck)
		LIST_REMOVE(attempt, link);
	pthread_mutex_unlock(&lock);
	if (stuck) {
		attempt->call.release(attempt->argument);
		free(attempt);
	}
	return NULL;
}

static bool would_block(const struct bounded_call *call)
{
	const struct attempt *attempt;
	bool same = false;
	size_t count = 0;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(attempt, &stuck_attempts, link) {
		same |= attempt->call.kind == call->kind && attempt->call.id == call->id;
		count++;
	}
	pthread_mutex_unlock(&lock);
	return same || count >= MAX_STUCK;
}

static bool is_runnable(pid_t tid)
{
	AUTO_FREE char *status = NULL;
	char path[48];

	snprintf(path, sizeof(path), "/proc/self/task/%d/status", tid);
	return !read_file(AT_FDCWD, path, 1 << 20, &status, NULL) && strstr(status, "\nState:\tR");
}

/* If this returns true, the attempt is its thread's to free. */
static bool give_up(struct attempt *attempt)
{
	bool stuck;

	pthread_mutex_lock(&lock);
	stuck = attempt->tid && !attempt->done;
	pthread_mutex_unlock(&lock);
	/* Not under the lock, on which the thread might fall asleep. */
	if (!stuck || is_runnable(attempt->tid))
		return false;
	pthread_mutex_lock(&lock);
	stuck = attempt->stuck = !attempt->done;
	if (stuck)
		LIST_INSERT_HEAD(&stuck_attempts, attempt, link);
	pthread_mutex_unlock(&lock);
	return stuck;
}

/* Not by pthread_clockjoin_np(), which a host process's ThreadSanitizer would miss. */
static bool join_within(pthread_t thread, u64 patience_ns)
{
	u64 until = clock_ns(CLOCK_REALTIME) + patience_ns;
	const struct timespec deadline = { (time_t)(until / NSEC_PER_SEC),
					   (long)(until % NSEC_PER_SEC) };

	return !pthread_timedjoin_np(thread, NULL, &deadline);
}

int bounded_run(const struct bounded_call *call, void *argument, u64 patience_ns)
{
	struct attempt *attempt;
	pthread_t thread;

	if (would_block(call)) {
		call->release(argument);
		return -ETIMEDOUT;
	}
	attempt = malloc(sizeof(*attempt));
	if (attempt)
		*attempt = (struct attempt){ *call, .argument = argument };
	if (!attempt || pthread_create(&thread, NULL, run_attempt, attempt)) {
		free(attempt);
		call->run(argument);
		return 0;
	}
	while (!join_within(thread, patience_ns)) {
		if (give_up(attempt)) {
			pthread_detach(thread);
			return -ETIMEDOUT;
		}
	}
	free(attempt);
	return 0;
}
