// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns one sample file into an epoch. */
#include "libquery/legacy/internal.h"
#include "libquery/resolver.h"
#include "libsym/legacy/symbols.h"
#include "libutil/clock.h"

struct reading {
	struct legacy *legacy;
	const struct sym_search *search;
	struct legacy_open_file opened;
	struct db_epoch *epoch;
	u64 shifts[2];			 /* from a key to an offset, for each image of the epoch */
	struct legacy_known *last_image; /* of those; may be NULL */
};

static void reading_clear(struct reading *reading)
{
	legacy_close_file(&reading->opened);
	db_epoch_free(reading->epoch);
}

static enum db_image_kind kind_of(const struct legacy_image *image, bool kernel)
{
	if (image->place == LEGACY_ANON)
		return DB_IMAGE_ANON;
	if (!strcmp(image->name, LEGACY_KALLSYMS))
		return DB_IMAGE_KERNEL;
	if (image->place == LEGACY_FILE && !kernel)
		return DB_IMAGE_FILE;
	if (image->place == LEGACY_FILE)
		return strstr(basename(image->name), ".ko") ? DB_IMAGE_MODULE : DB_IMAGE_KERNEL;
	if (!strcmp(image->name, LEGACY_NO_VMLINUX) || !strcmp(image->name, "kallsyms") ||
	    !strncmp(image->name, "vmlinux", strlen("vmlinux")))
		return DB_IMAGE_KERNEL;
	return DB_IMAGE_MODULE;
}

static struct db_image describe(const struct legacy *legacy, const struct legacy_image *named,
				bool kernel, u64 mtime)
{
	struct db_image image = { .kind = kind_of(named, kernel),
				  .name = named->name,
				  .build_id = "" };
	struct digest process = legacy_process_digest(named->tgid);

	if (image.kind == DB_IMAGE_ANON) {
		image.tgid = named->tgid;
		image.start = named->start;
		image.end = named->end;
		if (map_get(&legacy->images.jit_objects, &process, sizeof(process)))
			image.identity = (struct db_identity){ DB_IDENTIFIED, process };
	} else if (!strcmp(image.name, LEGACY_NO_VMLINUX)) {
		image.identity.state = DB_UNNAMED;
	} else if (!strcmp(image.name, LEGACY_KALLSYMS)) {
		/* Its time is when the file was last looked at, which says nothing. */
		image.name = "kallsyms";
	} else if (mtime <= UINT64_MAX / NSEC_PER_SEC) {
		image.mtime_ns = mtime * NSEC_PER_SEC;
	}
	return image;
}

static int measure(const struct reading *reading, const struct db_image *image, u64 *shift)
{
	struct sym_wanted wanted = resolver_wanted(image);

	*shift = 0;
	if (image->kind == DB_IMAGE_FILE)
		return legacy_file_shift(reading->legacy, reading->search, &wanted,
					 reading->opened.file.header.version, shift);
	if (image->kind == DB_IMAGE_KERNEL && image->identity.state != DB_UNNAMED &&
	    strcmp(image->name, "kallsyms") != 0)
		original_key_origin(reading->search, &wanted, shift);
	return 0;
}

static int find_shift(struct reading *reading, const struct db_image *image,
		      struct legacy_known *known, u64 *shift)
{
	*shift = image->start;
	if (image->kind == DB_IMAGE_ANON || !known)
		return 0;
	/* Of the versions of a rebuilt image, only one may be at hand. */
	if (known->measured != image->mtime_ns + 1 && measure(reading, image, &known->shift))
		return -ENOMEM;
	known->measured = image->mtime_ns + 1;
	*shift = known->shift;
	return 0;
}

static int add_image(struct reading *reading, const struct legacy_image *named, bool kernel)
{
	struct legacy_known *known =
		map_get(&reading->legacy->known, named->name, strlen(named->name));
	u64 mtime = reading->opened.file.header.mtime;
	struct db_image image;

	if (strcmp(named->name, reading->opened.name.image.name) != 0)
		mtime = known && !known->rebuilt ? known->mtime : 0;
	image = describe(reading->legacy, named, kernel, mtime);
	reading->last_image = known;
	if (find_shift(reading, &image, known, &reading->shifts[reading->epoch->images.count]))
		return -ENOMEM;
	return vec_push(&reading->epoch->images, image);
}

static int add_property(struct db_epoch *epoch, const char *key, const char *value)
{
	return value ? vec_push(&epoch->properties, (struct db_property){ key, value }) : 0;
}

static int add_properties(struct reading *reading, char *mhz)
{
	const struct legacy_header *header = &reading->opened.file.header;
	const struct legacy *legacy = reading->legacy;
	const char *separate = legacy->separate_lib ? "lib" : "";

	snprintf(mhz, MHZ_SIZE, "%g", header->mhz);
	return add_property(reading->epoch, "source", LEGACY_SOURCE) ?:
	       add_property(reading->epoch, "cpu_type", legacy_cpu_type(header)) ?:
	       add_property(reading->epoch, "cpu_mhz", header->mhz > 0 ? mhz : NULL) ?:
	       add_property(reading->epoch, "separate", legacy->separate_kernel ? "lib,kernel" : separate);
}

/* The original kept no command names, so the application's stands in. */
static int add_event_and_context(struct reading *reading)
{
	const struct legacy_name *name = &reading->opened.name;
	const char *application = name->application.name;
	bool itself = reading->opened.file.header.kernel && !strcmp(application, name->image.name);
	struct db_event event = {
		name->event, name->count, name->unit_mask,
		true,	     true,	  name->callee.name ? DB_ARCS : DB_SAMPLES
	};
	struct db_context context = { itself ? "" : application,
				      basename(application),
				      "",
				      name->tgid,
				      name->tid,
				      name->cpu };

	return vec_push(&reading->epoch->events, event)
		       ?: vec_push(&reading->epoch->contexts, context);
}

/* After a call that never returns, the return address can be the start of the next function. */
static u64 callee_offset(const struct reading *reading, const struct legacy_node *node)
{
	struct sym_wanted wanted = resolver_wanted(&reading->epoch->images.items[1]);
	struct legacy_known *known = reading->last_image;
	u64 offset = (u32)node->key + reading->shifts[1];

	if (!known || !offset ||
	    !legacy_is_return_address(reading->legacy, known, (u32)node->key, node->count))
		return offset;
	if (!TAKE_AND_SET(known->symbols_sought, true))
		sym_image_open(&known->symbols, reading->search, &wanted, NULL);
	return offset -
	       (known->symbols && sym_image_find(known->symbols, offset, 0, 0) !=
					  sym_image_find(known->symbols, offset - 1, 0, 0));
}

static int add_count(struct reading *reading, const struct legacy_node *node)
{
	struct db_epoch *epoch = reading->epoch;
	struct db_node frame = { DB_NO_PARENT, 0, node->key + reading->shifts[0] };

	if (reading->opened.name.callee.name) {
		/* The caller's key is a return address, and our frames lie within the call. */
		frame.offset = MAX(node->key >> 32, 1) - 1 + reading->shifts[0];
		if (vec_push(&epoch->nodes, frame))
			return -ENOMEM;
		frame = (struct db_node){ epoch->nodes.count - 1, 1, callee_offset(reading, node) };
	}
	return vec_push(&epoch->nodes, frame)
		       ?: vec_push(&epoch->counts,
				   (struct db_count){ .node = epoch->nodes.count - 1,
						      .count = node->count });
}

static int fill(struct reading *reading, size_t path_size)
{
	struct legacy_open_file *opened = &reading->opened;
	const struct legacy_header *header = &opened->file.header;
	struct legacy_node node;
	int ret;

	ret = add_properties(reading, opened->path + path_size) ?: add_event_and_context(reading) ?:
	      add_image(reading, &opened->name.image, header->kernel);
	if (!ret && opened->name.callee.name)
		ret = add_image(reading, &opened->name.callee, header->callee_kernel);
	while (!ret && legacy_file_next(&opened->file, &node))
		ret = add_count(reading, &node);
	reading->epoch->storage = TAKE_PTR(opened->path);
	return ret;
}

int legacy_load(struct legacy *legacy, size_t index, const struct sym_search *search,
		struct db_epoch **epoch, struct error *error)
{
	CLEANUP(reading_clear) struct reading reading = { .legacy = legacy, .search = search };
	const char *path = legacy_path(legacy, index);
	struct error why = { "out of memory" };
	int ret;

	reading.epoch = calloc(1, sizeof(*reading.epoch));
	if (!reading.epoch)
		ret = -ENOMEM;
	else if (!path)
		ret = add_property(reading.epoch, "source", LEGACY_SOURCE)
			      ?: legacy_read_stats(reading.epoch, legacy->dirfd);
	else
		ret = legacy_open_file(&reading.opened, legacy, &legacy->entries.items[index], &why)
			      ?: fill(&reading, strlen(path) + 1);
	if (ret)
		return error_set(error, ret, "%.200s/%.600s: %s", legacy->path, path ?: "stats",
				 why.text);
	reading.epoch->sealed = true;
	*epoch = TAKE_PTR(reading.epoch);
	return 0;
}
