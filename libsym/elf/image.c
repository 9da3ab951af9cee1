// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An image whose names come from an ELF file. An address is offered to each source of names in
 * turn, and a source is only read once an address reaches it.
 */
#include <inttypes.h>

#include "libsym/backend.h"
#include "libsym/dwarf/cfi.h"
#include "libsym/elf/code.h"
#include "libsym/elf/merged_traces.h"
#include "libsym/elf/plt.h"
#include "libsym/elf/symbols.h"

struct elf_image {
	struct sym_image image;
	char *base_name;
	struct elf_code code;

	struct elf_symbols own, debug;
	struct debug_search debug_search;
	struct elf_merged merged;
	struct plt plt;
	sym_table frames; /* the ranges of .eh_frame, without names */
	bool debug_read, plt_read, frames_read;
};

struct match {
	struct sym_symbol symbol; /* its offset is filled in last */
	char suffix[32];
};

static const struct elf_symbols *debug_symbols(struct elf_image *elf)
{
	struct elf_symbols *debug = &elf->debug;

	if (elf->debug_read)
		return debug;
	elf->debug_read = true;
	if (debug_file_open(&debug->file, &elf->debug_search, &elf->own.file)) {
		elf_symbols_read(&debug->file, &debug->table, &debug->shared, &debug->partial);
	} else if (mini_debug_open(&debug->file, &elf->own.file)) {
		elf_symbols_read(&debug->file, &debug->table, &debug->shared, &debug->partial);
		debug->partial = true;
	}
	return debug;
}

static const sym_table *plt_stubs(struct elf_image *elf)
{
	const struct elf_file *named = &elf->own.file;
	sym_table ifuncs = { 0 };

	if (elf->plt_read)
		return &elf->plt.stubs;
	elf->plt_read = true;
	if (elf->own.partial && !debug_symbols(elf)->partial && elf->debug.table.count)
		named = &elf->debug.file;
	elf_ifuncs_read(named, &ifuncs);
	plt_read(&elf->plt, &elf->own.file, &ifuncs);
	vec_free(&ifuncs);
	return &elf->plt.stubs;
}

static int add_frame(void *context, const struct cfi_frame *frame)
{
	sym_table *frames = context;

	return vec_push(frames, (struct sym_entry){ .start = frame->start, .size = frame->size });
}

static const sym_table *frames(struct elf_image *elf)
{
	/* In a module, the addresses there have yet to be relocated. */
	if (!elf->frames_read && elf->own.file.header.e_type != ET_REL) {
		cfi_for_each(&elf->own.file, add_frame, &elf->frames);
		sym_table_finish(&elf->frames);
	}
	elf->frames_read = true;
	return &elf->frames;
}

/* A symbol without a size ends, at the latest, where call-frame information shows an edge. */
static u64 size_of(struct elf_image *elf, const struct sym_entry *entry, bool partial)
{
	const struct sym_entry *frame;

	if (!(entry->traits & TRAIT_SIZELESS))
		return entry->size;
	frame = sym_table_find(frames(elf), entry->start);
	if (partial && !(frame && frame->start == entry->start))
		return 0;
	if (frame)
		return MIN(entry->size, frame->start + frame->size - entry->start);
	frame = sym_table_next(frames(elf), entry->start);
	return frame ? MIN(entry->size, frame->start - entry->start) : entry->size;
}

static bool match_entry(struct match *match, const struct sym_entry *entry, u64 size,
			const char *suffix)
{
	match->symbol =
		(struct sym_symbol){ .name = entry->name, .vma = entry->start, .size = size };
	memcpy(match->suffix, suffix, strlen(suffix) + 1);
	return true;
}

static bool in_symbols(struct elf_image *elf, const struct elf_symbols *symbols, u64 address,
		       struct match *match)
{
	const struct sym_entry *entry = sym_table_find(&symbols->table, address);
	u64 size = entry ? size_of(elf, entry, symbols->partial) : 0;

	return entry && address - entry->start < size &&
	       match_entry(match, entry, size, entry->traits & TRAIT_IFUNC ? "@ifunc" : "");
}

static bool in_plt(struct elf_image *elf, u64 address, struct match *match)
{
	const struct sym_entry *stub;

	if (!plt_section_at(&elf->own.file, address))
		return false;
	stub = sym_table_find(plt_stubs(elf), address);
	return stub && match_entry(match, stub, stub->size, "@plt");
}

static bool in_frames(struct elf_image *elf, u64 address, struct match *match)
{
	const struct sym_entry *frame = sym_table_find(frames(elf), address);

	if (!frame)
		return false;
	match->symbol = (struct sym_symbol){
		.name = elf->base_name, .vma = frame->start, .size = frame->size, .synthetic = true
	};
	snprintf(match->suffix, sizeof(match->suffix), "+0x%" PRIx64, frame->start);
	return true;
}

static bool match_at(struct elf_image *elf, u64 address, struct match *match)
{
	return in_symbols(elf, &elf->own, address, match) || in_plt(elf, address, match) ||
	       in_symbols(elf, debug_symbols(elf), address, match) ||
	       in_frames(elf, address, match);
}

static const struct sym_symbol *find_in_elf(struct sym_image *image, u64 offset,
					    u64 first_ns UNUSED, u64 last_ns UNUSED)
{
	struct elf_image *elf = (struct elf_image *)image;
	struct match match;
	u64 address;

	if (!elf_code_address(&elf->code, offset, &address) || !match_at(elf, address, &match))
		return NULL;
	match.symbol.offset = offset - (address - match.symbol.vma);
	return sym_image_intern(image, &match.symbol, match.suffix);
}

/* It has its first byte, and nothing starts within it. A source that is not read ranks lower. */
static bool is_sole_in_elf(struct sym_image *image, const struct sym_symbol *symbol)
{
	struct elf_image *elf = (struct elf_image *)image;
	const sym_table *tables[] = { &elf->own.table, &elf->plt.stubs, &elf->debug.table,
				      symbol->synthetic ? &elf->frames : NULL };
	u64 first, last;
	struct match match;

	if (!elf_code_address(&elf->code, symbol->offset, &first) ||
	    !elf_code_address(&elf->code, symbol->offset + symbol->size - 1, &last) ||
	    first != symbol->vma || last - first != symbol->size - 1 ||
	    !match_at(elf, first, &match) || match.symbol.vma != first ||
	    match.symbol.size != symbol->size || match.symbol.synthetic != symbol->synthetic)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(tables) && tables[i]; i++) {
		const struct sym_entry *next = sym_table_next(tables[i], first);

		if (next && next->start <= last)
			return false;
	}
	return true;
}

/* An exported function can share its code with one that only the debug file knows. */
static void names_in_elf(struct sym_image *image, const struct sym_symbol *symbol,
			 struct sym_names *names)
{
	struct elf_image *elf = (struct elf_image *)image;

	elf->merged.code = &elf->code;
	elf->merged.own = &elf->own;
	elf->merged.debug = elf->own.partial ? debug_symbols(elf) : NULL;
	elf_merged_names(&elf->merged, symbol, names);
}

static struct elf_code *code_of_elf(struct sym_image *image)
{
	return &((struct elf_image *)image)->code;
}

static const struct elf_file *debug_file_of(struct elf_code *code)
{
	return &debug_symbols((void *)code - offsetof(struct elf_image, code))->file;
}

static void free_symbols(struct elf_symbols *symbols)
{
	vec_free(&symbols->table);
	vec_free(&symbols->shared);
	elf_file_close(&symbols->file);
}

static void close_elf(struct sym_image *image)
{
	struct elf_image *elf = (struct elf_image *)image;

	elf_code_free(&elf->code);
	free_symbols(&elf->own);
	free_symbols(&elf->debug);
	debug_search_free(&elf->debug_search);
	elf_merged_free(&elf->merged);
	plt_free(&elf->plt);
	vec_free(&elf->frames);
	free(elf->base_name);
	free(elf);
}

static bool find_lowest_code(const struct elf_file *file, u64 *address)
{
	*address = UINT64_MAX;
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			*address = MIN(*address, segment->p_vaddr);
	}
	return *address != UINT64_MAX;
}

static bool find_stext(struct elf_image *elf)
{
	const struct elf_section *text = elf_section_named(&elf->own.file, ".text");

	if (elf_symbol_value(&elf->own.file, "_stext", &elf->code.origin) ||
	    elf_symbol_value(&debug_symbols(elf)->file, "_stext", &elf->code.origin))
		return true;
	elf->code.origin = text ? text->header.sh_addr : 0;
	return text;
}

/* False if the file cannot be an image of that kind. */
static bool find_origin(struct elf_image *elf, enum sym_kind kind)
{
	if ((elf->own.file.header.e_type == ET_REL) != (kind == SYM_MODULE))
		return false;
	elf->code.file_offsets = kind == SYM_FILE;
	if (kind == SYM_KERNEL)
		return find_stext(elf);
	if (kind == SYM_TEXT_COPY)
		return find_lowest_code(&elf->own.file, &elf->code.origin);
	return kind == SYM_MODULE || elf_segment_of_type(&elf->own.file, PT_LOAD);
}

static int load(struct elf_image *elf, struct blob *content, const struct sym_search *search,
		const struct sym_wanted *wanted, struct error *error)
{
	struct elf_symbols *own = &elf->own;
	int ret = elf_file_open(&own->file, content, error);

	if (ret)
		return ret;
	ret = elf_symbols_read(&own->file, &own->table, &own->shared, &own->partial);
	if (ret == -EBADMSG)
		return error_set(error, ret, "its symbol table is corrupt");
	elf->base_name = strdup(basename(wanted->name));
	if (ret || !elf->base_name ||
	    debug_search_prepare(&elf->debug_search, &own->file, search, wanted))
		return error_set(error, ENOMEM, "out of memory");
	if (!find_origin(elf, wanted->kind))
		return error_set(error, ENOEXEC,
				 "it is the wrong type of ELF file, or has no code");
	return 0;
}

int elf_image_open(struct sym_image **image, struct blob *content, const struct sym_search *search,
		   const struct sym_wanted *wanted, struct error *error)
{
	static const struct sym_backend backend = { find_in_elf, close_elf, code_of_elf,
						    is_sole_in_elf, names_in_elf };
	struct elf_image *elf = calloc(1, sizeof(*elf));
	int ret;

	if (!elf) {
		blob_free(content);
		return error_set(error, ENOMEM, "out of memory");
	}
	elf->image.backend = &backend;
	elf->code = (struct elf_code){ .file = &elf->own.file,
				       .search = &elf->debug_search,
				       .debug_file = debug_file_of };
	ret = load(elf, content, search, wanted, error);
	if (ret)
		close_elf(&elf->image);
	else
		*image = &elf->image;
	return ret;
}
