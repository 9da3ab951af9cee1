// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the sample files of a store, and learns what none of them says alone. */
#include <fts.h>

#include "libquery/intern.h"
#include "libquery/legacy/internal.h"
#include "libutil/file.h"
#include "libutil/sort.h"

DEFINE_CLEANUP(FTS *, fts_close)
DEFINE_CLEANUP(struct legacy *, legacy_close)

int legacy_open_file(struct legacy_open_file *opened, const struct legacy *legacy,
		     const struct legacy_entry *entry, struct error *error)
{
	if (entry->problem == -ELOOP)
		return error_set(error, ELOOP, "it is a link, and none is followed");
	if (entry->problem < 0)
		return error_errno(error, entry->problem, "it cannot be read");
	opened->path = malloc(strlen(entry->path) + 1 + MHZ_SIZE);
	if (!opened->path)
		return error_set(error, ENOMEM, "out of memory");
	memcpy(opened->path, entry->path, strlen(entry->path) + 1);
	return legacy_name_parse(&opened->name, opened->path, error)
		       ?: legacy_file_read(&opened->file, &opened->data, legacy->dirfd, entry->path,
					   error);
}

/* A process's JIT object is "{anon:NAME}/TGID.jo", and is copied beside each of its ranges. */
static int add_jit_object(struct legacy *legacy, const FTSENT *found)
{
	struct digest digest = legacy_process_digest(strtoul(found->fts_name, NULL, 10));
	struct map_entry *entry = map_intern(&legacy->images.jit_objects, &digest, sizeof(digest));

	if (entry && !entry->value)
		entry->value = strdup(found->fts_path);
	return entry && entry->value ? 0 : -ENOMEM;
}

static int add_found(struct legacy *legacy, const FTSENT *found)
{
	const char *dot = strrchr(found->fts_name, '.');
	struct legacy_entry entry = { .problem = -found->fts_errno };

	if (found->fts_info == FTS_D || found->fts_info == FTS_DP)
		return 0;
	if (found->fts_info == FTS_F && dot && !strcmp(dot, ".jo"))
		return add_jit_object(legacy, found);
	if (found->fts_info == FTS_SL || found->fts_info == FTS_DC)
		entry.problem = -ELOOP;
	if (vec_reserve(&legacy->entries, 1))
		return -ENOMEM;
	entry.path = strdup(found->fts_path + strlen(legacy->path) + 1);
	return entry.path ? vec_push(&legacy->entries, entry) : -ENOMEM;
}

/* A folder too deep for a path is found as an error, and not entered. */
static int walk(struct legacy *legacy, const char *top)
{
	CLEANUP(fts_closep) FTS *tree = NULL;
	AUTO_FREE char *path = NULL;
	const FTSENT *found;
	int ret = 0;

	if (faccessat(legacy->dirfd, top, F_OK, AT_SYMLINK_NOFOLLOW))
		return 0;
	if (asprintf(&path, "%s/%s", legacy->path, top) < 0)
		return -ENOMEM;
	tree = fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	if (!tree)
		return negative_errno(errno);
	while (!ret && (errno = 0, found = fts_read(tree)))
		ret = add_found(legacy, found);
	return ret ?: -errno;
}

static int by_path(const void *first, const void *second)
{
	const struct legacy_entry *a = first, *b = second;

	return strcmp(a->path, b->path);
}

static struct legacy_known *known_of(struct legacy *legacy, const struct legacy_image *image)
{
	return intern_object(&legacy->known, image->name, strlen(image->name),
			     sizeof(struct legacy_known));
}

static int note_keys(struct legacy_known *known, struct legacy_open_file *opened)
{
	bool arcs = opened->name.callee.name;
	legacy_keys *keys = arcs ? &known->callers : &known->sampled;
	struct legacy_node node;

	while (legacy_file_next(&opened->file, &node)) {
		/* An image may have a file for each thread, with the same keys in all. */
		if (keys->count == keys->capacity) {
			legacy_keys_finish(keys);
			if (vec_reserve(keys, keys->count + 1))
				return -ENOMEM;
		}
		keys->items[keys->count++] = (struct legacy_key){ arcs ? node.key >> 32 : node.key,
								  known->mtime, node.count };
	}
	return 0;
}

/* Separation is a setting of the recorder, which shows only where it made a difference. */
static void note_separation(struct legacy *legacy, const struct legacy_open_file *opened)
{
	const struct legacy_name *name = &opened->name;

	if (name->image.place == LEGACY_ANON || !strcmp(name->application.name, name->image.name))
		return;
	legacy->separate_lib = true;
	legacy->separate_kernel |= opened->file.header.kernel;
}

static int survey(struct legacy *legacy, const struct legacy_entry *entry)
{
	CLEANUP(legacy_close_file) struct legacy_open_file opened = { 0 };
	const struct legacy_name *name = &opened.name;
	struct legacy_known *known, *callee;

	/* Loading its epoch will say what is wrong. */
	if (legacy_open_file(&opened, legacy, entry, NULL))
		return 0;
	note_separation(legacy, &opened);
	known = known_of(legacy, &name->image);
	callee = name->callee.name ? known_of(legacy, &name->callee) : known;
	if (!known || !callee)
		return -ENOMEM;
	known->rebuilt |= known->mtime && known->mtime != opened.file.header.mtime;
	known->mtime = opened.file.header.mtime;
	known->is_user_file = name->image.place == LEGACY_FILE && !opened.file.header.kernel;
	return note_keys(known, &opened);
}

static int scan(struct legacy *legacy, const char *dir)
{
	int ret;

	legacy->dirfd = open(legacy->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (legacy->dirfd < 0)
		return negative_errno(errno);
	legacy->by_operf = !faccessat(legacy->dirfd, "../operf.log", F_OK, 0);
	legacy->by_daemon = !faccessat(legacy->dirfd, "../oprofiled.log", F_OK, 0);
	legacy->base = legacy_stated_base(legacy->dirfd);
	if (asprintf(&legacy->images.accepted, "%s/" LEGACY_ACCEPTED, dir) < 0) {
		legacy->images.accepted = NULL;
		return -ENOMEM;
	}
	ret = walk(legacy, LEGACY_ROOT) ?: walk(legacy, LEGACY_KERN);
	vec_sort(&legacy->entries, by_path);
	vec_for_each(entry, &legacy->entries)
		ret = ret ?: survey(legacy, entry);
	if (ret)
		return ret;
	map_for_each(entry, &legacy->known) {
		legacy_keys_finish(&((struct legacy_known *)entry->value)->sampled);
		legacy_keys_finish(&((struct legacy_known *)entry->value)->callers);
	}
	return 0;
}

int legacy_open(struct legacy **legacy, const char *path, const char *dir, struct error *error)
{
	CLEANUP(legacy_closep) struct legacy *opened = calloc(1, sizeof(*opened));
	int ret = -ENOMEM;

	if (opened) {
		opened->dirfd = -1;
		opened->path = strdup(path);
		ret = opened->path ? scan(opened, dir) : -ENOMEM;
	}
	if (ret)
		return error_errno(error, ret, "cannot list the sample files in %s", path);
	*legacy = opened->entries.count ? TAKE_PTR(opened) : NULL;
	return 0;
}

static void free_known(void *value)
{
	struct legacy_known *known = value;

	if (known) {
		vec_free(&known->sampled);
		vec_free(&known->callers);
		sym_image_close(known->symbols);
	}
	free(known);
}

void legacy_close(struct legacy *legacy)
{
	if (!legacy)
		return;
	vec_for_each(entry, &legacy->entries)
		free(entry->path);
	vec_free(&legacy->entries);
	map_clear(&legacy->known, free_known);
	map_clear(&legacy->images.unplaced, NULL);
	map_clear(&legacy->images.jit_objects, free);
	free(legacy->images.accepted);
	closep(&legacy->dirfd);
	free(legacy->path);
	free(legacy);
}

size_t legacy_epochs(const struct legacy *legacy)
{
	return legacy ? legacy->entries.count + 1 : 0;
}

const char *legacy_path(const struct legacy *legacy, size_t index)
{
	return index < legacy->entries.count ? legacy->entries.items[index].path : NULL;
}

const struct sym_original *legacy_images(const struct legacy *legacy)
{
	return &legacy->images;
}
