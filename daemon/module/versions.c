// SPDX-License-Identifier: GPL-2.0-or-later
/* Watches each file from its first sample on. Its versions are ordered by their ctime. */
#include "daemon/module/versions.h"

#include <sys/ioctl.h>

#define MAX_FILES 4096 /* then the table is emptied */

struct followed_file {
	struct content content;
	u64 same_ns;	     /* versions with this ctime or a later one have the present content */
	u64 unwritten_ns;    /* and those from this one on, if their digests agree */
	struct image *image; /* of the present content, or NULL */
};

static void free_file(void *pointer)
{
	struct followed_file *file = pointer;

	if (!file)
		return;
	image_unref(file->image);
	content_free(&file->content);
	free(file);
}

void versions_free(struct versions *versions)
{
	watches_free(&versions->watches);
	map_clear(&versions->files, free_file);
}

/* NULL when out of memory. */
static struct followed_file *file_of(struct versions *versions, const struct op_cookie *definition,
				     const char *path)
{
	const struct op_file_version *version = &definition->file;
	const struct {
		u64 kind, device, inode, generation;
		struct digest path;
	} key = { definition->kind, version->device, version->inode, version->generation,
		  digest_of(path, strlen(path)) };
	struct map_entry *entry;

	if (versions->files.count >= MAX_FILES)
		map_clear(&versions->files, free_file);
	entry = map_intern(&versions->files, &key, sizeof(key));
	if (entry && !entry->value)
		entry->value = calloc(1, sizeof(struct followed_file));
	return entry ? entry->value : NULL;
}

/*
 * The ctime that the driver would give now, or FOREVER if @fd is not of the sampled file. On an
 * overlay, stat() may tell of a copy of the file, or of its metadata.
 */
static u64 present_ctime(const struct versions *versions, int fd,
			 const struct op_file_version *sampled)
{
	struct op_file_query query = { .fd = fd };

	if (ioctl(versions->uploader->buffer_fd, OP_IOC_FILE_VERSION, &query) ||
	    query.file.device != sampled->device || query.file.inode != sampled->inode)
		return FOREVER;
	return query.file.ctime_ns;
}

/* Returns whether @fd is of the sampled file. */
static bool look(struct versions *versions, struct followed_file *file, int fd,
		 const struct op_file_version *sampled)
{
	enum content_change change = content_look(&file->content, &versions->watches, fd);
	u64 ctime_ns = present_ctime(versions, fd, sampled);

	if (change != CONTENT_SAME) {
		image_unref(TAKE_PTR(file->image));
		file->same_ns = ctime_ns;
	}
	if (change != CONTENT_SAME && change != CONTENT_DOUBTFUL)
		file->unwritten_ns = ctime_ns;
	return ctime_ns != FOREVER;
}

static struct image *create_image(const struct op_cookie *definition, const char *path)
{
	const struct op_file_version *version = &definition->file;

	return image_create(&(struct db_image){
		.kind = definition->kind == OP_COOKIE_FILE ? DB_IMAGE_FILE : DB_IMAGE_TEXT_COPY,
		.name = path,
		.inode = version->inode,
		.size = version->size,
		.mtime_ns = version->mtime_ns,
		.ctime_ns = version->ctime_ns,
	});
}

static bool may_have_names(const struct image *image)
{
	return image && (image->db.identity.state == DB_PENDING ||
			 image->db.identity.state == DB_IDENTIFIED);
}

/* NULL unless the file has not been written since it had that version. */
static struct followed_file *follow(struct versions *versions, const struct op_cookie *definition,
				    const struct worker_job *job)
{
	const struct op_file_version *sampled = &definition->file;
	struct followed_file *file = job->fd < 0 ? NULL : file_of(versions, definition, job->path);

	if (!file || !look(versions, file, job->fd, sampled))
		return NULL;
	if (sampled->ctime_ns < file->unwritten_ns || sampled->size != file->content.state.size)
		return NULL;
	return file->content.watch ? file : NULL;
}

struct image *versions_image(struct versions *versions, const struct op_cookie *definition,
			     struct worker_job *job)
{
	struct followed_file *file = follow(versions, definition, job);
	u64 ctime_ns = definition->file.ctime_ns;
	bool present = file && ctime_ns >= file->same_ns;
	struct image *image;

	if (present && may_have_names(file->image)) {
		closep(&job->fd);
		return image_ref(file->image);
	}
	image = create_image(definition, job->path);
	if (!image)
		closep(&job->fd);
	else if (file)
		content_identify(&file->content, (struct content_claim){ ctime_ns, !present },
				 versions->images, image, job);
	else
		images_identify(versions->images, image, job);
	if (present)
		image_unref(TAKE_AND_SET(file->image, image_ref(image)));
	return image;
}
