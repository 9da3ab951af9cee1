/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that operf runs, and the signals that operf gets. */
#pragma once

#include "daemon/perf/source.h"
#include "libutil/error.h"
#include "tools/operf/witness.h"

struct command {
	pid_t pid; /* 0 if there is none, or once it has been waited for */
	int status;
	struct perf_usage usage; /* once it has ended */
	int gate;		 /* to the child, until it has called exec */
	int signals;		 /* polls readable when command_attend() has work, ... */
	struct witness witness;	 /* ... as does this one's descriptor */
	u64 prepared_ns;	 /* CLOCK_MONOTONIC */
};

/*
 * Takes over our signals and, given @arguments, forks a child that waits for command_start(). Call
 * it first: the child keeps the mask, dispositions, limits and descriptors that we have now.
 */
int command_prepare(struct command *command, const char **arguments, struct error *error);

/* Returns 0 once the command runs, or the negative errno of its exec. */
int command_start(struct command *command);

/* Takes one signal, and passes it on if need be. True when the recording is to end. */
bool command_attend(struct command *command);

/* Waits for the child to end. One that was not started never runs the command. */
void command_finish(struct command *command);

/* Ends this process as the command ended. */
__attribute__((noreturn)) void command_exit(const struct command *command);
