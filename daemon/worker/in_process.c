// SPDX-License-Identifier: GPL-2.0-or-later
/* Stands in for the broker where the recorder may not fork: one thread runs the jobs in turn. */
#include <fcntl.h>
#include <sys/socket.h>

#include "daemon/worker/internal.h"

/* All its own, since it is left behind if a file system hangs. */
struct runner {
	int socket;
	int replies[2];
	struct worker_setup setup;
};

static void runner_free(struct runner *runner)
{
	closep(&runner->replies[0]);
	closep(&runner->replies[1]);
	closep(&runner->setup.session_fd);
	closep(&runner->socket);
	free(runner);
}

static bool serve(struct runner *runner)
{
	struct worker_result reply = { .identity.state = DB_UNREADABLE };
	struct worker_request request;
	int ret = worker_receive(runner->socket, &request, &runner->setup);

	if (ret)
		return ret == -EAGAIN;
	request.job.trusted = true;
	job_run(&runner->setup, &request.job, runner->replies[1]);
	while (recv(runner->replies[0], &reply, sizeof(reply), MSG_DONTWAIT) > 0)
		continue;
	reply.ticket = request.job.ticket;
	return send(runner->socket, &reply, sizeof(reply), MSG_NOSIGNAL) >= 0;
}

static void *run(void *runner)
{
	while (serve(runner))
		continue;
	runner_free(runner);
	return NULL;
}

int runner_start(pthread_t *thread, int socket, const struct worker_setup *setup)
{
	struct runner *runner = malloc(sizeof(*runner));
	int ret;

	if (!runner)
		return -ENOMEM;
	*runner = (struct runner){ fcntl(socket, F_DUPFD_CLOEXEC, 0), { -1, -1 }, *setup };
	runner->setup.session_fd = fcntl(setup->session_fd, F_DUPFD_CLOEXEC, 0);
	if (runner->socket < 0 || runner->setup.session_fd < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, runner->replies))
		ret = negative_errno(errno);
	else
		ret = -pthread_create(thread, NULL, run, runner);
	if (ret)
		runner_free(runner);
	return ret;
}
