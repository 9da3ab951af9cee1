// SPDX-License-Identifier: GPL-2.0-or-later
/* Which stretches of a file its names come from. */
#include <fnmatch.h>

#include "libsym/cache/skeleton.h"
#include "libsym/dwarf/cfi.h"
#include "libsym/elf/symbols.h"
#include "libsym/symbol_list.h"

/* Of the sections that hold the program's own bits. Those of any other type are tables. */
static const char *const naming_sections[] = {
	".eh_frame*", ".plt*", ".iplt", ".glink", ".got*", ".opd", ".gnu_debug*", ".comment",
};

static bool gives_names(const struct elf_section *section)
{
	if (section->header.sh_type != SHT_PROGBITS)
		return section->header.sh_type != SHT_NOBITS && section->header.sh_type != SHT_NULL;
	for (size_t i = 0; i < ARRAY_SIZE(naming_sections); i++)
		if (!fnmatch(naming_sections[i], section->name, 0))
			return true;
	return false;
}

/* As much of it as lies in the file. */
static int add(skeleton_plan *plan, const struct elf_file *file, u64 offset, u64 size)
{
	if (offset >= file->content.size || !size)
		return 0;
	if (plan->count == SKELETON_MAX_EXTENTS)
		return -EFBIG;
	size = MIN(size, file->content.size - offset);
	return vec_push(plan, (struct skeleton_extent){ offset, size });
}

static int add_headers(skeleton_plan *plan, const struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	int ret = add(plan, file, 0, sizeof(Elf64_Ehdr));

	if (!ret)
		ret = add(plan, file, header->e_phoff,
			  (u64)file->segments.count * header->e_phentsize);
	if (!ret)
		ret = add(plan, file, header->e_shoff,
			  (u64)file->sections.count * header->e_shentsize);
	return ret;
}

/* Without section headers, the tables can be anywhere in what is loaded. */
static int add_contents(skeleton_plan *plan, const struct elf_file *file)
{
	int ret = 0;

	vec_for_each(section, &file->sections)
		if (!ret && gives_names(section))
			ret = add(plan, file, section->header.sh_offset, section->header.sh_size);
	vec_for_each(segment, &file->segments)
		if (!ret && file->sections.count <= 1 && segment->p_type == PT_LOAD)
			ret = add(plan, file, segment->p_offset, segment->p_filesz);
	return ret;
}

static bool describes_functions(const struct elf_section *section)
{
	return !fnmatch(".?(z)debug_!(loc*|mac*|frame|*pub*|names|gdb*)", section->name,
			FNM_EXTMATCH);
}

/* DWARF tells which functions were merged. It is of use only as a whole. */
static int add_dwarf(skeleton_plan *plan, const struct elf_file *file)
{
	u64 bytes = 0;
	int ret = 0;

	vec_for_each(section, &file->sections)
		if (describes_functions(section))
			bytes += MIN(section->header.sh_size, file->content.size);
	vec_for_each(section, &file->sections)
		if (!ret && bytes <= SKELETON_MAX_DWARF && describes_functions(section))
			ret = add(plan, file, section->header.sh_offset, section->header.sh_size);
	return ret;
}

struct thunk_search {
	skeleton_plan *plan;
	const struct elf_file *file;
};

static int add_if_thunk(const struct thunk_search *search, u64 start, u64 size)
{
	const u8 *file = search->file->content.data;
	struct cursor code = elf_bytes_at(search->file, start);

	if (size > SKELETON_MAX_THUNK || code.failed)
		return 0;
	return add(search->plan, search->file, (const u8 *)code.data - file, size);
}

static int add_frame_if_thunk(void *search, const struct cfi_frame *frame)
{
	return add_if_thunk(search, frame->start, frame->size);
}

/* A merged function may have become a jump. Without symbols, frames show where one could be. */
static int add_thunks(skeleton_plan *plan, const struct elf_file *file)
{
	struct thunk_search search = { plan, file };
	sym_table symbols = { 0 };
	bool partial = true;
	int ret = 0;

	elf_symbols_read(file, &symbols, NULL, &partial);
	vec_for_each(symbol, &symbols)
		if (!ret)
			ret = add_if_thunk(&search, symbol->start, symbol->size);
	vec_free(&symbols);
	if (!ret && partial)
		cfi_for_each(file, add_frame_if_thunk, &search);
	return ret;
}

int skeleton_choose(skeleton_plan *plan, struct blob *content)
{
	AUTO_BLOB struct blob taken = blob_take(content);
	AUTO_ELF struct elf_file file = { 0 };
	int ret;

	if (is_symbol_list(&taken))
		return vec_push(plan, (struct skeleton_extent){ 0, taken.size });
	ret = elf_file_open(&file, &taken, NULL);
	if (ret)
		return ret == -ENOMEM ? ret : -ENOEXEC;
	ret = add_headers(plan, &file);
	if (!ret)
		ret = add_contents(plan, &file);
	if (!ret)
		ret = add_dwarf(plan, &file);
	return ret ?: add_thunks(plan, &file);
}
