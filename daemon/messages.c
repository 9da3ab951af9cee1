// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's log. */
#include "daemon/messages.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "libutil/text.h"

unsigned int log_topics;
static bool may_print = true;

/* Only the recorder's thread logs, and a process that profiles itself may fork and start another.
 */
static __thread int log_fd = -1;
static __thread log_sink *sink;

static const struct {
	const char *name;
	unsigned int topics;
} topic_names[] = {
	{ "all", ~0U },
	{ "sfile", LOG_IMAGES },
	{ "arcs", LOG_FRAMES },
	{ "samples", LOG_SAMPLES },
	{ "module", LOG_MODULES },
	{ "misc", LOG_MISC },
	{ "ext", LOG_MISC },
	/* The original operf's. */
	{ "debug", LOG_MISC },
	{ "record", LOG_MISC },
	{ "convert", LOG_IMAGES },
};

int log_choose_topics(const char *list, struct error *error)
{
	while (*list) {
		size_t length = strcspn(list, ",");
		size_t i = 0;

		while (i < ARRAY_SIZE(topic_names) &&
		       (strlen(topic_names[i].name) != length ||
			strncasecmp(topic_names[i].name, list, length) != 0))
			i++;
		if (i == ARRAY_SIZE(topic_names))
			return error_set(
				error, EINVAL,
				"--verbose takes all, sfile, arcs, samples, module, misc and ext, not '%.*s'",
				(int)length, list);
		log_topics |= topic_names[i].topics;
		list += length + (list[length] == ',');
	}
	return 0;
}

void log_to(int fd)
{
	closep(&log_fd);
	log_fd = fd;
}

bool log_is_in_file(void)
{
	return log_fd >= 0;
}

bool log_is_removed(void)
{
	struct stat status;

	return log_fd >= 0 && !fstat(log_fd, &status) && !status.st_nlink;
}

void log_forbid_stderr(void)
{
	may_print = false;
}

void log_through(log_sink *function)
{
	sink = function;
}

void log_message(bool trouble, const char *format, ...)
{
	AUTO_FREE char *escaped = NULL;
	time_t now = time(NULL);
	char text[8192], stamp[32];
	const char *shown;
	struct tm local;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	escaped = text_escape(text, "");
	shown = escaped ?: "out of memory";
	if (sink) {
		sink(trouble, shown);
		return;
	}
	strftime(stamp, sizeof(stamp), "%F %T", localtime_r(&now, &local));
	if (log_fd >= 0)
		dprintf(log_fd, "%s %s\n", stamp, shown);
	else if (may_print)
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, shown);
}
