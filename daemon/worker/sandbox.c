// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes from a new process of the worker what it should not have, and runs parsers so. */
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "daemon/process/procfs.h"
#include "daemon/worker/internal.h"
#include "libsym/isolate.h"
#include "libutil/file.h"

#define CONFINED_CPU_SECONDS 20

/* Spares the standard streams, which the broker points at /dev/null. */
void close_all_but(const int *keep, size_t count)
{
	for (int first = STDERR_FILENO + 1, kept; first < INT_MAX; first = kept + 1) {
		kept = INT_MAX - 1;
		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first)
				kept = MIN(kept, keep[i]);
		if (kept > first)
			close_range(first, kept - 1, 0);
	}
}

/* A broker that replaces another is forked from a recorder that has its store mapped. */
void unmap_shared_memory(void)
{
	AUTO_FREE char *maps = NULL;
	struct announced_mapping mapping;

	if (read_file(AT_FDCWD, "/proc/self/maps", SIZE_MAX, &maps, NULL))
		return;
	for (char *rest = maps; proc_next_mapping(&rest, &mapping, NULL);)
		if (mapping.shared)
			munmap((void *)(uintptr_t)mapping.start, mapping.end - mapping.start);
}

void die_with(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
}

static u64 address_space_in_use(void)
{
	AUTO_FREE char *pages = NULL;

	if (read_file(AT_FDCWD, "/proc/self/statm", 256, &pages, NULL))
		return 0;
	return strtoull(pages, NULL, 10) * getpagesize();
}

static int drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (!geteuid() && (setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY) ||
			   setresuid(NOBODY, NOBODY, NOBODY)))
		return -errno;
	/* Not dumpable, so that other processes of that user cannot reach our descriptors. */
	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_DUMPABLE, 0))
		return -errno;
	return 0;
}

int confine(u64 extra_memory)
{
	const struct {
		int resource;
		rlim_t most;
	} limits[] = {
		{ RLIMIT_AS, address_space_in_use() + extra_memory },
		{ RLIMIT_CPU, CONFINED_CPU_SECONDS },
		{ RLIMIT_FSIZE, 0 },
		{ RLIMIT_NOFILE, 0 }, /* what is open stays so, and nothing else can be opened */
		{ RLIMIT_NPROC, 0 },
	};
	int ret = drop_privileges();

	for (size_t i = 0; !ret && i < ARRAY_SIZE(limits); i++) {
		struct rlimit limit;

		getrlimit(limits[i].resource, &limit);
		limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, limits[i].most);
		if (setrlimit(limits[i].resource, &limit))
			ret = -errno;
	}
	return ret;
}

/* It follows the parser's answer. */
struct verdict {
	int code;
	u32 flags;
	struct error problem;
};

struct confined {
	struct parser *parser;
	pid_t parent;
};

static u64 size_of(int fd)
{
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) ? status.st_size : 0;
}

static bool parse_confined(FILE *output, const void *context)
{
	const struct confined *confined = context;
	struct parser *parser = confined->parser;
	struct verdict verdict = { 0 };

	close_all_but((int[]){ fileno(output), parser->fd, parser->debug_fd }, 3);
	verdict.code = confine(size_of(parser->fd) + size_of(parser->debug_fd) + parser->memory);
	if (verdict.code) {
		error_describe(&verdict.problem, verdict.code,
			       "cannot give up privileges to parse it");
	} else {
		die_with(confined->parent);
		verdict.code = parser->parse(parser, &verdict.problem);
	}
	verdict.flags = parser->flags;
	if (parser->answer.size)
		fwrite(parser->answer.data, parser->answer.size, 1, output);
	return fwrite(&verdict, sizeof(verdict), 1, output);
}

static int parse_in_child(struct parser *parser, struct verdict *verdict, struct error *error)
{
	const struct confined confined = { parser, getpid() };
	const struct isolated task = { parse_confined, &confined,
				       .max_output = parser->max_answer + sizeof(*verdict) };
	struct blob *answer = &parser->answer;
	int ret = run_isolated(&task, answer);

	if (ret && ret != -ECHILD)
		return error_errno(error, ret, "cannot start a parser");
	if (ret || answer->size < sizeof(*verdict))
		return error_set(error, ECHILD, "its parser died");
	answer->size -= sizeof(*verdict);
	memcpy(verdict, (u8 *)answer->data + answer->size, sizeof(*verdict));
	parser->flags = verdict->flags;
	return 0;
}

int parser_run(struct parser *parser, struct error *error)
{
	struct verdict verdict = { 0 };
	int ret = 0;

	parser_clear(parser);
	if (parser->trusted)
		verdict.code = parser->parse(parser, &verdict.problem);
	else
		ret = parse_in_child(parser, &verdict, error);
	if (ret || !verdict.code)
		return ret;
	return error_set(error, verdict.code == -ENOEXEC ? ENOEXEC : EBADMSG, "%.200s",
			 verdict.problem.text);
}

void parser_clear(struct parser *parser)
{
	blob_free(&parser->answer);
	parser->flags = 0;
}
