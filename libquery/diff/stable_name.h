/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reduces the names of images and functions to what a rebuild leaves alone. */
#pragma once

#include "libquery/profile.h"

/* Without its folder, a library's version, or the process that generated it. Points into @name. */
const char *lasting_image(const char *name, size_t *length);

/* How much of its name is left without what compilers append to their copies of a function. */
size_t lasting_length(const struct profile_symbol *symbol);

/*
 * Puts "*" for each number that only tells where a function stands, such as a line or the number
 * of a lambda. Generated code also loses the mark of its tier. The name does not grow.
 */
void drop_positions(char *name, enum profile_space space);

/* Leaves the base name of a path within the name of generated code. */
void drop_folders(char *name);
