// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out what perf events allow by trying them on ourselves: no setting tells it all. */
#include "daemon/perf/access.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "daemon/perf/registers.h"
#include "daemon/process/procfs.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define SYSCTL "/proc/sys/kernel/perf_event_"
#define SPARE_FDS 64

int perf_request_events(struct perf_request *request, const char *list, struct error *error)
{
	AUTO_FREE char *copy = strdup(list);

	if (!copy)
		return error_set(error, ENOMEM, "out of memory");
	for (char *rest = copy, *spec; (spec = event_split(&rest));) {
		int ret;

		if (request->nr_events == PERF_MAX_EVENTS)
			return error_set(error, E2BIG, "at most %d events can be sampled together",
					 PERF_MAX_EVENTS);
		ret = event_parse(spec, &request->events[request->nr_events], error)
			      ?: event_check(request->events, request->nr_events + 1, error);
		if (ret < 0)
			return ret;
		request->nr_events++;
	}
	return 0;
}

int perf_list_threads(const struct perf_request *request, u32 pid, struct ids *tids)
{
	int ret = proc_list_threads(pid, tids);
	char comm[COMM_SIZE];
	size_t kept = 0;

	vec_for_each(tid, &tids->all)
		if (!request->own_threads || proc_read_comm(pid, *tid, comm) ||
		    strcmp(comm, request->own_threads) != 0)
			tids->all.items[kept++] = *tid;
	tids->all.count = kept;
	return ret;
}

int access_open(const struct perf_event_attr *attr, pid_t pid, u32 cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int access_open_sparingly(const struct perf_event_attr *attr, pid_t pid, u32 cpu)
{
	AUTO_CLOSE int fd = access_open(attr, pid, cpu);

	return fd >= sysconf(_SC_OPEN_MAX) - SPARE_FDS ? -EMFILE : TAKE_FD(fd);
}

void access_raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static int try_attr(const struct perf_event_attr *attr, u32 cpu)
{
	AUTO_CLOSE int fd = access_open(attr, 0, cpu);

	return MIN(fd, 0);
}

static int try_fields(u64 fields)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);

	attr.sample_type |= fields;
	return try_attr(&attr, -1);
}

static bool may_sample_kernel(void)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);

	attr.exclude_kernel = false;
	return !try_attr(&attr, -1);
}

bool access_allows_cpus(void)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);
	AUTO_CLOSE int fd = access_open(&attr, ACCESS_EVERY_TASK, sched_getcpu());

	return fd >= 0;
}

static bool opens_everywhere(const struct probe *probe)
{
	CLEANUP(ids_free) struct ids cpus = { 0 };

	if (proc_list_cpus("online", &cpus))
		return false;
	vec_for_each(cpu, &cpus.all) {
		const struct event_encoding *encoding = probe_encoding(probe, *cpu);
		struct perf_event_attr attr;

		if (!encoding)
			return false;
		attr = probe_describe(probe, encoding);
		if (try_attr(&attr, *cpu))
			return false;
	}
	return true;
}

bool perf_can_sample(const struct event *event)
{
	struct perf_request request = { .events[0] = *event, .nr_events = 1 };
	CLEANUP(probes_free) struct probes probes = { 0 };

	request.events[0].kernel = false;
	return !probes_init(&probes, &request, RECORD_FIELDS, PMU_FOLDER, NULL) &&
	       opens_everywhere(probes.items);
}

/* Records have the pids of our namespace, which /proc must mean too. */
static bool is_proc_ours(void)
{
	char link[16] = "";
	u64 pid;

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 && !parse_u64(link, 10, &pid) &&
	       pid == (u64)getpid();
}

/* A sample has the cgroup of the perf_event controller, which may be in an old hierarchy. */
static bool has_cgroups(void)
{
	AUTO_FREE char *text = NULL;

	return !read_file(AT_FDCWD, "/proc/self/cgroup", 1 << 20, &text, NULL) &&
	       !strstr(text, "perf_event:") && !strstr(text, "perf_event,") &&
	       !try_fields(PERF_SAMPLE_CGROUP);
}

int access_negotiate(struct perf_request *request, u64 *fields, struct probes *probes,
		     struct error *error)
{
	bool kernel = may_sample_kernel();
	int ret = try_fields(0);

	if (ret)
		return access_explain(request, request->pids[0], ret, error);
	if (!is_proc_ours())
		return error_set(
			error, EXDEV,
			"/proc belongs to another pid namespace; mount this one's, as 'unshare --mount-proc' does");
	for (size_t i = 0; i < request->nr_events; i++)
		if (!kernel && request->events[i].user)
			request->kernel_denied |= TAKE_AND_SET(request->events[i].kernel, false);
	request->kernel_frames =
		MIN(request->depth + 1, proc_read_number(SYSCTL "max_stack", PERF_MAX_STACK_DEPTH));
	*fields = RECORD_FIELDS | (request->depth ? PERF_SAMPLE_CALLCHAIN : 0) |
		  (request->depth && registers_mask() ? RECORD_USER_FIELDS : 0) |
		  (has_cgroups() ? PERF_SAMPLE_CGROUP : 0);
	return probes_init(probes, request, *fields, PMU_FOLDER, error);
}

static int explain_denial(const struct perf_request *request, u32 pid, const struct probe *probe,
			  int code, struct error *error)
{
	static const char *const needs[] = { "the whole system", "the kernel", "a process" };
	s64 paranoid = proc_read_number(SYSCTL "paranoid", 0);
	bool ibs = probe && probe_is_ibs(probe);
	int most = !pid ? 0 : probe && (probe->event.kernel || ibs) ? 1 : 2;

	if (paranoid > most)
		return error_set(
			error, code,
			"kernel.perf_event_paranoid is %" PRId64
			", which forbids profiling %s; run as root or with CAP_PERFMON, or have root run 'sysctl kernel.perf_event_paranoid=%d'",
			paranoid,
			most == 1 && ibs ? "with IBS, which always sees the kernel too"
					 : needs[most],
			most);
	if (pid && !request->at_exec && !try_fields(0))
		return error_set(
			error, code,
			"process %u is another user's, or may not be traced; run as root or with CAP_PERFMON",
			pid);
	return error_set(
		error, code,
		"a seccomp filter or a security module forbids perf_event_open; in a container, add CAP_PERFMON");
}

static u64 limit_of(int resource)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

int access_explain(const struct perf_request *request, u32 pid, int code, struct error *error)
{
	if (code == -EACCES || code == -EPERM)
		return explain_denial(request, pid, NULL, code, error);
	if (code == -ESRCH)
		return error_set(error, code, "there is no process %u", pid);
	/* The commands have raised the soft limit, which the library may not. */
	if (code == -EMFILE && request->own_threads)
		return error_set(
			error, code,
			"each thread needs descriptors on each CPU, and 'ulimit -n' allows only %" PRIu64
			"; raise that",
			limit_of(RLIMIT_NOFILE));
	if (code == -EMFILE)
		return error_set(
			error, code,
			"each thread needs descriptors on each CPU, and 'ulimit -Hn' allows only %" PRIu64
			"; raise that%s",
			limit_of(RLIMIT_NOFILE), pid ? ", or use --system-wide" : "");
	if (code == -ENOSYS || code == -EINVAL)
		return error_errno(
			error, code,
			"the perf source needs Linux 6.0 or later with CONFIG_PERF_EVENTS");
	return error_errno(error, code, "cannot open a perf event");
}

/* Takes away one demand after another, until the PMU accepts what is left. NULL if it never does.
 */
static const char *find_obstacle(struct perf_event_attr attr, u32 cpu)
{
	attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	if (TAKE_AND_SET(attr.branch_sample_type, 0) && !try_attr(&attr, cpu))
		return "it has no last-branch records for that event; leave out --branches";
	if (attr.precise_ip) {
		attr.precise_ip = 0;
		if (!try_attr(&attr, cpu))
			return "it cannot sample that event so precisely; lower the last field";
	}
	if (attr.exclude_kernel || attr.exclude_user) {
		attr.exclude_kernel = attr.exclude_user = false;
		if (!try_attr(&attr, cpu))
			return "it cannot tell kernel from user space; sample both";
	}
	attr.sample_period = 0;
	if (!try_attr(&attr, cpu))
		return "it counts that event, but does not interrupt for it, or not at that count";
	return NULL;
}

static const char *guess_obstacle(u32 pid, const struct probe *probe, int code)
{
	if (code == -EBUSY || code == -ENOSPC)
		return "another program has it to itself";
	if (code == -EINVAL && probe_is_ibs(probe) && pid)
		return "Linux before 6.2 has IBS for whole CPUs only; use --system-wide";
	if (code == -ENOENT || code == -EOPNOTSUPP || code == -ENODEV)
		return "this machine has no counter that can sample it; use the event TIMER";
	return "its encoding or count is not valid on this CPU; see ophelp";
}

int access_explain_probe(const struct perf_request *request, u32 pid, const struct probe *probe,
			 u32 cpu, int code, struct error *error)
{
	const struct event_encoding *encoding = probe_encoding(probe, cpu);
	const char *obstacle = NULL;

	if (code == -EACCES || code == -EPERM)
		return explain_denial(request, pid, probe, code, error);
	if (code == -ESRCH || code == -EMFILE)
		return access_explain(request, pid, code, error);
	if (code == -ENOMEM)
		return error_errno(error, code, "cannot open %s", probe->event.name);
	if (encoding)
		obstacle = find_obstacle(probe_describe(probe, encoding), cpu);
	return error_set(error, code, "the PMU refuses %s (%s): %s", probe->event.name,
			 strerror(-code), obstacle ?: guess_obstacle(pid, probe, code));
}

int access_explain_rings(size_t bytes_per_cpu, int code, struct error *error)
{
	if (code != -EPERM)
		return error_errno(error, code, "cannot map the perf rings");
	return error_set(error, code,
			 "cannot lock %zu KiB for each CPU: kernel.perf_event_mlock_kb is %" PRId64
			 " for all of a user's profilers, and 'ulimit -l' adds %" PRIu64
			 " KiB; raise either, or end another profiler",
			 bytes_per_cpu >> 10, proc_read_number(SYSCTL "mlock_kb", 0),
			 limit_of(RLIMIT_MEMLOCK) >> 10);
}
