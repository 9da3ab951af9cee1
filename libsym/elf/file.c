// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens ELF files with libelf and finds their parts. */
#include "libsym/elf/file.h"

#define TRUNCATED "it is truncated"

static bool in_file(const struct elf_file *file, u64 offset, u64 size)
{
	return offset <= file->content.size && size <= file->content.size - offset;
}

static int corrupt(struct error *error)
{
	return error_set(error, EBADMSG, "it is a corrupt ELF file (%s)", elf_errmsg(-1));
}

static int read_segments(struct elf_file *file, struct error *error)
{
	const GElf_Ehdr *header = &file->header;
	size_t count;

	if (!in_file(file, header->e_phoff, (u64)header->e_phnum * header->e_phentsize))
		return error_set(error, EBADMSG, TRUNCATED);
	if (elf_getphdrnum(file->elf, &count))
		return corrupt(error);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, i, &segment))
			return corrupt(error);
		if (vec_push(&file->segments, segment))
			return error_set(error, ENOMEM, "out of memory");
	}
	return 0;
}

static int read_sections(struct elf_file *file, struct error *error)
{
	const GElf_Ehdr *header = &file->header;
	size_t count, names;

	if (!header->e_shoff)
		return 0;
	if (!in_file(file, header->e_shoff, (u64)header->e_shnum * header->e_shentsize))
		return error_set(error, EBADMSG, TRUNCATED);
	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return corrupt(error);
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = { .handle = elf_getscn(file->elf, i) };

		if (!gelf_getshdr(section.handle, &section.header))
			return corrupt(error);
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		if (vec_push(&file->sections, section))
			return error_set(error, ENOMEM, "out of memory");
	}
	return 0;
}

int elf_file_open(struct elf_file *file, struct blob *content, struct error *error)
{
	AUTO_ELF struct elf_file new = { .content = blob_take(content) };
	int ret;

	if (new.content.size < SELFMAG || memcmp(new.content.data, ELFMAG, SELFMAG) != 0)
		return error_set(error, ENOEXEC, "it is not an ELF file");
	if (new.content.size < sizeof(Elf64_Ehdr))
		return error_set(error, EBADMSG, TRUNCATED);
	elf_version(EV_CURRENT);
	new.elf = elf_memory(new.content.data, new.content.size);
	if (!new.elf || !gelf_getehdr(new.elf, &new.header))
		return corrupt(error);
	ret = read_segments(&new, error) ?: read_sections(&new, error);
	if (!ret)
		*file = TAKE_AND_SET(new, (struct elf_file){ 0 });
	return ret;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(TAKE_PTR(file->elf));
	blob_free(&file->content);
	vec_free(&file->segments);
	vec_free(&file->sections);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type)
{
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if (section->header.sh_type == type)
			return section;
	}
	return NULL;
}

const GElf_Phdr *elf_segment_of_type(const struct elf_file *file, u32 type)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];

		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

struct cursor elf_bytes(const struct elf_file *file, u64 offset, u64 size)
{
	struct cursor whole = cursor_over(file->content.data, file->content.size);

	whole.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	cursor_bytes(&whole, offset);
	return cursor_slice(&whole, size);
}

struct cursor elf_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if (!section || section->header.sh_type == SHT_NOBITS)
		return (struct cursor){ .failed = true };
	return elf_bytes(file, section->header.sh_offset, section->header.sh_size);
}

struct cursor elf_bytes_at(const struct elf_file *file, u64 address)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];
		u64 into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return elf_bytes(file, segment->p_offset + into, segment->p_filesz - into);
	}
	return (struct cursor){ .failed = true };
}

bool elf_address_of(const struct elf_file *file, u64 offset, u64 *address)
{
	bool found = false;

	/* Bytes that are loaded twice were sampled where they can be executed. */
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];

		if (segment->p_type != PT_LOAD || offset - segment->p_offset >= segment->p_filesz)
			continue;
		*address = offset - segment->p_offset + segment->p_vaddr;
		found = true;
		if (segment->p_flags & PF_X)
			break;
	}
	return found;
}
