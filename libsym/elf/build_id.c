// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the GNU build id: in a file through libdw, and in bare notes, which libdw cannot read. */
#include "libsym/elf/build_id.h"

#include <elfutils/libdwelf.h>
#include <endian.h>

#include "libsym/elf/file.h"

static void skip_padding(struct cursor *notes)
{
	cursor_bytes(notes, ALIGN_UP(notes->at, 4) - notes->at);
}

static bool search_notes(struct cursor notes, char *hex)
{
	while (cursor_left(&notes)) {
		u32 owner_size = cursor_uint(&notes, 4);
		u32 size = cursor_uint(&notes, 4);
		u32 type = cursor_uint(&notes, 4);
		const void *owner = cursor_bytes(&notes, owner_size), *id;

		skip_padding(&notes);
		id = cursor_bytes(&notes, size);
		if (owner && id && type == NT_GNU_BUILD_ID && owner_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner, ELF_NOTE_GNU, owner_size) && size &&
		    size <= BUILD_ID_HEX_SIZE / 2) {
			to_hex(hex, id, size);
			return true;
		}
		skip_padding(&notes);
	}
	return false;
}

void elf_build_id(const struct elf_file *file, char hex[BUILD_ID_HEX_SIZE])
{
	const void *id = NULL;
	ssize_t size = file->elf ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;

	hex[0] = '\0';
	if (size > 0 && size <= BUILD_ID_HEX_SIZE / 2)
		to_hex(hex, id, size);
}

static int hand_over(const char *id, char **hex)
{
	char *copy = strdup(id);

	if (!copy)
		return -ENOMEM;
	*hex = copy;
	return 0;
}

int sym_build_id(const char *path, char **hex, struct error *error)
{
	AUTO_ELF struct elf_file file = { 0 };
	char id[BUILD_ID_HEX_SIZE];
	struct blob content;
	struct error why;
	int ret = blob_from_path(&content, path, BLOB_STABLE);

	if (ret == -ENOEXEC)
		return error_set(error, ret, "cannot read %s: it is not a regular file", path);
	if (ret)
		return error_errno(error, ret, "cannot read %s", path);
	ret = elf_file_open(&file, &content, &why);
	if (ret)
		return error_set(error, ret, "cannot read %s: %s", path, why.text);
	elf_build_id(&file, id);
	if (!id[0])
		return error_set(error, ENODATA, "%s has no build id", path);
	return hand_over(id, hex) ? error_errno(error, ENOMEM, "cannot read %s", path) : 0;
}

int sym_build_id_of_notes(const void *notes, size_t size, char **hex)
{
	struct cursor cursor = cursor_over(notes, size);
	char id[BUILD_ID_HEX_SIZE];

	cursor.big_endian = BYTE_ORDER == BIG_ENDIAN;
	return search_notes(cursor, id) ? hand_over(id, hex) : -ENODATA;
}
