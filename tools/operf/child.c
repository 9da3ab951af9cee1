// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the profiled command, and passes on its signals and exit status. */
#include "tools/operf/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/perf/clocks.h"

/* Those that would end us, and that only another process sends. */
static void choose_signals(sigset_t *set)
{
	static const int taken[] = { SIGINT,  SIGQUIT,	 SIGTERM, SIGUSR1, SIGUSR2,
				     SIGALRM, SIGVTALRM, SIGPWR,  SIGCHLD };
	struct sigaction hangup;

	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(set, taken[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(set, number);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(set, SIGHUP);
}

/* Keeps our files off standard streams that the caller closed. The command finds them closed. */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
			return;
}

__attribute__((noreturn)) static void run_child(int gate, const char **arguments,
						const sigset_t *mask)
{
	int code;
	char go;

	if (read(gate, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(arguments[0], (char **)arguments);
		code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

int command_prepare(struct command *command, const char **arguments, struct error *error)
{
	sigset_t taken, mask;
	int ends[2];

	fill_standard_streams();
	choose_signals(&taken);
	sigprocmask(SIG_BLOCK, &taken, &mask);
	*command = (struct command){ .gate = -1,
				     .signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK),
				     .witness.fd = -1,
				     .prepared_ns = clock_ns(CLOCK_MONOTONIC) };
	if (command->signals < 0)
		return error_errno(error, errno, "cannot take signals");
	if (*arguments) {
		if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
			return error_errno(error, errno, "cannot start %s", *arguments);
		command->pid = fork();
		if (command->pid < 0)
			return error_errno(error, errno, "cannot start %s", *arguments);
		close(ends[!!command->pid]);
		if (!command->pid)
			run_child(ends[1], arguments, &mask);
		command->gate = ends[0];
		witness_start(&command->witness, &taken);
	}
	/* If SIGCHLD is ignored, there is no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	/* A closed pipe or a file size limit is an error to report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return 0;
}

/*
 * A file stamped just before a brief process mapped it may as well have been written just after,
 * and gets no names. So what was built before we were started is left to grow old enough.
 */
static void let_files_age(const struct command *command)
{
	u64 until_ns = command->prepared_ns + perf_stamp_lag_ns();
	const struct timespec until = { (time_t)(until_ns / NSEC_PER_SEC),
					(long)(until_ns % NSEC_PER_SEC) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

int command_start(struct command *command)
{
	AUTO_CLOSE int gate = TAKE_FD(command->gate);
	int code = 0;

	if (gate < 0)
		return 0;
	let_files_age(command);
	witness_catch_up(&command->witness);
	/* A successful exec closes the other end. */
	if (send(gate, "", 1, MSG_NOSIGNAL) == 1)
		recv(gate, &code, sizeof(code), 0);
	return -code;
}

static bool has_got_it_too(struct command *command, const struct signalfd_siginfo *signal)
{
	if (signal->ssi_code != SI_KERNEL && (pid_t)signal->ssi_pid == command->pid)
		return true;
	if (getpgid(command->pid) != getpgrp())
		return false;
	if (signal->ssi_code != SI_KERNEL)
		return witness_has_got(&command->witness, (int)signal->ssi_signo);
	/* A terminal signals its whole foreground group, but tells only a leader of a hangup. */
	if (signal->ssi_signo == SIGHUP)
		return getsid(0) != getpid();
	return signal->ssi_signo == SIGINT || signal->ssi_signo == SIGQUIT;
}

static u64 timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * UINT64_C(1000);
}

static void reap(struct command *command)
{
	struct rusage usage = { 0 };

	if (!wait4(command->pid, &command->status, WNOHANG, &usage))
		return;
	command->pid = 0;
	command->usage.kernel_ns = timeval_ns(usage.ru_stime);
	command->usage.ran_ns = timeval_ns(usage.ru_utime) + command->usage.kernel_ns;
}

bool command_attend(struct command *command)
{
	struct signalfd_siginfo signal;

	witness_listen(&command->witness);
	if (read(command->signals, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (!command->pid)
		return signal.ssi_signo != SIGCHLD;
	if (signal.ssi_signo != SIGCHLD && !has_got_it_too(command, &signal))
		kill(command->pid, (int)signal.ssi_signo);
	reap(command);
	return !command->pid;
}

void command_finish(struct command *command)
{
	if (command->gate >= 0)
		shutdown(command->gate, SHUT_RDWR);
	closep(&command->gate);
	while (command->pid) {
		poll((struct pollfd[]){ { command->signals, POLLIN, 0 },
					{ command->witness.fd, POLLIN, 0 } },
		     2, -1);
		command_attend(command);
	}
	witness_stop(&command->witness);
}

void command_exit(const struct command *command)
{
	int number = WTERMSIG(command->status);
	sigset_t set;

	if (!WIFSIGNALED(command->status))
		exit(WEXITSTATUS(command->status));
	/* A core dump of ours would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	exit(128 + number);
}
