// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols from where the original's reports took them. */
#include "libsym/legacy/lists.h"

#include "libsym/elf/symbols.h"
#include "libsym/kernel/kallsyms.h"
#include "libsym/symbol_list.h"
#include "libutil/file.h"

#define MAX_KALLSYMS_SIZE (256 << 20)

int original_read_kallsyms(struct blob *list, const char *path)
{
	CLEANUP(kernel_texts_free) struct kernel_texts texts = { 0 };
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, path);
	struct kernel_text kernel = { 0 };
	AUTO_FCLOSE FILE *lines = NULL;
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	int ret = fd < 0 ? fd : read_fd(fd, MAX_KALLSYMS_SIZE, &text, &size);

	if (ret)
		return ret;
	if (!strstr(text, " _stext\n"))
		return -EBADMSG;
	lines = fmemopen(text, size, "r");
	if (!lines)
		return -ENOMEM;
	kernel.start = kallsyms_find_start(lines);
	if (!kernel.start)
		return -EPERM;
	if (vec_push(&texts.all, kernel) || kallsyms_parse_symbols(&texts, text))
		return -ENOMEM;
	kernel = texts.all.items[0];
	return symbol_list_build(list, kernel.list.symbols.items, kernel.list.symbols.count);
}

/* A JIT object is relocatable, but each of its sections has the address of its code. */
static int add_generated(sym_table *table, const struct elf_file *file, const GElf_Sym *symbol,
			 const char *name)
{
	const GElf_Shdr *section;
	u64 offset = symbol->st_value;

	if (!name || !name[0] || !symbol->st_shndx || symbol->st_shndx >= file->sections.count)
		return 0;
	section = &file->sections.items[symbol->st_shndx].header;
	if (file->header.e_type != ET_REL)
		offset -= section->sh_addr;
	if (offset >= section->sh_size || GELF_ST_TYPE(symbol->st_info) == STT_SECTION)
		return 0;
	return vec_push(table, (struct sym_entry){
				       .start = section->sh_addr + offset,
				       .size = symbol->st_size ?: section->sh_size - offset,
				       .name = name,
				       .traits = symbol->st_size ? 0 : TRAIT_SIZELESS,
			       });
}

static int list_generated(struct blob *list, const struct elf_file *file)
{
	const struct elf_section *symtab = elf_section_of_type(file, SHT_SYMTAB);
	Elf_Data *data = symtab ? elf_getdata(symtab->handle, NULL) : NULL;
	AUTO_FREE struct listed_symbol *listed = NULL;
	sym_table table = { 0 };
	GElf_Sym symbol;
	int ret = 0;

	for (int i = 0; data && !ret && gelf_getsym(data, i, &symbol); i++)
		ret = add_generated(&table, file, &symbol,
				    elf_strptr(file->elf, symtab->header.sh_link, symbol.st_name));
	sym_table_finish(&table);
	listed = calloc(table.count + 1, sizeof(*listed));
	for (size_t i = 0; listed && i < table.count; i++)
		listed[i] = (struct listed_symbol){ table.items[i].start, table.items[i].size,
						    table.items[i].name, true };
	ret = ret || !listed ? -ENOMEM : symbol_list_build(list, listed, table.count);
	vec_free(&table);
	return ret;
}

int original_read_jit(struct blob *list, const struct sym_search *search,
		      const struct sym_wanted *wanted, struct error *error)
{
	AUTO_ELF struct elf_file file = { 0 };
	const char *path = NULL;
	struct blob content;
	struct error why;
	int ret;

	if (search->original && wanted->digest)
		path = map_get(&search->original->jit_objects, wanted->digest,
			       sizeof(*wanted->digest));
	ret = path ? blob_from_path(&content, path, BLOB_MUTABLE) : -ENOENT;
	if (ret)
		return error_errno(error, ret, "cannot read its JIT object");
	ret = elf_file_open(&file, &content, &why);
	if (ret)
		return error_set(error, ret, "cannot use %s: %s", path, why.text);
	return list_generated(list, &file) ? error_set(error, ENOMEM, "out of memory") : 0;
}
