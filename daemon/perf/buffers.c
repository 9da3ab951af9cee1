// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A ring of samples calls for a round when it is three eighths full. The side band calls
 * at once, and further rounds follow at growing intervals: new code must be seen, and its file
 * taken, before a short program has gone. Through the first interval the side band is muted.
 */
#include "daemon/perf/buffers.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"

#define MAX_RING_BYTES (512 << 10)
#define MIN_RING_BYTES (16 << 10)

/* A sample with a stack takes up to 64 KiB, so at 1 kHz the largest ring lasts for 1/4 second. */
#define MAX_STACK_RING_BYTES (16 << 20)
#define MAX_STACK_RINGS_BYTES (256 << 20) /* of all CPUs together */
#define MIN_STACK_RING_BYTES (128 << 10)
#define SIDE_BAND_FRACTION 16 /* of such a ring, so that locked memory goes to the stacks */

#define CPU_TIMES_RING_BYTES (64 << 10) /* for 1,170 threads */

#define MAX_SIDE_BAND_RECORD (PATH_MAX + 256) /* with a PERF_RECORD_LOST before it */

#define FIRST_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define LAST_INTERVAL_NS (200 * NSEC_PER_MSEC)
#define FLOOD_INTERVAL_NS NSEC_PER_MSEC
#define FLOOD_FRACTION 64 /* of a ring, filled by the side band in one round */

static int watch(int epoll, int operation, int fd, u32 events)
{
	return epoll_ctl(epoll, operation, fd, &(struct epoll_event){ .events = events }) ? -errno
											  : 0;
}

/*
 * An idle event on ourselves owns the ring: one on a profiled thread would hang up at its exit.
 * Returns its descriptor.
 */
static int add_ring(struct buffers *buffers, u32 cpu, size_t size, enum ring_kind kind)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);
	bool side_band = kind == RING_SIDE_BAND;
	size_t page = sysconf(_SC_PAGESIZE);
	AUTO_CLOSE int fd = -1;
	void *memory;
	int ret;

	attr.watermark = true;
	attr.wakeup_watermark = side_band ? 1 : size / 8 * 3;
	if (vec_reserve(&buffers->rings, 1) || vec_reserve(&buffers->owners, 1))
		return -ENOMEM;
	fd = access_open(&attr, 0, cpu);
	ret = fd < 0 ? fd
		     : watch(side_band ? buffers->side_band_epoll : buffers->epoll, EPOLL_CTL_ADD,
			     fd, EPOLLIN);
	if (ret)
		return ret;
	memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return -errno;
	buffers->owners.items[buffers->owners.count++] = fd;
	buffers->rings.items[buffers->rings.count++] = (struct ring){
		.kind = kind,
		.control = memory,
		.data = (u8 *)memory + page,
		.size = size,
		.margin = side_band ? MAX_SIDE_BAND_RECORD : size / 2,
		.fields = buffers->fields,
		.layouts = &buffers->layouts,
		.cpu = cpu,
	};
	return TAKE_FD(fd);
}

static void remove_last_ring(struct buffers *buffers)
{
	struct ring *ring = &buffers->rings.items[--buffers->rings.count];

	munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
	vec_free(&ring->joined);
	closep(&buffers->owners.items[--buffers->owners.count]);
}

static void remove_rings(struct buffers *buffers)
{
	while (buffers->rings.count)
		remove_last_ring(buffers);
	vec_free(&buffers->rings);
	vec_free(&buffers->owners);
	vec_free(&buffers->cpus);
}

static size_t side_band_size(size_t size, u64 fields)
{
	if (!(fields & RECORD_USER_FIELDS))
		return size;
	return MIN(MAX(size / SIDE_BAND_FRACTION, MIN_STACK_RING_BYTES / 2), MAX_RING_BYTES);
}

static size_t largest_size(size_t cpus, u64 fields)
{
	size_t size = fields & RECORD_USER_FIELDS ? MAX_STACK_RING_BYTES : MAX_RING_BYTES;

	while (size > MAX_RING_BYTES && size > MAX_STACK_RINGS_BYTES / cpus)
		size /= 2;
	return size;
}

static int add_cpu(struct buffers *buffers, u32 cpu, size_t size)
{
	struct cpu_rings rings = { .cpu = cpu };

	if (vec_reserve(&buffers->cpus, 1))
		return -ENOMEM;
	rings.side_band =
		add_ring(buffers, cpu, side_band_size(size, buffers->fields), RING_SIDE_BAND);
	if (rings.side_band < 0)
		return rings.side_band;
	rings.samples = add_ring(buffers, cpu, size, RING_SAMPLES);
	if (rings.samples < 0) {
		remove_last_ring(buffers);
		return rings.samples;
	}
	return vec_push(&buffers->cpus, rings);
}

static int add_cpus(struct buffers *buffers, const struct ids *cpus)
{
	int ret = 0;

	vec_for_each(cpu, &cpus->all)
		ret = ret ?: add_cpu(buffers, *cpu, buffers->size);
	if (ret)
		remove_rings(buffers);
	return ret;
}

/* After rings of @size failed with @code: halves it and returns 0, unless that cannot help. */
static int shrink(const struct buffers *buffers, size_t *size, int code, struct error *error)
{
	size_t least = buffers->fields & RECORD_USER_FIELDS ? MIN_STACK_RING_BYTES : MIN_RING_BYTES;
	size_t page = sysconf(_SC_PAGESIZE);

	if ((code != -EPERM && code != -ENOMEM) || *size <= MAX(least, page))
		return access_explain_rings(
			2 * page + *size + side_band_size(*size, buffers->fields), code, error);
	*size /= 2;
	return 0;
}

int buffers_open(struct buffers *buffers, u64 fields, struct error *error)
{
	CLEANUP(ids_free) struct ids cpus = { 0 };
	int ret;

	*buffers = (struct buffers){
		.fields = fields,
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.side_band_epoll = epoll_create1(EPOLL_CLOEXEC),
		.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
	};
	ret = buffers->epoll < 0 || buffers->side_band_epoll < 0 || buffers->timer < 0 ? -errno : 0;
	ret = ret ?: watch(buffers->epoll, EPOLL_CTL_ADD, buffers->side_band_epoll, EPOLLIN)
		      ?: watch(buffers->epoll, EPOLL_CTL_ADD, buffers->timer, EPOLLIN);
	if (ret)
		return error_errno(error, ret, "cannot make descriptors to wait on");
	/* Offline ones too: a task's events are made when it starts, and it may run there later. */
	ret = proc_list_cpus("present", &cpus);
	if (ret || !cpus.all.count)
		return error_errno(error, ret ?: ENODEV, "cannot list the CPUs; is /sys mounted?");
	buffers->size = largest_size(cpus.all.count, fields);
	while ((ret = add_cpus(buffers, &cpus))) {
		ret = shrink(buffers, &buffers->size, ret, error);
		if (ret)
			return ret;
	}
	return 0;
}

int buffers_add_cpu(struct buffers *buffers, u32 cpu, struct error *error)
{
	size_t size = buffers->size;
	int ret;

	while ((ret = add_cpu(buffers, cpu, size))) {
		ret = shrink(buffers, &size, ret, error);
		if (ret)
			return ret;
	}
	return 0;
}

int buffers_add_cpu_times(struct buffers *buffers, u32 cpu)
{
	size_t page = sysconf(_SC_PAGESIZE);
	int fd = -ENOMEM;

	for (size_t size = MAX(CPU_TIMES_RING_BYTES, page); fd < 0 && size >= page; size /= 2)
		fd = add_ring(buffers, cpu, size, RING_CPU_TIMES);
	return fd;
}

void buffers_close(struct buffers *buffers)
{
	remove_rings(buffers);
	map_clear(&buffers->layouts, NULL);
	closep(&buffers->timer);
	closep(&buffers->side_band_epoll);
	closep(&buffers->epoll);
}

int buffers_connect(int fd, int owner)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) ? -errno : 0;
}

bool buffers_were_crowded(struct buffers *buffers)
{
	bool crowded = false;

	vec_for_each(ring, &buffers->rings)
		if (ring->kind == RING_SAMPLES)
			crowded |= ring_was_crowded(ring);
	return crowded;
}

static void mute(struct buffers *buffers, bool muted)
{
	if (TAKE_AND_SET(buffers->muted, muted) != muted)
		watch(buffers->epoll, EPOLL_CTL_MOD, buffers->side_band_epoll, muted ? 0 : EPOLLIN);
}

/* @news is how many bytes the round took from the side band. */
static void pace(struct buffers *buffers, u64 now, u64 news)
{
	u64 interval = MAX(now - buffers->news_ns, FIRST_INTERVAL_NS);

	if (news) {
		buffers->news_ns = now;
		interval = news > buffers->rings.items->size / FLOOD_FRACTION ? FLOOD_INTERVAL_NS
									      : FIRST_INTERVAL_NS;
		mute(buffers, true);
	}
	if (interval > LAST_INTERVAL_NS)
		interval = 0;
	/* Setting the timer also makes it unreadable. */
	if (TAKE_AND_SET(buffers->timed, interval) || interval)
		timerfd_settime(buffers->timer, 0,
				&(struct itimerspec){ .it_value.tv_nsec = (long)interval }, NULL);
}

static u64 side_band_bytes(const struct buffers *buffers)
{
	u64 bytes = 0;

	vec_for_each(ring, &buffers->rings)
		if (ring->kind == RING_SIDE_BAND)
			bytes += ring->tail;
	return bytes;
}

u64 buffers_read_round(struct buffers *buffers, const struct ring_reader *reader)
{
	u64 before = side_band_bytes(buffers), now;

	/* First, since this polls the rings, and a ring polls readable only once for each call. */
	mute(buffers, false);
	now = perf_now();
	rings_read_round(buffers->rings.items, buffers->rings.count, now, reader);
	pace(buffers, now, side_band_bytes(buffers) - before);
	return now;
}
