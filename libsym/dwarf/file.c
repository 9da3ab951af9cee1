// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens DWARF with libdw, and has libdwfl relocate that of a kernel module. */
#include "libsym/dwarf/file.h"

#include "libsym/kernel/module.h"

/* A module's text is put here, well clear of its other sections, which stay at 0. */
#define MODULE_BIAS 0x40000000

static int give_elf(Dwfl_Module *module UNUSED, void **context, const char *name UNUSED,
		    Dwarf_Addr base UNUSED, char **path UNUSED, Elf **elf)
{
	const struct dwarf_file *file = *context;

	*elf = elf_memory(file->relocated.data, file->relocated.size);
	return -1;
}

static int give_nothing(Dwfl_Module *module UNUSED, void **context UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *path UNUSED, const char *link UNUSED,
			GElf_Word crc UNUSED, char **found UNUSED)
{
	return -1;
}

static int give_address(Dwfl_Module *module UNUSED, void **context, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *section UNUSED, GElf_Word index,
			const GElf_Shdr *header UNUSED, Dwarf_Addr *address)
{
	const struct dwarf_file *file = *context;
	u64 offset = file->placement[index];

	*address = offset == NOT_PLACED ? (Dwarf_Addr)-1 : MODULE_BIAS + offset;
	return 0;
}

/* Relocation writes to the file's headers, so it works on a copy. */
static Dwarf *open_module(struct dwarf_file *file, const struct elf_file *elf)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = give_elf,
						  .find_debuginfo = give_nothing,
						  .section_address = give_address };
	Dwfl_Module *module;
	Dwarf_Addr unused;
	void **context;

	file->bias = MODULE_BIAS;
	file->placement = module_place_sections(elf);
	file->relocated = (struct blob){ malloc(elf->content.size), elf->content.size, false };
	file->relocator = dwfl_begin(&callbacks);
	if (!file->placement || !file->relocated.data || !file->relocator)
		return NULL;
	memcpy(file->relocated.data, elf->content.data, elf->content.size);
	module = dwfl_report_module(file->relocator, "module", MODULE_BIAS, UINT32_MAX);
	if (!module || dwfl_report_end(file->relocator, NULL, NULL))
		return NULL;
	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = file;
	return dwfl_module_getdwarf(module, &unused);
}

static int list_code(struct dwarf_file *file, const struct elf_file *elf)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const GElf_Shdr *header = &elf->sections.items[i].header;
		u64 start = file->placement ? file->placement[i] : header->sh_addr;
		struct range range = { .start = file->bias + start };

		range.end = range.start + header->sh_size;
		if ((header->sh_flags & SHF_EXECINSTR) && start != NOT_PLACED &&
		    vec_push(&file->code, range))
			return -ENOMEM;
	}
	ranges_finish(&file->code);
	return 0;
}

/* Through libdw's handle, which has the section unpacked and relocated. */
static bool find_line_programs(struct dwarf_file *file, const struct elf_file *elf)
{
	const struct elf_section *section =
		elf_section_named(elf, ".debug_line") ?: elf_section_named(elf, ".zdebug_line");
	Elf_Data *data = NULL;

	if (section)
		data = elf_getdata(
			elf_getscn(dwarf_getelf(file->dwarf), section - elf->sections.items), NULL);
	if (!data || !data->d_buf)
		return false;
	file->line_programs = cursor_over(data->d_buf, data->d_size);
	file->line_programs.big_endian = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
	return true;
}

bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
		     const struct elf_file *shared)
{
	if (elf->header.e_type == ET_REL)
		file->dwarf = open_module(file, elf);
	else
		file->dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
	if (!file->dwarf)
		return false;
	if (shared->elf) {
		file->shared = dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL);
		if (!file->shared)
			return false;
		dwarf_setalt(file->dwarf, file->shared);
	}
	return find_line_programs(file, elf) && !list_code(file, elf);
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (file->relocator)
		dwfl_end(file->relocator);
	else
		dwarf_end(file->dwarf);
	dwarf_end(file->shared);
	blob_free(&file->relocated);
	vec_free(&file->code);
	free(file->placement);
}
