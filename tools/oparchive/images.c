// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts images and debug files where a report will look for them: in the cache what has a digest,
 * and the rest below the archive's top, which is then the report's root.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <zlib.h>

#include "libquery/intern.h"
#include "libquery/resolver.h"
#include "libsym/backend.h"
#include "libsym/cache/skeleton.h"
#include "libsym/debug/debug_file.h"
#include "libsym/elf/code.h"
#include "libsym/jit/jit.h"
#include "libsym/locate.h"
#include "libsym/symbol_list.h"
#include "libutil/clock.h"
#include "libutil/command.h"
#include "libutil/text.h"
#include "tools/common/format.h"
#include "tools/common/output_dir.h"
#include "tools/oparchive/archive.h"

struct copying {
	struct archive *archive;
	const struct sym_search *search;
	struct sym_wanted wanted;
	const struct digest *cached; /* the image's name in the archive's cache, or NULL */
};

void archive_list(const struct archive *archive, const char *format, ...)
{
	AUTO_FREE char *name = NULL, *escaped = NULL;
	va_list args;

	if (!archive->listing)
		return;
	va_start(args, format);
	if (vasprintf(&name, format, args) < 0)
		name = NULL;
	va_end(args);
	escaped = or_die(text_escape(or_die(name), ""));
	puts(escaped);
}

static void must_save(const struct copying *copying, int ret)
{
	if (ret)
		die("cannot save %s: %s", copying->wanted.name, strerror(-ret));
}

static struct digest put_in_cache(const struct copying *copying, const struct blob *content)
{
	struct digest digest = digest_of(content->data, content->size);
	struct image_cache *cache = copying->archive->cache;

	if (cache && !image_cache_has(cache, &digest))
		must_save(copying, image_cache_put_part(cache, &digest, NULL, content->data,
							content->size, CACHE_PRIVATE));
	return digest;
}

static void put_by_build_id(const struct copying *copying, const struct elf_file *file)
{
	char id[BUILD_ID_HEX_SIZE];

	elf_build_id(file, id);
	if (strlen(id) <= 2)
		return;
	archive_list(copying->archive, SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", id, id + 2);
	if (!copying->archive->listing)
		folder_put(file->content.data, file->content.size, 0,
			   SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", id, id + 2);
}

/* A path that would lead out of the archive cannot be looked up in it either. */
static bool is_plain_path(const char *name)
{
	return name[0] == '/' && !strstr(name, "/../");
}

static void put_debug_file(const struct copying *copying, const struct debug_link *link,
			   const struct elf_file *file)
{
	const char *name = copying->wanted.name;
	int folder = basename(name) - name;
	const struct blob *content = &file->content;
	bool linked = link->name[0] && !strchr(link->name, '/') && is_plain_path(name) &&
		      crc32_z(0, content->data, content->size) == link->crc;
	struct digest digest;
	int ret;

	if (!linked && (!copying->cached || copying->archive->listing)) {
		put_by_build_id(copying, file);
	} else if (copying->archive->listing) {
		archive_list(copying->archive, "%.*s%s", folder, name, link->name);
	} else if (copying->cached) {
		digest = put_in_cache(copying, content);
		/* Two paths of one image may lead to different files. That is noted, and no
		 * failure. */
		ret = image_cache_set_debug(copying->archive->cache, copying->cached, &digest);
		must_save(copying, ret == -ENOTUNIQ ? 0 : ret);
	} else {
		folder_put(content->data, content->size, 0, "%.*s.debug/%s", folder, name,
			   link->name);
	}
}

/* Takes @content over. */
static void add_debug_files(const struct copying *copying, struct blob *content)
{
	CLEANUP(debug_search_free) struct debug_search search = { 0 };
	AUTO_ELF struct elf_file image = { 0 }, debug = { 0 }, lines = { 0 };
	const struct elf_file *files[] = { &lines, &debug, &image };

	if (elf_file_open(&image, content, NULL))
		return;
	must_save(copying,
		  debug_search_prepare(&search, &image, copying->search, &copying->wanted));
	if (debug_file_open(&debug, &search, &image))
		put_debug_file(copying, &search.link, &debug);
	else if (search.ambiguous && copying->cached && copying->archive->cache)
		must_save(copying,
			  image_cache_distrust_debug(copying->archive->cache, copying->cached));
	else if (elf_section_of_type(&image, SHT_SYMTAB) &&
		 !elf_section_named(&image, ".debug_line") &&
		 debug_file_open_by_build_id(&lines, &search))
		put_by_build_id(copying, &lines);

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_ELF struct elf_file shared = { 0 };

		if (shared_debug_open(&shared, &search, files[i]) && shared.elf) {
			put_by_build_id(copying, &shared);
			return;
		}
	}
}

static void put_kernel_elf(const struct copying *copying, const struct elf_file *file)
{
	const struct sym_wanted *wanted = &copying->wanted;
	const struct blob *content = &file->content;

	if (wanted->kind == SYM_KERNEL && !is_plain_path(wanted->name))
		put_by_build_id(copying, file);
	else if (copying->archive->listing)
		return;
	else if (wanted->kind == SYM_KERNEL)
		folder_put(content->data, content->size, 0, "%s", wanted->name);
	else if (!strchr(wanted->name, '/') && !strchr(wanted->build_id, '/'))
		folder_put(content->data, content->size, 0, "lib/modules/%s/%s.ko",
			   wanted->build_id, wanted->name);
}

/* Names come from the list of that boot, but lines and assembly from a vmlinux or a module. */
static void add_kernel_elf(struct copying *copying)
{
	CLEANUP(sym_image_closep) struct sym_image *image = NULL;
	const struct elf_code *code;
	struct blob copy;

	if (sym_image_open(&image, copying->search, &copying->wanted, NULL) ||
	    !image->backend->code)
		return;
	code = image->backend->code(image);
	if (!code)
		return;
	put_kernel_elf(copying, code->file);
	copy = (struct blob){ or_die(malloc(code->file->content.size)), code->file->content.size,
			      false };
	memcpy(copy.data, code->file->content.data, copy.size);
	copying->cached = NULL;
	add_debug_files(copying, &copy);
}

/* The user may have vouched for it, so it gets the recorded time, or a place that needs none. */
static void add_original(const struct copying *copying, struct blob *content)
{
	const struct sym_wanted *wanted = &copying->wanted;
	bool by_module_name = wanted->kind == SYM_MODULE && wanted->name[0] != '/';
	bool dated = wanted->mtime_ns && wanted->name[0] == '/' && !is_symbol_list(content);

	if (!copying->archive->listing && dated)
		folder_put(content->data, content->size, wanted->mtime_ns / NSEC_PER_SEC, "%s",
			   wanted->name);
	else if (!copying->archive->listing)
		folder_put(content->data, content->size, 0, "%s/" LEGACY_ACCEPTED "/%s%s",
			   ARCHIVE_SESSION_DIR, wanted->name, by_module_name ? ".ko" : "");
	add_debug_files(copying, content);
}

static void note_missing(const struct copying *copying, const char *why)
{
	complain("left out %s: %s", copying->wanted.name, why);
	copying->archive->missing++;
}

static void add_jit_logs(const struct copying *copying)
{
	const struct digest *process = copying->wanted.digest;
	const struct image_cache *from = copying->search->cache;
	struct image_cache *to = copying->archive->cache;
	u64 exec_ns = jit_get_exec(from, process);

	for (size_t i = 0; i < NR_JIT_FORMATS; i++) {
		AUTO_CLOSE int fd = image_cache_open_part(from, process, jit_log_parts[i], O_RDONLY,
							  CACHE_PRIVATE);
		AUTO_BLOB struct blob log = { 0 };
		int ret = fd < 0 ? fd : blob_from_fd(&log, fd, BLOB_STABLE);

		if (!ret)
			must_save(copying, image_cache_put_part(to, process, jit_log_parts[i],
								log.data, log.size, CACHE_PRIVATE));
		else if (ret != -ENOENT)
			note_missing(copying, "the names of its generated code cannot be read");
	}
	if (exec_ns != UINT64_MAX)
		must_save(copying, jit_set_exec(to, process, exec_ns));
}

/* False if the cache has not even the image's names. */
static bool add_skeleton(struct copying *copying)
{
	const struct digest *digest = copying->wanted.digest;
	struct image_cache *to = copying->archive->cache;
	struct blob content;

	if (!digest || skeleton_load(&content, copying->search->cache, digest))
		return false;
	if (to)
		must_save(copying, skeleton_copy(to, copying->search->cache, digest));
	copying->cached = digest;
	add_debug_files(copying, &content);
	return true;
}

static void add_content(struct copying *copying, struct db_identity *identity)
{
	bool kernel = copying->wanted.kind == SYM_KERNEL || copying->wanted.kind == SYM_MODULE;
	AUTO_BLOB struct blob content = { 0 };
	struct error error;

	if (locate_image(&content, copying->search, &copying->wanted, &error)) {
		if (!add_skeleton(copying))
			note_missing(copying, error.text);
		return;
	}
	archive_list(copying->archive, "%s", copying->wanted.name);
	if (copying->search->original) {
		add_original(copying, &content);
	} else if (kernel) {
		if (is_symbol_list(&content))
			put_in_cache(copying, &content);
		add_kernel_elf(copying);
	} else {
		*identity = (struct db_identity){ DB_IDENTIFIED, put_in_cache(copying, &content) };
		copying->cached = &identity->digest;
		add_debug_files(copying, &content);
	}
}

/* A process is one image for all its ranges; any other, one for each path and version. */
static struct digest key_of(const struct db_image *image)
{
	const struct {
		struct digest digest, name, build_id;
		u64 state, inode, size, mtime_ns, ctime_ns;
	} key = { image->identity.digest,
		  digest_of(image->name, strlen(image->name)),
		  digest_of(image->build_id, strlen(image->build_id)),
		  image->identity.state,
		  image->inode,
		  image->size,
		  image->mtime_ns,
		  image->ctime_ns };

	return image->kind == DB_IMAGE_ANON ? key.digest : digest_of(&key, sizeof(key));
}

void archive_image(struct archive *archive, const struct sym_search *search, struct db_image *image)
{
	struct copying copying = { archive, search, resolver_wanted(image), NULL };
	struct digest key = key_of(image);
	struct db_identity *identity;

	if (db_kind_has_no_code(image->kind) || image->identity.state == DB_UNNAMED ||
	    (image->kind == DB_IMAGE_ANON &&
	     (!copying.wanted.digest || search->original || archive->listing)))
		return;
	identity = map_get(&archive->images, &key, sizeof(key));
	if (!identity) {
		identity = or_die(
			intern_object(&archive->images, &key, sizeof(key), sizeof(*identity)));
		*identity = image->identity;
		if (image->kind == DB_IMAGE_ANON)
			add_jit_logs(&copying);
		else
			add_content(&copying, identity);
	}
	image->identity = *identity;
}
