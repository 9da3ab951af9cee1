// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles an unwind table in a parser. Whoever uses the table checks it. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/worker/internal.h"
#include "libutil/file.h"
#include "unwindgen/compile.h"

/* Start-up files bring this much .eh_frame even to a program that was built without. */
#define STARTUP_FRAME_BYTES 512

#define COMPILER_MEMORY (UINT64_C(1) << 30) /* beyond the files' own sizes */

/* It comes last, so that a parser that died cannot be taken for one that had nothing to say. */
struct verdict {
	struct error problem; /* "" if all went well */
	u32 wants_debug_file;
	u32 seal;
};

#define SEAL 0x7461626c

static u64 size_of(int fd)
{
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) ? status.st_size : 0;
}

/* Whether no .debug_frame was stripped from it that its .eh_frame would not make up for. */
static bool has_frames(const struct elf_file *file)
{
	const struct elf_section *frames = elf_section_named(file, ".eh_frame");
	const struct elf_section *text = elf_section_named(file, ".text");

	if (elf_section_named(file, ".debug_frame") ||
	    (elf_section_of_type(file, SHT_SYMTAB) && !elf_section_named(file, ".gnu_debuglink")))
		return true;
	return frames && text &&
	       frames->header.sh_size > MAX(STARTUP_FRAME_BYTES, text->header.sh_size / 64);
}

static bool wants_debug_file(int fd)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct blob content;

	return !blob_from_fd(&content, fd, BLOB_STABLE) && !elf_file_open(&file, &content, NULL) &&
	       !has_frames(&file);
}

static void compile(int fd, int debug_fd, struct blob *table, struct verdict *verdict)
{
	int ret;

	*verdict = (struct verdict){ .seal = SEAL };
	blob_free(table);
	ret = unwind_table_compile_fd(table, fd, debug_fd, &verdict->problem);
	if (!ret || ret == -ENOEXEC)
		verdict->problem.text[0] = '\0';
	verdict->wants_debug_file = wants_debug_file(fd);
}

static bool compile_confined(int fd, int debug_fd, pid_t parent, int out)
{
	struct verdict verdict = { .seal = SEAL };
	struct blob table = { 0 };
	int ret = confine(size_of(fd) + size_of(debug_fd) + COMPILER_MEMORY);

	if (ret) {
		error_describe(&verdict.problem, ret, "cannot give up privileges to parse it");
	} else {
		die_with(parent);
		compile(fd, debug_fd, &table, &verdict);
	}
	return !write_all(out, table.data, table.size) &&
	       !write_all(out, &verdict, sizeof(verdict));
}

static void run_parser(int fd, int debug_fd, struct blob *table, struct verdict *verdict)
{
	AUTO_FREE char *answer = NULL;
	pid_t self = getpid(), child;
	int ends[2], ret;
	size_t size = 0;

	*verdict = (struct verdict){ 0 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	child = fork();
	if (!child) {
		close_all_but((int[]){ fd, ends[1], debug_fd }, 3);
		_exit(!compile_confined(fd, debug_fd, self, ends[1]));
	}
	close(ends[1]);
	ret = read_fd(ends[0], OP_UNWIND_MAX_SIZE + sizeof(*verdict), &answer, &size);
	close(ends[0]);
	/* Until it is gone, it keeps the file system busy. */
	if (child > 0)
		waitpid(child, NULL, 0);
	if (ret || size < sizeof(*verdict))
		return;
	memcpy(verdict, answer + size - sizeof(*verdict), sizeof(*verdict));
	blob_free(table);
	*table = (struct blob){ .data = TAKE_PTR(answer), .size = size - sizeof(*verdict) };
}

int compile_table(const struct worker_job *job, const struct found_file *image, struct blob *table,
		  struct error *error)
{
	typeof(&compile) parse = job->trusted ? compile : run_parser;
	AUTO_BLOB struct blob made = { 0 };
	AUTO_CLOSE int debug_fd = -1;
	struct verdict verdict;

	/* Most images need no debug file, and looking for one takes longer than compiling. */
	parse(image->fd, -1, &made, &verdict);
	if (verdict.seal == SEAL && verdict.wants_debug_file)
		debug_fd = find_debug_file(job, image, error);
	if (debug_fd >= 0)
		parse(image->fd, debug_fd, &made, &verdict);

	if (verdict.seal != SEAL)
		return error_set(error, ECHILD, "its parser died, or could not start");
	if (verdict.problem.text[0])
		return error_set(error, EBADMSG, "%.200s", verdict.problem.text);
	*table = blob_take(&made);
	return 0;
}
