/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the JIT formats share. */
#pragma once

#include "libsym/jit/jit.h"

/* Each takes one line or record, or a piece of one, and returns its size; 0 to wait for more. */
size_t jit_map_step(struct jit_reader *reader, struct cursor input);
size_t jit_dump_step(struct jit_reader *reader, struct cursor input);

/* Takes a line, without its end. */
void jit_map_line(struct jit_reader *reader, const char *text, size_t length);

PRINTF(2, 3) void jit_complain(struct jit_reader *reader, const char *format, ...);

/* Passes an event on, with the caller's times unless it has its own. False if it is nonsense. */
bool jit_emit(struct jit_reader *reader, struct jit_event *event);
