/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What root makes in a folder of the user who ran sudo is that user's. Its group stays as it is, so
 * nobody else gains anything. Where that fails, as on FAT, nothing is said.
 */
#pragma once

#include <sys/stat.h>

#include "libutil/base.h"

/* Whether we are root, and @user ran sudo. */
bool sudo_is_caller(uid_t user);

/* Whether there is a caller, who could have made an entry in this folder without sudo. */
bool sudo_caller_may_write(const struct stat *folder);

/* Makes @fd the caller's. It must be a file or folder that we have just created. */
void sudo_give(int fd);

/* The same, if the folder @dirfd, which it is in, is the caller's. */
void sudo_give_in(int dirfd, int fd);

/* Likewise, but the caller may only read it: for a file that we map, and so must trust. */
void sudo_show_in(int dirfd, int fd);
