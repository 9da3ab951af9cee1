// SPDX-License-Identifier: GPL-2.0-or-later
/* The child marks the end of its output: its exit status is lost if SIGCHLD is ignored. */
#include "libsym/isolate.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "libutil/file.h"

static const char complete[] = "\0complete";
static bool may_fork = true;

bool isolate_may_fork(void)
{
	return may_fork;
}

void isolate_forbid_fork(void)
{
	may_fork = false;
}

__attribute__((noreturn)) static void run_child(const struct isolated *task, int fd)
{
	const struct itimerval limit = { .it_value = { task->cpu_ms / 1000,
						       task->cpu_ms % 1000 * 1000 } };
	FILE *output = fdopen(fcntl(fd, F_DUPFD, STDERR_FILENO + 1), "w");
	sigset_t others;

	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	sigfillset(&others);
	sigdelset(&others, SIGPROF);
	sigprocmask(SIG_SETMASK, &others, NULL);
	signal(SIGPROF, SIG_DFL);
	signal(SIGABRT, SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	setitimer(ITIMER_PROF, &limit, NULL);
	if (output && task->work(output, task->context) && !ferror(output)) {
		fwrite(complete, sizeof(complete), 1, output);
		fflush(output);
	}
	_exit(0);
}

int run_isolated(const struct isolated *task, struct blob *output)
{
	AUTO_FREE char *data = NULL;
	size_t size = 0;
	int ends[2], ret;
	pid_t child;

	if (!may_fork)
		return -EPERM;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	child = fork();
	if (!child) {
		close(ends[0]);
		run_child(task, ends[1]);
	}
	ret = child < 0 ? -errno : 0;
	close(ends[1]);
	read_fd(ends[0], task->max_output + sizeof(complete), &data, &size);
	close(ends[0]);
	if (ret)
		return ret;
	/* Until it is gone, it keeps its files' file systems busy. */
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (size < sizeof(complete) ||
	    memcmp(data + size - sizeof(complete), complete, sizeof(complete)) != 0)
		return -ECHILD;
	*output = (struct blob){ .data = TAKE_PTR(data), .size = size - sizeof(complete) };
	return 0;
}
