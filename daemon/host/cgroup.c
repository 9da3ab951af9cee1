// SPDX-License-Identifier: GPL-2.0-or-later
/* From the inode number of a cgroup to its path. */
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "daemon/host/host.h"
#include "libutil/file.h"

/* Numbers are never reused, so the table is emptied when it gets this large. */
#define MAX_CGROUPS 16384

/* A search holds up the drain loop. */
#define MAX_SEARCHED 512

/* The type of a file handle that is just a cgroup's number. */
#define FILEID_KERNFS 0xfe

static const char *hierarchy(void)
{
	static const char *const places[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };
	struct statfs system;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (!statfs(places[i], &system) && system.f_type == CGROUP2_SUPER_MAGIC)
			return places[i];
	return NULL;
}

/* The cgroup that @tid is in now, if that is still the one. */
static char *ask_task(const char *root, u64 inode, u32 tid)
{
	AUTO_FREE char *text = NULL;
	char path[PATH_MAX];
	struct stat folder;
	char *rest, *line;

	snprintf(path, sizeof(path), "/proc/%u/cgroup", tid);
	if (read_file(AT_FDCWD, path, 1 << 20, &text, NULL))
		return NULL;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		if (strncmp(line, "0::", 3) != 0)
			continue;
		snprintf(path, sizeof(path), "%s%s", root, line + 3);
		if (!stat(path, &folder) && folder.st_ino == inode)
			return strdup(line + 3);
	}
	return NULL;
}

/* Without privileges. */
static char *search(const char *root, u64 inode)
{
	char *const roots[] = { (char *)root, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);
	unsigned int searched = 0;
	char *found = NULL;

	if (!tree)
		return NULL;
	for (FTSENT *entry; !found && searched < MAX_SEARCHED && (entry = fts_read(tree));) {
		searched += entry->fts_info == FTS_D;
		if (entry->fts_info == FTS_D && entry->fts_ino == inode)
			found = strdup(entry->fts_level ? entry->fts_path + strlen(root) : "/");
	}
	fts_close(tree);
	return found;
}

/* For a task that has exited or moved. */
static char *look_up(const char *root, u64 inode)
{
	union {
		struct file_handle head;
		char room[sizeof(struct file_handle) + sizeof(inode)];
	} handle = { .head = { .handle_bytes = sizeof(inode), .handle_type = FILEID_KERNFS } };
	AUTO_CLOSE int mount = open(root, O_RDONLY | O_CLOEXEC);
	char link[32], path[PATH_MAX] = "";
	size_t length = strlen(root);
	AUTO_CLOSE int fd = -1;

	memcpy(handle.room + sizeof(handle.head), &inode, sizeof(inode));
	fd = open_by_handle_at(mount, &handle.head, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return errno == ESTALE ? NULL : search(root, inode);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 || strncmp(path, root, length) != 0)
		return NULL;
	return strdup(path[length] ? path + length : "/");
}

void host_set_cgroup(struct host *host, u64 inode, const char *path)
{
	char *copy = strdup(path);

	if (host->cgroups.count >= MAX_CGROUPS)
		map_clear(&host->cgroups, free);
	free(map_remove(&host->cgroups, &inode, sizeof(inode)));
	if (copy && map_put(&host->cgroups, &inode, sizeof(inode), copy))
		free(copy);
}

const char *host_cgroup(struct host *host, u64 inode, u32 tid)
{
	const char *known = map_get(&host->cgroups, &inode, sizeof(inode));
	AUTO_FREE char *found = NULL;
	const char *root, *path;

	if (known || !inode || host->settings->source.is_foreign)
		return known ?: "";
	root = hierarchy();
	if (root)
		found = ask_task(root, inode, tid) ?: look_up(root, inode);
	path = found ?: "";
	capture_record(host->capture, CAPTURE_CGROUP, &inode, sizeof(inode), path,
		       strlen(path) + 1);
	host_set_cgroup(host, inode, path);
	return map_get(&host->cgroups, &inode, sizeof(inode)) ?: "";
}
