// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder prunes the image cache. */
#include "daemon/worker_private.h"

void trim_run(const struct worker_setup *setup UNUSED)
{
}
