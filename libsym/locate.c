// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for a recorded image in the cache, at its path, and where the user points. */
#include "libsym/locate.h"

#include <fts.h>
#include <limits.h>

#include "libsym/cache/skeleton.h"
#include "libsym/elf/file.h"
#include "libsym/legacy/lists.h"
#include "libsym/symbol_list.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define MODULES_DIR "/lib/modules"
#define POINT_TO_IT "; if you have a copy, name its folder with --image-path"

/* Loads @path if it is the wanted image. -ESTALE if it is something else. */
typedef int load_fn(struct blob *content, const char *path, const struct sym_wanted *wanted);

static int load_by_digest(struct blob *content, const char *path, const struct sym_wanted *wanted)
{
	AUTO_BLOB struct blob blob = { 0 };
	int ret = blob_from_path(&blob, path, BLOB_MUTABLE);
	struct digest digest;

	if (ret)
		return ret;
	digest = digest_of(blob.data, blob.size);
	if (!digest_equal(&digest, wanted->digest))
		return -ESTALE;
	*content = blob_take(&blob);
	return 0;
}

static bool is_version(int fd, const struct sym_wanted *wanted)
{
	struct stat file;

	return !fstat(fd, &file) && (!wanted->inode || wanted->inode == file.st_ino) &&
	       (!wanted->size || wanted->size == (u64)file.st_size) &&
	       (!wanted->mtime_ns || wanted->mtime_ns == timespec_ns(file.st_mtim)) &&
	       (!wanted->ctime_ns || wanted->ctime_ns == timespec_ns(file.st_ctim));
}

static int load_by_version(struct blob *content, const char *path, const struct sym_wanted *wanted)
{
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, path);
	AUTO_BLOB struct blob blob = { 0 };
	int ret;

	if (fd < 0)
		return fd;
	ret = is_version(fd, wanted) ? blob_from_fd(&blob, fd, BLOB_MUTABLE) : -ESTALE;
	if (ret)
		return ret;
	if (!is_version(fd, wanted))
		return -ESTALE;
	*content = blob_take(&blob);
	return 0;
}

static bool has_build_id(const struct sym_wanted *wanted)
{
	return wanted->build_id && wanted->build_id[0];
}

static int load_by_build_id(struct blob *content, const char *path, const struct sym_wanted *wanted)
{
	AUTO_ELF struct elf_file file = { 0 };
	struct blob blob, unpacked;
	char id[BUILD_ID_HEX_SIZE];
	/* A vmlinux can have a gigabyte that is never looked at, and linkers replace their output.
	 */
	int ret = blob_from_path(&blob, path,
				 wanted->kind == SYM_KERNEL ? BLOB_STABLE : BLOB_MUTABLE);

	if (ret)
		return ret;
	if (!blob_decompress(&unpacked, blob.data, blob.size)) {
		blob_free(&blob);
		blob = unpacked;
	}
	if (elf_file_open(&file, &blob, NULL))
		return -EBADMSG;
	elf_build_id(&file, id);
	if (has_build_id(wanted) && strcasecmp(id, wanted->build_id) != 0)
		return -ESTALE;
	*content = blob_take(&file.content);
	return 0;
}

/* Keeps the outcome that says most: success, else any failure before a plain absence. */
static int telling(int earlier, int later)
{
	return later && earlier != -ENOENT ? earlier : later;
}

static int load_joined(struct blob *content, const char *folder, const char *name, load_fn *load,
		       const struct sym_wanted *wanted)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s%s", folder, folder[0] && name[0] != '/' ? "/" : "",
		 name);
	return load(content, path, wanted);
}

static int search_paths(struct blob *content, const struct sym_search *search,
			const struct sym_wanted *wanted, load_fn *load)
{
	int ret = load_joined(content, search->root ?: "", wanted->name, load, wanted);

	for (const char *const *folder = search->image_path; ret && folder && *folder; folder++)
		ret = telling(ret,
			      load_joined(content, *folder, basename(wanted->name), load, wanted));
	return ret;
}

/* The kernel writes '_' in a module's name where its file may have '-'. */
static bool is_file_of_module(const char *file, const char *module)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz", ".ko.debug" };

	for (; *module; file++, module++)
		if (*file != *module && !(*file == '-' && *module == '_'))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!strcmp(file, endings[i]))
			return true;
	return false;
}

static int search_tree(struct blob *content, const char *top, const struct sym_wanted *wanted,
		       load_fn *load)
{
	char *tops[] = { (char *)top, NULL };
	FTS *tree = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	int ret = -ENOENT;
	FTSENT *entry;

	if (!tree)
		return ret;
	while (ret && (entry = fts_read(tree)))
		if (is_file_of_module(entry->fts_name, wanted->name))
			ret = telling(ret, load(content, entry->fts_path, wanted));
	fts_close(tree);
	return ret;
}

static int search_modules(struct blob *content, const struct sym_search *search,
			  const struct sym_wanted *wanted)
{
	char installed[PATH_MAX];
	int ret = -ENOENT;

	for (const char *const *folder = search->image_path; ret && folder && *folder; folder++)
		ret = telling(ret, search_tree(content, *folder, wanted, load_by_build_id));
	snprintf(installed, sizeof(installed), "%s" MODULES_DIR, search->root ?: "");
	return ret ? telling(ret, search_tree(content, installed, wanted, load_by_build_id)) : 0;
}

/* @cached is what the cache said, and @found what the search for a file did. */
static int explain(int cached, int found, const char *mismatch, struct error *error)
{
	const char *copy = "it is not in the image cache";

	if (cached == -EACCES)
		copy = "you may not read its copy in the image cache";
	else if (cached == -EBADMSG)
		copy = "its copy in the image cache is damaged";

	switch (found) {
	case 0:
		return 0;
	case -ESTALE:
		return error_set(error, found, "%s, and the file %s" POINT_TO_IT, copy, mismatch);
	case -ENOENT:
		return error_set(error, found, "%s, and no such file was found" POINT_TO_IT, copy);
	case -ENOEXEC:
		return error_set(error, found, "%s, and its path is not a regular file", copy);
	case -EBADMSG:
		return error_set(error, found, "%s, and the file is not ELF, or is damaged", copy);
	default:
		return error_errno(error, found, "%s, and the file cannot be read", copy);
	}
}

/* The original's files have the image's mtime in whole seconds. */
static int load_by_second(struct blob *content, const char *path, const struct sym_wanted *wanted)
{
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, path);
	struct stat file;

	if (fd < 0)
		return fd;
	if (!wanted->mtime_ns || fstat(fd, &file) ||
	    (u64)file.st_mtime != wanted->mtime_ns / NSEC_PER_SEC)
		return -ESTALE;
	return blob_from_fd(content, fd, wanted->kind == SYM_KERNEL ? BLOB_STABLE : BLOB_MUTABLE);
}

/* On the user's word. It may be a copy of /proc/kallsyms, or a list that was made from one. */
static int load_vouched(struct blob *content, const char *path, const struct sym_wanted *wanted)
{
	AUTO_BLOB struct blob blob = { 0 };
	int ret = load_by_build_id(content, path, wanted);

	if (ret != -EBADMSG || wanted->kind == SYM_FILE)
		return ret;
	if (blob_from_path(&blob, path, BLOB_MUTABLE) || !is_symbol_list(&blob))
		return wanted->kind == SYM_KERNEL ? original_read_kallsyms(content, path) : ret;
	*content = blob_take(&blob);
	return 0;
}

static int search_folder(struct blob *content, const char *folder, const struct sym_wanted *wanted,
			 load_fn *load)
{
	int ret;

	if (wanted->kind == SYM_MODULE && wanted->name[0] != '/')
		return search_tree(content, folder, wanted, load);
	ret = load_joined(content, folder, wanted->name, load, wanted);
	return ret ? telling(ret,
			     load_joined(content, folder, basename(wanted->name), load, wanted))
		   : 0;
}

/* An archive of the original's has the folders of --image-path within it. */
static int search_folders(struct blob *content, const struct sym_search *search,
			  const struct sym_wanted *wanted, load_fn *load)
{
	char inside[2 * PATH_MAX];
	int ret = -ENOENT;

	for (const char *const *folder = search->image_path; ret && folder && *folder; folder++) {
		snprintf(inside, sizeof(inside), "%s/%s", search->root ?: "", *folder);
		if (search->root)
			ret = telling(ret, search_folder(content, inside, wanted, load));
		if (ret)
			ret = telling(ret, search_folder(content, *folder, wanted, load));
	}
	return ret ? telling(ret, search_folder(content, search->original->accepted, wanted, load))
		   : 0;
}

static int explain_original(int found, const struct sym_wanted *wanted, struct error *error)
{
	if (wanted->kind == SYM_KERNEL && !strcmp(basename(wanted->name), "kallsyms"))
		return error_set(
			error, found,
			"%s; name a folder with that kernel's 'kallsyms' in --image-path, such as /proc if it is running",
			found == -EPERM ? "the kernel hides its addresses from you"
					: "the session does not say which kernel ran");
	if (found == -ENOENT)
		return error_set(error, found, "no such file was found" POINT_TO_IT);
	if (found == -ESTALE)
		return error_set(
			error, found, "%s; if it is the same, name its folder with --image-path",
			wanted->mtime_ns
				? "the file's time of modification is not that of the one that was sampled"
				: "the session does not say which version ran");
	if (found == -EBADMSG || found == -ENOEXEC)
		return error_set(error, found, "the file is not ELF, or is damaged");
	return error_errno(error, found, "the file cannot be read");
}

/* A file with the recorded time is taken anywhere; any other, only where the user points. */
static int locate_original(struct blob *content, const struct sym_search *search,
			   const struct sym_wanted *wanted, struct error *error)
{
	int ret = -ENOENT;

	if (wanted->name[0] == '/')
		ret = load_joined(content, search->root ?: "", wanted->name, load_by_second,
				  wanted);
	if (!ret || (wanted->mtime_ns && !search_folders(content, search, wanted, load_by_second)))
		return 0;
	ret = telling(search_folders(content, search, wanted, load_vouched), ret);
	return ret ? explain_original(ret, wanted, error) : 0;
}

int locate_file(struct blob *content, const struct sym_search *search,
		const struct sym_wanted *wanted, struct error *error)
{
	load_fn *load = wanted->digest ? load_by_digest : load_by_version;
	int cached =
		wanted->digest ? image_cache_get(search->cache, wanted->digest, content) : -ENOENT;

	if (!cached)
		return 0;
	if (search->original)
		return locate_original(content, search, wanted, error);
	/* An inode and a size outlast a rewrite. */
	if (!wanted->digest && !wanted->mtime_ns && !wanted->ctime_ns)
		return error_set(error, ENODATA, "the recording does not say which version ran");
	return explain(cached, search_paths(content, search, wanted, load),
		       "has changed since it was sampled", error);
}

/* The skeleton of a symbol list is all of it. */
static int get_symbol_list(struct blob *content, const struct image_cache *cache,
			   const struct digest *digest)
{
	int ret = image_cache_get(cache, digest, content);
	AUTO_BLOB struct blob list = { 0 };

	if (!ret || skeleton_load(&list, cache, digest) || !is_symbol_list(&list))
		return ret;
	*content = blob_take(&list);
	return 0;
}

int locate_kernel_code(struct blob *content, const struct sym_search *search,
		       const struct sym_wanted *wanted, struct error *error)
{
	int cached =
		wanted->digest ? get_symbol_list(content, search->cache, wanted->digest) : -ENOENT;
	int found;

	if (!cached)
		return 0;
	if (search->original)
		return locate_original(content, search, wanted, error);
	if (wanted->kind == SYM_MODULE && !has_build_id(wanted))
		return error_set(error, ENODATA, "neither its symbols nor its build id were saved");
	if (wanted->kind == SYM_MODULE)
		found = search_modules(content, search, wanted);
	else if (!strcmp(wanted->name, "kallsyms"))
		return error_set(error, cached, "the kernel's symbols are not in the image cache");
	else if (wanted->digest && !has_build_id(wanted))
		found = search_paths(content, search, wanted, load_by_digest);
	else
		found = search_paths(content, search, wanted, load_by_build_id);
	return explain(cached, found, "is of another build", error);
}

int locate_image(struct blob *content, const struct sym_search *search,
		 const struct sym_wanted *wanted, struct error *error)
{
	if (wanted->kind == SYM_JIT)
		return original_read_jit(content, search, wanted, error);
	if (wanted->kind == SYM_KERNEL || wanted->kind == SYM_MODULE)
		return locate_kernel_code(content, search, wanted, error);
	return locate_file(content, search, wanted, error);
}
