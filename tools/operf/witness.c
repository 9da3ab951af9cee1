// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the shell that witnesses signals, and reads its reports: a line with a number for each. */
#include "tools/operf/witness.h"

#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "libutil/clock.h"

/* For a sender that goes through the processes one by one, as systemd does. */
#define GRACE_US 20000

/* A signal that comes to us and to the group within this time counts as one, as with timeout(1). */
#define SAME_SIGNAL_NS (200 * NSEC_PER_MSEC)

#define TIMEOUT_MS 1000

/* It answers each line with 0, after the reports that were due. A signal can make "read" fail. */
static const char script[] = "for n; do trap \"got=1; echo $n\" $n; done; "
			     "while got=; read -r line && echo 0 || [ \"$got\" ]; do :; done";

static int spawn(pid_t *pid, int fd, const sigset_t *signals)
{
	const char *arguments[NSIG + 5] = { "sh", "-c", script, "witness" };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	char numbers[NSIG][4];
	size_t count = 4;
	sigset_t none;
	int ret;

	for (int number = 1; number < NSIG; number++) {
		snprintf(numbers[number], sizeof(numbers[number]), "%d", number);
		if (number != SIGCHLD && sigismember(signals, number) > 0)
			arguments[count++] = numbers[number];
	}
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, signals);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fd, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, _PATH_DEVNULL, O_WRONLY, 0);
	ret = posix_spawn(pid, _PATH_BSHELL, &actions, &attributes, (char **)arguments,
			  (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return -ret;
}

void witness_start(struct witness *witness, const sigset_t *signals)
{
	int ends[2];

	*witness = (struct witness){ .fd = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	if (!spawn(&witness->pid, ends[1], signals))
		witness->fd = TAKE_FD(ends[0]);
	closep(&ends[0]);
	closep(&ends[1]);
}

void witness_stop(struct witness *witness)
{
	if (witness->fd < 0)
		return;
	closep(&witness->fd);
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
}

/* Returns the number on the next line, or -1 if none has come in time. */
static int take_report(struct witness *witness, int timeout_ms)
{
	char line[8] = "";

	if (witness->fd < 0 || poll(&(struct pollfd){ witness->fd, POLLIN, 0 }, 1, timeout_ms) < 1)
		return -1;
	if (recv(witness->fd, line, sizeof(line) - 1, MSG_PEEK) < 1 ||
	    recv(witness->fd, line, strcspn(line, "\n") + 1, MSG_DONTWAIT) < 1) {
		witness_stop(witness);
		return -1;
	}
	witness->seen_ns[strtoul(line, NULL, 10) % NSIG] = clock_ns(CLOCK_MONOTONIC);
	return (int)strtol(line, NULL, 10);
}

void witness_listen(struct witness *witness)
{
	while (take_report(witness, 0) >= 0)
		continue;
}

void witness_catch_up(struct witness *witness)
{
	witness_listen(witness);
	if (witness->fd < 0 || send(witness->fd, "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT) < 1)
		return;
	while (take_report(witness, TIMEOUT_MS) > 0)
		continue;
}

bool witness_has_got(struct witness *witness, int number)
{
	u64 since_ns = excess(clock_ns(CLOCK_MONOTONIC), SAME_SIGNAL_NS);

	witness_catch_up(witness);
	if (witness->seen_ns[number] <= since_ns) {
		usleep(GRACE_US);
		witness_catch_up(witness);
	}
	return witness->seen_ns[number] > since_ns;
}
