/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording is asked to do. */
#pragma once

#include "daemon/retention/limits.h"
#include "libutil/vec.h"

/* Where a source differs from one that samples this machine now. */
struct source_traits {
	bool is_foreign;    /* its processes, kernel and boot are not this machine's */
	bool can_wait;	    /* it loses nothing while the recorder is busy */
	bool has_own_clock; /* time passes only with its rounds */
};

struct settings {
	const char *session_dir;

	const char *vmlinux; /* NULL to name the kernel "kallsyms" */
	bool no_vmlinux;
	u64 kernel_start, kernel_end; /* 0 unless given */

	bool separate_lib, separate_kernel, separate_thread, separate_cpu;
	VEC(char *) images; /* patterns for --image; none selects everything */

	u64 epoch_ns;
	bool epochs_grow; /* from a second up to @epoch_ns, so that short runs have a time axis too
			   */
	u64 epoch_bytes;
	struct retention_limits keep;

	const char *capture; /* a file for the raw stream, or NULL */
	struct source_traits source;

	/*
	 * The recorder is a guest in the process that it samples. It trusts that process's files,
	 * forks nothing, and changes nothing that the whole process shares.
	 */
	bool in_process;
};

#define DEFAULT_EPOCH_SECONDS 60
#define MAX_EPOCH_SECONDS 86400
#define DEFAULT_EPOCH_BYTES (16 << 20)
