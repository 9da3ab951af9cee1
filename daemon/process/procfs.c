// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of /proc and /sys. */
#include "daemon/process/procfs.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "daemon/bounded.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* For a process's mmap lock, which it can hold for ever. The rings last longer than this. */
#define PATIENCE_NS (50 * NSEC_PER_MSEC)

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
	STAT_END_CODE = 27,
};

static int list_numbers(const char *path, struct ids *ids)
{
	AUTO_CLOSEDIR DIR *folder = opendir(path);
	u64 number;

	if (!folder)
		return -errno;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (!parse_u64(entry->d_name, 10, &number) && vec_push(&ids->all, number))
			return -ENOMEM;
	return 0;
}

int proc_list_processes(struct ids *ids)
{
	return list_numbers("/proc", ids);
}

int proc_list_threads(u32 pid, struct ids *ids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	return list_numbers(path, ids);
}

int proc_read_cpus(const char *path, struct ids *ids)
{
	AUTO_FREE char *text = NULL;
	int ret = read_file(AT_FDCWD, path, PROC_MAX_BYTES, &text, NULL);

	for (char *rest = text, *range; !ret && (range = strsep(&rest, ",\n")) && *range;) {
		u32 cpu = strtoul(range, &range, 10);
		u32 last = *range == '-' ? strtoul(range + 1, NULL, 10) : cpu;

		while (!ret && cpu <= last)
			ret = vec_push(&ids->all, cpu++);
	}
	return ret;
}

int proc_list_cpus(const char *which, struct ids *ids)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/%s", which);
	return proc_read_cpus(path, ids);
}

static int read_task_file(u32 pid, u32 tid, const char *name, char **text)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", pid, tid, name);
	return read_file(AT_FDCWD, path, PROC_MAX_BYTES, text, NULL);
}

/* The number at @index, or else the last one, on the line of "status" that begins with @label. */
static u32 status_number(const char *text, const char *label, unsigned int index, u32 number)
{
	char *field = strstr(text, label);

	if (!field)
		return number;
	field += strlen(label);
	for (unsigned int i = 0; i <= index && *field == '\t'; i++)
		number = strtoul(field, &field, 10);
	return number;
}

int proc_read_status(u32 pid, u32 tid, struct proc_status *status)
{
	AUTO_FREE char *labelled = NULL;
	AUTO_FREE char *line = NULL;
	u64 fields[STAT_END_CODE + 1] = { 0 };
	char *field;
	int ret = read_task_file(pid, tid, "stat", &line)
			  ?: read_task_file(pid, tid, "status", &labelled);

	if (ret)
		return ret;
	/* The name before it may hold any character. */
	field = strrchr(line, ')');
	for (size_t i = STAT_STATE; i < ARRAY_SIZE(fields); i++) {
		field = field ? strchr(field + 1, ' ') : NULL;
		if (!field)
			return -ESRCH;
		fields[i] = strtoull(field, NULL, 10);
	}
	*status = (struct proc_status){
		.inner_tgid = status_number(labelled, "\nNStgid:", UINT_MAX, pid),
		.uid = status_number(labelled, "\nUid:", 1, UINT32_MAX),
		.start_ns = fields[STAT_START_TIME] * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)),
		.start_code = fields[STAT_START_CODE],
		.end_code = fields[STAT_END_CODE],
		.exited = strstr(labelled, "\nState:\tZ"),
	};
	return 0;
}

int proc_read_comm(u32 pid, u32 tid, char comm[COMM_SIZE])
{
	AUTO_FREE char *text = NULL;
	int ret = read_task_file(pid, tid, "comm", &text);

	if (!ret)
		snprintf(comm, COMM_SIZE, "%.*s", (int)strlen(text) - 1, text);
	return ret;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE NAME". Returns the name, or NULL. */
static char *parse_mapping(char *line, struct announced_mapping *mapping, bool *executable)
{
	u32 major;

	*mapping = (struct announced_mapping){ .start = strtoull(line, &line, 16) };
	if (*line != '-')
		return NULL;
	mapping->end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 5) < 5)
		return NULL;
	if (executable)
		*executable = line[3] == 'x';
	mapping->shared = line[4] == 's';
	mapping->offset = strtoull(line + 5, &line, 16);
	major = strtoul(line, &line, 16);
	if (*line != ':')
		return NULL;
	mapping->device = makedev(major, strtoul(line + 1, &line, 16));
	mapping->inode = strtoull(line, &line, 10);
	return line + strspn(line, " ");
}

char *proc_next_mapping(char **text, struct announced_mapping *mapping, bool *executable)
{
	char *name = NULL;

	while (!name && *text)
		name = parse_mapping(strsep(text, "\n"), mapping, executable);
	mapping->name = name;
	return name;
}

/* A newline is shown as \012, and so are those four characters. The link has the true name. */
static void unescape(char *name, u32 tid, const struct announced_mapping *mapping)
{
	char link[80];
	ssize_t length;

	if (!strstr(name, "\\012"))
		return;
	snprintf(link, sizeof(link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
		 mapping->end);
	length = readlink(link, name, strlen(name));
	if (length > 0)
		name[length] = '\0';
}

/* Reads /proc in a thread. */
struct maps_request {
	u32 tid;
	char program[PATH_MAX];
	struct proc_maps maps;
	int ret;
};

static void read_maps(void *argument)
{
	struct maps_request *request = argument;
	struct proc_maps *maps = &request->maps;
	u32 tid = request->tid;
	int ret = read_task_file(tid, tid, "maps", &maps->text);
	struct announced_mapping mapping;
	char *rest = maps->text, *name;
	bool executable;

	while (!ret && (name = proc_next_mapping(&rest, &mapping, &executable))) {
		unescape(name, tid, &mapping);
		maps->lines++;
		if (mapping.inode && !maps->program.name && !strcmp(name, request->program))
			maps->program = mapping;
		if (executable)
			ret = vec_push(&maps->executable, mapping);
	}
	request->ret = !ret && !maps->executable.count ? -ESRCH : ret;
}

static void free_maps_request(void *argument)
{
	proc_maps_free(&((struct maps_request *)argument)->maps);
	free(argument);
}

static u32 read_status_number(u32 tid, const char *label, u32 otherwise)
{
	AUTO_FREE char *status = NULL;

	if (read_task_file(tid, tid, "status", &status))
		return otherwise;
	return status_number(status, label, 0, otherwise);
}

u32 proc_read_parent(u32 pid)
{
	return read_status_number(pid, "\nPPid:", 0);
}

static u32 process_of(u32 tid)
{
	return read_status_number(tid, "\nTgid:", tid);
}

/* /proc/TID is not listed, but is there for every thread. */
int proc_read_maps(u32 tid, struct proc_maps *maps)
{
	struct bounded_call call = { read_maps, free_maps_request, .kind = BOUNDED_PROCESS };
	AUTO_FREE struct maps_request *request = calloc(1, sizeof(*request));
	char path[32];

	if (!request)
		return -ENOMEM;
	request->tid = tid;
	snprintf(path, sizeof(path), "/proc/%u/exe", tid);
	if (readlink(path, request->program, PATH_MAX - 1) < 0 && errno != ENAMETOOLONG)
		return errno == ENOENT ? -ESRCH : -errno;
	call.id = process_of(tid);
	if (bounded_run(&call, request, PATIENCE_NS)) {
		request = NULL;
		return -ETIMEDOUT;
	}
	if (request->ret)
		proc_maps_free(&request->maps);
	*maps = request->maps;
	return request->ret;
}

struct link_request {
	char link[80], target[PATH_MAX];
	int fd;
};

static void follow_link(void *argument)
{
	struct link_request *request = argument;

	request->fd = open(request->link, O_PATH | O_CLOEXEC);
	if (request->fd < 0 && readlink(request->link, request->target, PATH_MAX - 1) < 0)
		request->target[0] = '\0';
}

static void free_link_request(void *argument)
{
	closep(&((struct link_request *)argument)->fd);
	free(argument);
}

int proc_follow_mapping(u32 pid, u32 tid, u64 start, u64 end, char path[PATH_MAX])
{
	const struct bounded_call call = { follow_link, free_link_request, BOUNDED_PROCESS, pid };
	struct link_request *request = calloc(1, sizeof(*request));
	int fd;

	path[0] = '\0';
	if (!request)
		return -1;
	request->fd = -1;
	snprintf(request->link, sizeof(request->link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
		 tid, start, end);
	if (bounded_run(&call, request, PATIENCE_NS))
		return -1;
	memcpy(path, request->target, PATH_MAX);
	fd = TAKE_FD(request->fd);
	free_link_request(request);
	return fd;
}

u64 proc_code_bytes(u32 pid, u32 tid)
{
	AUTO_FREE char *status = NULL;

	if (read_task_file(pid, tid, "status", &status))
		return 0;
	return 1024 * ((u64)status_number(status, "\nVmExe:", 0, 0) +
		       status_number(status, "\nVmLib:", 0, 0));
}

void proc_maps_free(struct proc_maps *maps)
{
	vec_free(&maps->executable);
	free(maps->text);
	*maps = (struct proc_maps){ 0 };
}

s64 proc_read_number(const char *path, s64 otherwise)
{
	AUTO_FREE char *text = NULL;

	return read_file(AT_FDCWD, path, 64, &text, NULL) ? otherwise : strtoll(text, NULL, 10);
}

u64 proc_device_changes(void)
{
	/* Where the count is hidden, anything may have changed at any time. */
	return proc_read_number("/sys/kernel/uevent_seqnum", (s64)clock_ns(CLOCK_MONOTONIC));
}
