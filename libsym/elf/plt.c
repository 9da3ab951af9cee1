// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names PLT stubs, except those of x86-64, through libbfd. It runs in a child process: it is not
 * thread-safe, and on a damaged file it writes to standard error whatever handler is set.
 */
#include "libsym/elf/plt.h"

#define PACKAGE "oprofile" /* bfd.h insists on one */
#include <bfd.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "libsym/isolate.h"

#define LONE_STUB_SIZE 16
#define IFUNC_PREFIX "*ABS*+0x" /* libbfd's name for a stub whose relocation has no symbol */
#define BFD_CPU_MS 5000
#define MAX_LISTING (64 << 20)

const struct elf_section *plt_section_at(const struct elf_file *file, u64 address)
{
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if (address - section->header.sh_addr < section->header.sh_size &&
		    is_plt_section(section))
			return section;
	}
	return NULL;
}

static void *stream_open(bfd *object UNUSED, void *content)
{
	return content;
}

static file_ptr stream_read(bfd *object UNUSED, void *stream, void *buffer, file_ptr size,
			    file_ptr offset)
{
	const struct blob *content = stream;

	if (size < 0 || (u64)offset >= content->size)
		return 0;
	size = MIN((u64)size, content->size - offset);
	memcpy(buffer, (const u8 *)content->data + offset, size);
	return size;
}

static int stream_stat(bfd *object UNUSED, void *stream, struct stat *status)
{
	*status = (struct stat){ .st_size = ((const struct blob *)stream)->size };
	return 0;
}

/* Writes each stub's address in hexadecimal, a space, its name and a NUL. Exit frees the rest. */
static bool list_stubs(FILE *output, const void *content)
{
	asymbol **dynamic, *stubs;
	long room, count;
	bfd *object;

	bfd_init();
	object = bfd_openr_iovec("image", NULL, stream_open, (void *)content, stream_read, NULL,
				 stream_stat);
	if (!object || !bfd_check_format(object, bfd_object))
		return false;
	room = bfd_get_dynamic_symtab_upper_bound(object);
	dynamic = room > 0 ? malloc(room) : NULL;
	count = dynamic ? bfd_canonicalize_dynamic_symtab(object, dynamic) : 0;
	if (count <= 0)
		return false;
	count = bfd_get_synthetic_symtab(object, 0, NULL, count, dynamic, &stubs);
	for (long i = 0; i < count; i++)
		fprintf(output, "%" PRIx64 " %s%c", (u64)bfd_asymbol_value(&stubs[i]),
			stubs[i].name, 0);
	return true;
}

static const char *target_of(const char *stub, const sym_table *ifuncs)
{
	if (!strncmp(stub, IFUNC_PREFIX, strlen(IFUNC_PREFIX)))
		return ifunc_at(ifuncs, strtoull(stub + strlen(IFUNC_PREFIX), NULL, 16));
	return stub[0] != '*' && stub[0] != '@' && strstr(stub, "@plt") ? stub : NULL;
}

/* libbfd gives no sizes. With the least distance in a section, a stub that it skipped is unnamed.
 */
static void set_sizes(sym_table *table, const struct elf_file *file)
{
	struct sym_entry *stubs = table->items;

	for (size_t first = 0, end; first < table->count; first = end) {
		const GElf_Shdr *section = &plt_section_at(file, stubs[first].start)->header;
		u64 limit = section->sh_addr + section->sh_size, size = UINT64_MAX;

		for (end = first + 1; end < table->count && stubs[end].start < limit; end++)
			size = MIN(size, stubs[end].start - stubs[end - 1].start);
		if (end == first + 1)
			size = LONE_STUB_SIZE;
		for (size_t i = first; i < end; i++)
			stubs[i].size = MIN(size, limit - stubs[i].start);
	}
}

static void ask_libbfd(struct plt *plt, const struct elf_file *file, const sym_table *ifuncs)
{
	const struct isolated task = { list_stubs, &file->content, BFD_CPU_MS, MAX_LISTING };
	struct cursor lines;
	const char *line;

	if (run_isolated(&task, &plt->listing))
		return;
	lines = cursor_over(plt->listing.data, plt->listing.size);
	while ((line = cursor_string(&lines))) {
		char *space;
		struct sym_entry stub = { .start = strtoull(line, &space, 16), .size = 1 };

		stub.name = *space ? target_of(space + 1, ifuncs) : NULL;
		if (stub.name && plt_section_at(file, stub.start) && vec_push(&plt->stubs, stub))
			break;
	}
	sym_table_finish(&plt->stubs);
	set_sizes(&plt->stubs, file);
}

void plt_read(struct plt *plt, const struct elf_file *file, const sym_table *ifuncs)
{
	if (!plt_is_x86_64(file))
		ask_libbfd(plt, file, ifuncs);
	plt_add_x86_stubs(&plt->stubs, file, ifuncs);
	sym_table_finish(&plt->stubs);
}

void plt_free(struct plt *plt)
{
	vec_free(&plt->stubs);
	blob_free(&plt->listing);
}
