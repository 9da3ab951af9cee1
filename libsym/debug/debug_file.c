// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds an image's debug file when a report needs it. */
#include "libsym/debug/debug_file.h"

#include <fcntl.h>
#include <stdarg.h>
#include <zlib.h>

#include "libsym/cache/skeleton.h"
#include "libsym/debug/debuginfod.h"

static void map_saved_copy(struct debug_search *debug, const struct image_cache *cache,
			   const struct digest *digest)
{
	int ret = image_cache_get_debug(cache, digest, &debug->saved_digest);
	AUTO_CLOSE int fd = -1;

	debug->ambiguous = ret == -ENOTUNIQ;
	if (ret)
		return;
	debug->cache = cache;
	fd = image_cache_open_part(cache, &debug->saved_digest, NULL, O_RDONLY, CACHE_PRIVATE);
	if (fd >= 0)
		blob_from_fd(&debug->saved, fd, BLOB_STABLE);
}

int debug_search_prepare(struct debug_search *debug, const struct elf_file *image,
			 const struct sym_search *search, const struct sym_wanted *wanted)
{
	int ret;

	debug->image = image;
	debug->root = strdup(search->root ?: "");
	debug->folder = strndup(wanted->name, basename(wanted->name) - wanted->name);
	if (!debug->root || !debug->folder)
		return -ENOMEM;
	debug_link_read(image, &debug->link);
	if (wanted->digest)
		map_saved_copy(debug, search->cache, wanted->digest);
	ret = debug_candidates_add(&debug->candidates, &debug->link, debug->root, wanted->name);
	for (const char *const *folder = search->image_path; !ret && folder && *folder; folder++)
		ret = debug_candidates_add_folder(&debug->candidates, &debug->link, *folder);
	return ret;
}

void debug_search_free(struct debug_search *debug)
{
	debug_candidates_free(&debug->candidates);
	blob_free(&debug->saved);
	free(debug->root);
	free(debug->folder);
}

/* Takes @content over. @build_id is "" if any will do. */
static bool open_matching(struct elf_file *file, struct blob *content, const char *build_id)
{
	char id[BUILD_ID_HEX_SIZE];

	if (elf_file_open(file, content, NULL))
		return false;
	elf_build_id(file, id);
	if (elf_section_of_type(file, SHT_SYMTAB) && (!build_id[0] || !strcmp(id, build_id)))
		return true;
	elf_file_close(file);
	return false;
}

/* A build id can be given by hand, and so be that of quite another program. */
static bool has_same_code(const struct elf_file *debug, const struct elf_file *image)
{
	vec_for_each(section, &image->sections) {
		const struct elf_section *twin = elf_section_named(debug, section->name);

		if (section->header.sh_flags & SHF_EXECINSTR && twin &&
		    section == elf_section_named(image, section->name) &&
		    (twin->header.sh_addr != section->header.sh_addr ||
		     twin->header.sh_size != section->header.sh_size))
			return false;
	}
	return true;
}

/* Whether it may rightly differ from the file that the image links to. */
static bool is_repacked(const struct elf_file *debug)
{
	const struct elf_section *info = elf_section_named(debug, ".debug_info");
	const struct elf_section *text = elf_section_named(debug, ".text");

	if (!info)
		return elf_section_named(debug, ".zdebug_info");
	return info->header.sh_flags & SHF_COMPRESSED ||
	       elf_section_named(debug, ".gnu_debugaltlink") ||
	       (text && text->header.sh_type != SHT_NOBITS);
}

/* Closes @debug unless all else agrees too. GNU ld's build id leaves out the symbols' names. */
static bool keep_if_same_build(struct elf_file *debug, const struct debug_search *search)
{
	const struct blob *content = &debug->content;
	bool check_crc = search->link.name[0] && !is_repacked(debug);

	if (!has_same_code(debug, search->image) ||
	    (check_crc && crc32_z(0, content->data, content->size) != search->link.crc))
		elf_file_close(debug);
	return debug->elf;
}

static bool open_saved(struct elf_file *file, struct debug_search *debug)
{
	struct digest digest = digest_of(debug->saved.data, debug->saved.size);

	return digest_equal(&digest, &debug->saved_digest) &&
	       open_matching(file, &debug->saved, "") && keep_if_same_build(file, debug);
}

/* It has no lines, so any whole file comes first. */
static bool open_skeleton(struct elf_file *file, const struct debug_search *debug)
{
	struct blob content;

	return debug->cache && !skeleton_load(&content, debug->cache, &debug->saved_digest) &&
	       open_matching(file, &content, "");
}

static bool open_by_name(struct elf_file *file, const struct debug_link *link, const char *path)
{
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, path);
	struct blob content;

	return fd >= 0 && debug_link_crc_matches(link, fd) &&
	       !blob_from_fd(&content, fd, BLOB_MUTABLE) && open_matching(file, &content, "");
}

/* Takes @fd over, which may be an error. */
static bool open_by_build_id(struct elf_file *file, const struct debug_search *debug, int fd)
{
	AUTO_CLOSE int owned = fd;
	struct blob content;

	return owned >= 0 && !blob_from_fd(&content, owned, BLOB_STABLE) &&
	       open_matching(file, &content, debug->link.build_id) &&
	       keep_if_same_build(file, debug);
}

bool debug_file_open(struct elf_file *file, struct debug_search *debug,
		     const struct elf_file *image)
{
	const struct debug_link *link = &debug->link;
	/* A file with symbols of its own is only added to from one that the CRC ties to it. */
	bool trust_build_id = !debug->ambiguous && !elf_section_of_type(image, SHT_SYMTAB);

	if ((trust_build_id || link->name[0]) && open_saved(file, debug))
		return true;
	vec_for_each(candidate, &debug->candidates)
		if (candidate->by_name && open_by_name(file, link, candidate->path))
			return true;
	if (trust_build_id && debug_file_open_by_build_id(file, debug))
		return true;
	return (trust_build_id || link->name[0]) && open_skeleton(file, debug);
}

bool debug_file_open_by_build_id(struct elf_file *file, const struct debug_search *debug)
{
	const struct debug_link *link = &debug->link;

	if (debug->ambiguous)
		return false;
	vec_for_each(candidate, &debug->candidates)
		if (!candidate->by_name &&
		    open_by_build_id(file, debug, open_regular(AT_FDCWD, candidate->path)))
			return true;
	return open_by_build_id(file, debug, debuginfod_open_debug_file(link->build_id));
}

/* Takes @fd over, which may be an error. */
static bool open_shared(struct elf_file *file, const char *build_id, int fd)
{
	AUTO_CLOSE int owned = fd;
	char id[BUILD_ID_HEX_SIZE];
	struct blob content;

	if (owned < 0 || blob_from_fd(&content, owned, BLOB_MUTABLE) ||
	    elf_file_open(file, &content, NULL))
		return false;
	elf_build_id(file, id);
	if (strcmp(id, build_id) != 0)
		elf_file_close(file);
	return file->elf;
}

PRINTF(3, 4)
static bool open_shared_at(struct elf_file *file, const char *build_id, const char *format, ...)
{
	char path[2 * PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return open_shared(file, build_id, open_regular(AT_FDCWD, path));
}

bool shared_debug_open(struct elf_file *file, const struct debug_search *debug,
		       const struct elf_file *dwarf)
{
	const struct elf_section *section = elf_section_named(dwarf, ".gnu_debugaltlink");
	struct cursor link = elf_section_bytes(dwarf, section);
	const char *name = cursor_string(&link);
	size_t size = cursor_left(&link);
	char id[BUILD_ID_HEX_SIZE];

	if (!section)
		return true;
	if (size < 2 || HEX_SIZE(size) > sizeof(id))
		return false;
	to_hex(id, cursor_bytes(&link, size), size);
	if (open_shared_at(file, id, "%s" SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", debug->root,
			   id, id + 2) ||
	    (name[0] == '/' && open_shared_at(file, id, "%s%s", debug->root, name)))
		return true;
	/* A relative name counts from the debug file, or from the image that is its own. */
	if (open_shared_at(file, id, "%s%s/%s", debug->root, debug->folder, name))
		return true;
	vec_for_each(candidate, &debug->candidates) {
		int folder = basename(candidate->path) - candidate->path;

		if (open_shared_at(file, id, "%.*s%s", folder, candidate->path, name) ||
		    open_shared_at(file, id, "%.*s%s", folder, candidate->path, basename(name)))
			return true;
	}
	return open_shared(file, id, debuginfod_open_debug_file(id));
}

bool mini_debug_open(struct elf_file *file, const struct elf_file *image)
{
	struct cursor packed = elf_section_bytes(image, elf_section_named(image, ".gnu_debugdata"));
	struct blob content;

	return !packed.failed && !blob_decompress(&content, packed.data, packed.size) &&
	       open_matching(file, &content, "");
}
