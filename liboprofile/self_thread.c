// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the recorder on a thread, which does all the work so that its helpers are its offspring. */
#include "liboprofile/self_thread.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "daemon/messages.h"
#include "daemon/perf/source.h"
#include "daemon/recorder.h"

/* Its helpers inherit the name, by which none of them is sampled. */
#define THREAD_NAME "oprofile-self"
#define LOG_NAME "self.log"

struct self_thread {
	pthread_t id;
	struct settings settings;
	struct perf_request request;
	struct recorder recorder;

	/* The asker writes @asked and rings; the thread writes the last two and posts. */
	_Atomic enum self_request asked;
	int bell;
	sem_t answered;
	int answer;
	struct error error;
};

static int enable(struct self_thread *thread, bool on)
{
	struct source *source = thread->recorder.source;

	return source->ops->enable(source, on, &thread->error);
}

/* As with operf, the folder's last recording becomes "previous", unless this one cannot begin. */
static int begin(struct self_thread *thread)
{
	struct recorder *recorder = &thread->recorder;
	struct error *error = &thread->error;
	struct rotation rotation;
	int ret = session_open_log(&recorder->session, LOG_NAME, error);

	ret = ret
		      ?: perf_source_open(&recorder->source, &recorder->services, &thread->request,
					  error);
	ret = ret ?: session_rotate(&recorder->session, false, &rotation, error);
	if (ret)
		return ret;
	ret = recorder_begin(recorder, error) ?: enable(thread, true);
	if (ret)
		pipeline_close_store(&recorder->pipeline, NULL);
	session_end_rotation(&recorder->session, &rotation, !ret);
	return ret;
}

static int perform(struct self_thread *thread, enum self_request request)
{
	int ret = request == SELF_FLUSH ? 0 : enable(thread, request == SELF_RESUME);

	if (ret || (request != SELF_FLUSH && request != SELF_STOP))
		return ret;
	return recorder_dump(&thread->recorder, &thread->error);
}

/* Answers every request but the last. A source that has failed is the answer to them all. */
static int serve(struct self_thread *thread)
{
	struct pollfd bell = { thread->bell, POLLIN, 0 };
	struct error cause;
	int failure = 0;

	for (;;) {
		enum self_request request;
		eventfd_t rings;
		int ret;

		failure = failure ?: recorder_run(&thread->recorder, &bell, 1, &cause);
		TEMP_FAILURE_RETRY(eventfd_read(thread->bell, &rings));
		request = thread->asked;
		ret = failure ? error_set(&thread->error, failure, "%s", cause.text)
			      : perform(thread, request);
		if (request >= SELF_STOP)
			return ret;
		thread->answer = ret;
		sem_post(&thread->answered);
	}
}

static void *run(void *argument)
{
	struct self_thread *thread = argument;
	int ret;

	prctl(PR_SET_NAME, THREAD_NAME);
	ret = recorder_open(&thread->recorder, &thread->settings, &thread->error);
	if (!ret) {
		ret = begin(thread);
		if (!ret) {
			sem_post(&thread->answered);
			ret = serve(thread);
		}
		/* An epoch that cannot be sealed has lost nothing. */
		recorder_close(&thread->recorder, NULL);
	}
	log_to(-1);
	thread->answer = ret;
	sem_post(&thread->answered);
	return NULL;
}

static void thread_free(struct self_thread *thread)
{
	sem_destroy(&thread->answered);
	closep(&thread->bell);
	free(thread);
}

DEFINE_CLEANUP(struct self_thread *, thread_free)

static int await_answer(struct self_thread *thread, struct error *error)
{
	TEMP_FAILURE_RETRY(sem_wait(&thread->answered));
	return thread->answer ? error_set(error, thread->answer, "%s", thread->error.text) : 0;
}

/* With every signal blocked, so that the process's own threads get them all. */
static int spawn(struct self_thread *thread)
{
	pthread_attr_t attributes;
	sigset_t all;
	int ret;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	ret = pthread_attr_setsigmask_np(&attributes, &all)
		      ?: pthread_create(&thread->id, &attributes, run, thread);
	pthread_attr_destroy(&attributes);
	return -ret;
}

int self_thread_start(struct self_thread **result, const char *dir, u64 max_bytes,
		      const char *events, bool stacks, struct error *error)
{
	CLEANUP(thread_freep) struct self_thread *thread = calloc(1, sizeof(*thread));
	int ret;

	if (!thread)
		return error_set(error, ENOMEM, "out of memory");
	thread->settings = (struct settings){
		.session_dir = dir,
		.separate_lib = true,
		.separate_kernel = true,
		.separate_thread = true,
		.epoch_ns = DEFAULT_EPOCH_SECONDS * NSEC_PER_SEC,
		.epochs_grow = true,
		.epoch_bytes = DEFAULT_EPOCH_BYTES,
		.keep.bytes = max_bytes,
		.in_process = true,
	};
	thread->request.pids[thread->request.nr_pids++] = getpid();
	thread->request.depth = stacks ? PERF_MAX_DEPTH : 0;
	thread->request.own_threads = THREAD_NAME;
	sem_init(&thread->answered, 0, 0);
	thread->bell = -1;
	ret = perf_request_events(&thread->request, events, error);
	if (ret)
		return ret;
	thread->bell = eventfd(0, EFD_CLOEXEC);
	ret = thread->bell < 0 ? -errno : spawn(thread);
	if (ret)
		return error_errno(error, ret, "cannot start the recorder's thread");
	ret = await_answer(thread, error);
	if (ret)
		pthread_join(thread->id, NULL);
	else
		*result = TAKE_PTR(thread);
	return ret;
}

int self_thread_ask(struct self_thread **thread, enum self_request request, struct error *error)
{
	int ret;

	(*thread)->asked = request;
	if (eventfd_write((*thread)->bell, 1))
		return error_errno(error, errno, "cannot reach the recorder's thread");
	ret = await_answer(*thread, error);
	if (request >= SELF_STOP) {
		pthread_join((*thread)->id, NULL);
		thread_free(TAKE_PTR(*thread));
	}
	return ret;
}
