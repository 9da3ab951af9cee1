// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads CPU time from perf's clocks of tasks, and from the clocks of processes. */
#include "daemon/coverage/cpu_time.h"

#include "daemon/perf/access.h"
#include "libutil/clock.h"

/* The low bits of a CPU-time clock's id say which of a process's three it is. */
#define CLOCK_KIND_MASK 3
#define CLOCK_KIND_TICKED 0
#define CLOCK_KIND_TICKED_USER 1

#define ANY_CPU UINT32_MAX

/*
 * Only an inherited event with a @cpu can have a ring, and so report. It counts as enabled wherever
 * its task runs, but on Linux 7.3 only while another event runs there; the one of ANY_CPU does.
 *
 * When the kernel switches between related tasks it swaps their events, and then the reporting
 * clocks back, pairing events by their place in two lists. Being opened first and inherited first,
 * as a pinned event is, gives that one the same place in both.
 */
static int open_clock(const struct perf_request *request, u32 tid, u32 cpu)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.disabled = false;
	attr.inherit = true;
	attr.pinned = attr.inherit_stat = cpu != ANY_CPU;
	attr.inherit_thread = request->own_threads != NULL;
	return access_open_sparingly(&attr, (pid_t)tid, cpu);
}

static int open_on_thread(struct task_clocks *clocks, const struct perf_request *request, u32 tid,
			  u32 cpu)
{
	AUTO_CLOSE int reporting = open_clock(request, tid, cpu);
	AUTO_CLOSE int total = reporting < 0 ? -1 : open_clock(request, tid, ANY_CPU);

	if (reporting < 0)
		return reporting;
	if (total < 0)
		return total;
	return vec_push(&clocks->threads,
			(struct task_clock){ TAKE_FD(reporting), TAKE_FD(total) });
}

/* In one pass, so that no thread both inherits a clock and gets its own. */
static int open_on_process(struct task_clocks *clocks, const struct perf_request *request, u32 pid,
			   u32 cpu)
{
	CLEANUP(ids_free) struct ids tids = { 0 };

	if (perf_list_threads(request, pid, &tids) == -EMFILE)
		return -EMFILE;
	vec_for_each(tid, &tids.all) {
		int ret = open_on_thread(clocks, request, *tid, cpu);

		if (ret && ret != -ESRCH)
			return ret;
	}
	return 0;
}

int task_clocks_open(struct task_clocks *clocks, const struct perf_request *request,
		     struct buffers *buffers, struct error *error)
{
	u32 cpu = buffers->cpus.items->cpu;
	int owner;

	for (size_t i = 0; i < request->nr_pids; i++) {
		int ret = open_on_process(clocks, request, request->pids[i], cpu);

		if (ret)
			return access_explain(request, request->pids[i], ret, error);
	}
	/* A ring of their own, since they write from any CPU. The samples' rings come first. */
	owner = clocks->threads.count ? buffers_add_cpu_times(buffers, cpu) : -1;
	for (size_t i = 0; owner >= 0 && i < clocks->threads.count; i++)
		buffers_connect(clocks->threads.items[i].reporting, owner);
	return 0;
}

void task_clocks_close(struct task_clocks *clocks)
{
	vec_for_each(clock, &clocks->threads) {
		closep(&clock->reporting);
		closep(&clock->total);
	}
	vec_free(&clocks->threads);
}

u64 task_clocks_read(const struct task_clocks *clocks)
{
	u64 total = 0;

	vec_for_each(clock, &clocks->threads) {
		struct {
			u64 count, enabled_ns;
		} reading;

		if (read(clock->total, &reading, sizeof(reading)) == sizeof(reading))
			total += reading.enabled_ns;
	}
	return total;
}

static int read_clock(clockid_t clock, u64 *ns)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		return -errno;
	*ns = timespec_ns(time);
	return 0;
}

int process_time_read(u32 pid, struct process_time *time)
{
	u64 before = time->ran_ns;
	clockid_t clock;

	if (clock_getcpuclockid((pid_t)pid, &clock) || read_clock(clock, &time->ran_ns))
		return -ESRCH;
	if (time->ran_ns == before)
		return 0;
	clock &= ~CLOCK_KIND_MASK;
	read_clock(clock | CLOCK_KIND_TICKED_USER, &time->ticked_user_ns);
	read_clock(clock | CLOCK_KIND_TICKED, &time->ticked_ns);
	return 0;
}
