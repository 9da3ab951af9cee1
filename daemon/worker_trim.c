// SPDX-License-Identifier: GPL-2.0-or-later
/* Trims the image cache, sparing what the stored sessions refer to. */
#include "daemon/worker_private.h"
#include "libdb/reader.h"
#include "libutil/clock.h"

/* A recorder may not have stored its reference to an image that is younger. */
#define SPARED_NS (600 * NSEC_PER_SEC)

int mark_needed_image(struct map *needed, const struct db_image *image)
{
	bool of_boot = image->kind == DB_IMAGE_KERNEL || image->kind == DB_IMAGE_MODULE ||
		       image->kind == DB_IMAGE_VDSO;

	return image_cache_mark(needed, &image->identity.digest,
				of_boot ? CACHE_IRREPLACEABLE : CACHE_NEEDED);
}

/* What is damaged or gone needs nothing; of an epoch that we cannot read, nothing is known. */
static int list_store(const char *path, struct map *needed, u64 deadline_ns)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	int ret = db_reader_open(&reader, path, NULL);

	if (ret)
		return ret == -ENOTDIR || ret == -ENOENT || ret == -ELOOP ? 0 : ret;
	for (size_t i = 0; !ret && i < db_reader_epochs(reader); i++) {
		CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;

		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			return -ETIMEDOUT;
		ret = db_reader_load_images(reader, i, &epoch);
		if (ret == -EBADMSG || ret == -ESTALE)
			ret = 0;
		for (size_t at = 0; epoch && !ret && at < epoch->images.count; at++)
			if (epoch->images.items[at].identity.state == DB_IDENTIFIED)
				ret = mark_needed_image(needed, &epoch->images.items[at]);
	}
	return ret;
}

int list_stored_images(int session_fd, struct map *needed, u64 deadline_ns)
{
	AUTO_CLOSEDIR DIR *sessions = NULL;
	char samples[64], path[PATH_MAX];
	struct dirent *session;
	int ret = 0;

	snprintf(samples, sizeof(samples), "/proc/self/fd/%d/samples", session_fd);
	sessions = opendir(samples);
	if (!sessions)
		return -errno;
	while (!ret && (session = readdir(sessions))) {
		if (!strcmp(session->d_name, ".") || !strcmp(session->d_name, ".."))
			continue;
		snprintf(path, sizeof(path), "%s/%s", samples, session->d_name);
		ret = list_store(path, needed, deadline_ns);
	}
	return ret;
}

void trim_run(const struct worker_setup *setup)
{
	CLEANUP(image_cache_closep) struct image_cache *cache = NULL;
	struct cache_pruning pruning = { .limit = setup->limits.cache_bytes,
					 .spared_ns = clock_ns(CLOCK_REALTIME) - SPARED_NS };
	struct map needed = { 0 };

	if (image_cache_open(&cache, setup->session_fd, true, NULL))
		return;
	/* Half a list would favour some sessions by chance; age alone is fairer. */
	if (image_cache_size(cache) > pruning.limit &&
	    !list_stored_images(setup->session_fd, &needed,
				clock_ns(CLOCK_MONOTONIC) + setup->limits.deadline_ns / 6))
		pruning.needed = &needed;
	if (!setup->limits.in_process)
		pruning.save_names = save_names_of_copy;
	image_cache_prune(cache, &pruning);
	map_clear(&needed, NULL);
}
