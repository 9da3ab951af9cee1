// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks call-frame information. libdw splits it into entries, but leaves their pointers to us. */
#include "libsym/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0xf0
#define EH_FRAME_HDR_VERSION 1

struct section {
	const struct elf_file *file;
	struct cursor bytes;
	u64 address;
	bool is_debug; /* .debug_frame, whose addresses are plain */
};

static u64 read_signed(struct cursor *bytes, size_t width)
{
	u64 sign = UINT64_C(1) << (8 * width - 1);

	return (cursor_uint(bytes, width) ^ sign) - sign;
}

static u64 read_value(const struct section *section, struct cursor *bytes, u8 encoding)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return cursor_uint(bytes, elf_word_size(section->file));
	case DW_EH_PE_uleb128:
		return cursor_uleb(bytes);
	case DW_EH_PE_udata2:
		return cursor_uint(bytes, 2);
	case DW_EH_PE_udata4:
		return cursor_uint(bytes, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_uint(bytes, 8);
	case DW_EH_PE_sleb128:
		return cursor_sleb(bytes);
	case DW_EH_PE_sdata2:
		return read_signed(bytes, 2);
	case DW_EH_PE_sdata4:
		return read_signed(bytes, 4);
	default:
		bytes->failed = true;
		return 0;
	}
}

/* @bytes lie within the section. */
static u64 read_pointer(const struct section *section, struct cursor *bytes, u8 encoding)
{
	u64 here = section->address + (bytes->data - section->bytes.data) + bytes->at;
	u64 value = read_value(section, bytes, encoding);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & ENCODING_BASE)
		bytes->failed = true;
	return elf_word_size(section->file) == 4 ? (u32)value : value;
}

/* Without section headers, the way to .eh_frame leads through the header that the loader uses. */
static bool find_section(const struct elf_file *file, struct section *section)
{
	const struct elf_section *named = elf_section_named(file, ".eh_frame");
	const GElf_Phdr *segment = elf_segment_of_type(file, PT_GNU_EH_FRAME);
	struct section header;
	u64 address;
	u8 encoding;

	if (named) {
		*section = (struct section){ file, elf_section_bytes(file, named),
					     .address = named->header.sh_addr };
		return !section->bytes.failed;
	}
	if (!segment)
		return false;
	header = (struct section){ file, elf_bytes_at(file, segment->p_vaddr),
				   .address = segment->p_vaddr };
	if (cursor_uint(&header.bytes, 1) != EH_FRAME_HDR_VERSION)
		return false;
	encoding = cursor_uint(&header.bytes, 1);
	cursor_bytes(&header.bytes, 2);
	address = read_pointer(&header, &header.bytes, encoding);
	*section = (struct section){ file, elf_bytes_at(file, address), .address = address };
	return !header.bytes.failed && !section->bytes.failed;
}

static struct cursor between(const struct section *section, const u8 *start, const u8 *end)
{
	struct cursor bytes = section->bytes;

	cursor_bytes(&bytes, start - bytes.data);
	return cursor_slice(&bytes, end - start);
}

static int entry_at(const struct section *section, Dwarf_Off offset, Dwarf_Off *next,
		    Dwarf_CFI_Entry *entry)
{
	Elf_Data data = { .d_buf = (void *)section->bytes.data, .d_size = section->bytes.size };

	if (offset >= data.d_size)
		return 1;
	return dwarf_next_cfi(section->file->header.e_ident, &data, !section->is_debug, offset,
			      next, entry);
}

static bool read_augmentation(const struct section *section, const Dwarf_CIE *cie,
			      struct cfi_common *common)
{
	struct cursor data = between(section, cie->augmentation_data, cie->initial_instructions);

	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			common->pointer_encoding = cursor_uint(&data, 1);
		else if (*letter == 'P')
			read_value(section, &data, cursor_uint(&data, 1));
		else if (*letter == 'L')
			cursor_bytes(&data, 1);
		else if (*letter == 'S')
			common->signal_frame = true;
		else if (*letter != 'B' && *letter != 'G') /* AArch64's, which have no data */
			return false;
	}
	return !data.failed;
}

static bool read_common(const struct section *section, Dwarf_Off offset, struct cfi_common *common)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;
	Dwarf_Off next;

	if (entry_at(section, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return false;
	*common = (struct cfi_common){
		.code_alignment = cie->code_alignment_factor,
		.data_alignment = cie->data_alignment_factor,
		.return_register = cie->return_address_register,
		.pointer_encoding = DW_EH_PE_absptr,
		.has_augmentation_data = !section->is_debug && cie->augmentation[0] == 'z',
		.signal_frame = section->is_debug && cie->augmentation[0] == 'S',
		.instructions =
			between(section, cie->initial_instructions, cie->initial_instructions_end),
	};
	if (common->has_augmentation_data)
		return read_augmentation(section, cie, common);
	return !cie->augmentation[common->signal_frame];
}

static bool read_frame(const struct section *section, const Dwarf_FDE *fde, struct cfi_frame *frame)
{
	struct cursor bytes = between(section, fde->start, fde->end);

	if (bytes.failed)
		return false;
	frame->start = read_pointer(section, &bytes, frame->common->pointer_encoding);
	frame->size = read_value(section, &bytes, frame->common->pointer_encoding);
	if (frame->common->has_augmentation_data)
		cursor_bytes(&bytes, cursor_uleb(&bytes));
	frame->instructions = cursor_slice(&bytes, cursor_left(&bytes));
	/* Linkers leave the entries of discarded functions at address 0. */
	return !bytes.failed && frame->start && frame->size;
}

static int walk(const struct section *section, cfi_visitor *visit, void *context)
{
	Dwarf_Off common_offset = 0, next = 0;
	struct cfi_common common;
	bool have_common = false;
	int ret = 0;

	while (!ret) {
		struct cfi_frame frame = { .common = &common };
		Dwarf_Off offset = next;
		Dwarf_CFI_Entry entry;
		int status = entry_at(section, offset, &next, &entry);

		if (status > 0 || next <= offset)
			break;
		if (status || dwarf_cfi_cie_p(&entry))
			continue;
		if (!have_common || common_offset != entry.fde.CIE_pointer) {
			common_offset = entry.fde.CIE_pointer;
			have_common = read_common(section, common_offset, &common);
		}
		if (have_common && read_frame(section, &entry.fde, &frame))
			ret = visit(context, &frame);
	}
	return ret;
}

int cfi_for_each(const struct elf_file *file, cfi_visitor *visit, void *context)
{
	struct section section;

	return find_section(file, &section) ? walk(&section, visit, context) : 0;
}

int cfi_for_each_debug(const struct elf_file *file, struct cursor bytes, cfi_visitor *visit,
		       void *context)
{
	const struct section section = { file, bytes, .is_debug = true };

	return bytes.failed ? 0 : walk(&section, visit, context);
}
