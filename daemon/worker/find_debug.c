// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds an image's separate debug file while it still exists. The image chooses that file's name,
 * so the name is looked up with the rights of the image's owner and within the task's root.
 */
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "daemon/worker/internal.h"

#define PARSER_MEMORY (UINT64_C(256) << 20)

/* A parser's answer. The file may have taken the parser over, so none of it is trusted. */
struct description {
	struct debug_link link;
	u8 has_symbols, has_lines;
};

static int parse(struct parser *parser, struct error *problem)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct description *answer;
	struct blob content;
	int ret = blob_from_fd(&content, parser->fd, BLOB_STABLE);

	if (ret)
		return error_errno(problem, ret, "cannot map it");
	ret = elf_file_open(&file, &content, problem);
	if (ret)
		return ret;
	answer = calloc(1, sizeof(*answer));
	if (!answer)
		return error_set(problem, ENOMEM, "out of memory");
	debug_link_read(&file, &answer->link);
	answer->has_symbols = elf_section_of_type(&file, SHT_SYMTAB) != NULL;
	answer->has_lines = elf_section_named(&file, ".debug_line") != NULL;
	parser->answer = (struct blob){ .data = answer, .size = sizeof(*answer) };
	return 0;
}

/* -EBADMSG if the file is at fault. */
static int describe(const struct worker_job *job, int fd, struct description *answer,
		    struct error *error)
{
	AUTO_PARSER struct parser parser = {
		parse, fd, -1, PARSER_MEMORY, sizeof(*answer), .trusted = job->trusted
	};
	int ret = parser_run(&parser, error);

	if (ret)
		return ret == -ECHILD || ret == -ENOEXEC ? -EBADMSG : ret;
	if (parser.answer.size != sizeof(*answer))
		return error_set(error, EBADMSG, "its parser died");
	memcpy(answer, parser.answer.data, sizeof(*answer));
	return 0;
}

/* Changes the rights for file access only, and only when we are root. */
static bool act_as(uid_t user, gid_t group)
{
	pid_t broker = getppid();

	if (geteuid())
		return true;
	if (user && setgroups(0, NULL))
		return false;
	setfsgid(group);
	setfsuid(user);
	die_with(broker);
	/* These report no failure, but a call that must fail tells the present value. */
	return (uid_t)setfsuid(-1) == user && (gid_t)setfsgid(-1) == group;
}

static int open_within(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int found = syscall(SYS_openat2, root, path, &how, sizeof(how));

	return found < 0 ? -ENOENT : reopen_regular(found, 0);
}

static int open_as(uid_t owner, int root, const char *path)
{
	/* The image's group need not be one of its owner's, so no group counts. */
	int fd = act_as(owner, owner ? NOBODY : getegid()) ? open_within(root, path) : -ENOENT;

	if (!act_as(0, getegid()))
		_exit(1);
	return fd;
}

/* The distribution's debug files are large, and can be installed again by their build id. */
static bool is_installed_here(int fd, const char *path)
{
	struct stat found, ours;

	return !strncmp(path, SYSTEM_DEBUG_DIR "/", strlen(SYSTEM_DEBUG_DIR "/")) &&
	       !fstat(fd, &found) && !stat(path, &ours) && found.st_dev == ours.st_dev &&
	       found.st_ino == ours.st_ino;
}

static bool belongs(const struct worker_job *job, const struct debug_link *link,
		    const struct debug_candidate *candidate, int fd)
{
	struct description debug = { 0 };

	if ((candidate->by_name && !debug_link_crc_matches(link, fd)) ||
	    describe(job, fd, &debug, NULL))
		return false;
	return debug.has_symbols &&
	       (candidate->by_name ||
		!strncmp(debug.link.build_id, link->build_id, sizeof(link->build_id)));
}

int find_debug_file(const struct worker_job *job, const struct found_file *image,
		    struct error *error)
{
	CLEANUP(debug_candidates_free) debug_candidates candidates = { 0 };
	/* Taken first: the task may be gone at any moment. */
	AUTO_CLOSE int root = open_task_root(job);
	struct description own = { 0 };
	int ret = describe(job, image->fd, &own, error);

	if (ret)
		return ret;
	if (own.has_symbols && own.has_lines)
		return -ENOENT;
	/* With a build id alone, a debug file could be of another build than these symbols. */
	if (own.has_symbols)
		own.link.build_id[0] = '\0';
	if (debug_candidates_add(&candidates, &own.link, "", job->path))
		return error_set(error, ENOMEM, "out of memory");
	if (root < 0)
		root = open("/", O_PATH | O_CLOEXEC);
	vec_for_each(candidate, &candidates) {
		AUTO_CLOSE int fd = job->trusted
					    ? open_within(root, candidate->path)
					    : open_as(image->status.st_uid, root, candidate->path);

		if (fd >= 0 && (job->table_only || !is_installed_here(fd, candidate->path)) &&
		    belongs(job, &own.link, candidate, fd))
			return TAKE_FD(fd);
	}
	return -ENOENT;
}
