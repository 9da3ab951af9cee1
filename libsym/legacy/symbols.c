// SPDX-License-Identifier: GPL-2.0-or-later
/* What the original's keys count from. */
#include "libsym/legacy/symbols.h"

#include "libsym/dwarf/cfi.h"
#include "libsym/elf/symbols.h"
#include "libsym/locate.h"

#define SMALLEST_PAGE 4096
#define MAX_PADDING 15 /* bytes between two functions */

/* Code can run on through padding, so a sample there proves less than one outside the code. */
#define DOUBT_OUTSIDE 3
#define DOUBT_PADDING 1

static bool open_image(struct elf_file *file, const struct sym_search *search,
		       const struct sym_wanted *wanted)
{
	struct blob content;

	return !locate_image(&content, search, wanted, NULL) &&
	       !elf_file_open(file, &content, NULL);
}

/* The lowest executable segment, or NULL. With @only, NULL also if there are several. */
static const GElf_Phdr *code_of(const struct elf_file *file, bool only)
{
	const GElf_Phdr *code = NULL;

	vec_for_each(segment, &file->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (code && only)
			return NULL;
		code = code && code->p_vaddr < segment->p_vaddr ? code : segment;
	}
	return code;
}

bool original_key_origin(const struct sym_search *search, const struct sym_wanted *wanted,
			 u64 *origin)
{
	AUTO_ELF struct elf_file file = { 0 };
	const struct elf_section *text;
	const GElf_Phdr *code;
	u64 stext;

	if (!open_image(&file, search, wanted))
		return false;
	if (wanted->kind == SYM_KERNEL) {
		text = elf_section_named(&file, ".text");
		*origin = text && elf_symbol_value(&file, "_stext", &stext)
				  ? text->header.sh_addr - stext
				  : 0;
		return true;
	}
	code = code_of(&file, false);
	*origin = code ? -code->p_offset : 0;
	return code;
}

static bool is_code(const struct elf_file *file, u64 offset)
{
	vec_for_each(segment, &file->segments)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    offset - segment->p_offset < segment->p_filesz)
			return true;
	return false;
}

static bool is_padding(const struct elf_file *file, const sym_table *functions, u64 offset)
{
	const struct sym_entry *next;
	u64 address;

	if (!elf_address_of(file, offset, &address) || sym_table_find(functions, address))
		return false;
	next = sym_table_next(functions, address);
	return next && next > functions->items &&
	       next->start - (next[-1].start + next[-1].size) <= MAX_PADDING;
}

/* How much speaks against these keys being offsets once @shift is added. */
static u64 doubt_of(const struct elf_file *file, const sym_table *functions, const u64 *keys,
		    size_t count, u64 shift)
{
	u64 doubt = 0;

	for (size_t i = 0; i < count; i++) {
		if (!is_code(file, keys[i] + shift))
			doubt += DOUBT_OUTSIDE;
		else if (is_padding(file, functions, keys[i] + shift))
			doubt += DOUBT_PADDING;
	}
	return doubt;
}

static bool outweighs(u64 doubt, u64 other)
{
	return doubt >= DOUBT_OUTSIDE && doubt > 8 * other;
}

static enum original_base weigh(const struct elf_file *file, const sym_table *functions,
				const u64 *keys, size_t count, u64 mapping_offset)
{
	u64 of_file = doubt_of(file, functions, keys, count, 0);
	u64 of_mapping = doubt_of(file, functions, keys, count, mapping_offset);

	if (outweighs(of_file, of_mapping))
		return BASE_MAPPING;
	return outweighs(of_mapping, of_file) ? BASE_FILE : BASE_UNKNOWN;
}

static int add_function(void *context, const struct cfi_frame *frame)
{
	sym_table *functions = context;

	return vec_push(functions,
			(struct sym_entry){ .start = frame->start, .size = frame->size });
}

struct original_fit original_fit(const struct sym_search *search, const struct sym_wanted *wanted,
				 const u64 *keys, size_t count)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct original_fit fit = { 0 };
	sym_table functions = { 0 };
	const GElf_Phdr *code;

	if (!open_image(&file, search, wanted) || !code_of(&file, false))
		return fit;
	code = code_of(&file, true);
	if (code)
		fit.mapping_offset = code->p_offset - code->p_offset % SMALLEST_PAGE;
	fit.matters = !code || fit.mapping_offset;
	if (!fit.mapping_offset)
		return fit;
	fit.base = weigh(&file, &functions, keys, count, fit.mapping_offset);
	if (fit.base)
		return fit;
	cfi_for_each(&file, add_function, &functions);
	sym_table_finish(&functions);
	fit.base = weigh(&file, &functions, keys, count, fit.mapping_offset);
	vec_free(&functions);
	return fit;
}
