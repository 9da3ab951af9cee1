// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes images to the worker and its results to the store, and keeps those of anonymous memory. */
#include "daemon/pipeline/images.h"

#include "daemon/messages.h"
#include "libutil/clock.h"

/* The table is emptied with each epoch, or at this size if none can begin. */
#define MAX_ANONYMOUS 65536

struct request {
	struct images *images;
	struct image *image;
};

void images_free(struct images *images)
{
	map_clear(&images->anonymous, image_release);
	image_chain_clear(&images->files);
	vec_free(&images->unsynced.digests);
	vec_free(&images->syncing.digests);
}

void images_set_identity(struct images *images, struct image *image,
			 const struct worker_result *result)
{
	const struct store *store = images->store;

	image_chain_add(&images->files, image);
	log_verbose(LOG_IMAGES, "%s: %s", image->db.name,
		    result->identity.state == DB_IDENTIFIED ? "identified" : "not identified");
	image->db.identity = result->identity;
	if (result->identity.state == DB_TIMED_OUT || result->identity.state == DB_UNREADABLE)
		image->retry_ns = clock_ns(CLOCK_MONOTONIC) + IMAGE_RETRY_NS;
	if (store->writer && image->stored.epoch == store->epoch)
		db_identify_image(store->writer, image->stored.id, &result->identity);
}

static void on_identified(void *context, const struct worker_result *result)
{
	AUTO_FREE struct request *request = context;

	if (result)
		images_set_identity(request->images, request->image, result);
	image_unref(request->image);
}

void images_identify(struct images *images, struct image *image, struct worker_job *job)
{
	struct request *request = malloc(sizeof(*request));

	if (!request) {
		closep(&job->fd);
		image->db.identity.state = DB_UNREADABLE;
		return;
	}
	*request = (struct request){ images, image_ref(image) };
	image_chain_add(&images->files, image);
	jobs_submit(images->jobs, job, on_identified, request);
}

struct image *images_anonymous(struct images *images, const struct task *task, const char *name,
			       u64 start, u64 end, u64 time_ns)
{
	struct db_identity identity;
	u64 generation = jit_identify(images->jit, task, time_ns, &identity);
	struct {
		struct process process;
		struct digest digest;
		u64 generation, start, end;
		char name[8];
	} key = { task->process, identity.digest, generation, start, end, "" };
	struct image *image;

	snprintf(key.name, sizeof(key.name), "%s", name);
	image = map_get(&images->anonymous, &key, sizeof(key));
	if (image)
		return image;
	image = image_create(&(struct db_image){
		.kind = DB_IMAGE_ANON,
		.name = name,
		.identity = identity,
		.tgid = task->process.tgid,
		.start = start,
		.end = end,
		.first_ns = time_ns,
		.last_ns = time_ns,
	});
	if (image && map_put(&images->anonymous, &key, sizeof(key), image))
		image_unref(TAKE_PTR(image));
	return image;
}

void images_begin_epoch(struct images *images)
{
	map_clear(&images->anonymous, image_release);
}

void images_end_round(struct images *images)
{
	if (images->anonymous.count > MAX_ANONYMOUS)
		map_clear(&images->anonymous, image_release);
}

static void note_use(struct images *images, struct image *image)
{
	const struct digest *digest = &image->db.identity.digest;
	bool of_file = image->db.kind == DB_IMAGE_FILE || image->db.kind == DB_IMAGE_TEXT_COPY;

	if (image->db.kind == DB_IMAGE_ANON || image->db.identity.state != DB_IDENTIFIED)
		return;
	/* If the disk was full, or the copy has been dropped, a later mapping saves it again. */
	if (!image_cache_touch(images->cache, digest) && of_file && !image->retry_ns)
		image->retry_ns = clock_ns(CLOCK_MONOTONIC) + IMAGE_RETRY_NS;
	/* The worker syncs what it saves. We save every module's symbols, and need few. */
	if (!of_file && !image->synced)
		image->synced = !vec_push(&images->unsynced.digests, *digest);
}

int images_add_to_epoch(struct images *images, struct image *image)
{
	int ret = db_add_image(images->store->writer, &image->db, &image->stored.id);

	if (ret)
		return ret;
	image->stored.epoch = images->store->epoch;
	note_use(images, image);
	return 0;
}

static void sync_images(void *context)
{
	const struct unsynced *unsynced = context;

	if (unsynced->cache)
		image_cache_sync(unsynced->cache, unsynced->digests.items, unsynced->digests.count);
}

static struct unsynced take_unsynced(struct images *images)
{
	u64 saved = images->jobs->saved_bytes;

	if (TAKE_AND_SET(images->synced_bytes, saved) != saved || images->unsynced.digests.count)
		images->unsynced.cache = images->cache;
	return TAKE_AND_SET(images->unsynced, (struct unsynced){ 0 });
}

void images_sync(struct images *images)
{
	struct unsynced unsynced = take_unsynced(images);

	sync_images(&unsynced);
	vec_free(&unsynced.digests);
}

struct db_prelude images_begin_sync(struct images *images)
{
	vec_free(&images->syncing.digests);
	images->syncing = take_unsynced(images);
	return (struct db_prelude){ sync_images, &images->syncing };
}

void images_cancel_sync(struct images *images)
{
	images->unsynced = TAKE_AND_SET(images->syncing, (struct unsynced){ 0 });
}
