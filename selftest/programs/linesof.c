// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * linesof FILE COUNT: for COUNT addresses spread over .text, prints what libsym knows as
 * "addr2line -a -i -f" would, but with "-" for the name of the outermost function.
 */
/* build: $LINESOF_LIBS */
#include <inttypes.h>

#include "libsym/dwarf/lines.h"
#include "libsym/elf/file.h"
#include "libutil/command.h"
#include "libutil/file.h"

static void print_frames(struct sym_image *image, u64 offset)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	size_t count = sym_image_inlined(image, offset, chain);
	struct sym_line line = sym_image_line(image, offset);

	for (size_t i = 0; i <= count; i++) {
		printf("%s\n%s:%u\n", i < count ? chain[i].name : "-", line.file ?: "??",
		       line.line);
		if (i < count)
			line = chain[i].call;
	}
}

static struct sym_image *open_image(const struct elf_file *file, const char *path)
{
	struct digest digest = digest_of(file->content.data, file->content.size);
	struct sym_wanted wanted = { .name = path, .digest = &digest, .build_id = "" };
	struct sym_image *image;
	struct error error;

	if (sym_image_open(&image, &(struct sym_search){ 0 }, &wanted, &error))
		die("%s", error.text);
	return image;
}

int main(int argc, char **argv)
{
	CLEANUP(sym_image_closep) struct sym_image *image = NULL;
	AUTO_ELF struct elf_file file = { 0 };
	const struct elf_section *text;
	struct blob content;
	u64 count;

	if (argc != 3 || blob_from_path(&content, argv[1], BLOB_STABLE) ||
	    elf_file_open(&file, &content, NULL))
		die("usage: linesof ELF-FILE COUNT");
	text = elf_section_named(&file, ".text");
	if (!text)
		die("%s has no .text", argv[1]);
	image = open_image(&file, argv[1]);
	count = MIN(option_number("COUNT", argv[2], 1, UINT32_MAX), text->header.sh_size);
	for (u64 i = 0; i < count; i++) {
		u64 into = i * text->header.sh_size / count;

		printf("0x%" PRIx64 "\n", text->header.sh_addr + into);
		print_frames(image, text->header.sh_offset + into);
	}
	return 0;
}
