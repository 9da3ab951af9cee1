// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognizes the original's files, by their places and their first bytes. */
#include "daemon/session/legacy.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>

#include "daemon/session/safe_path.h"
#include "libutil/file.h"

#define SAMPLE_MAGIC "DAE\n"
#define HEAD_SIZE 32

/* Deeper than three paths in a row, and within the usual limit on descriptors. */
#define MAX_DEPTH 256

/* Judges a regular file by its name, and by @head, which zeros fill. */
typedef bool recognizer(const char *name, const char *head, size_t size);

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* One that is blank was just being made when its recorder died. */
static bool is_sample_file(const char *name, const char *head, size_t size UNUSED)
{
	static const char blank[HEAD_SIZE];

	if (matches("+([0-9]).jo", name))
		return !memcmp(head, ELFMAG, SELFMAG);
	if (!memcmp(head, SAMPLE_MAGIC, strlen(SAMPLE_MAGIC)))
		return true;
	return !memcmp(head, blank, HEAD_SIZE) && matches("*.+([0-9]).+([0-9]).*.*.*", name);
}

/* A number, named after what it counts; or a flag, named after an event. */
static bool is_statistic(const char *name, const char *head, size_t size)
{
	if (size == HEAD_SIZE || strspn(head, "0123456789\n") != size)
		return false;
	return matches("@(*lost*|*sample*|backtrace_*|multiplex_*|[A-Z]+([A-Z0-9_]))", name);
}

static const struct tree {
	const char *name;
	recognizer *recognize;
} trees[] = {
	{ "{root}", is_sample_file },
	{ "{kern}", is_sample_file },
	{ "stats", is_statistic },
};

static bool is_original(const struct tree *tree, int parent, const char *name)
{
	struct stat status;
	AUTO_CLOSE int fd = open_plain(parent, name, O_RDONLY, &status);
	char head[HEAD_SIZE + 1] = "";
	ssize_t size = fd < 0 ? -1 : read(fd, head, HEAD_SIZE);

	return size >= 0 && tree->recognize(name, head, size);
}

/* The original makes these two whether or not it has anything to put there. */
static bool may_be_empty(const char *name)
{
	return matches("@(throttled|multiplexed)", name);
}

static bool fills(const struct tree *tree, int parent, const char *name, int depth)
{
	AUTO_CLOSEDIR DIR *dir = depth < MAX_DEPTH ? opendir_at(parent, name) : NULL;
	bool found = may_be_empty(name);

	if (!dir)
		return depth && is_original(tree, parent, name);
	for (const char *entry; (entry = next_name(dir)); found = true)
		if (!fills(tree, dirfd(dir), entry, depth + 1))
			return false;
	return found;
}

static bool has_any(const struct tree *tree, int parent, const char *name, int depth)
{
	AUTO_CLOSEDIR DIR *dir = depth < MAX_DEPTH ? opendir_at(parent, name) : NULL;

	if (!dir)
		return depth && is_original(tree, parent, name);
	for (const char *entry; (entry = next_name(dir));)
		if (has_any(tree, dirfd(dir), entry, depth + 1))
			return true;
	return false;
}

/* A number alone proves nothing: statistics are the original's only beside its samples. */
static bool has_samples(int store_fd)
{
	for (const struct tree *tree = trees; tree < trees + ARRAY_SIZE(trees); tree++)
		if (tree->recognize == is_sample_file && has_any(tree, store_fd, tree->name, 0))
			return true;
	return false;
}

bool legacy_fills(int store_fd, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++)
		if (!strcmp(name, trees[i].name))
			return has_samples(store_fd) && fills(&trees[i], store_fd, name, 0);
	return false;
}

/* Where files go. Its folder is made when the first one does. */
struct target {
	struct target *above;
	const char *name;
	int fd;
};

static int open_target(struct target *target)
{
	int above;

	if (target->fd >= 0)
		return target->fd;
	above = open_target(target->above);
	target->fd = above < 0 ? above : session_open_folder(above, target->name);
	return target->fd;
}

/* With no @target, removes it. */
static int move_file(int parent, const char *name, struct target *target)
{
	int to = target ? open_target(target) : 0;

	if (!target)
		return unlinkat(parent, name, 0) ? -errno : 0;
	return to < 0 ? to : rename_to_free(parent, name, to, name);
}

/* Returns how many files and empty folders went. */
static int move(const struct tree *tree, int parent, const char *name, struct target *target,
		int depth)
{
	AUTO_CLOSEDIR DIR *dir = depth < MAX_DEPTH ? opendir_at(parent, name) : NULL;
	struct target below = { target, name, -1 };
	int count = may_be_empty(name);

	if (!dir && (!depth || !is_original(tree, parent, name)))
		return 0;
	if (!dir)
		return move_file(parent, name, target) ?: 1;
	for (const char *entry; count >= 0 && (entry = next_name(dir));) {
		int ret = move(tree, dirfd(dir), entry, target ? &below : NULL, depth + 1);

		count = ret < 0 ? ret : count + ret;
	}
	closep(&below.fd);
	if (count > 0)
		unlinkat(parent, name, AT_REMOVEDIR);
	return count;
}

int legacy_move_files(int from, int to)
{
	struct target target = { .fd = to };
	int count = 0;

	if (!has_samples(from))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++) {
		int ret = move(&trees[i], from, trees[i].name, to < 0 ? NULL : &target, 0);

		if (ret < 0)
			return ret;
		count += ret;
	}
	return count;
}
