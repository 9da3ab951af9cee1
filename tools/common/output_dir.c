// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes below one folder, following no link and never leaving it. */
#include "tools/common/output_dir.h"

#include <stdarg.h>
#include <string.h>

#include "libutil/command.h"
#include "libutil/file.h"
#include "libutil/vec.h"
#include "tools/common/format.h"

static const char *top_path;
static DIR *top;
static bool created;
static VEC(char *) made; /* the names that we added to @top */

/* Not what somebody else has put there meanwhile. */
static void discard(void)
{
	if (!top)
		return;
	vec_for_each(name, &made)
		remove_tree(dirfd(top), *name);
	if (created)
		rmdir(top_path);
}

void folder_begin(const char *path)
{
	int ret;

	top_path = path;
	created = access(path, F_OK);
	umask(077);
	ret = make_dirs(path, 0700);
	top = ret ? NULL : opendir(path);
	if (!top)
		die("cannot write to %s: %s", path, strerror(ret ? -ret : errno));
	if (next_name(top))
		die("%s is not empty; name a new folder, or remove this one", path);
	atexit(discard);
}

void folder_keep(void)
{
	closedir(TAKE_PTR(top));
}

static __attribute__((noreturn)) void fail(const char *path, int code)
{
	die("cannot write %s/%s: %s", top_path, path, strerror(code));
}

static void note_made(int parent, const char *name)
{
	if (is_named(parent, dirfd(top), ".") && vec_push(&made, or_die(strdup(name))))
		die("out of memory");
}

/* Opens the first @length bytes of @path, making what is missing. */
static int descend(const char *path, size_t length)
{
	AUTO_FREE char *copy = or_die(strndup(path, length));
	int fd = dup(dirfd(top));

	for (char *rest = copy; fd >= 0 && rest;) {
		const char *name = strsep(&rest, "/");
		AUTO_CLOSE int above = fd;

		if (!strcmp(name, ".."))
			fail(path, EINVAL);
		name = name[0] ? name : ".";
		if (!mkdirat(above, name, 0700))
			note_made(above, name);
		else if (errno != EEXIST)
			fail(path, errno);
		fd = openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0)
			fail(path, errno);
	}
	return fd;
}

#define FORMAT_PATH(format)                               \
	({                                                \
		va_list args_;                            \
		char *path_;                              \
		va_start(args_, format);                  \
		if (vasprintf(&path_, format, args_) < 0) \
			path_ = NULL;                     \
		va_end(args_);                            \
		or_die(path_);                            \
	})

int folder_make(const char *format, ...)
{
	AUTO_FREE char *path = FORMAT_PATH(format);

	return descend(path, strlen(path));
}

bool folder_put(const void *data, size_t size, u64 mtime, const char *format, ...)
{
	AUTO_FREE char *path = FORMAT_PATH(format);
	const char *name = basename(path);
	AUTO_CLOSE int folder = descend(path, name - path);
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = mtime } };
	int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int ret;

	if (fd < 0 && errno == EEXIST)
		return false;
	if (fd >= 0)
		note_made(folder, name);
	ret = fd < 0 ? -errno : write_all(fd, data, size);
	if (ret || (mtime && futimens(fd, times)) || close(fd))
		fail(path, ret ? -ret : errno);
	return true;
}
