/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a copy of a file's code, on anonymous pages, from other code that has taken its place. */
#pragma once

#include "daemon/process/maps.h"

/* 1 if the process's pages hold what @mapping's file does, and 0 if not; or a negative errno. */
int copy_compare(const struct mapping *mapping, u32 pid, u32 tid);
