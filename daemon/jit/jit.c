// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's side of JIT support: which processes are watched, and their generations. */
#include "daemon/jit/jit.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/jit/internal.h"
#include "daemon/messages.h"
#include "daemon/passing.h"

/* A generation's length while nothing is known of a process. */
#define FIRST_GENERATION_NS (10 * NSEC_PER_MSEC)

#define LINGER_NS (5 * NSEC_PER_SEC) /* for samples that arrive after their process is gone */
#define RESTART_NS (10 * NSEC_PER_SEC)
#define FLUSH_TIMEOUT_S 10
#define EXIT_WAIT_MS 1000
#define NR_PROGRAMS 4096
#define TOLD_BITS 14
#define HASH_FACTOR 0x9e3779b97f4a7c15

struct watch {
	struct jit_request request; /* the next one */
	bool due;		    /* to be sent */
	bool answered, found;
	bool stuck;  /* it missed a flush, and has not been heard of since */
	u64 flushed; /* the last flush that it finished */
	u64 exec_ns; /* if it gave way to another program, the last it is known to have run */
	u64 saved_exec_ns;
	u64 done_ns; /* 0 while it has a follower */
	u64 cuts[JIT_MAX_CUTS];
	u64 nr_cuts; /* in all; the last ones are kept */
};

/* The latest program that was seen under a pid. */
struct program {
	struct process process;
	u64 exec_ns, sampled_ns;
	u64 fresh_ns; /* what was written before is an earlier program's */
};

struct jit {
	const struct host *host;
	int session_dirfd;
	int socket, helper; /* a pidfd; both are -1 while there is no helper */
	u64 started_ns;
	u64 cache_generation; /* that the helper knows of */

	struct map watches; /* by struct process */
	struct watch *slots[JIT_MAX_FOLLOWERS];
	u32 nr_followers;
	bool said_full, backlog;
	u64 flush, flush_ns;
	u64 saved_bytes;

	struct program programs[NR_PROGRAMS]; /* by pid; one that collides takes the place */
	u64 told[1 << TOLD_BITS]; /* hashes of the granules that followers have been told of */
};

/* Threads cannot be killed, so they are asked to end. One that is stuck is left behind. */
static void await_threads(struct jit *jit)
{
	struct pollfd replies = { .fd = jit->socket, .events = POLLIN };
	struct jit_reply reply;

	shutdown(jit->socket, SHUT_WR);
	while (TEMP_FAILURE_RETRY(poll(&replies, 1, EXIT_WAIT_MS)) == 1 &&
	       recv(jit->socket, &reply, sizeof(reply), MSG_DONTWAIT) > 0)
		continue;
}

static void stop_helper(struct jit *jit)
{
	struct pollfd exited = { .fd = jit->helper, .events = POLLIN };
	siginfo_t info;

	if (jit->socket >= 0 && jit->host->settings->in_process)
		await_threads(jit);
	closep(&jit->socket);
	/* It cannot die while a file system keeps one of its threads. */
	if (jit->helper >= 0 && !pidfd_send_signal(jit->helper, SIGKILL, NULL, 0) &&
	    TEMP_FAILURE_RETRY(poll(&exited, 1, EXIT_WAIT_MS)) == 1)
		waitid(P_PIDFD, jit->helper, &info, WEXITED);
	closep(&jit->helper);
	map_clear(&jit->watches, free);
	memset(jit->slots, 0, sizeof(jit->slots));
	memset(jit->told, 0, sizeof(jit->told));
	jit->nr_followers = 0;
}

static int spawn_helper(struct jit *jit, int socket)
{
	pid_t pid;

	if (jit->host->settings->in_process)
		return jit_helper_start_thread(socket, jit->session_dirfd);
	pid = fork();
	if (!pid)
		jit_helper_run(socket, jit->session_dirfd);
	jit->helper = pid < 0 ? -1 : pidfd_open(pid, 0);
	return jit->helper < 0 ? -errno : 0;
}

static int start_helper(struct jit *jit)
{
	sigset_t all, before;
	int pair[2], ret;

	jit->started_ns = clock_ns(CLOCK_MONOTONIC);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	/* They stay blocked there: it ends when its socket is closed, and not before. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ret = spawn_helper(jit, pair[1]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(pair[1]);
	jit->socket = pair[0];
	if (ret)
		stop_helper(jit);
	return ret;
}

int jit_create(struct jit **result, const struct host *host, int session_dirfd, struct error *error)
{
	struct jit *jit = calloc(1, sizeof(*jit));
	int ret;

	if (!jit)
		return error_set(error, ENOMEM, "out of memory");
	jit->host = host;
	jit->session_dirfd = session_dirfd;
	jit->socket = jit->helper = -1;
	ret = host->settings->source.is_foreign ? 0 : start_helper(jit);
	if (ret) {
		free(jit);
		return error_errno(error, ret, "cannot start the helper for JIT files");
	}
	*result = jit;
	return 0;
}

void jit_destroy(struct jit *jit)
{
	if (jit)
		stop_helper(jit);
	free(jit);
}

static struct program *program_of(struct jit *jit, const struct process *process)
{
	return &jit->programs[process->tgid % NR_PROGRAMS];
}

static u64 tick_before(u64 time_ns)
{
	return time_ns - MIN(time_ns, FILE_TICK_NS);
}

static u64 fresh_time(struct jit *jit, const struct process *process)
{
	const struct program *program = program_of(jit, process);
	u64 slept = MAX((s64)clock_ahead(CLOCK_BOOTTIME), 0);
	u64 began_ns = tick_before(process->start_ns - MIN(process->start_ns, slept));

	if (!jit_is_same_process(&program->process, process->tgid, process->start_ns) ||
	    program->process.exec_count != process->exec_count)
		return began_ns;
	began_ns = MAX(began_ns, tick_before(program->exec_ns));
	return MAX(began_ns, program->fresh_ns);
}

/* If the socket is full, it stays due. */
static void send_request(struct jit *jit, struct watch *watch)
{
	struct jit_request *request = &watch->request;
	size_t size = offsetof(struct jit_request, dump_path) + strlen(request->dump_path) + 1;

	request->flush = jit->flush;
	request->last = watch->exec_ns;
	/* Only now, since an earlier program's samples can come later in a round. */
	if (request->first)
		request->subject.fresh_ns = fresh_time(jit, &request->subject.process);
	watch->due = send(jit->socket, request, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0;
	if (watch->due) {
		jit->backlog = true;
		return;
	}
	request->first = false;
	request->nr_granules = 0;
}

static void send_session(struct jit *jit)
{
	u32 slot = JIT_NEW_SESSION;
	AUTO_CLOSE int fd = openat(jit->session_dirfd, ".", O_PATH | O_CLOEXEC);

	if (fd >= 0 && !send_with_fd(jit->socket, &(struct iovec){ &slot, sizeof(slot) }, 1, fd))
		jit->cache_generation = jit->host->cache_generation;
}

static void send_due(struct jit *jit)
{
	if (jit->cache_generation != jit->host->cache_generation)
		send_session(jit);
	jit->backlog = false;
	for (size_t i = 0; jit->nr_followers && !jit->backlog && i < JIT_MAX_FOLLOWERS; i++)
		if (jit->slots[i] && jit->slots[i]->due)
			send_request(jit, jit->slots[i]);
}

/* @ended ran at @time_ns, and has since given way to @program: at @exec_ns, if that is known. */
static void note_exec(struct jit *jit, struct program *program, const struct process *ended,
		      u64 time_ns, u64 exec_ns)
{
	struct watch *watch = map_get(&jit->watches, ended, sizeof(*ended));

	/* A file from within a tick of the exec is the new program's, unless both are compilers. */
	program->fresh_ns = MAX(program->fresh_ns, watch ? time_ns : tick_before(time_ns));
	if (watch) {
		watch->exec_ns = MAX(watch->exec_ns, MAX(time_ns, exec_ns));
		watch->due = true;
	}
}

void jit_note_sample(struct jit *jit, const struct task *task, u64 time_ns)
{
	const struct process *process = &task->process;
	struct program *program = program_of(jit, process);

	if (!jit_is_same_process(&program->process, process->tgid, process->start_ns)) {
		*program = (struct program){ .process = *process };
	} else if (program->process.exec_count < process->exec_count) {
		note_exec(jit, program, &program->process, program->sampled_ns, task->exec_ns);
	} else if (program->process.exec_count > process->exec_count) {
		/* From a CPU that was drained later. */
		note_exec(jit, program, process, time_ns, 0);
		return;
	}
	program->process = *process;
	program->exec_ns = MAX(program->exec_ns, task->exec_ns);
	program->sampled_ns = MAX(program->sampled_ns, time_ns);
}

/* With the time, so that a later recording of the same process has logs of its own. */
static struct digest name_instance(const struct host *host, const struct process *process)
{
	struct {
		char boot_id[sizeof(host->boot_id)];
		struct process process;
		u64 watched_ns;
	} instance = { .process = *process, .watched_ns = clock_ns(CLOCK_MONOTONIC) };

	memcpy(instance.boot_id, host->boot_id, sizeof(instance.boot_id));
	return digest_of(&instance, sizeof(instance));
}

/* NULL if the process cannot be watched. */
static struct watch *watch_of(struct jit *jit, const struct task *task)
{
	struct watch *watch = map_get(&jit->watches, &task->process, sizeof(task->process));
	u32 slot = 0;

	if (watch || jit->socket < 0)
		return watch;
	if (jit->nr_followers == JIT_MAX_FOLLOWERS) {
		if (!TAKE_AND_SET(jit->said_full, true))
			log_line("more than %d processes run generated code; the rest get no names",
				 JIT_MAX_FOLLOWERS);
		return NULL;
	}
	watch = calloc(1, sizeof(*watch));
	if (!watch || map_put(&jit->watches, &task->process, sizeof(task->process), watch)) {
		free(watch);
		return NULL;
	}
	while (jit->slots[slot])
		slot++;
	jit->slots[slot] = watch;
	jit->nr_followers++;
	watch->request.slot = slot;
	watch->request.first = true;
	watch->request.subject.process = task->process;
	watch->request.subject.uid = task->uid;
	watch->request.subject.digest = name_instance(jit->host, &task->process);
	watch->flushed = jit->flush;
	return watch;
}

void jit_note_mapping(struct jit *jit, const struct task *task, const char *path)
{
	struct watch *watch;

	if (!jit_is_dump_path(path, task->process.inner_tgid))
		return;
	watch = watch_of(jit, task);
	if (!watch || watch->done_ns)
		return;
	snprintf(watch->request.dump_path, sizeof(watch->request.dump_path), "%s", path);
	watch->due = true;
}

void jit_note_code(struct jit *jit, const struct task *task, u64 address)
{
	const struct process *process = &task->process;
	u64 granule = address - address % JIT_GRANULE_BYTES;
	u64 program = (process->start_ns + process->exec_count) * HASH_FACTOR + process->tgid;
	u64 hash = (program * HASH_FACTOR + granule) * HASH_FACTOR;
	u64 *told = &jit->told[hash >> (64 - TOLD_BITS)];
	struct watch *watch;

	if (*told == hash)
		return;
	watch = map_get(&jit->watches, process, sizeof(*process));
	if (!watch || watch->request.nr_granules == JIT_MAX_NEW_GRANULES)
		return;
	watch->request.granules[watch->request.nr_granules++] = granule;
	*told = hash;
}

/* The time at which it began. */
static u64 generation_at(const struct watch *watch, u64 time_ns)
{
	u64 length_ns = watch->answered ? JIT_GENERATION_NS : FIRST_GENERATION_NS;
	u64 began_ns = watch->answered && !watch->found ? 0 : time_ns - time_ns % length_ns;

	for (size_t i = 0; i < MIN(watch->nr_cuts, JIT_MAX_CUTS); i++)
		if (watch->cuts[i] <= time_ns)
			began_ns = MAX(began_ns, watch->cuts[i]);
	return began_ns;
}

u64 jit_identify(struct jit *jit, const struct task *task, u64 time_ns,
		 struct db_identity *identity)
{
	struct watch *watch = watch_of(jit, task);

	if (!watch) {
		*identity = (struct db_identity){ .state = DB_UNNAMED };
		return 0;
	}
	watch->due = true;
	*identity = (struct db_identity){ DB_IDENTIFIED, watch->request.subject.digest };
	return generation_at(watch, time_ns);
}

static void back_up(const struct jit *jit, const struct watch *watch)
{
	if (watch->found)
		backup_hold_process(jit->host->backup, &watch->request.subject.digest,
				    !watch->done_ns);
}

void jit_end_round(struct jit *jit)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (jit->socket < 0 && !jit->host->settings->source.is_foreign &&
	    now > jit->started_ns + RESTART_NS)
		start_helper(jit);
	map_for_each(entry, &jit->watches) {
		struct watch *watch = entry->value;

		if (watch->exec_ns != watch->saved_exec_ns && (watch->found || !watch->done_ns) &&
		    !jit_set_exec(jit->host->cache, &watch->request.subject.digest,
				  watch->exec_ns)) {
			watch->saved_exec_ns = watch->exec_ns;
			back_up(jit, watch);
		}
		if (watch->done_ns && now > watch->done_ns + LINGER_NS)
			free(map_remove(&jit->watches, entry->key, entry->key_size));
	}
	send_due(jit);
}

int jit_fd(const struct jit *jit)
{
	return jit->socket;
}

static void take_reply(struct jit *jit, const struct jit_reply *reply)
{
	struct watch *watch = jit->slots[reply->slot];

	if (reply->problem[0])
		log_line("%s", reply->problem);
	jit->saved_bytes += ALIGN_UP(reply->saved_bytes, CACHE_BLOCK_SIZE);
	watch->answered = true;
	watch->stuck = false;
	watch->found = reply->found;
	watch->flushed = MAX(watch->flushed, reply->flush);
	for (size_t i = 0; i < reply->nr_cuts; i++)
		watch->cuts[watch->nr_cuts++ % JIT_MAX_CUTS] = reply->cuts[i];
	if (reply->done) {
		watch->done_ns = clock_ns(CLOCK_MONOTONIC);
		jit->slots[reply->slot] = NULL;
		jit->nr_followers--;
	}
	back_up(jit, watch);
}

void jit_collect(struct jit *jit)
{
	struct jit_reply reply;
	ssize_t size;

	while ((size = recv(jit->socket, &reply, sizeof(reply), MSG_DONTWAIT)) > 0)
		take_reply(jit, &reply);
	if (!size || errno == ECONNRESET) {
		log_line("the helper for JIT files died; some generated code will have no names");
		stop_helper(jit);
	} else if (jit->backlog) {
		send_due(jit);
	}
}

u64 jit_saved_bytes(const struct jit *jit)
{
	return jit->saved_bytes;
}

void jit_flush(struct jit *jit)
{
	jit->flush++;
	jit->flush_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < JIT_MAX_FOLLOWERS; i++)
		if (jit->slots[i])
			jit->slots[i]->due = true;
	send_due(jit);
}

bool jit_is_flushed(struct jit *jit)
{
	bool late = clock_ns(CLOCK_MONOTONIC) > jit->flush_ns + FLUSH_TIMEOUT_S * NSEC_PER_SEC;

	for (size_t i = 0; i < JIT_MAX_FOLLOWERS; i++) {
		struct watch *watch = jit->slots[i];

		if (!watch || watch->stuck || watch->flushed == jit->flush)
			continue;
		if (!late)
			return false;
		watch->stuck = true;
		log_line("the JIT files of process %u were not read within %d seconds; going on",
			 watch->request.subject.process.tgid, FLUSH_TIMEOUT_S);
	}
	return true;
}
