/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells a change of a file's content from a change of its metadata, by the file's state and by its
 * watch. Nothing here opens the file, or waits for its file system.
 */
#pragma once

#include "daemon/pipeline/images.h"
#include "daemon/process/watch.h"

/* It is compared as bytes. All zero if the file was not found. */
struct file_state {
	u64 device, inode, size, mtime_ns, ctime_ns, birth_ns;
};

/* Asks only the kernel's caches. An empty @path stands for @dirfd itself. */
struct file_state file_state_at(int dirfd, const char *path);

/*
 * Whether a stamp was set before the clock was put back, and so tells of no recent change. One that
 * is only a little ahead may be from a server's clock.
 */
static inline bool stamp_predates_clock(u64 stamp_ns)
{
	return stamp_ns > clock_ns(CLOCK_REALTIME) + 60 * NSEC_PER_SEC;
}

/* A file as it was last looked at. A zeroed one has never been. */
struct content {
	struct file_state state;
	bool settled;		    /* any later change gets another stamp */
	struct watch *watch;	    /* or NULL */
	struct watch_counts counts; /* those that @state reflects */
};

enum content_change {
	CONTENT_SAME,
	CONTENT_DOUBTFUL, /* it was touched, or stored to through a mapping: only a digest tells */
	CONTENT_WRITTEN_ONCE, /* opened, written and closed, at its ctime */
	CONTENT_WRITTEN,      /* or may have been, at any time since the last look */
};

/* What has happened since the last look. @fd is for the file, or -1 if it was not found. */
enum content_change content_look(struct content *content, struct watches *watches, int fd);

/* Whether a writer has been at the file since the last look. */
bool content_had_writer(const struct content *content);

/* Whether the file is watched, and has had no event since the last look. */
bool content_is_quiet(const struct content *content);

void content_free(struct content *content);

/* What an image is to stand for. */
struct content_claim {
	u64 from_ns;   /* the file from this CLOCK_REALTIME up to the last look */
	bool doubtful; /* there was a CONTENT_DOUBTFUL in that span */
};

/* As images_identify(), but the result counts only if the worker read the same content. */
void content_identify(const struct content *content, struct content_claim claim,
		      struct images *images, struct image *image, struct worker_job *job);
