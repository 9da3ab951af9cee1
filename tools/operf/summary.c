// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints operf's last line: the samples, what they leave out, and what to do next. */
#include "tools/operf/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "libutil/clock.h"
#include "libutil/command.h"

/* Less time than this share of all is not worth a word. */
#define NOTABLE_FRACTION 100

/* As execvp() does. */
static void find_program(const char *name, char path[PATH_MAX])
{
	AUTO_FREE char *folders =
		strchr(name, '/') ? NULL : strdup(getenv("PATH") ?: "/bin:/usr/bin");

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		snprintf(path, PATH_MAX, "%s/%s", *folder ? folder : ".", name);
		if (!access(path, X_OK))
			return;
	}
	snprintf(path, PATH_MAX, "%s", name);
}

/* Of a program that is not the command itself, only the name is known. */
static const char *why_hidden(const char *comm, const char *command)
{
	char path[PATH_MAX] = "";
	struct stat status = { 0 };

	if (command && !strncmp(basename(command), comm, COMM_SIZE - 1))
		find_program(command, path);
	stat(path, &status);
	if (status.st_mode & S_ISUID && status.st_uid != getuid())
		return "is set-user-ID";
	if (status.st_mode & S_ISGID && status.st_gid != getgid())
		return "is set-group-ID";
	if (getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	if (status.st_mode && access(path, R_OK))
		return "is not readable by you";
	return "is set-user-ID, set-group-ID or not readable by you";
}

/* As one word of a shell's command line. */
static void print_quoted(FILE *out, const char *text)
{
	if (!text[strspn(text,
			 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-")]) {
		fputs(text, out);
		return;
	}
	fputc('\'', out);
	for (; *text; text++)
		fprintf(out, *text == '\'' ? "'\\%c'" : "%c", *text);
	fputc('\'', out);
}

static u64 unseen_time(const struct perf_coverage *coverage)
{
	u64 ns = 0;

	for (size_t i = 0; i < NR_UNSEEN; i++)
		ns += coverage->unseen_ns[i];
	return ns;
}

static bool is_notable(const struct perf_coverage *coverage, u64 ns)
{
	return ns >= NSEC_PER_MSEC && ns > coverage->ran_ns / NOTABLE_FRACTION;
}

static void print_counts(FILE *out, const struct summary *summary)
{
	const struct totals *totals = summary->totals;
	u64 unseen_ns = unseen_time(summary->coverage);

	fprintf(out, "%" PRIu64 " sample%s", totals->stored, totals->stored == 1 ? "" : "s");
	if (summary->request->kernel_denied)
		fputs(" (user space only: see kernel.perf_event_paranoid)", out);
	if (totals->filtered)
		fprintf(out, ", %" PRIu64 " more that met no chosen event", totals->filtered);
	if (is_notable(summary->coverage, unseen_ns))
		fprintf(out, ", %" PRIu64 " ms of CPU time not sampled",
			(u64)(unseen_ns / NSEC_PER_MSEC));
	fprintf(out, ", %" PRIu64 " lost; ", totals_lost(totals));
}

static void print_next_step(FILE *out, const struct summary *summary)
{
	const struct perf_request *request = summary->request;
	const struct perf_coverage *coverage = summary->coverage;

	if (summary->totals->stored || totals_lost(summary->totals)) {
		fprintf(out, "next, run: opreport %s",
			request->branches ? "--branches"
			: request->depth  ? "--callgraph"
					  : "--symbols");
		if (summary->session_dir) {
			fputs(" --session-dir=", out);
			print_quoted(out, summary->session_dir);
		}
	} else if (*coverage->hidden) {
		fputs("run operf as root", out);
	} else if (coverage->unseen_ns[UNSEEN_KERNEL] > coverage->ran_ns / 2) {
		fputs("the time went to the kernel, so run operf as root", out);
	} else if (coverage->unseen_ns[UNSEEN_BRIEF] > coverage->ran_ns / 2) {
		fprintf(out, "each task ended before its first sample, so %s",
			summary->chose_events ? "lower the count" : "raise --frequency");
	} else {
		fprintf(out, "profile for longer, or %s",
			summary->chose_events ? "lower the count" : "raise --frequency");
	}
}

void print_summary(const struct summary *summary)
{
	const char *hidden = summary->coverage->hidden;
	AUTO_FREE char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	if (*hidden)
		complain("%s %s, so the kernel lets only root sample it and what it starts", hidden,
			 why_hidden(hidden, summary->command));
	if (!out)
		return;
	print_counts(out, summary);
	print_next_step(out, summary);
	if (!fclose(out))
		complain("%s", line);
}
