/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts what is done to files, through inotify. A file's times cannot tell a new link from a write
 * whose mtime was put back; these events can.
 */
#pragma once

#include "libdb/model.h"
#include "libutil/map.h"

/* Equal events in a row count as one. */
struct watch_counts {
	u32 writes;   /* write(), truncate() and the like, but not a store to a shared mapping */
	u32 closes;   /* of a descriptor that was open for writing, and of its last mapping */
	u32 metadata; /* links, names, owner, mode, attributes and times */
};

struct watch {
	unsigned int references;
	struct watches *owner; /* NULL once the file is gone, or the watches are */
	int descriptor;
	bool layered; /* on overlayfs, where a mapping stays with the layer that it was made of */
	struct watch_counts counts;
	bool ends_with_close; /* the latest event was one */

	/* For content.c: the digest that the file had from @from_ns on, after so many writes. */
	struct {
		struct digest digest;
		u64 from_ns;
		u32 writes;
		bool known;
	} reading;
};

/* A zeroed one is empty. */
struct watches {
	bool open;
	int fd;
	struct map by_descriptor;
	struct map slow_devices; /* which have once kept us waiting */
};

/* Watches what @fd refers to, which is on @device. NULL if that cannot be done, or not at once. */
struct watch *watch_add(struct watches *watches, int fd, u64 device);

/* Both accept NULL. */
struct watch *watch_ref(struct watch *watch);
void watch_unref(struct watch *watch);

/* Brings the counts up to date. */
void watch_update(struct watch *watch);

/* Watches that are still held count nothing more. */
void watches_free(struct watches *watches);
