// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks the tables of folders and files in the header of a line program. */
#include "libsym/dwarf/checksum.h"

#include <dwarf.h>

#include "libsym/line_types.h"

static void skip_value(struct cursor *table, u64 form, size_t offset_size)
{
	switch (form) {
	case DW_FORM_string:
		cursor_string(table);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		cursor_bytes(table, offset_size);
		break;
	case DW_FORM_udata:
		cursor_uleb(table);
		break;
	case DW_FORM_data16:
		cursor_bytes(table, SYM_CHECKSUM_SIZE);
		break;
	default:
		table->failed = true;
	}
}

/* Reads on to the checksum of entry @wanted, or else to the end of the table. */
static const u8 *search_table(struct cursor *header, size_t offset_size, size_t wanted)
{
	size_t nr_fields = cursor_uint(header, 1);
	const struct cursor fields = *header;
	u64 nr_entries;

	for (size_t i = 0; i < 2 * nr_fields; i++)
		cursor_uleb(header);
	nr_entries = cursor_uleb(header);
	for (u64 entry = 0; nr_fields && entry < nr_entries && !header->failed; entry++) {
		struct cursor field = fields;

		for (size_t i = 0; i < nr_fields; i++) {
			u64 content = cursor_uleb(&field), form = cursor_uleb(&field);

			if (entry == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
				return cursor_bytes(header, SYM_CHECKSUM_SIZE);
			skip_value(header, form, offset_size);
		}
	}
	return NULL;
}

const u8 *dwarf_file_checksum(struct cursor program, size_t file)
{
	size_t offset_size = cursor_uint(&program, 4) == DWARF3_LENGTH_64_BIT ? 8 : 4;
	struct cursor header;

	cursor_bytes(&program, offset_size == 8 ? 8 : 0);
	if (cursor_uint(&program, 2) != 5)
		return NULL;
	cursor_bytes(&program, 2); /* the sizes of an address and a segment selector */
	header = cursor_slice(&program, cursor_uint(&program, offset_size));
	cursor_bytes(&header, 5);			    /* up to opcode_base */
	cursor_bytes(&header, cursor_uint(&header, 1) - 1); /* the opcodes' lengths */
	search_table(&header, offset_size, SIZE_MAX);	    /* the folders */
	return search_table(&header, offset_size, file);
}
