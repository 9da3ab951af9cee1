// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the dynamic segment. It does not say how many symbols there are; the hash tables do. */
#include "libsym/elf/dynamic.h"

u64 elf_dynamic_value(const struct elf_file *file, u64 tag)
{
	const GElf_Phdr *segment = elf_segment_of_type(file, PT_DYNAMIC);
	struct cursor entries = { .failed = true };

	if (segment)
		entries = elf_bytes(file, segment->p_offset, segment->p_filesz);
	for (;;) {
		u64 found = cursor_uint(&entries, elf_word_size(file));
		u64 value = cursor_uint(&entries, elf_word_size(file));

		if (found == tag || found == DT_NULL)
			return found == tag ? value : 0;
	}
}

/* The bytes from the address that the entry with @tag gives. */
static struct cursor bytes_of_tag(const struct elf_file *file, u64 tag)
{
	u64 address = elf_dynamic_value(file, tag);

	return address ? elf_bytes_at(file, address) : (struct cursor){ .failed = true };
}

/* The symbols end with the chain that starts last; the lowest bit marks a chain's last link. */
static u64 count_in_gnu_hash(const struct elf_file *file, struct cursor hash)
{
	u64 buckets = cursor_uint(&hash, 4);
	u64 first_hashed = cursor_uint(&hash, 4);
	u64 filter_words = cursor_uint(&hash, 4);
	u64 last = 0;

	cursor_bytes(&hash, 4 + filter_words * elf_word_size(file));
	while (buckets-- && !hash.failed) {
		u64 start = cursor_uint(&hash, 4);

		last = MAX(last, start);
	}
	if (last < first_hashed)
		return 0;
	cursor_bytes(&hash, (last - first_hashed) * 4);
	while (!(cursor_uint(&hash, 4) & 1) && !hash.failed)
		last++;
	return hash.failed ? 0 : last + 1;
}

static u64 count_symbols(const struct elf_file *file)
{
	struct cursor hash = bytes_of_tag(file, DT_GNU_HASH);

	if (!hash.failed)
		return count_in_gnu_hash(file, hash);
	hash = bytes_of_tag(file, DT_HASH);
	cursor_bytes(&hash, 4);
	return cursor_uint(&hash, 4);
}

bool elf_dynamic_symtab(const struct elf_file *file, struct elf_symtab *table)
{
	u64 size = count_symbols(file) * gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	struct cursor symbols = bytes_of_tag(file, DT_SYMTAB);

	if (!size || size > cursor_left(&symbols))
		return false;
	table->symbols = elf_getdata_rawchunk(
		file->elf, symbols.data - (const u8 *)file->content.data, size, ELF_T_SYM);
	table->names = bytes_of_tag(file, DT_STRTAB);
	table->versions = bytes_of_tag(file, DT_VERSYM);
	return table->symbols;
}
