// SPDX-License-Identifier: GPL-2.0-or-later
/* An image whose names come from the JIT logs of a process. */
#include <fcntl.h>

#include "libsym/backend.h"
#include "libsym/demangle.h"
#include "libsym/jit/index.h"

struct jit_image {
	struct sym_image image;
	struct blob logs[NR_JIT_FORMATS];
	struct jit_index indexes[NR_JIT_FORMATS];
};

static struct sym_symbol *make_symbol(const struct jit_claim *claim, bool demangle)
{
	AUTO_FREE char *readable = demangle ? sym_demangle(claim->name) : NULL;
	const char *name = readable ?: claim->name;
	size_t size = strlen(name) + 1;
	struct sym_symbol *symbol = malloc(sizeof(*symbol) + size);

	if (symbol)
		*symbol = (struct sym_symbol){
			.name = memcpy(symbol + 1, name, size),
			.offset = claim->start,
			.size = claim->end - claim->start,
			.vma = claim->start,
		};
	return symbol;
}

/* Not by sym_image_intern(): here one range has many names, and an '@' is part of a name. */
static const struct sym_symbol *symbol_of(struct sym_image *image, const struct jit_claim *claim)
{
	uintptr_t key = (uintptr_t)claim;
	struct map_entry *entry = map_intern(&image->symbols, &key, sizeof(key));

	if (entry && !entry->value)
		entry->value = make_symbol(claim, image->demangle);
	return entry ? entry->value : NULL;
}

static const struct sym_symbol *find_generated(struct sym_image *image, u64 address, u64 first_ns,
					       u64 last_ns)
{
	const struct jit_image *jit = (struct jit_image *)image;
	const struct jit_claim *claim;

	for (size_t i = 0; i < NR_JIT_FORMATS; i++)
		if (jit_index_find(&jit->indexes[i], address, first_ns, last_ns, &claim))
			return claim ? symbol_of(image, claim) : NULL;
	return NULL;
}

static void close_jit(struct sym_image *image)
{
	struct jit_image *jit = (struct jit_image *)image;

	for (size_t i = 0; i < NR_JIT_FORMATS; i++) {
		jit_index_free(&jit->indexes[i]);
		blob_free(&jit->logs[i]);
	}
	free(jit);
}

static int load(struct jit_image *jit, enum jit_format format, const struct image_cache *cache,
		const struct digest *process)
{
	AUTO_CLOSE int fd = image_cache_open_part(cache, process, jit_log_parts[format], O_RDONLY,
						  CACHE_PRIVATE);
	struct blob *blob = &jit->logs[format];
	/* It can be mapped, since it only ever grows. */
	int ret = fd < 0 ? fd : blob_from_fd(blob, fd, BLOB_STABLE);
	struct cursor log = cursor_over(blob->data, blob->size);

	if (ret)
		return ret;
	if (!jit_log_open(&log))
		return blob->size ? -EBADMSG : -ENOENT;
	return jit_index_build(&jit->indexes[format], log, jit_get_exec(cache, process));
}

int jit_image_open(struct sym_image **image, const struct sym_search *search,
		   const struct sym_wanted *wanted, struct error *error)
{
	static const struct sym_backend backend = { .find = find_generated, .close = close_jit };
	struct jit_image *jit = calloc(1, sizeof(*jit));
	int ret = -ENOENT;

	if (!jit)
		return error_set(error, ENOMEM, "out of memory");
	for (size_t i = 0; wanted->digest && i < NR_JIT_FORMATS && (!ret || ret == -ENOENT); i++) {
		int loaded = load(jit, i, search->cache, wanted->digest);

		if (loaded != -ENOENT)
			ret = loaded;
	}
	if (ret) {
		close_jit(&jit->image);
		return error_errno(error, ret, "cannot read the names of its generated code");
	}
	jit->image.backend = &backend;
	*image = &jit->image;
	return 0;
}
