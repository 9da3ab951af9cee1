// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses operf's --pid options, and keeps a pidfd for each process. */
#include "tools/operf/pids.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>

#include "daemon/perf/access.h"
#include "libutil/command.h"

static bool is_listed(const struct perf_request *request, u32 pid)
{
	for (size_t i = 0; i < request->nr_pids; i++)
		if (request->pids[i] == pid)
			return true;
	return false;
}

static void watch(struct watched_pids *watched, u32 pid)
{
	int fd = pidfd_open((pid_t)pid, 0);

	if (fd < 0 && errno == ESRCH)
		die("there is no process %u", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		die("%u is a thread; give its process, the Tgid in /proc/%u/status", pid, pid);
	if (fd < 0 || epoll_ctl(watched->epoll, EPOLL_CTL_ADD, fd,
				&(struct epoll_event){ .events = EPOLLIN | EPOLLONESHOT }))
		die("cannot watch process %u: %s", pid, strerror(errno));
	watched->living++;
}

static void add_list(struct watched_pids *watched, const char *list, struct perf_request *request)
{
	AUTO_FREE char *copy = strdup(list);
	bool empty = true;

	for (char *rest = copy, *word; (word = strsep(&rest, ", \t\n"));) {
		u32 pid;

		if (!*word)
			continue;
		empty = false;
		pid = option_number("--pid", word, 1, INT_MAX);
		if (is_listed(request, pid))
			continue;
		if (request->nr_pids == PERF_MAX_PIDS)
			die("--pid takes at most %d processes; use --system-wide", PERF_MAX_PIDS);
		watch(watched, pid);
		request->pids[request->nr_pids++] = pid;
	}
	if (empty)
		die("--pid names no process");
}

void watched_pids_open(struct watched_pids *watched, const char **lists,
		       struct perf_request *request)
{
	access_raise_descriptor_limit();
	*watched = (struct watched_pids){ .epoll = epoll_create1(EPOLL_CLOEXEC) };
	if (watched->epoll < 0)
		die("cannot watch processes: %s", strerror(errno));
	for (; *lists; lists++)
		add_list(watched, *lists, request);
}

bool watched_pids_have_ended(struct watched_pids *watched)
{
	struct epoll_event ended;

	while (epoll_wait(watched->epoll, &ended, 1, 0) == 1)
		watched->living--;
	return !watched->living;
}
