/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the path of a sample file says: APP/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.UM.TGID.TID.CPU */
#pragma once

#include "libdb/model.h"
#include "libutil/error.h"

#define LEGACY_ROOT "{root}"
#define LEGACY_KERN "{kern}"
#define LEGACY_NO_VMLINUX "no-vmlinux"
#define LEGACY_KALLSYMS "/proc/kallsyms"

enum legacy_place {
	LEGACY_FILE,   /* {root}/absolute/path */
	LEGACY_KERNEL, /* {kern}/NAME */
	LEGACY_ANON,   /* {anon:NAME}/TGID.0xSTART.0xEND */
};

struct legacy_image {
	enum legacy_place place;
	const char *name;
	u32 tgid;
	u64 start, end;
};

struct legacy_name {
	struct legacy_image application, image;
	struct legacy_image
		callee; /* has no name in a file of samples; else @image is the caller */
	const char *event;
	u32 count, unit_mask;
	u32 tgid, tid, cpu; /* DB_MERGED unless separated */
};

/* Cuts up @path, which is relative to the store, and points into it. The error is a clause. */
int legacy_name_parse(struct legacy_name *name, char *path, struct error *error);

/* A new string; NULL when out of memory. The names in it must have been made safe. */
char *legacy_name_format(const struct legacy_name *name);

/*
 * Each returns a new string that is no more than the name of an image in @place, or of an event:
 * it cannot leave the store, nor be taken for another part of the path. NULL when out of memory.
 */
char *legacy_safe_image(enum legacy_place place, const char *name);
char *legacy_safe_event(const char *name);
