/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a recorder alive when the file of its open epoch fails under the mapping. */
#pragma once

#include "libdb/writer.h"

/* Handles SIGBUS for @writer from now on; with NULL, for none. One at a time. */
void bus_error_guard(struct db_writer *writer);
