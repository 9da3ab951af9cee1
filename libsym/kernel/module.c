// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader packs a module's lasting code in the order of its sections, each one aligned. */
#include "libsym/kernel/module.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* A kernel that cannot unload modules discards their exit code along with their init code. */
static bool keeps_exit_code(const struct elf_file *module)
{
	struct cursor info = elf_section_bytes(module, elf_section_named(module, ".modinfo"));
	const char *line;

	while ((line = cursor_string(&info)))
		if (starts_with(line, "vermagic="))
			return strstr(line, " mod_unload");
	return true;
}

/* Some architectures' loaders size these themselves, so what follows them cannot be placed. */
static bool is_resized(const char *name)
{
	static const char *const names[] = { ".plt", ".plt.idx", ".stubs",
					     ".text.ftrace_trampoline", ".ftrace_trampoline" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

u64 *module_place_sections(const struct elf_file *module)
{
	const u64 code = SHF_ALLOC | SHF_EXECINSTR;
	u64 *offsets = calloc(module->sections.count + 1, sizeof(*offsets));
	bool exit_code = keeps_exit_code(module), known = true;
	u64 end = 0;

	for (size_t i = 0; offsets && i < module->sections.count; i++) {
		const struct elf_section *section = &module->sections.items[i];
		u64 alignment = MAX(section->header.sh_addralign, 1);

		offsets[i] = NOT_PLACED;
		known = known && !is_resized(section->name);
		if (!known || (section->header.sh_flags & code) != code ||
		    starts_with(section->name, ".init") ||
		    (!exit_code && starts_with(section->name, ".exit")))
			continue;
		offsets[i] = ALIGN_UP(end, alignment);
		end = offsets[i] + section->header.sh_size;
	}
	return offsets;
}
