/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The earlier side of --diff. */
#pragma once

#include "tools/common/options.h"

/*
 * As load_profile(), but from @session whatever @words say, and over all its time. @session is a
 * name, or the path of a store, session directory or archive; it may have its tag. The caller says
 * what it covers.
 */
struct profile *load_baseline(struct profile_query *query, const char *session, const char **words);
