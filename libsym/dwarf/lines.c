// SPDX-License-Identifier: GPL-2.0-or-later
/* Answers questions about an image's offsets from the ELF file behind it. */
#include "libsym/dwarf/lines.h"

#include "libsym/backend.h"
#include "libsym/elf/code.h"

static struct elf_code *code_of(struct sym_image *image)
{
	return image->backend->code ? image->backend->code(image) : NULL;
}

static struct dwarf_index *index_at(struct sym_image *image, u64 offset, u64 *address)
{
	struct elf_code *code = code_of(image);

	return code && elf_code_address(code, offset, address) ? elf_code_dwarf(code) : NULL;
}

/* How many pieces of source the function at @offset stands for. */
static enum merged_sources sources_at(struct sym_image *image, struct dwarf_index *index,
				      u64 offset, u64 address)
{
	const struct sym_symbol *symbol = sym_image_find(image, offset, 0, 0);
	struct sym_merged *merged = symbol ? symbol->merged : NULL;

	if (!merged)
		return ONE_FUNCTION;
	if (!merged->sources)
		merged->sources =
			dwarf_functions_sources(dwarf_index_functions(index, address),
						merged->symbols, merged->count, merged->by_linker);
	return merged->sources;
}

struct sym_line sym_image_line(struct sym_image *image, u64 offset)
{
	struct sym_inlined chain[SYM_MAX_INLINED];
	enum merged_sources sources;
	size_t count = 0;
	u64 address;
	struct dwarf_index *index = index_at(image, offset, &address);

	if (!index)
		return (struct sym_line){ 0 };
	sources = sources_at(image, index, offset, address);
	if (sources == SEVERAL_SOURCES)
		return (struct sym_line){ 0 };
	/* What a template's instances call, and inline, can differ. */
	if (sources == ONE_TEMPLATE)
		count = dwarf_index_inlined(index, address, image->demangle, chain);
	return count ? chain[count - 1].call : dwarf_index_line(index, address);
}

size_t sym_image_inlined(struct sym_image *image, u64 offset,
			 struct sym_inlined chain[SYM_MAX_INLINED])
{
	u64 address;
	struct dwarf_index *index = index_at(image, offset, &address);

	if (!index || sources_at(image, index, offset, address) != ONE_FUNCTION)
		return 0;
	return dwarf_index_inlined(index, address, image->demangle, chain);
}

void sym_image_landmarks(struct sym_image *image, u64 offset, const char *file,
			 sym_landmark_fn *visit, void *context)
{
	u64 address;
	struct dwarf_index *index = index_at(image, offset, &address);

	if (index)
		dwarf_index_landmarks(index, address, file, visit, context);
}

const u8 *sym_image_source_checksum(struct sym_image *image, u64 offset, const char *file)
{
	u64 address;
	struct dwarf_index *index = index_at(image, offset, &address);

	return index ? dwarf_index_checksum(index, address, file) : NULL;
}

const u8 *sym_image_code(struct sym_image *image, u64 offset, u64 size)
{
	struct elf_code *code = code_of(image);
	struct cursor bytes;

	if (!code)
		return NULL;
	bytes = elf_code_bytes(code, offset);
	return cursor_bytes(&bytes, size);
}

bool sym_image_address(struct sym_image *image, u64 offset, u64 *address)
{
	const struct elf_code *code = code_of(image);

	return code && code->file->header.e_type != ET_REL &&
	       elf_code_address(code, offset, address);
}

const char *sym_image_relocation(struct sym_image *image, u64 offset, u64 size)
{
	struct elf_code *code = code_of(image);

	return code ? elf_code_relocation(code, offset, size) : NULL;
}

enum sym_encoding sym_image_encoding(struct sym_image *image, u64 offset)
{
	struct elf_code *code = code_of(image);
	u64 address;

	if (!code || !elf_code_address(code, offset, &address))
		return SYM_INSTRUCTIONS;
	return elf_code_encoding(code, address);
}

bool sym_image_machine(struct sym_image *image, struct sym_machine *machine)
{
	const struct elf_code *code = code_of(image);

	if (code)
		*machine = (struct sym_machine){
			.type = code->file->header.e_machine,
			.word_size = elf_word_size(code->file),
			.big_endian = code->file->header.e_ident[EI_DATA] == ELFDATA2MSB,
			.flags = code->file->header.e_flags,
		};
	return code;
}

char *sym_image_build_id(struct sym_image *image)
{
	const struct elf_code *code = code_of(image);
	char hex[BUILD_ID_HEX_SIZE] = "";

	if (code)
		elf_build_id(code->file, hex);
	return strdup(hex);
}

u64 sym_image_mtime_ns(const struct sym_image *image)
{
	return image->mtime_ns;
}
