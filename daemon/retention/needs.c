// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists what the stored sessions need of the image cache. */
#include "daemon/retention/retention.h"
#include "libdb/reader.h"
#include "libutil/file.h"

/* A user may sort saved sessions into folders. */
#define MAX_DEPTH 3

/* These many of the current session's newest epochs are never dropped to make room for names. */
#define LASTING_EPOCHS 2

struct listing {
	struct map *needed;
	size_t epochs_left;
	struct stat current;
};

int retention_mark_image(struct map *needed, const struct db_image *image, enum cache_worth worth)
{
	bool of_boot = image->kind == DB_IMAGE_KERNEL || image->kind == DB_IMAGE_MODULE ||
		       image->kind == DB_IMAGE_VDSO;

	if (image->identity.state != DB_IDENTIFIED)
		return 0;
	if (of_boot)
		worth = CACHE_IRREPLACEABLE | CACHE_LASTING;
	return image_cache_mark(needed, &image->identity.digest, worth);
}

/* What is damaged or gone needs nothing; of an epoch that we cannot read, nothing is known. */
static int list_epoch(struct map *needed, struct db_reader *reader, size_t index, bool lasting)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	int ret = db_reader_load_images(reader, index, &epoch);

	if (ret)
		return ret == -EBADMSG || ret == -ESTALE ? 0 : ret;
	vec_for_each(image, &epoch->images)
		if (!ret)
			ret = retention_mark_image(needed, image,
						   CACHE_NEEDED | (lasting ? CACHE_LASTING : 0));
	return ret;
}

static int list_store(struct listing *listing, int fd)
{
	CLEANUP(db_reader_closep) struct db_reader *reader = NULL;
	struct stat folder;
	char path[32];
	size_t count;
	bool saved;
	int ret;

	snprintf(path, sizeof(path), "/proc/self/fd/%d/.", fd);
	ret = fstat(fd, &folder) ? -errno : db_reader_open(&reader, path, NULL);
	if (ret)
		return ret;
	saved = folder.st_dev != listing->current.st_dev ||
		folder.st_ino != listing->current.st_ino;
	count = db_reader_epochs(reader);
	if (count > listing->epochs_left)
		return -E2BIG;
	listing->epochs_left -= count;
	for (size_t i = 0; !ret && i < count; i++)
		ret = list_epoch(listing->needed, reader, i, saved || i + LASTING_EPOCHS >= count);
	return ret;
}

static bool may_be_store(const struct dirent *entry)
{
	if (entry->d_type != DT_DIR && entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
		return false;
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* It follows links, as reports do, but looks for no further stores behind one. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by the depth */
static int list_folder(struct listing *listing, int fd, int depth)
{
	AUTO_CLOSEDIR DIR *folder = opendir_at(fd, ".");
	int ret = folder ? 0 : negative_errno(errno);

	for (struct dirent *entry; folder && !ret && (entry = readdir(folder));) {
		AUTO_CLOSE int inner = -1;

		if (!may_be_store(entry))
			continue;
		inner = openat(fd, entry->d_name, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (inner < 0 && errno != ENOTDIR && errno != ENOENT && errno != ELOOP)
			return -errno;
		if (inner >= 0)
			ret = list_store(listing, inner);
		if (inner >= 0 && !ret && depth < MAX_DEPTH && entry->d_type != DT_LNK)
			ret = list_folder(listing, inner, depth + 1);
	}
	return ret;
}

int retention_list_needs(int session_fd, struct map *needed, size_t most_epochs)
{
	AUTO_CLOSE int samples = openat(session_fd, "samples", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct listing listing = { .needed = needed, .epochs_left = most_epochs };

	if (samples < 0)
		return -errno;
	fstatat(samples, "current", &listing.current, 0);
	return list_folder(&listing, samples, 1);
}
