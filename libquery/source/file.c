// SPDX-License-Identifier: GPL-2.0-or-later
/* Tries the places where a source file may be, most trusted first, and splits it into lines. */
#include "libquery/source/file.h"

#include <limits.h>

#include "libquery/intern.h"
#include "libquery/source/check.h"
#include "libsym/dwarf/lines.h"
#include "libutil/clock.h"
#include "libutil/file.h"

/* How far above its binary the top of a moved tree is looked for, as from build/bin. */
#define MAX_LEVELS_UP 3

/* libiberty does not install the header of this one. */
void *md5_buffer(const char *buffer, size_t length, void *result);

struct attempt {
	char path[PATH_MAX];
	int fd;
	int error; /* the first that says more than ENOENT */
	struct stat status;
};

static bool try_path(struct attempt *attempt, const char *folder, const char *name)
{
	size_t length = strlen(folder);
	const char *slash = length && folder[length - 1] != '/' && name[0] != '/' ? "/" : "";
	int fd;

	if (snprintf(attempt->path, PATH_MAX, "%s%s%s", folder, slash, name) >= PATH_MAX)
		return false;
	fd = open_regular(AT_FDCWD, attempt->path);
	if (fd >= 0 && (fstat(fd, &attempt->status) || attempt->status.st_size > SOURCE_MAX_SIZE)) {
		close(fd);
		fd = -EFBIG;
	}
	if (fd < 0 && fd != -ENOENT && fd != -ENOTDIR && !attempt->error)
		attempt->error = fd;
	attempt->fd = fd;
	return fd >= 0;
}

static bool try_search_dirs(struct attempt *attempt, const struct source_search *search,
			    const char *name)
{
	for (const char *const *folder = search->search_dirs; folder && *folder; folder++)
		if (try_path(attempt, *folder, name))
			return true;
	return false;
}

static bool try_without_bases(struct attempt *attempt, const struct source_search *search,
			      const char *name)
{
	for (const char *const *base = search->base_dirs; base && *base; base++) {
		size_t length = strlen(*base);

		while (length && (*base)[length - 1] == '/')
			length--;
		if (!strncmp(name, *base, length) && name[length] == '/' &&
		    try_search_dirs(attempt, search, name + length + 1))
			return true;
	}
	return false;
}

/* @name without its first component, or NULL. */
static const char *shorter(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? slash + 1 : NULL;
}

static bool try_as_told(struct attempt *attempt, const struct source_search *search,
			const char *name)
{
	if (try_without_bases(attempt, search, name))
		return true;
	if (name[0] != '/' && try_search_dirs(attempt, search, name))
		return true;
	if ((search->root && try_path(attempt, search->root, name)) || try_path(attempt, "", name))
		return true;
	while ((name = shorter(name)))
		if (try_search_dirs(attempt, search, name))
			return true;
	return false;
}

/* Too many files are called main.c, so a bare name counts only right beside the binary. */
static bool try_near_image(struct attempt *attempt, const char *image_path, const char *suffix)
{
	int levels = strchr(suffix, '/') ? MAX_LEVELS_UP : 0;
	char folder[PATH_MAX], *slash;

	snprintf(folder, sizeof(folder), "%s", image_path);
	while (levels-- >= 0 && (slash = strrchr(folder, '/')) && slash != folder) {
		*slash = '\0';
		if (try_path(attempt, folder, suffix))
			return true;
	}
	return false;
}

static bool try_guesses(struct attempt *attempt, const char *name, const char *image_path)
{
	for (name += name[0] == '/'; name; name = shorter(name))
		if (try_near_image(attempt, image_path, name) ||
		    (strchr(name, '/') && try_path(attempt, "", name)))
			return true;
	return false;
}

static int split_lines(struct source_file *file, size_t size)
{
	char *const end = file->text + size;

	md5_buffer(file->text, size, file->md5);
	for (char *nul = file->text; (nul = memchr(nul, '\0', end - nul));)
		*nul = '?';
	for (char *line = file->text; line < end;) {
		char *stop = strchrnul(line, '\n');

		*stop = '\0';
		if (stop > line && stop[-1] == '\r')
			stop[-1] = '\0';
		if (vec_push(&file->lines, line))
			return -ENOMEM;
		line = stop + 1;
	}
	return 0;
}

/* By the descriptor where /proc allows, since a link may have changed since it was opened. */
static char *real_path_of(const struct attempt *attempt)
{
	char link[sizeof("/proc/self/fd/2147483647")];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", attempt->fd);
	return realpath(link, NULL) ?: realpath(attempt->path, NULL);
}

static int load(struct source_file *file, const struct attempt *attempt)
{
	size_t size = 0;
	int ret;

	/* What /proc holds has no size, and is no source. */
	if (attempt->status.st_size) {
		ret = read_fd(attempt->fd, SOURCE_MAX_SIZE, &file->text, &size)
			      ?: split_lines(file, size);
		if (ret)
			return ret;
	}
	file->mtime_ns = timespec_ns(attempt->status.st_mtim);
	file->real_path = real_path_of(attempt);
	file->path = file->real_path ? strdup(attempt->path) : NULL;
	return file->path ? 0 : -ENOMEM;
}

static const char *describe(int error)
{
	switch (error) {
	case 0:
		return "it was not found";
	case -EFBIG:
		return "it is larger than 64 MiB";
	case -ENOEXEC:
		return "it is not a regular file";
	case -EACCES:
		return "you may not read it";
	default:
		return "it cannot be read";
	}
}

static struct source_file *look_for(struct source_search *search, const char *name,
				    const char *image_path)
{
	struct attempt attempt = { .fd = -1 };
	bool told = try_as_told(&attempt, search, name);
	bool found = told || (!attempt.error && try_guesses(&attempt, name, image_path));
	/* A file that was not found is known by its name. */
	u64 key[] = { found, found ? attempt.status.st_dev : 0,
		      found ? attempt.status.st_ino : KEY_PTR(name) };
	struct source_file *file =
		intern_object(&search->by_inode, key, sizeof(key), sizeof(*file));

	if (file && !file->name) {
		file->name = name;
		file->guessed = found && !told;
		if (found)
			attempt.error = load(file, &attempt);
		if (!file->path)
			file->problem = describe(attempt.error);
	}
	closep(&attempt.fd);
	return file;
}

/* Makes none of the checks of source_file_of(). */
static const struct source_file *source_file_named(struct source_search *search, const char *name,
						   const char *image_path)
{
	struct map_entry *entry = map_intern(&search->by_name, name, strlen(name));

	if (entry && !entry->value)
		entry->value = look_for(search, entry->key, image_path);
	return entry ? entry->value : NULL;
}

static bool is_below(const char *real_path, const char *folder)
{
	AUTO_FREE char *top = realpath(folder, NULL);
	size_t length = top ? strlen(top) : 0;

	return top && !strncmp(real_path, top, length) && (length == 1 || real_path[length] == '/');
}

static bool is_vouched_for(const struct source_search *search, const struct source_file *file)
{
	for (const char *const *folder = search->search_dirs; folder && *folder; folder++)
		if (is_below(file->real_path, *folder))
			return true;
	return false;
}

static const char *objection_to(const struct source_search *search, const struct source_file *file,
				const char *name, const struct profile_symbol *symbol)
{
	const char *leak;

	if (!file->path || is_vouched_for(search, file))
		return NULL;
	leak = source_check_leak(file->real_path, symbol->image->name);
	if (leak || (search->root && is_below(file->real_path, search->root)))
		return leak;
	return source_check_text(
		file, name, symbol,
		source_file_is_newer(file, &(struct profile_place){ .symbol = symbol }));
}

static const struct source_file *withheld(struct source_search *search,
					  const struct source_file *file, const char *problem)
{
	u64 key[] = { KEY_PTR(file), KEY_PTR(problem) };
	struct source_file *stand_in =
		intern_object(&search->by_inode, key, sizeof(key), sizeof(*stand_in));

	if (stand_in)
		*stand_in = (struct source_file){ .name = file->name, .problem = problem };
	return stand_in;
}

const struct source_file *source_file_of(struct source_search *search, const char *name,
					 const struct profile_symbol *symbol)
{
	const struct source_file *file = source_file_named(search, name, symbol->image->name);
	u64 key[] = { KEY_PTR(file), KEY_PTR(symbol->image) };
	struct map_entry *entry = file ? map_intern(&search->by_image, key, sizeof(key)) : NULL;
	const char *problem;

	if (!entry || entry->value)
		return entry ? entry->value : NULL;
	problem = objection_to(search, file, name, symbol);
	entry->value = (void *)(problem ? withheld(search, file, problem) : file);
	return entry->value;
}

const struct source_file *source_file_find(struct source_search *search,
					   const struct profile_place *place)
{
	return source_file_of(search, place->file, place_function(place));
}

static void free_file(void *value)
{
	struct source_file *file = value;

	if (!file)
		return;
	free(file->path);
	free(file->real_path);
	free(file->text);
	vec_free(&file->lines);
	free(file);
}

void source_search_clear(struct source_search *search)
{
	map_clear(&search->by_inode, free_file);
	map_clear(&search->by_name, NULL);
	map_clear(&search->by_image, NULL);
}

bool source_file_is_newer(const struct source_file *file, const struct profile_place *place)
{
	const struct sym_image *contents = place_function(place)->contents;
	u64 built_ns = contents ? sym_image_mtime_ns(contents) : 0;

	return built_ns && file->mtime_ns > built_ns;
}
