// SPDX-License-Identifier: GPL-2.0-or-later
/* An image of which only the skeleton is left: it has all its names, and shows no code. */
#include "libsym/backend.h"
#include "libsym/cache/skeleton.h"

struct skeleton_image {
	struct sym_image image;
	struct sym_image *elf;
};

static struct sym_image *elf_of(struct sym_image *image)
{
	return ((struct skeleton_image *)image)->elf;
}

static const struct sym_symbol *find(struct sym_image *image, u64 offset, u64 first_ns, u64 last_ns)
{
	return sym_image_find(elf_of(image), offset, first_ns, last_ns);
}

static bool is_sole(struct sym_image *image, const struct sym_symbol *symbol)
{
	return sym_image_is_sole(elf_of(image), symbol);
}

static void close_skeleton(struct sym_image *image)
{
	sym_image_close(elf_of(image));
	free(image);
}

int skeleton_image_open(struct sym_image **image, const struct sym_search *search,
			const struct sym_wanted *wanted)
{
	static const struct sym_backend backend = { .find = find,
						    .close = close_skeleton,
						    .is_sole = is_sole };
	AUTO_FREE struct skeleton_image *new = calloc(1, sizeof(*new));
	struct blob content;
	int ret;

	if (!new)
		return -ENOMEM;
	if (!wanted->digest)
		return -ENOENT;
	ret = skeleton_load(&content, search->cache, wanted->digest);
	if (!ret)
		ret = elf_image_open(&new->elf, &content, search, wanted, NULL);
	if (ret)
		return ret;
	new->elf->demangle = search->demangle;
	new->image.backend = &backend;
	*image = &TAKE_PTR(new)->image;
	return 0;
}
