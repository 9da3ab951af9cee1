/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A source of samples, as the recorder's loop drives it. */
#pragma once

#include "daemon/module/event_names.h"
#include "daemon/services.h"

struct source;

struct source_ops {
	/* NULL for a source that cannot be paused. */
	int (*enable)(struct source *source, bool enable, struct error *error);
	bool (*is_enabled)(struct source *source);

	/*
	 * Passes on what is ready, in a bounded time; with @everything, every sample that was taken
	 * before the call. Returns 1 if someone else asked for a dump, else 0 or an error.
	 */
	int (*drain)(struct source *source, bool everything, struct error *error);

	void (*close)(struct source *source);

	/* Queues the jobs that should be done before sampling starts. May be NULL. */
	void (*prepare)(struct source *source);

	/* Passes on the samples that waited for the results just collected. May be NULL. */
	void (*resume)(struct source *source);
};

struct source {
	const struct source_ops *ops;
	const char *name;
	int fd;		/* polls readable when draining should not wait for the next interval */
	bool has_ended; /* it has no more samples, and never will */
};

/* For both of these, @given names the events that the stream does not. It must last. */
int module_source_open(struct source **source, const struct services *services,
		       const struct given_events *given, struct error *error);

/* It takes over @fd, if it succeeds. Up to any damage, a capture's samples are kept. */
int replay_source_open(struct source **source, const struct services *services,
		       const struct given_events *given, int fd, const char *path,
		       struct error *error);

/* For the settings of the recorder that it is opened for. */
#define REPLAY_TRAITS                                                       \
	{                                                                   \
		.is_foreign = true, .can_wait = true, .has_own_clock = true \
	}
