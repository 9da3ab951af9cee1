/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "opdb merge". */
#pragma once

#include "libutil/base.h"

/*
 * Makes the session directory @output from the NULL-terminated @paths, each a session directory or
 * a store. False if something that could not be read was left out. Dies on any other failure.
 */
bool merge_sessions(const char *output, const char *const *paths);

bool is_session_dir(const char *path);
