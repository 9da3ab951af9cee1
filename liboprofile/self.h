/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording of this process, by threads of this process. Any thread may call any function. */
#pragma once

#include "liboprofile/self_thread.h"

struct self;

/* @dir is absolute, or NULL for a temporary one. */
int self_start(struct self **result, const char *dir, const char *events, bool stacks,
	       struct error *error);

/* Returns when it is done. */
int self_ask(struct self *self, enum self_request request, struct error *error);

const char *self_dir(const struct self *self);

/* Stops it, and removes a temporary folder; in a forked child, neither. Accepts NULL. */
void self_free(struct self *self);
