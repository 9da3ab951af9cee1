// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves listings below a folder. Their names come from debug information, and are not trusted. */
#include "libutil/command.h"
#include "libutil/file.h"
#include "tools/common/format.h"
#include "tools/opannotate/annotate.h"

/* The preamble ends a saved listing, and is no longer than a command line and the columns. */
#define TAIL_SIZE (4 << 20)

/* Takes "." and ".." out of @path, and its leading slash. ".." stops at the top. */
__attribute__((nonnull)) static void confine(char *path)
{
	char *end = path, *rest;

	for (char *part = strtok_r(path, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(part, "..")) {
			end = memrchr(path, '/', end - path) ?: path;
		} else if (strcmp(part, ".") != 0) {
			if (end > path)
				*end++ = '/';
			end = (char *)memmove(end, part, strlen(part)) + strlen(part);
		}
	}
	*end = '\0';
}

/* Makes the folders of *@path below @top, following no link, and leaves it the last component. */
static int open_parent(const char *top, char **path)
{
	AUTO_CLOSE int dirfd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);

	while (dirfd >= 0 && strchr(*path, '/')) {
		const char *folder = strsep(path, "/");
		AUTO_CLOSE int outer = TAKE_FD(dirfd);

		if (mkdirat(outer, folder, 0777) && errno != EEXIST)
			return -errno;
		dirfd = openat(outer, folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	}
	return dirfd < 0 ? -errno : TAKE_FD(dirfd);
}

static bool is_listing(int dirfd, const char *name, const struct stat *status)
{
	AUTO_CLOSE int fd = S_ISREG(status->st_mode) ? open_regular(dirfd, name) : -1;
	AUTO_FREE char *tail = or_die(malloc(TAIL_SIZE));
	ssize_t size = pread(fd, tail, TAIL_SIZE, MAX(status->st_size - TAIL_SIZE, 0));

	return size > 0 && memmem(tail, size, PREAMBLE_MARK, strlen(PREAMBLE_MARK));
}

/* -EEXIST if something other than an earlier listing is in the way. */
static int save(const char *top, char *path, const char *text, size_t size)
{
	AUTO_CLOSE int dirfd = open_parent(top, &path);
	AUTO_CLOSE int fd = -1;
	struct stat status;
	int ret;

	if (dirfd < 0)
		return dirfd;
	if (!fstatat(dirfd, path, &status, AT_SYMLINK_NOFOLLOW) && is_listing(dirfd, path, &status))
		unlinkat(dirfd, path, 0);
	fd = openat(dirfd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return -errno;
	ret = write_all(fd, text, size);
	/* Without its end, it would not be known for a listing the next time. */
	if (ret)
		unlinkat(dirfd, path, 0);
	return ret;
}

bool save_listing(const struct annotation *annotation, const struct source_file *file,
		  const char *text, size_t size)
{
	AUTO_FREE char *path = or_die(strdup(file->name));
	AUTO_FREE char *parts = NULL;
	int ret;

	confine(path);
	parts = or_die(strdup(path));
	ret = make_dirs(annotation->output_dir, 0777)
		      ?: save(annotation->output_dir, parts, text, size);
	if (ret)
		complain("cannot write %s/%s: %s", annotation->output_dir, path,
			 ret == -EEXIST
				 ? "it exists, and is not a listing; choose another --output-dir"
				 : strerror(-ret));
	return !ret;
}
