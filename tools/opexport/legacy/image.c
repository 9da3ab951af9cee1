// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each recorded image the name, time and keys by which the original would know it. */
#include "libquery/intern.h"
#include "libquery/resolver.h"
#include "libsym/legacy/symbols.h"
#include "libsym/locate.h"
#include "libsym/symbol_list.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "tools/common/format.h"
#include "tools/common/output_dir.h"
#include "tools/opexport/legacy/session.h"

/* The vdso's size is not recorded. This is more than any has. */
#define VDSO_RANGE 0x100000

/* One version of one image, while it is given its name. */
struct naming {
	struct old_images *images;
	const struct sym_search *search;
	const struct db_image *recorded;
	struct digest version; /* the same for a file and its text copy */
	struct old_image *image;
};

static struct digest version_of(const struct db_image *recorded)
{
	const u64 facts[] = { recorded->inode,	  recorded->size, recorded->mtime_ns,
			      recorded->ctime_ns, recorded->tgid, recorded->start,
			      recorded->end };

	if (recorded->identity.state == DB_IDENTIFIED && recorded->kind != DB_IMAGE_ANON)
		return recorded->identity.digest;
	if (recorded->build_id[0])
		return digest_of(recorded->build_id, strlen(recorded->build_id));
	return digest_of(facts, sizeof(facts));
}

static void set_name(struct naming *naming, enum legacy_place place, const char *name)
{
	AUTO_FREE char *safe = or_die(legacy_safe_image(place, name));

	naming->images->omitted[OMIT_NAMES] |= strcmp(safe, name) != 0;
	naming->image->named.place = place;
	naming->image->named.name = or_die(strdup(safe));
}

/* The original would take any version for the one at the path, and show that one's names. */
static void set_apart(struct naming *naming)
{
	struct legacy_image *named = &naming->image->named;
	AUTO_FREE char *plain = (char *)named->name;
	int folder = basename(plain) - plain;
	char hex[HEX_SIZE(4)], *name;

	naming->images->omitted[OMIT_VERSIONS] = true;
	if (asprintf(&name, "%.*s%.200s#%s", folder, plain, plain + folder,
		     to_hex(hex, &naming->version, sizeof(hex) / 2)) < 0)
		name = NULL;
	named->name = or_die(name);
}

/* False if another version has the name. */
static bool claim_name(struct naming *naming)
{
	const char *name = naming->image->named.name;
	struct digest *owner = map_get(&naming->images->names, name, strlen(name));

	if (owner)
		return digest_equal(owner, &naming->version);
	owner = or_die(intern_object(&naming->images->names, name, strlen(name), sizeof(*owner)));
	*owner = naming->version;
	return true;
}

static bool is_at_its_path(const struct naming *naming)
{
	const struct sym_search there = { .root = naming->search->root };
	struct sym_wanted wanted = resolver_wanted(naming->recorded);
	AUTO_BLOB struct blob content = { 0 };

	return !locate_image(&content, &there, &wanted, NULL);
}

static void name_file(struct naming *naming)
{
	const struct db_image *recorded = naming->recorded;
	char path[2 * PATH_MAX];
	struct stat status;
	bool exists;

	snprintf(path, sizeof(path), "%s%s", naming->search->root ?: "", recorded->name);
	exists = !naming->search->original && recorded->name[0] == '/' && !stat(path, &status);
	set_name(naming, LEGACY_FILE, recorded->name);
	naming->image->mtime = recorded->mtime_ns / NSEC_PER_SEC;
	if (exists && is_at_its_path(naming))
		naming->image->mtime = status.st_mtime;
	else if (exists || !claim_name(naming))
		set_apart(naming);
}

static void name_range(struct naming *naming, u32 tgid, u64 start, u64 end)
{
	set_name(naming, LEGACY_ANON, naming->recorded->name);
	naming->image->named.tgid = tgid;
	naming->image->named.start = naming->image->origin = start;
	naming->image->named.end = end;
}

/* No binary is copied, but a list of symbols is: without it, a reboot would lose them. */
static void save_symbols(const struct naming *naming)
{
	const struct legacy_image *named = &naming->image->named;
	struct sym_wanted wanted = resolver_wanted(naming->recorded);
	AUTO_BLOB struct blob list = { 0 };
	const char *name = strcmp(named->name, LEGACY_KALLSYMS) ? named->name : "kallsyms";

	naming->images->omitted[OMIT_KERNEL_NAMES] = true;
	if (!locate_image(&list, naming->search, &wanted, NULL) && is_symbol_list(&list))
		folder_put(list.data, list.size, 0, LEGACY_ACCEPTED "/%s%s", name,
			   named->place == LEGACY_KERNEL ? ".ko" : "");
}

static void name_kernel_code(struct naming *naming)
{
	const struct db_image *recorded = naming->recorded;
	struct sym_wanted wanted = resolver_wanted(recorded);
	struct old_image *image = naming->image;

	image->kernel = true;
	if (recorded->kind == DB_IMAGE_KERNEL && recorded->identity.state == DB_UNNAMED) {
		set_name(naming, LEGACY_KERNEL, LEGACY_NO_VMLINUX);
		return;
	}
	if (recorded->name[0] == '/') {
		name_file(naming);
		wanted.digest = NULL;
		if (wanted.kind == SYM_KERNEL && image->mtime)
			original_key_origin(naming->search, &wanted, &image->origin);
		else if (!image->mtime)
			save_symbols(naming);
		return;
	}
	if (recorded->kind == DB_IMAGE_KERNEL)
		set_name(naming, LEGACY_FILE, LEGACY_KALLSYMS);
	else
		set_name(naming, LEGACY_KERNEL, recorded->name);
	if (!claim_name(naming))
		set_apart(naming);
	save_symbols(naming);
}

static void name_image(struct naming *naming)
{
	const struct db_image *recorded = naming->recorded;
	struct sym_wanted wanted = resolver_wanted(recorded);

	if (recorded->kind == DB_IMAGE_KERNEL || recorded->kind == DB_IMAGE_MODULE)
		name_kernel_code(naming);
	else if (recorded->kind == DB_IMAGE_ANON)
		name_range(naming, recorded->tgid, recorded->start, recorded->end);
	else if (recorded->kind == DB_IMAGE_VDSO)
		name_range(naming, 0, 0, VDSO_RANGE);
	else if (recorded->kind == DB_IMAGE_FILE ||
		 (recorded->kind == DB_IMAGE_TEXT_COPY &&
		  original_key_origin(naming->search, &wanted, &naming->image->origin)))
		name_file(naming);
	else
		name_range(naming, 0, 0, 0);
}

const struct old_image *old_image_of(struct old_images *images, const struct sym_search *search,
				     const struct db_image *recorded)
{
	struct naming naming = { images, search, recorded, version_of(recorded), NULL };
	const struct {
		struct digest version, name;
		u64 kind;
	} key = { naming.version, digest_of(recorded->name, strlen(recorded->name)),
		  recorded->kind };
	struct sym_wanted wanted = resolver_wanted(recorded);
	struct sym_image *generated;

	naming.image = or_die(
		intern_object(&images->versions, &key, sizeof(key), sizeof(struct old_image)));
	if (naming.image->named.name)
		return naming.image;
	name_image(&naming);
	images->omitted[OMIT_VDSO_NAMES] |= recorded->kind == DB_IMAGE_VDSO;
	images->omitted[OMIT_UNSEEN] |= recorded->kind == DB_IMAGE_UNSEEN;
	if (wanted.kind == SYM_JIT && !images->omitted[OMIT_JIT_NAMES] &&
	    !sym_image_open(&generated, search, &wanted, NULL)) {
		images->omitted[OMIT_JIT_NAMES] = true;
		sym_image_close(generated);
	}
	return naming.image;
}

static void free_image(void *value)
{
	struct old_image *image = value;

	free((char *)image->named.name);
	free(image);
}

void old_images_clear(struct old_images *images)
{
	map_clear(&images->versions, free_image);
	map_clear(&images->names, free);
}
