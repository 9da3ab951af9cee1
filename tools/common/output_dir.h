/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one folder that a command writes. It is whole or empty: unless folder_keep() is called, what
 * it put there is removed at exit. Only its maker can read it, since it may hold what others may
 * not. Paths are relative to it, and every function dies if it fails.
 */
#pragma once

#include "libutil/base.h"

/* @path must be absent or empty. */
void folder_begin(const char *path);
void folder_keep(void);

/* Makes a folder and those above it, and returns a descriptor. */
PRINTF(1, 2) int folder_make(const char *format, ...);

/* Writes a file, and with @mtime other than 0 gives it that time. False if it exists already. */
PRINTF(4, 5) bool folder_put(const void *data, size_t size, u64 mtime, const char *format, ...);
