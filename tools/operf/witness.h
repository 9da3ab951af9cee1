/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells whether a signal went to our whole process group, which the signal itself does not say. The
 * witness is a process in that group, which reports each signal that it gets. It is a shell and not
 * a copy of operf, so that killall and pidof do not take it for one.
 */
#pragma once

#include <signal.h>

#include "libutil/base.h"

struct witness {
	pid_t pid;
	int fd; /* polls readable when witness_listen() has work; -1 if there is no witness */
	u64 seen_ns[NSIG];
};

/* @signals are blocked. Without a witness, no signal seems to have gone to the group. */
void witness_start(struct witness *witness, const sigset_t *signals);
void witness_stop(struct witness *witness);

/* Returns when it has reported every signal that it has got, or has long failed to. */
void witness_catch_up(struct witness *witness);

/* Takes the reports that have come. */
void witness_listen(struct witness *witness);

/* For a signal that we have just got. It waits a moment. */
bool witness_has_got(struct witness *witness, int number);
