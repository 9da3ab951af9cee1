// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds files as a process sees them, also just after it has exited. */
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include "daemon/jit/internal.h"
#include "daemon/process/procfs.h"
#include "libutil/file.h"

#define TMP "/tmp/"
#define STAT_START_FIELD 22

static int open_under(int dirfd, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
	int fd = syscall(SYS_openat2, dirfd, path, &how, sizeof(how));

	return fd < 0 ? -errno : fd;
}

/* When the process started, by CLOCK_BOOTTIME; 0 if it is gone. */
static u64 start_of(int proc)
{
	AUTO_FREE char *text = NULL;
	const char *at;

	if (read_file(proc, "stat", 4096, &text, NULL))
		return 0;
	at = strrchr(text, ')');
	for (int field = 2; at && field < STAT_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)) : 0;
}

/* Takes @root. */
static void hold(struct jit_target *target, int root)
{
	int tmp = open_under(root, TMP, O_DIRECTORY);

	closep(&target->root);
	target->root = root;
	/* Where the process has just exited, this is what its /tmp was mounted on. */
	if (target->tmp < 0 || !faccessat(target->task, "root", F_OK, 0)) {
		closep(&target->tmp);
		target->tmp = TAKE_FD(tmp);
	}
	closep(&tmp);
}

/* Chooses a thread that is alive, which the first need not be, and holds its folders. */
static bool hold_through_thread(struct jit_target *target)
{
	AUTO_CLOSEDIR DIR *dir = opendir_at(target->proc, "task");
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		int root;

		if (entry->d_name[0] == '.')
			continue;
		closep(&target->task);
		target->task = openat(dirfd(dir), entry->d_name, O_PATH | O_CLOEXEC);
		root = openat(target->task, "root", O_PATH | O_CLOEXEC);
		if (root >= 0) {
			hold(target, root);
			return true;
		}
	}
	return false;
}

void jit_target_open(struct jit_target *target, const struct jit_subject *subject)
{
	const struct process *process = &subject->process;
	char path[32];
	u64 start_ns;

	*target = (struct jit_target){ subject, .task = -1, .root = -1, .tmp = -1 };
	snprintf(path, sizeof(path), "/proc/%u", process->tgid);
	target->pidfd = pidfd_open(process->tgid, 0);
	target->proc = open(path, O_PATH | O_CLOEXEC);
	start_ns = start_of(target->proc);
	if (start_ns && !jit_is_same_process(process, process->tgid, start_ns)) {
		/* The pid is another's by now, and so may be any file that is named after it. */
		jit_target_close(target);
		return;
	}
	target->monotonic_ahead = clock_namespace_offset(target->proc, "timens_offsets");
	if (hold_through_thread(target))
		return;
	/* A file of ours is its own if the pid was ours too, and the owner and time agree. */
	if (process->inner_tgid == process->tgid && process->start_ns)
		hold(target, open("/", O_PATH | O_CLOEXEC));
}

void jit_target_close(struct jit_target *target)
{
	closep(&target->pidfd);
	closep(&target->proc);
	closep(&target->task);
	closep(&target->root);
	closep(&target->tmp);
}

int jit_target_find(const struct jit_target *target, const char *path)
{
	bool in_tmp = !strncmp(path, TMP, strlen(TMP));
	int folder = in_tmp ? target->tmp : target->root;

	if (folder < 0)
		return -ENOENT;
	return open_under(folder, in_tmp ? path + strlen(TMP) : path, 0);
}

bool jit_is_dump_path(const char *path, u32 pid)
{
	const char *base = strrchr(path, '/');
	char name[32];

	/* A forked child has its parent's dump mapped too, under the parent's pid. */
	snprintf(name, sizeof(name), "/jit-%u.dump", pid);
	return base && !strcmp(base, name);
}

/* The mapping itself leads to a deleted file too, but only for a privileged recorder. */
static int open_mapped(const struct jit_target *target, const struct announced_mapping *mapping)
{
	char link[64];
	int fd;

	snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	fd = openat(target->proc, link, O_PATH | O_CLOEXEC);
	return fd < 0 ? jit_target_find(target, mapping->name) : fd;
}

static void cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), cut = strlen(suffix);

	if (length >= cut && !strcmp(text + length - cut, suffix))
		text[length - cut] = '\0';
}

int jit_target_survey(struct jit_target *target, char path[PATH_MAX])
{
	struct announced_mapping mapping;
	AUTO_FREE char *maps = NULL;

	if (!hold_through_thread(target) ||
	    read_file(target->task, "maps", PROC_MAX_BYTES, &maps, NULL))
		return -ENOENT;
	for (char *rest = maps, *name; (name = proc_next_mapping(&rest, &mapping, NULL));) {
		cut_suffix(name, " (deleted)");
		if (jit_is_dump_path(name, target->subject->process.inner_tgid)) {
			snprintf(path, PATH_MAX, "%s", name);
			return open_mapped(target, &mapping);
		}
	}
	return -ENOENT;
}
