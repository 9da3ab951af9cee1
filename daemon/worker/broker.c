// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs each job in a process of its own, a few at a time, and answers for those that don't. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/messages.h"
#include "daemon/worker/internal.h"
#include "libutil/clock.h"

#define SLOTS 4
#define EXIT_WAIT_SECONDS 2

struct slot {
	int channel; /* -1 if the slot is free; it closes when the child ends */
	int pidfd;
	u64 deadline_ns;
	bool replied;
	struct worker_result reply;
	struct worker_request request;
};

struct broker {
	int socket;
	struct worker_setup setup;
	struct slot slots[SLOTS];
};

static void release(struct slot *slot)
{
	if (slot->pidfd >= 0)
		pidfd_send_signal(slot->pidfd, SIGKILL, NULL, 0);
	closep(&slot->pidfd);
	closep(&slot->channel);
}

__attribute__((noreturn)) static void leave(struct broker *broker)
{
	sigset_t alarm_only;

	closep(&broker->socket);
	for (int i = 0; i < SLOTS; i++)
		release(&broker->slots[i]);
	/* A child inside a dead file system may not die, and is not waited for. */
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
	alarm(EXIT_WAIT_SECONDS);
	wait(NULL); /* with SIGCHLD ignored, until all are gone */
	_exit(0);
}

static int spawn(struct broker *broker, struct slot *slot, struct worker_job *job)
{
	pid_t self = getpid(), child;
	int pair[2], ret;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	child = fork();
	if (!child) {
		die_with(self);
		close_all_but((int[]){ pair[1], broker->setup.session_fd, job->fd }, 3);
		job_run(&broker->setup, job, pair[1]);
		_exit(0);
	}
	ret = child < 0 ? -errno : 0;
	close(pair[1]);
	slot->channel = pair[0];
	slot->pidfd = ret ? -1 : pidfd_open(child, 0);
	slot->deadline_ns = clock_ns(CLOCK_MONOTONIC) + broker->setup.limits.deadline_ns;
	return ret;
}

/* Ends the slot's work. Unless the job gave a result, that is @state, because of @why. */
static void finish(struct broker *broker, struct slot *slot, enum db_identity_state state,
		   const char *why)
{
	struct worker_result *result = &slot->reply;

	release(slot);
	if (!slot->replied) {
		slot->reply = (struct worker_result){ .identity.state = state };
		snprintf(result->problem, sizeof(result->problem), "cannot identify %.400s: %s",
			 slot->request.path, why);
	}
	result->ticket = slot->request.job.ticket;
	if (send(broker->socket, result, sizeof(*result), MSG_NOSIGNAL) < 0)
		leave(broker);
}

static void take_request(struct broker *broker, struct slot *slot)
{
	struct worker_job *job = &slot->request.job;
	int ret = worker_receive(broker->socket, &slot->request, &broker->setup);

	if (ret == -EAGAIN)
		return;
	if (ret)
		leave(broker);
	slot->replied = false;
	ret = spawn(broker, slot, job);
	closep(&job->fd);
	if (ret)
		finish(broker, slot, DB_UNREADABLE, strerror(-ret));
}

static void attend(struct broker *broker, struct slot *slot, bool readable)
{
	if (readable && recv(slot->channel, &slot->reply, sizeof(slot->reply), 0) > 0)
		slot->replied = true;
	else if (readable)
		finish(broker, slot, DB_UNREADABLE, "the process that was reading it died");
	else if (slot->channel >= 0 && clock_ns(CLOCK_MONOTONIC) >= slot->deadline_ns)
		finish(broker, slot, DB_TIMED_OUT, "reading it took too long");
}

static void serve(struct broker *broker)
{
	u64 now = clock_ns(CLOCK_MONOTONIC), wake_ns = UINT64_MAX;
	struct pollfd polled[SLOTS + 1];
	struct slot *vacant = NULL;
	int timeout = -1;

	for (int i = 0; i < SLOTS; i++) {
		struct slot *slot = &broker->slots[i];

		polled[i] = (struct pollfd){ .fd = slot->channel, .events = POLLIN };
		if (slot->channel >= 0)
			wake_ns = MIN(wake_ns, MAX(slot->deadline_ns, now));
		else
			vacant = slot;
	}
	if (wake_ns != UINT64_MAX)
		timeout = MIN((wake_ns - now) / NSEC_PER_MSEC + 1, INT_MAX);
	polled[SLOTS] = (struct pollfd){ .fd = broker->socket, .events = vacant ? POLLIN : 0 };
	if (poll(polled, ARRAY_SIZE(polled), timeout) < 0)
		return;
	if (polled[SLOTS].revents & ~POLLIN)
		leave(broker);
	for (int i = 0; i < SLOTS; i++)
		attend(broker, &broker->slots[i], polled[i].revents);
	if (vacant && polled[SLOTS].revents)
		take_request(broker, vacant);
}

/* Lets go of the recorder's terminal, descriptors, mapped files and working directory. */
static void detach(struct broker *broker)
{
	int null;

	setsid();
	log_to(-1);
	prctl(PR_SET_NAME, "oprofile-worker");
	/* Ours have low numbers if the recorder was started without standard streams. */
	broker->socket = fcntl(broker->socket, F_DUPFD, STDERR_FILENO + 1);
	broker->setup.session_fd = fcntl(broker->setup.session_fd, F_DUPFD, STDERR_FILENO + 1);
	close_all_but((int[]){ broker->socket, broker->setup.session_fd }, 2);
	unmap_shared_memory();
	null = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(null, fd) < 0)
			close(fd);
	if (null > STDERR_FILENO)
		close(null);
	if (broker->socket < 0 || chdir("/"))
		_exit(1);
}

void broker_run(int socket, struct worker_setup setup)
{
	struct broker broker = { .socket = socket, .setup = setup };

	for (int i = 0; i < SLOTS; i++)
		broker.slots[i].channel = broker.slots[i].pidfd = -1;
	detach(&broker);
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + setup.limits.niceness);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* Children, and the parsers that they leave behind, are reaped without our waiting. */
	signal(SIGCHLD, SIG_IGN);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (;;)
		serve(&broker);
}
