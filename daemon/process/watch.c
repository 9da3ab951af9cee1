// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts the changes to files through one inotify descriptor, read only when a count is wanted. */
#include "daemon/process/watch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/statfs.h>

#include "daemon/bounded.h"
#include "libutil/clock.h"

#define METADATA_EVENTS (IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF)
#define MAX_WATCHES 4096 /* half of the least that a user is allowed */
#define TIMEOUT_NS (20 * NSEC_PER_MSEC)

/* Adding a watch checks permissions, for which a file system may ask its server. */
struct request {
	int inotify, file; /* copies, which a thread that is left behind may go on using */
	int descriptor;
	bool layered;
};

static void make_request(void *argument)
{
	struct request *request = argument;
	struct statfs system;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", request->file);
	request->descriptor = inotify_add_watch(request->inotify, path,
						IN_MODIFY | IN_CLOSE_WRITE | METADATA_EVENTS);
	request->layered =
		!fstatfs(request->file, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static void free_request(void *argument)
{
	struct request *request = argument;

	closep(&request->inotify);
	closep(&request->file);
	free(request);
}

/* Fills in the descriptor, and whether the file is layered. */
static int ask_kernel(struct watches *watches, int fd, u64 device, struct watch *watch)
{
	const struct bounded_call call = { make_request, free_request, BOUNDED_DEVICE, device };
	struct request *request = malloc(sizeof(*request));

	if (!request)
		return -ENOMEM;
	*request = (struct request){ fcntl(watches->fd, F_DUPFD_CLOEXEC, 0),
				     .file = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	if (bounded_run(&call, request, TIMEOUT_NS)) {
		map_put(&watches->slow_devices, &device, sizeof(device), watches);
		return -ETIMEDOUT;
	}
	watch->descriptor = request->descriptor;
	watch->layered = request->layered;
	free_request(request);
	return watch->descriptor < 0 ? -ENOSPC : 0;
}

static bool has_room(struct watches *watches)
{
	if (!watches->open) {
		watches->fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
		watches->open = watches->fd >= 0;
	}
	return watches->open && watches->by_descriptor.count < MAX_WATCHES;
}

static struct watch *find(const struct watches *watches, int descriptor)
{
	return map_get(&watches->by_descriptor, &descriptor, sizeof(descriptor));
}

struct watch *watch_add(struct watches *watches, int fd, u64 device)
{
	AUTO_FREE struct watch *watch = calloc(1, sizeof(*watch));
	struct watch *known;

	if (!watch || !has_room(watches) ||
	    map_get(&watches->slow_devices, &device, sizeof(device)) ||
	    ask_kernel(watches, fd, device, watch))
		return NULL;
	known = find(watches, watch->descriptor);
	if (known)
		return watch_ref(known);
	if (map_put(&watches->by_descriptor, &watch->descriptor, sizeof(int), watch)) {
		inotify_rm_watch(watches->fd, watch->descriptor);
		return NULL;
	}
	watch->references = 1;
	watch->owner = watches;
	return TAKE_PTR(watch);
}

struct watch *watch_ref(struct watch *watch)
{
	if (watch)
		watch->references++;
	return watch;
}

static void detach(struct watch *watch)
{
	map_remove(&TAKE_PTR(watch->owner)->by_descriptor, &watch->descriptor, sizeof(int));
}

void watch_unref(struct watch *watch)
{
	if (!watch || --watch->references)
		return;
	if (watch->owner) {
		inotify_rm_watch(watch->owner->fd, watch->descriptor);
		detach(watch);
	}
	free(watch);
}

static void count_event(struct watch *watch, u32 mask)
{
	watch->counts.writes += !!(mask & IN_MODIFY);
	watch->counts.closes += !!(mask & IN_CLOSE_WRITE);
	watch->counts.metadata += !!(mask & METADATA_EVENTS);
	watch->ends_with_close = mask & IN_CLOSE_WRITE;
	if (mask & IN_IGNORED)
		detach(watch);
}

static void take_event(struct watches *watches, const struct inotify_event *event)
{
	struct watch *watch = find(watches, event->wd);

	if (watch)
		count_event(watch, event->mask);
	if (!(event->mask & IN_Q_OVERFLOW))
		return;
	/* Any file may have been written, any number of times. */
	map_for_each(entry, &watches->by_descriptor)
		count_event(entry->value, IN_MODIFY);
}

void watch_update(struct watch *watch)
{
	struct watches *watches = watch->owner;
	_Alignas(struct inotify_event) char events[4096];
	ssize_t got = sizeof(events);

	/* The events of a file carry no name, so they are all of one size. */
	while (watches && got == sizeof(events)) {
		got = read(watches->fd, events, sizeof(events));
		for (ssize_t at = 0; at < got; at += sizeof(struct inotify_event))
			take_event(watches, (const struct inotify_event *)(events + at));
	}
}

static void disown(void *watch)
{
	((struct watch *)watch)->owner = NULL;
}

void watches_free(struct watches *watches)
{
	map_clear(&watches->by_descriptor, disown);
	map_clear(&watches->slow_devices, NULL);
	if (TAKE_AND_SET(watches->open, false))
		closep(&watches->fd);
}
