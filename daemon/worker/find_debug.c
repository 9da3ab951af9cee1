// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds an image's separate debug file while it still exists. The image chooses that file's name,
 * so the name is looked up with the rights of the image's owner and within the task's root.
 */
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "daemon/worker/internal.h"

#define PARSER_MEMORY (UINT64_C(256) << 20) /* beyond the file's own size */

/* A parser's answer. The file may have taken the parser over, so none of it is trusted. */
struct description {
	struct debug_link link;
	u8 has_symbols, has_lines;
	struct error problem; /* "" if all went well */
};

static void parse(int fd, struct description *answer)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct blob content;
	int ret = blob_from_fd(&content, fd, BLOB_STABLE);

	if (ret) {
		error_describe(&answer->problem, ret, "cannot map it");
		return;
	}
	if (elf_file_open(&file, &content, &answer->problem))
		return;
	debug_link_read(&file, &answer->link);
	answer->has_symbols = elf_section_of_type(&file, SHT_SYMTAB) != NULL;

	answer->has_lines = elf_section_named(&file, ".debug_line") != NULL;
}

static void parse_confined(int fd, pid_t parent, struct description *answer)
{
	struct stat status;
	int ret = fstat(fd, &status) ? -errno : confine(status.st_size + PARSER_MEMORY);

	if (ret) {
		error_describe(&answer->problem, ret, "cannot give up privileges to parse it");
		return;
	}
	die_with(parent);
	parse(fd, answer);
}

/* Each file gets a new parser, so that one file cannot speak for another. */
static int run_parser(int fd, struct description *answer, struct error *error)
{
	pid_t self = getpid(), child;
	int pair[2], ret = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return error_errno(error, errno, "cannot start a parser");
	child = fork();
	if (!child) {
		close_all_but((int[]){ fd, pair[1] }, 2);
		parse_confined(fd, self, answer);
		_exit(write(pair[1], answer, sizeof(*answer)) < 0);
	}
	if (child < 0)
		ret = error_errno(error, errno, "cannot start a parser");
	close(pair[1]);
	if (!ret && read(pair[0], answer, sizeof(*answer)) != sizeof(*answer))
		ret = error_set(error, EBADMSG, "its parser died");
	close(pair[0]);
	/* Until it is gone, it keeps the file system busy. */
	if (child > 0)
		waitpid(child, NULL, 0);
	return ret;
}

/* @answer is zeroed. */
static int describe(const struct worker_job *job, int fd, struct description *answer,
		    struct error *error)
{
	int ret = 0;

	if (job->trusted)
		parse(fd, answer);
	else
		ret = run_parser(fd, answer, error);
	if (!ret && answer->problem.text[0])
		ret = error_set(error, EBADMSG, "%.200s", answer->problem.text);
	return ret;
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
