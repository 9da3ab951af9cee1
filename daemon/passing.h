/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages between the recorder and its helpers that can carry a descriptor. */
#pragma once

#include <sys/uio.h>

#include "libutil/base.h"

/* Never blocks. @fd may be -1. Returns 0 or a negative errno. */
int send_with_fd(int socket, struct iovec *parts, size_t count, int fd);

/* Returns as recv() does. @fd becomes the caller's descriptor, or -1. */
ssize_t receive_with_fd(int socket, void *data, size_t size, int *fd);
