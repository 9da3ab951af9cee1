// SPDX-License-Identifier: GPL-2.0-or-later
/* Creates and frees struct host, and saves the images that it has in memory. */
#include "daemon/host/host.h"

#include "libutil/file.h"

int host_init(struct host *host, const struct settings *settings, int session_dirfd,
	      struct error *error)
{
	AUTO_FREE char *boot_id = NULL;
	int ret;

	*host = (struct host){ .settings = settings };
	ret = read_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", sizeof(host->boot_id) - 1,
			&boot_id, NULL);
	if (ret)
		return error_errno(error, ret, "cannot read the boot id; is /proc mounted?");
	boot_id[strcspn(boot_id, "\n")] = '\0';
	snprintf(host->boot_id, sizeof(host->boot_id), "%s", boot_id);

	if (kernel_map_init(&host->kernel, settings->no_vmlinux))
		return error_set(error, ENOMEM, "out of memory");
	ret = image_cache_open(&host->cache, session_dirfd, true, error);
	if (ret)
		return ret;
	host->backup = backup_create(host->cache);
	if (!host->backup)
		return error_set(error, ENOMEM, "out of memory");
	return settings->capture ? capture_open(&host->capture, settings->capture, error) : 0;
}

int host_save_image(struct host *host, const void *data, size_t size, struct digest *digest)
{
	int ret = image_cache_put(host->cache, data, size, digest);

	if (ret == -ENOENT) {
		backup_hold_data(host->backup, digest, data, size);
		return 0;
	}
	if (!ret)
		backup_hold_image(host->backup, digest);
	return ret;
}

void host_free(struct host *host)
{
	capture_close(TAKE_PTR(host->capture));
	backup_destroy(TAKE_PTR(host->backup));
	image_cache_close(TAKE_PTR(host->cache));
	kernel_map_free(&host->kernel);
	for (size_t i = 0; i < ARRAY_SIZE(host->vdsos); i++)
		image_unref(TAKE_PTR(host->vdsos[i]));
	map_clear(&host->cgroups, free);
}
