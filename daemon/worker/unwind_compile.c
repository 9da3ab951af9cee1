// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles an unwind table in a parser. Whoever uses the table checks it. */
#include "daemon/worker/internal.h"
#include "unwindgen/compile.h"

/* Start-up files bring this much .eh_frame even to a program that was built without. */
#define STARTUP_FRAME_BYTES 512

#define COMPILER_MEMORY (UINT64_C(1) << 30)
#define WANTS_DEBUG_FILE 1 /* a parser's flag */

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

static int compile(struct parser *parser, struct error *problem)
{
	int ret = unwind_table_compile_fd(&parser->answer, parser->fd, parser->debug_fd, problem);

	parser->flags = wants_debug_file(parser->fd) ? WANTS_DEBUG_FILE : 0;
	return ret == -ENOEXEC ? 0 : ret;
}

int compile_table(const struct worker_job *job, const struct found_file *image, struct blob *table,
		  struct error *error)
{
	AUTO_PARSER struct parser parser = {
		compile, image->fd, -1, COMPILER_MEMORY, OP_UNWIND_MAX_SIZE, .trusted = job->trusted
	};
	/* Most images need no debug file, and looking for one takes longer than compiling. */
	int ret = parser_run(&parser, error);

	if (parser.flags & WANTS_DEBUG_FILE)
		parser.debug_fd = find_debug_file(job, image, NULL);
	if (parser.debug_fd >= 0)
		ret = parser_run(&parser, error);
	closep(&parser.debug_fd);
	if (!ret)
		*table = blob_take(&parser.answer);
	return ret;
}
