/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a recording knows of the machine beside its samples: the kernel's layout, the vdsos and the
 * names of cgroups. A live recording finds them out, and notes them in its capture; a replay is
 * told.
 */
#pragma once

#include "daemon/host/kernel_map.h"
#include "daemon/module/capture.h"
#include "daemon/retention/backup.h"
#include "daemon/settings.h"
#include "libsym/kernel/kallsyms.h"

struct host {
	const struct settings *settings;
	struct image_cache *cache;
	u64 cache_generation; /* how often its folder has been made again */
	struct backup *backup;
	struct capture *capture; /* or NULL */
	char boot_id[40];
	struct kernel_map kernel;
	struct image *vdsos[2]; /* the native one, the 32-bit one */
	struct map cgroups;	/* paths by inode number */
};

int host_init(struct host *host, const struct settings *settings, int session_dirfd,
	      struct error *error);
void host_free(struct host *host);

/* As image_cache_put(), and sees to it that the image stays in the cache. */
int host_save_image(struct host *host, const void *data, size_t size, struct digest *digest);

/* kernel.c */

/* Fails only for a vmlinux that cannot be used. */
int host_check_vmlinux(const struct settings *settings, struct error *error);

/*
 * Enters the running kernel and its modules into the map, as of @time_ns. Where addresses are
 * hidden it logs why, and kernel code stays unknown.
 */
int host_learn_kernel(struct host *host, u64 time_ns);

/* Whether that would have to read /proc/kallsyms, since the image cache lacks some of it. */
bool host_lacks_kernel_symbols(const struct host *host);

/* Saves what is lacking, if it can, for the recorder of this session. */
void host_save_kernel_symbols(int session_dirfd);

/* Marks, for image_cache_prune(), what spares the next recording of this boot that reading. */
int host_mark_kernel_symbols(const struct host *host, struct map *needed);

/* Saves the symbols of the kernel or a module, and enters it into the map. */
int host_add_kernel_text(struct host *host, const struct db_image *description, u64 start, u64 size,
			 u64 time_ns, struct symbol_list *list);

/* vdso.c */

/* NULL when out of memory. The host keeps the reference. */
struct image *host_vdso(struct host *host, bool compat);
void host_set_vdso(struct host *host, bool compat, const void *content, size_t size);

/* cgroup.c */

/* "" if it is unknown. @tid was in it when sampled. The text lasts until the next call. */
const char *host_cgroup(struct host *host, u64 inode, u32 tid);
void host_set_cgroup(struct host *host, u64 inode, const char *path);
