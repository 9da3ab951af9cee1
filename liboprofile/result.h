/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile as the library's users see it. */
#pragma once

#include "libquery/profile.h"
#include "oprofile/oprofile.h"

/* A copy that points to nothing of @profile. NULL when out of memory. */
struct oprofile_profile *result_of(const struct profile *profile);
