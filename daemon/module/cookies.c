// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of cookies. The driver retires one for each that it defines, once its caches are full.
 */
#include "daemon/module/cookies.h"

#include <limits.h>
#include <sys/ioctl.h>

int cookies_init(struct cookies *cookies, const struct services *services,
		 struct uploader *uploader, const struct task *task)
{
	*cookies = (struct cookies){ .host = services->host,
				     .images = services->images,
				     .uploader = uploader,
				     .task = task };
	cookies->versions = (struct versions){ .images = services->images, .uploader = uploader };
	cookies->unknown.image = image_create(
		&(struct db_image){ .name = "[unknown]", .identity.state = DB_UNNAMED });
	return cookies->unknown.image ? 0 : -ENOMEM;
}

static void free_cookie(void *cookie)
{
	if (cookie)
		image_unref(((struct cookie *)cookie)->image);
	free(cookie);
}

void cookies_free(struct cookies *cookies)
{
	map_clear(&cookies->by_value, free_cookie);
	versions_free(&cookies->versions);
	image_unlist_all(&cookies->files);
	image_unref(cookies->unknown.image);
}

/* Taking the descriptor is what unpins the file system, so it is done even for a known image. */
static struct worker_job job_for(const struct cookies *cookies, __u64 value,
				 const struct op_file_version *file, const char *path)
{
	struct worker_job job = { .path = path,
				  .fd = -1,
				  .size = file->size,
				  .mtime_ns = file->mtime_ns,
				  .ctime_ns = file->ctime_ns };

	/* A replay may see the same file through another mount, with other numbers. */
	if (cookies->uploader) {
		job.inode = file->inode;
		job.fd = ioctl(cookies->uploader->buffer_fd, OP_IOC_TAKE_FILE, &value);
		job.pid = cookies->task->process.tgid;
		job.tid = cookies->task->tid;
	}
	return job;
}

static struct image *image_of_file(struct cookies *cookies, const struct op_cookie *definition,
				   const char *path)
{
	const struct op_file_version *file = &definition->file;
	struct worker_job job = job_for(cookies, definition->cookie, file, path);
	AUTO_CLOSE int fd = job.fd;
	struct {
		__u64 kind;
		struct op_file_version file;
		struct digest path;
	} key = { definition->kind, *file, digest_of(path, strlen(path)) };
	struct image *image = map_get(&cookies->files, &key, sizeof(key));

	if (image && !image_has_expired(image))
		return image_ref(image);
	job.fd = TAKE_FD(fd);
	image = versions_image(&cookies->versions, definition, &job);
	if (image)
		image_list(image, &cookies->files, &key, sizeof(key));
	return image;
}

/* False for a kind that is not known, and when out of memory. */
static bool resolve(struct cookies *cookies, struct cookie *cookie,
		    const struct op_cookie *definition, const char *path)
{
	*cookie = (struct cookie){ .start = definition->start,
				   .end = definition->end,
				   .key = { definition->kind == OP_COOKIE_TEXT_COPY
						    ? OP_COOKIE_FILE
						    : definition->kind,
					    definition->file } };
	switch (definition->kind) {
	case OP_COOKIE_PROGRAM:
		cookie->image = image_create(
			&(struct db_image){ .name = path, .identity.state = DB_UNNAMED });
		break;
	case OP_COOKIE_FILE:
	case OP_COOKIE_TEXT_COPY:
		cookie->image = image_of_file(cookies, definition, path);
		break;
	case OP_COOKIE_VDSO:
	case OP_COOKIE_VDSO32:
		cookie->image =
			image_ref(host_vdso(cookies->host, definition->kind == OP_COOKIE_VDSO32));
		break;
	case OP_COOKIE_ANON:
		cookie->name = "anon";
		break;
	case OP_COOKIE_HEAP:
		cookie->name = "[heap]";
		break;
	case OP_COOKIE_STACK:
		cookie->name = "[stack]";
		break;
	}
	return cookie->image || cookie->name;
}

static void forget(struct cookies *cookies, u64 value)
{
	cookies->recent[value % NR_RECENT_COOKIES].cookie = NULL;
	free_cookie(map_remove(&cookies->by_value, &value, sizeof(value)));
}

void cookies_define(struct cookies *cookies, const struct op_cookie *definition, const char *path)
{
	struct cookie *cookie = malloc(sizeof(*cookie));

	if (cookie && !resolve(cookies, cookie, definition, *path ? path : "[path too long]"))
		free(TAKE_PTR(cookie));
	forget(cookies, definition->retires);
	forget(cookies, definition->cookie);
	if (cookie && map_put(&cookies->by_value, &definition->cookie, sizeof(u64), cookie))
		free_cookie(cookie);
}

const struct cookie *cookies_search(struct cookies *cookies, u64 value)
{
	/* The original driver's mark for anonymous memory, whose range it did not give. */
	static const struct cookie anonymous = { .name = "anon", .end = UINT64_MAX };

	if (value == OP_NO_COOKIE)
		return &anonymous;
	return map_get(&cookies->by_value, &value, sizeof(value)) ?: &cookies->unknown;
}

void cookies_want_table(struct cookies *cookies, u64 value)
{
	const struct cookie *cookie = cookies_find(cookies, value);
	const struct image *image = cookie->image;

	if (cookies->uploader && image && cookie != &cookies->unknown)
		uploader_supply(cookies->uploader, &cookie->key, &image->db.identity,
				job_for(cookies, value, &cookie->key.file, image->db.name));
}
