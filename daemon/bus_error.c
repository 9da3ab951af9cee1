// SPDX-License-Identifier: GPL-2.0-or-later
/* Handles SIGBUS, for when the open epoch's mapped file fails. */
#include "daemon/bus_error.h"

#include <signal.h>

static struct db_writer *guarded;
static pid_t owner; /* a forked helper has other things at those addresses */
static struct sigaction former;

static void on_bus_error(int number, siginfo_t *info, void *context UNUSED)
{
	int saved = errno;

	if (info->si_code <= 0 || getpid() != owner || !db_writer_detach(guarded, info->si_addr)) {
		sigaction(number, &former, NULL);
		raise(number);
	}
	errno = saved;
}

void bus_error_guard(struct db_writer *writer)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	if (guarded)
		sigaction(SIGBUS, &former, NULL);
	guarded = writer;
	owner = getpid();
	if (writer)
		sigaction(SIGBUS, &action, &former);
}
