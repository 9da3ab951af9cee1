// SPDX-License-Identifier: GPL-2.0-or-later
/* An image whose names come from a symbol list, and its code from an ELF file if one is found. */
#include <limits.h>
#include <sys/utsname.h>

#include "libsym/backend.h"
#include "libsym/debug/debug_link.h"
#include "libsym/elf/merged.h"
#include "libsym/locate.h"
#include "libsym/symbol_list.h"

struct list_image {
	struct sym_image image;
	struct blob list;

	struct sym_search search;
	enum sym_kind kind;
	char *name, build_id[BUILD_ID_HEX_SIZE];
	struct sym_image *elf;
	bool elf_sought;
};

static const struct sym_symbol *find_listed(struct sym_image *image, u64 offset,
					    u64 first_ns UNUSED, u64 last_ns UNUSED)
{
	struct sym_symbol symbol;
	struct sym_entry entry;

	if (!symbol_list_find(&((struct list_image *)image)->list, offset, &entry))
		return NULL;
	symbol = (struct sym_symbol){
		.name = entry.name, .offset = entry.start, .size = entry.size, .vma = entry.start
	};
	return sym_image_intern(image, &symbol, "");
}

static void names_listed(struct sym_image *image, const struct sym_symbol *symbol,
			 struct sym_names *names)
{
	symbol_list_add_names(&names->all, &((struct list_image *)image)->list, symbol->offset);
	merged_reduce(&names->all, MERGED_BY_UNKNOWN);
}

/* An offset finds the last entry that starts at or below it. */
static bool is_sole_listed(struct sym_image *image, const struct sym_symbol *symbol)
{
	const struct blob *list = &((struct list_image *)image)->list;
	struct sym_entry last;

	return symbol_list_find(list, symbol->offset + symbol->size - 1, &last) &&
	       last.start == symbol->offset;
}

static bool open_elf(struct list_image *list, const char *name)
{
	struct sym_wanted wanted = { .kind = list->kind, .name = name, .build_id = list->build_id };
	struct blob content;

	return !locate_kernel_code(&content, &list->search, &wanted, NULL) &&
	       !elf_image_open(&list->elf, &content, &list->search, &wanted, NULL);
}

/* The release of the running kernel is only a hint: the build id decides. */
static void open_installed_vmlinux(struct list_image *list)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ SYSTEM_DEBUG_DIR "/boot/vmlinux-", "" },
		{ SYSTEM_DEBUG_DIR "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct utsname running = { 0 };
	char path[PATH_MAX];

	uname(&running);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, sizeof(path), "%s%s%s", places[i].before, running.release,
			 places[i].after);
		if (open_elf(list, path))
			return;
	}
	snprintf(path, sizeof(path), SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", list->build_id,
		 list->build_id + 2);
	open_elf(list, path);
}

static struct elf_code *code_of_list(struct sym_image *image)
{
	struct list_image *list = (struct list_image *)image;

	if (!TAKE_AND_SET(list->elf_sought, true) && list->build_id[0] &&
	    !open_elf(list, list->name) && list->kind == SYM_KERNEL)
		open_installed_vmlinux(list);
	return list->elf ? list->elf->backend->code(list->elf) : NULL;
}

static void close_list(struct sym_image *image)
{
	struct list_image *list = (struct list_image *)image;

	sym_image_close(list->elf);
	blob_free(&list->list);
	free(list->name);
	free(list);
}

int list_image_open(struct sym_image **image, struct blob *content, const struct sym_search *search,
		    const struct sym_wanted *wanted, struct error *error)
{
	static const struct sym_backend backend = { find_listed, close_list, code_of_list,
						    is_sole_listed, names_listed };
	AUTO_BLOB struct blob list = blob_take(content);
	AUTO_FREE char *name = strdup(wanted->name);
	struct list_image *new;

	if (symbol_list_check(&list))
		return error_set(error, EBADMSG,
				 "its symbol list is damaged, or from a newer OProfile");
	new = name ? calloc(1, sizeof(*new)) : NULL;
	if (!new)
		return error_set(error, ENOMEM, "out of memory");
	new->image.backend = &backend;
	new->list = blob_take(&list);
	new->search = *search;
	new->kind = wanted->kind;
	new->name = TAKE_PTR(name);
	snprintf(new->build_id, sizeof(new->build_id), "%s", wanted->build_id ?: "");
	*image = &new->image;
	return 0;
}
