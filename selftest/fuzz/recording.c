// SPDX-License-Identifier: GPL-2.0-or-later
/* Since this defines the functions of daemon/worker/client.c, the linker leaves that file out. */
#include "selftest/fuzz/recording.h"

#include <limits.h>
#include <sys/eventfd.h>

#include "daemon/messages.h"
#include "libdb/reader.h"
#include "libutil/file.h"
#include "selftest/fuzz/fuzz.h"

struct worker {
	int fd;
	VEC(struct worker_result) results;
};

const struct worker_limits worker_default_limits;

int worker_start_with(struct worker **worker, int session_dirfd UNUSED,
		      const struct worker_limits *limits UNUSED, struct error *error UNUSED)
{
	*worker = calloc(1, sizeof(**worker));
	require(*worker);
	(*worker)->fd = eventfd(1, EFD_CLOEXEC);
	return 0;
}

void worker_stop(struct worker *worker)
{
	if (!worker)
		return;
	closep(&worker->fd);
	vec_free(&worker->results);
	free(worker);
}

/* The length of the path decides how the job ends. */
int worker_submit(struct worker *worker, const struct worker_job *job)
{
	static const enum db_identity_state states[] = { DB_IDENTIFIED, DB_GONE, DB_UNREADABLE };
	size_t length = strlen(job->path);
	struct worker_result result = { .ticket = job->ticket };
	int fd = job->fd;

	closep(&fd);
	result.identity.state = states[length % ARRAY_SIZE(states)];
	if (result.identity.state == DB_IDENTIFIED)
		result.identity.digest = digest_of(job->path, length);
	return vec_push(&worker->results, result);
}

int worker_change_session(struct worker *worker UNUSED, int session_dirfd UNUSED)
{
	return 0;
}

int worker_fd(const struct worker *worker)
{
	return worker->fd;
}

bool worker_collect(struct worker *worker, struct worker_result *result)
{
	if (!worker->results.count)
		return false;
	*result = worker->results.items[--worker->results.count];
	return true;
}

static struct settings settings = {
	.separate_thread = true,
	.separate_cpu = true,
	.epoch_ns = NSEC_PER_SEC,
	.epoch_bytes = DEFAULT_EPOCH_BYTES,
	.source = REPLAY_TRAITS,
};

void recording_begin(struct recorder *recorder)
{
	struct error error;

	if (!settings.session_dir)
		log_to(open("/dev/null", O_WRONLY | O_CLOEXEC));
	settings.session_dir = scratch_clear();
	require(!recorder_open(recorder, &settings, &error));
	require(!recorder_begin(recorder, &error));
}

static u64 samples_in(const struct db_epoch *epoch)
{
	u64 samples = 0;

	vec_for_each(count, &epoch->counts)
		if (epoch->events.items[count->event].role == DB_SAMPLES)
			samples += count->count;
	vec_for_each(tally, &epoch->tallies)
		if (!strcmp(tally->name, DB_DERIVED_FROM))
			samples += tally->count;
	return samples;
}

bool recording_end(struct recorder *recorder)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	char path[PATH_MAX];
	struct error error;
	u64 samples = 0;

	require(!recorder_close(recorder, &error));
	snprintf(path, sizeof(path), "%s/samples/current", settings.session_dir);
	require(!db_reader_open(&reader, path, &error));
	for (size_t i = 0; i < db_reader_epochs(reader); i++) {
		CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

		require(!db_reader_load(reader, i, &epoch, &error));
		samples += samples_in(epoch);
	}
	require(samples == recorder->totals.stored);
	return samples;
}
