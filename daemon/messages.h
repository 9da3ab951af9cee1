/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's log. */
#pragma once

#include "libutil/error.h"

enum log_topic {
	LOG_IMAGES = 1,
	LOG_FRAMES = 2,
	LOG_SAMPLES = 4,
	LOG_MODULES = 8,
	LOG_MISC = 16,
};

extern unsigned int log_topics;

/* Takes the list of --verbose. */
int log_choose_topics(const char *list, struct error *error);

/* From now on lines go to @fd, with the time. Until then, and with -1, to standard error. */
void log_to(int fd);
bool log_is_in_file(void);
bool log_is_removed(void);

/* Drops the lines that would go there, in every thread. Call it before any of them logs. */
void log_forbid_stderr(void);

/* From now on lines go to @function instead, with control characters escaped. */
typedef void log_sink(bool trouble, const char *text);
void log_through(log_sink *function);

PRINTF(2, 3) void log_message(bool trouble, const char *format, ...);

#define log_line(...) log_message(true, __VA_ARGS__)
#define log_info(...) log_message(false, __VA_ARGS__)
#define log_verbose(topic, ...) (log_topics & (topic) ? log_info(__VA_ARGS__) : (void)0)
