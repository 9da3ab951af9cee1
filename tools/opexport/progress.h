/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A line on standard error that says how far a long job is. Only a terminal gets it. */
#pragma once

#include "libutil/base.h"

/* Cheap enough to call for every item. The line is wiped when @done reaches @total. */
void show_progress(const char *doing, size_t done, size_t total);

/* For a job whose output goes to the same terminal. */
void hide_progress(void);
