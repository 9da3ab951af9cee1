// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder's side of the image worker. The socket to the broker is the queue; jobs wait here
 * only when it is full. Every job is remembered until its result is out, so that it can be given
 * to a new broker if this one dies or stalls.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "daemon/passing.h"
#include "daemon/worker/internal.h"
#include "libutil/clock.h"

#define SOCKET_BYTES (8 << 20) /* some 10,000 jobs, if we may have that much */
#define MAX_HELD_FDS 128       /* beyond these, a waiting job's file is looked for by its path */
#define MAX_ATTEMPTS 2
#define EXIT_WAIT_MS 3000

const struct worker_limits worker_default_limits = {
	.deadline_ns = 30 * NSEC_PER_SEC,
	.file_bytes = UINT64_C(512) << 20,
};

struct pending {
	TAILQ_ENTRY(pending) link;
	u64 ticket; /* the caller's; the job has a serial number in its place */
	unsigned int attempts;
	struct worker_job job;
	char path[];
};

TAILQ_HEAD(queue, pending);

struct worker {
	struct worker_setup setup;
	int epoll, timer;
	int socket, broker; /* a pidfd; both are -1 while there is no broker */
	pthread_t runner;   /* in place of the broker */
	bool has_runner;
	struct queue waiting, sent, failed;
	unsigned int held_fds;
	u64 serial;
	u64 stalled_ns; /* when a broker that has sent nothing more is given up */
};

static int watch(struct worker *worker, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static void enlarge(int socket)
{
	const int bytes = SOCKET_BYTES;

	if (setsockopt(socket, SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof(bytes)))
		setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes));
}

static void stop_runner(struct worker *worker, int grace_ms)
{
	u64 until = clock_ns(CLOCK_REALTIME) + grace_ms * NSEC_PER_MSEC;
	const struct timespec deadline = { (time_t)(until / NSEC_PER_SEC),
					   (long)(until % NSEC_PER_SEC) };

	if (pthread_timedjoin_np(worker->runner, NULL, &deadline))
		pthread_detach(worker->runner);
}

static void stop_broker(struct worker *worker, int grace_ms)
{
	struct pollfd exited = { .fd = worker->broker, .events = POLLIN };
	siginfo_t info;

	epoll_ctl(worker->epoll, EPOLL_CTL_DEL, worker->socket, NULL);
	/* Closing would not do: a child of the recorder may have a copy. */
	shutdown(worker->socket, SHUT_RDWR);
	closep(&worker->socket);
	if (TAKE_AND_SET(worker->has_runner, false))
		stop_runner(worker, grace_ms);
	if (worker->broker < 0)
		return;
	if (TEMP_FAILURE_RETRY(poll(&exited, 1, grace_ms)) != 1)
		pidfd_send_signal(worker->broker, SIGKILL, NULL, 0);
	TEMP_FAILURE_RETRY(waitid(P_PIDFD, worker->broker, &info, WEXITED));
	closep(&worker->broker);
}

static int spawn_broker(struct worker *worker, int socket)
{
	pid_t pid;
	int ret;

	if (worker->setup.limits.in_process) {
		ret = runner_start(&worker->runner, socket, &worker->setup);
		worker->has_runner = !ret;
		return ret;
	}
	pid = fork();
	if (!pid)
		broker_run(socket, worker->setup);
	worker->broker = pid < 0 ? -1 : pidfd_open(pid, 0);
	return worker->broker < 0 ? -errno : 0;
}

static int start_broker(struct worker *worker)
{
	sigset_t all, before;
	int pair[2], ret;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	enlarge(pair[0]);
	enlarge(pair[1]);
	/* They stay blocked in the broker: it ends when the recorder does, and not before. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ret = spawn_broker(worker, pair[1]) ?: watch(worker, pair[0]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(pair[1]);
	worker->socket = pair[0];
	if (ret)
		stop_broker(worker, 0);
	return ret;
}

static void move(struct pending *pending, struct queue *from, struct queue *to)
{
	TAILQ_REMOVE(from, pending, link);
	TAILQ_INSERT_TAIL(to, pending, link);
}

static void release_fd(struct worker *worker, struct pending *pending)
{
	worker->held_fds -= pending->job.fd >= 0;
	closep(&pending->job.fd);
}

static int send_request(struct worker *worker, struct pending *pending)
{
	struct iovec parts[] = { { &pending->job, sizeof(pending->job) },
				 { pending->path, strlen(pending->path) + 1 } };

	return send_with_fd(worker->socket, parts, ARRAY_SIZE(parts), pending->job.fd);
}

int worker_receive(int socket, struct worker_request *request, const struct worker_setup *setup)
{
	struct worker_result done = { 0 };
	int fd;

	if (receive_with_fd(socket, request, sizeof(*request), &fd) <= 0)
		return -EPIPE;
	request->job.path = request->path;
	request->job.fd = fd;
	if (!request->job.new_session)
		return 0;
	if (request->job.fd >= 0)
		dup3(request->job.fd, setup->session_fd, O_CLOEXEC);
	closep(&request->job.fd);
	done.ticket = request->job.ticket;
	return send(socket, &done, sizeof(done), MSG_NOSIGNAL) < 0 ? -EPIPE : -EAGAIN;
}

static void note_progress(struct worker *worker)
{
	worker->stalled_ns = clock_ns(CLOCK_MONOTONIC) + 3 * worker->setup.limits.deadline_ns;
}

static void send_waiting(struct worker *worker)
{
	struct pending *pending;

	while ((pending = TAILQ_FIRST(&worker->waiting))) {
		bool idle = TAILQ_EMPTY(&worker->sent);
		int ret = worker->socket < 0 ? start_broker(worker) : 0;

		if (!ret)
			ret = send_request(worker, pending);
		/* A result or the broker's end will bring us back here. */
		if (ret && (!idle || ret == -EPIPE || ret == -ECONNRESET))
			return;
		if (idle)
			note_progress(worker);
		release_fd(worker, pending);
		move(pending, &worker->waiting, ret ? &worker->failed : &worker->sent);
	}
}

/* Setting the timer also makes it unreadable until the new time. */
static void set_timer(struct worker *worker)
{
	u64 at = TAILQ_EMPTY(&worker->sent) ? 0 : worker->stalled_ns;
	struct itimerspec time = { 0 };

	if (!TAILQ_EMPTY(&worker->failed))
		at = 1;
	time.it_value.tv_sec = at / NSEC_PER_SEC;
	time.it_value.tv_nsec = at % NSEC_PER_SEC;
	timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

static void give_up_on_broker(struct worker *worker)
{
	struct pending *pending;

	stop_broker(worker, 0);
	while ((pending = TAILQ_FIRST(&worker->sent)))
		move(pending, &worker->sent,
		     ++pending->attempts < MAX_ATTEMPTS ? &worker->waiting : &worker->failed);
}

static int set_up(struct worker *worker, int session_dirfd)
{
	/* Not a duplicate, which would share any lock on the folder. */
	worker->setup.session_fd = openat(session_dirfd, ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (worker->setup.session_fd < 0)
		return -errno;
	worker->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (worker->epoll < 0)
		return -errno;
	worker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (worker->timer < 0)
		return -errno;
	return watch(worker, worker->timer) ?: start_broker(worker);
}

int worker_start_with(struct worker **worker, int session_dirfd, const struct worker_limits *limits,
		      struct error *error)
{
	struct worker *new = malloc(sizeof(*new));
	int ret;

	if (!new)
		return error_errno(error, ENOMEM, "cannot start the image worker");
	*new = (struct worker){
		.setup.limits = *limits, .epoll = -1, .timer = -1, .socket = -1, .broker = -1
	};
	TAILQ_INIT(&new->waiting);
	TAILQ_INIT(&new->sent);
	TAILQ_INIT(&new->failed);
	ret = set_up(new, session_dirfd);
	if (ret) {
		worker_stop(new);
		return error_errno(error, ret, "cannot start the image worker");
	}
	*worker = new;
	return 0;
}

int worker_start(struct worker **worker, int session_dirfd, struct error *error)
{
	return worker_start_with(worker, session_dirfd, &worker_default_limits, error);
}

static void free_queue(struct queue *queue)
{
	for (struct pending *pending = TAILQ_FIRST(queue), *next; pending; pending = next) {
		next = TAILQ_NEXT(pending, link);
		closep(&pending->job.fd);
		free(pending);
	}
}

void worker_stop(struct worker *worker)
{
	if (!worker)
		return;
	stop_broker(worker, EXIT_WAIT_MS);
	free_queue(&worker->waiting);
	free_queue(&worker->sent);
	free_queue(&worker->failed);
	closep(&worker->timer);
	closep(&worker->epoll);
	closep(&worker->setup.session_fd);
	free(worker);
}

int worker_submit(struct worker *worker, const struct worker_job *job)
{
	size_t length = strnlen(job->path, PATH_MAX - 1);
	struct pending *pending = calloc(1, sizeof(*pending) + length + 1);
	AUTO_CLOSE int fd = job->fd;

	if (!pending)
		return -ENOMEM;
	pending->ticket = job->ticket;
	pending->job = *job;
	pending->job.ticket = ++worker->serial;
	pending->job.fd = worker->held_fds < MAX_HELD_FDS || job->new_session ? TAKE_FD(fd) : -1;
	memcpy(pending->path, job->path, length);
	worker->held_fds += pending->job.fd >= 0;
	TAILQ_INSERT_TAIL(&worker->waiting, pending, link);
	send_waiting(worker);
	set_timer(worker);
	return 0;
}

int worker_change_session(struct worker *worker, int session_dirfd)
{
	struct worker_job job = { .path = "", .new_session = true };

	job.fd = openat(session_dirfd, ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (job.fd < 0)
		return -errno;
	dup3(job.fd, worker->setup.session_fd, O_CLOEXEC);
	return worker_submit(worker, &job);
}

int worker_fd(const struct worker *worker)
{
	return worker->epoll;
}

static void hand_over(struct pending *pending, struct queue *queue, struct worker_result *result)
{
	result->ticket = pending->ticket;
	TAILQ_REMOVE(queue, pending, link);
	free(pending);
}

static bool take_answer(struct worker *worker, struct worker_result *result)
{
	struct pending *pending;
	ssize_t got;

	if (worker->socket < 0)
		return false;
	got = recv(worker->socket, result, sizeof(*result), MSG_DONTWAIT);
	if (got < 0 && errno == EAGAIN &&
	    (TAILQ_EMPTY(&worker->sent) || clock_ns(CLOCK_MONOTONIC) < worker->stalled_ns))
		return false;
	/* Jobs start in order and only a few run at once, so the search is short. */
	for (pending = TAILQ_FIRST(&worker->sent); pending && got == sizeof(*result);
	     pending = TAILQ_NEXT(pending, link)) {
		if (pending->job.ticket == result->ticket) {
			hand_over(pending, &worker->sent, result);
			note_progress(worker);
			return true;
		}
	}
	give_up_on_broker(worker);
	return false;
}

static bool take_failure(struct worker *worker, struct worker_result *result)
{
	struct pending *pending = TAILQ_FIRST(&worker->failed);

	if (!pending)
		return false;
	*result = (struct worker_result){ .identity.state = DB_UNREADABLE };
	snprintf(result->problem, sizeof(result->problem),
		 "cannot identify %.400s: the image worker was killed or could not run",
		 pending->path);
	hand_over(pending, &worker->failed, result);
	return true;
}

bool worker_collect(struct worker *worker, struct worker_result *result)
{
	bool found = take_answer(worker, result) || take_failure(worker, result);

	send_waiting(worker);
	set_timer(worker);
	return found;
}
