/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GNU build ids, as new strings of hexadecimal digits. Both fail with -ENODATA if there is none. */
#pragma once

#include "libutil/error.h"

int sym_build_id(const char *path, char **hex, struct error *error);

/* @notes are ELF notes in this machine's byte order, such as /sys/kernel/notes. */
int sym_build_id_of_notes(const void *notes, size_t size, char **hex);
