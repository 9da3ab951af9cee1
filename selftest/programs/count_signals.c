// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * count_signals NUMBER: writes its pid to the file "ready", and then prints a line for each such
 * signal, until SIGUSR2 comes.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int counted = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
	FILE *ready;
	sigset_t set;

	if (!counted)
		errx(2, "usage: count_signals NUMBER");
	sigemptyset(&set);
	sigaddset(&set, counted);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	ready = fopen("ready", "we");
	if (!ready || fprintf(ready, "%d\n", getpid()) < 0 || fclose(ready))
		err(1, "ready");
	for (int number; (number = sigwaitinfo(&set, NULL)) != SIGUSR2;)
		if (number == counted)
			dprintf(STDOUT_FILENO, "signal\n");
	while (sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == counted)
		dprintf(STDOUT_FILENO, "signal\n");
	return 0;
}
