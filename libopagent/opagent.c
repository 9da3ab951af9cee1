// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes a process's dump. The layout is that of the original's 64-bit writer at every width, in
 * our own byte order. Nanoseconds go where that has padding. Times are those of the wall clock
 * as it was set when the dump was opened, so that setting it again shifts none.
 */
#include "oprofile/opagent.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define MAGIC 0x4f74496a
#define VERSION 1
#define HAS_NANOSECONDS 0x6f6e616e
#define ALIGNMENT 8
#define MAX_TAILS 2
#define NSEC_PER_SEC 1000000000

/* BFD's name for the machine. OProfile does not read it. */
#if defined(__x86_64__)
#define TARGET "elf64-x86-64"
#elif defined(__i386__)
#define TARGET "elf32-i386"
#else
#define TARGET "default"
#endif

enum record_id {
	RECORD_LOAD,
	RECORD_UNLOAD,
	RECORD_CLOSE,
	RECORD_LINES,
};

struct header {
	uint32_t magic, version, size;
	uint32_t architecture, machine;
	uint32_t mark;
	uint64_t seconds;
	char target[16];
	uint64_t ahead_ns; /* of CLOCK_MONOTONIC, modulo 2^64 */
};

struct prefix {
	uint32_t id, size;
	uint64_t seconds;
};

struct load {
	struct prefix prefix;
	uint64_t vma, code;
	uint32_t size, nanoseconds;
};

struct unload {
	struct prefix prefix;
	uint64_t vma;
	uint32_t nanoseconds, padding;
};

struct lines {
	struct prefix prefix;
	uint64_t code;
	uint32_t count, padding;
};

struct line {
	uint64_t vma;
	uint32_t number;
} __attribute__((packed));

_Static_assert(sizeof(struct header) == 56 && sizeof(struct load) == 40 &&
		       sizeof(struct unload) == 32 && sizeof(struct lines) == 32,
	       "the layout must not depend on the machine");

static struct {
	pthread_mutex_t lock;
	int fd;
	pid_t pid;  /* whose it is, or 0; a fork makes it another's */
	off_t size; /* of the whole records */
	uint64_t ahead_ns;
} dump = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void lock(void)
{
	pthread_mutex_lock(&dump.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&dump.lock);
}

static void leave_parent(void)
{
	if (dump.pid)
		close(dump.fd);
	dump.pid = 0;
	unlock();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(lock, unlock, leave_parent);
}

/* Takes @parent. The folder is for every user, and sticky, so that none can remove another's dump.
 */
static int enter_folder(int parent, const char *name)
{
	const mode_t mode = S_ISVTX | 0777;
	int made, fd;

	if (parent < 0)
		return parent;
	made = mkdirat(parent, name, mode) ? -errno : 0;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		fd = made && made != -EEXIST ? made : -errno;
	else if (!made)
		fchmod(fd, mode); /* despite the umask */
	close(parent);
	return fd;
}

static int create_file(pid_t pid)
{
	int folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	char name[32];
	int fd;

	folder = enter_folder(enter_folder(folder < 0 ? -errno : folder, ".oprofile"), "jitdump");
	if (folder < 0)
		return folder;
	snprintf(name, sizeof(name), "%d.dump", pid);
	/* Whatever has the name may be a link, so it is never opened. */
	unlinkat(folder, name, 0);
	fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0)
		fd = -errno;
	close(folder);
	return fd;
}

/* All of it or nothing, since a torn record would hide every later one. */
static int append(const struct iovec *parts, int count, size_t size)
{
	ssize_t written = TEMP_FAILURE_RETRY(writev(dump.fd, parts, count));

	if (written < 0)
		return -errno;
	if ((size_t)written < size)
		return ftruncate(dump.fd, dump.size) ? -errno : -ENOSPC;
	dump.size += written;
	return 0;
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static uint64_t steady_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) + dump.ahead_ns;
}

static int open_dump(void)
{
	struct header header = {
		.magic = MAGIC,
		.version = VERSION,
		.size = sizeof(header),
		.mark = HAS_NANOSECONDS,
		.target = TARGET,
	};
	pid_t pid = getpid();
	int ret;

	if (dump.pid == pid)
		return 0;
	dump.pid = 0;
	dump.size = 0;
	dump.fd = create_file(pid);
	if (dump.fd < 0)
		return dump.fd;
	header.ahead_ns = dump.ahead_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	header.seconds = steady_ns() / NSEC_PER_SEC;
	ret = append(&(struct iovec){ &header, sizeof(header) }, 1, sizeof(header));
	if (ret)
		close(dump.fd);
	else
		dump.pid = pid;
	return ret;
}

/* A fixed part, and what follows it. */
struct record {
	struct prefix *prefix;
	size_t size;
	uint32_t *nanoseconds; /* or NULL */
	struct iovec tails[MAX_TAILS];
};

static int append_record(const struct record *record)
{
	static const char zeros[ALIGNMENT];
	uint64_t size =
		(uint64_t)record->size + record->tails[0].iov_len + record->tails[1].iov_len;
	size_t padding = -size % ALIGNMENT;
	const struct iovec parts[] = { { record->prefix, record->size },
				       record->tails[0],
				       record->tails[1],
				       { (void *)zeros, padding } };
	uint64_t now = steady_ns();

	if (size + padding > INT32_MAX)
		return -EFBIG;
	record->prefix->size = size + padding;
	record->prefix->seconds = now / NSEC_PER_SEC;
	if (record->nanoseconds)
		*record->nanoseconds = now % NSEC_PER_SEC;
	return append(parts, sizeof(parts) / sizeof(*parts), size + padding);
}

static int fail(int code)
{
	errno = code;
	return -1;
}

/* With no @record, only opens the dump. Times are taken under the lock, so that they ascend. */
static int submit(op_agent_t agent, const struct record *record)
{
	int cancel_state, ret;

	if (agent != &dump)
		return fail(EINVAL);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock();
	ret = open_dump();
	if (!ret && record)
		ret = append_record(record);
	unlock();
	pthread_setcancelstate(cancel_state, NULL);
	return ret ? fail(-ret) : 0;
}

op_agent_t op_open_agent(void)
{
	return submit(&dump, NULL) ? NULL : &dump;
}

int op_close_agent(op_agent_t agent)
{
	struct prefix prefix = { .id = RECORD_CLOSE };

	return submit(agent, &(struct record){ .prefix = &prefix, .size = sizeof(prefix) });
}

int op_write_native_code(op_agent_t agent, char const *name, uint64_t vma, void const *code,
			 unsigned int size)
{
	struct load load = {
		.prefix.id = RECORD_LOAD, .vma = vma, .code = (uintptr_t)code, .size = size
	};
	struct record record = { &load.prefix, sizeof(load), .nanoseconds = &load.nanoseconds };

	if (!name)
		return fail(EINVAL);
	record.tails[0] = (struct iovec){ (void *)name, strlen(name) + 1 };
	record.tails[1] = (struct iovec){ (void *)code, code ? size : 0 };
	return submit(agent, &record);
}

int op_unload_native_code(op_agent_t agent, uint64_t vma)
{
	struct unload unload = { .prefix.id = RECORD_UNLOAD, .vma = vma };

	return submit(agent, &(struct record){ &unload.prefix, sizeof(unload),
					       .nanoseconds = &unload.nanoseconds });
}

int op_write_debug_line_info(op_agent_t agent, void const *code, size_t count,
			     struct debug_line_info const *lines)
{
	struct lines head = { .prefix.id = RECORD_LINES, .code = (uintptr_t)code, .count = count };
	struct record record = { .prefix = &head.prefix, .size = sizeof(head) };
	size_t size = 0;
	char *table, *at;
	int ret;

	if (!agent || (count && !lines))
		return fail(EINVAL);
	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++) {
		size += sizeof(struct line) + strlen(lines[i].filename ?: "") + 1;
		if (size > INT32_MAX)
			return fail(EFBIG);
	}
	at = table = malloc(size);
	if (!table)
		return -1;
	for (size_t i = 0; i < count; i++) {
		const struct line line = { lines[i].vma, lines[i].lineno };

		at = stpcpy(mempcpy(at, &line, sizeof(line)), lines[i].filename ?: "") + 1;
	}
	record.tails[0] = (struct iovec){ table, size };
	ret = submit(agent, &record);
	free(table);
	return ret;
}

int op_major_version(void)
{
	return 1;
}

int op_minor_version(void)
{
	return 0;
}
