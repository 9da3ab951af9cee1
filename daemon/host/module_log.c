// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples module:module_load and module:module_free on each CPU, into a small ring. */
#include "daemon/host/module_log.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "daemon/perf/access.h"
#include "daemon/perf/clocks.h"
#include "libutil/file.h"

#define RING_BYTES (16 << 10)
#define MAX_RECORD_BYTES 256
#define MAX_NOTICES 1024 /* then all are forgotten */
#define FIELDS (RECORD_FIELDS | PERF_SAMPLE_RAW)

/* A tracepoint's data begins with its id in 16 bits. These fields give the name's offset. */
#define LOAD_NAME_FIELD 12
#define FREE_NAME_FIELD 8

/* Where nobody has mounted it, a mount that is attached nowhere does as well. */
static int open_tracefs(void)
{
	AUTO_CLOSE int root = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int context = -1;

	if (root >= 0 && !faccessat(root, "events", X_OK, 0))
		return TAKE_FD(root);
	context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

/* 0 if there is none. */
static u64 read_id(int tracefs, const char *path)
{
	AUTO_FREE char *text = NULL;

	return read_file(tracefs, path, 64, &text, NULL) ? 0 : strtoull(text, NULL, 10);
}

/* Returns the descriptor, which the log keeps. */
static int add_event(struct module_log *log, u64 id, u32 cpu)
{
	struct perf_event_attr attr = probe_describe(NULL, NULL);
	int fd;

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.sample_type = FIELDS;
	attr.sample_period = 1;
	attr.disabled = attr.exclude_kernel = false;
	if (vec_reserve(&log->fds, 1))
		return -ENOMEM;
	fd = access_open(&attr, -1, cpu);
	if (fd >= 0)
		log->fds.items[log->fds.count++] = fd;
	return fd;
}

static int add_cpu(struct module_log *log, u64 free_id, u32 cpu)
{
	size_t page = sysconf(_SC_PAGESIZE), size = MAX(page, RING_BYTES);
	int loads = add_event(log, log->load_id, cpu);
	int frees = add_event(log, free_id, cpu);
	void *memory;

	if (loads < 0 || frees < 0 || vec_reserve(&log->rings, 1))
		return -ENODEV;
	memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, loads, 0);
	if (memory == MAP_FAILED)
		return -errno;
	log->rings.items[log->rings.count++] = (struct ring){ .control = memory,
							      .data = (u8 *)memory + page,
							      .size = size,
							      .margin = MAX_RECORD_BYTES,
							      .fields = FIELDS,
							      .cpu = cpu };
	return ioctl(frees, PERF_EVENT_IOC_SET_OUTPUT, loads) ? -errno : 0;
}

static int add_cpus(struct module_log *log)
{
	CLEANUP(ids_free) struct ids cpus = { 0 };
	AUTO_CLOSE int tracefs = open_tracefs();
	u64 free_id = read_id(tracefs, "events/module/module_free/id");
	int ret;

	log->load_id = read_id(tracefs, "events/module/module_load/id");
	if (!log->load_id || !free_id)
		return -ENOENT;
	ret = proc_list_cpus("online", &cpus);
	for (size_t i = 0; !ret && i < cpus.all.count; i++)
		ret = add_cpu(log, free_id, cpus.all.items[i]);
	return ret;
}

void module_log_open(struct module_log *log)
{
	if (add_cpus(log))
		module_log_close(log);
	log->complete_ns = perf_now();
}

void module_log_close(struct module_log *log)
{
	vec_for_each(ring, &log->rings) {
		munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
		vec_free(&ring->joined);
	}
	vec_for_each(fd, &log->fds)
		closep(fd);
	vec_free(&log->rings);
	vec_free(&log->fds);
	vec_free(&log->notices);
}

/* 0 beyond the end. */
static u16 u16_at(const struct perf_record *record, size_t at)
{
	u16 value = 0;

	if (at + sizeof(value) <= record->sample.raw_size)
		memcpy(&value, (const u8 *)record->sample.raw + at, sizeof(value));
	return value;
}

static void note_gap(void *context, const struct ring *ring UNUSED)
{
	((struct module_log *)context)->complete_ns = UINT64_MAX;
}

static void note_record(void *context, const struct ring *ring, const struct perf_record *record)
{
	/* The offset is the low half of a 32-bit word. */
	const size_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(u16) : 0;
	struct module_notice notice = { .time_ns = record->time_ns };
	struct module_log *log = context;
	size_t at;

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	notice.load = u16_at(record, 0) == log->load_id;
	at = u16_at(record, (notice.load ? LOAD_NAME_FIELD : FREE_NAME_FIELD) + low_half);
	if (at < record->sample.raw_size)
		memcpy(notice.name, (const u8 *)record->sample.raw + at,
		       MIN(record->sample.raw_size - at, MODULE_NAME_SIZE - 1));
	if (log->notices.count == MAX_NOTICES || vec_push(&log->notices, notice))
		note_gap(log, ring);
}

void module_log_read(struct module_log *log)
{
	if (!log->rings.count)
		return;
	rings_read_round(log->rings.items, log->rings.count, perf_now(),
			 &(struct ring_reader){ note_record, note_gap, log });
	if (log->complete_ns != UINT64_MAX)
		return;
	log->notices.count = 0;
	log->complete_ns = perf_now();
}

u64 module_log_arrival(const struct module_log *log, const char *name)
{
	for (size_t i = log->notices.count; i--;) {
		const struct module_notice *notice = &log->notices.items[i];

		if (!strcmp(notice->name, name))
			return notice->load && notice->time_ns >= log->complete_ns ? notice->time_ns
										   : 0;
	}
	return 0;
}

u64 module_log_departure(const struct module_log *log, const char *name, u64 time_ns)
{
	if (time_ns < log->complete_ns)
		return 0;
	vec_for_each(notice, &log->notices)
		if (notice->time_ns >= time_ns && !strcmp(notice->name, name))
			return notice->load ? 0 : notice->time_ns;
	return 0;
}
