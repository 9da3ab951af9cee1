// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds the rules of .debug_frame, which may be compressed. */
#include <zlib.h>
#include <zstd.h>

#include "unwindgen/cfi.h"

#define MAX_UNPACKED (256u << 20)
#define COMPRESS_ZSTD 2 /* older <elf.h> lacks it */

static bool unpack(struct blob *to, struct cursor from, u32 format)
{
	size_t size = cursor_left(&from);
	const u8 *data = cursor_bytes(&from, size);
	uLongf room = to->size;

	if (format == COMPRESS_ZSTD)
		return ZSTD_decompress(to->data, to->size, data, size) == to->size;
	return format == ELFCOMPRESS_ZLIB && uncompress(to->data, &room, data, size) == Z_OK &&
	       room == to->size;
}

/* libelf would unpack it by rewriting the file's headers, which are not ours. */
static struct cursor section_bytes(const struct elf_file *file, struct blob *unpacked)
{
	const struct elf_section *section = elf_section_named(file, ".debug_frame");
	struct cursor bytes = elf_section_bytes(file, section);
	size_t word = elf_word_size(file);
	u32 format;
	u64 size;

	if (bytes.failed || !(section->header.sh_flags & SHF_COMPRESSED))
		return bytes;
	format = cursor_uint(&bytes, 4);
	cursor_bytes(&bytes, word - 4);
	size = cursor_uint(&bytes, word);
	cursor_bytes(&bytes, word);
	if (!bytes.failed && size && size <= MAX_UNPACKED)
		*unpacked = (struct blob){ .data = malloc(size), .size = size };
	if (!unpacked->data || !unpack(unpacked, bytes, format))
		return (struct cursor){ .failed = true };
	return (struct cursor){ unpacked->data, unpacked->size, .big_endian = bytes.big_endian };
}

static void add_frames(struct unwind_rows *rows, const struct elf_file *file)
{
	AUTO_BLOB struct blob unpacked = { 0 };

	cfi_for_each_debug(file, section_bytes(file, &unpacked), unwind_add_frame, rows);
}

void unwind_from_debug_frame(struct unwind_rows *rows)
{
	add_frames(rows, rows->image);
	unwind_rows_settle(rows);
	if (rows->debug)
		add_frames(rows, rows->debug);
}
