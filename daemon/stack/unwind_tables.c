// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads tables from the image cache, and has the worker compile those that are not there. */
#include "daemon/stack/unwind_tables.h"

#include <fcntl.h>

#include "daemon/perf/clocks.h"
#include "daemon/worker/unwind_cache.h"

struct loaded_table {
	struct digest digest;
	struct blob blob;
	u64 serial;
	u64 retry_ns; /* 0, unless the image has no table */
	TAILQ_ENTRY(loaded_table) link;
};

/* It lasts until both the job and the image's identification are over. */
struct request {
	struct image *image;
	u64 ticket;
	bool running;
	bool abandoned; /* the tables were freed first */
};

void tables_init(struct tables *tables, struct image_cache *cache, struct jobs *jobs,
		 size_t max_bytes)
{
	*tables =
		(struct tables){ cache, jobs, max_bytes,
				 .by_use = TAILQ_HEAD_INITIALIZER(tables->by_use), .code_fd = -1 };
}

static void evict(struct tables *tables, struct loaded_table *loaded)
{
	map_remove(&tables->by_digest, &loaded->digest, sizeof(loaded->digest));
	TAILQ_REMOVE(&tables->by_use, loaded, link);
	tables->bytes -= sizeof(*loaded) + loaded->blob.size;
	blob_free(&loaded->blob);
	free(loaded);
}

static void release_request(void *pointer)
{
	struct request *request = pointer;

	request->abandoned = true;
	if (request->running)
		return;
	image_unref(request->image);
	free(request);
}

static void on_compiled(void *context, const struct worker_result *result UNUSED)
{
	struct request *request = context;

	request->running = false;
	if (request->abandoned)
		release_request(request);
}

static struct request *request_for(const struct tables *tables, const struct image *image)
{
	const uintptr_t key = (uintptr_t)image;

	return map_get(&tables->requests, &key, sizeof(key));
}

static int submit(struct tables *tables, struct image *image, const struct mapped_file *file,
		  const struct task *task)
{
	struct request *request = malloc(sizeof(*request));
	const uintptr_t key = (uintptr_t)image;
	struct worker_job job;

	if (!request || map_put(&tables->requests, &key, sizeof(key), request)) {
		free(request);
		return -ENOENT;
	}
	*request = (struct request){ image_ref(image), .running = true };
	job = mapped_file_job(file, task);
	job.table_only = true;
	jobs_submit(tables->jobs, &job, on_compiled, request);
	request->ticket = job.ticket;
	return tables_awaits(tables, image) ? -EINPROGRESS : -ENOENT;
}

bool tables_awaits(const struct tables *tables, const struct image *image)
{
	const struct request *request = request_for(tables, image);

	return request && (request->running || image->db.identity.state == DB_PENDING);
}

u64 tables_ticket(const struct tables *tables, const struct image *image)
{
	const struct request *request = request_for(tables, image);

	return request ? request->ticket : 0;
}

/* With @last_try, a table that cannot be had is remembered as such. */
static struct loaded_table *load(struct tables *tables, const struct image *image, bool last_try)
{
	const struct digest *digest = &image->db.identity.digest;
	AUTO_BLOB struct blob blob = { 0 };
	struct loaded_table *loaded;
	int ret = image->db.kind == DB_IMAGE_VDSO ? table_of_vdso(tables->cache, image, &blob)
						  : table_load(tables->cache, digest, &blob);

	if (ret && !last_try)
		return NULL;
	loaded = malloc(sizeof(*loaded));
	if (!loaded || map_put(&tables->by_digest, digest, sizeof(*digest), loaded)) {
		free(loaded);
		return NULL;
	}
	*loaded = (struct loaded_table){ *digest, blob_take(&blob), ++tables->last_serial,
					 .retry_ns = ret ? perf_now() + IMAGE_RETRY_NS : 0 };
	TAILQ_INSERT_TAIL(&tables->by_use, loaded, link);
	tables->bytes += sizeof(*loaded) + loaded->blob.size;
	return loaded;
}

static struct loaded_table *recall(struct tables *tables, const struct digest *digest)
{
	struct loaded_table *loaded = map_get(&tables->by_digest, digest, sizeof(*digest));

	if (loaded && loaded->retry_ns && perf_now() >= loaded->retry_ns) {
		evict(tables, loaded);
		return NULL;
	}
	if (loaded) {
		TAILQ_REMOVE(&tables->by_use, loaded, link);
		TAILQ_INSERT_TAIL(&tables->by_use, loaded, link);
	}
	return loaded;
}

int tables_find(struct tables *tables, struct image *image, const struct mapped_file *file,
		const struct task *task, struct unwind_mapping *result)
{
	const struct db_identity *identity = &image->db.identity;
	struct loaded_table *loaded;
	bool last_try;

	if (tables_awaits(tables, image))
		return -EINPROGRESS;
	/* Now, and not once the digest is known: by then the file may be gone. */
	if (identity->state == DB_PENDING)
		return submit(tables, image, file, task);
	if (identity->state != DB_IDENTIFIED)
		return -ENOENT;
	loaded = recall(tables, &identity->digest);
	if (!loaded) {
		last_try = !file || request_for(tables, image);
		loaded = load(tables, image, last_try);
		if (!loaded)
			return last_try ? -ENOENT : submit(tables, image, file, task);
	}
	result->table = loaded->blob.size ? loaded->blob.data : NULL;
	result->serial = loaded->serial;
	return loaded->retry_ns ? -ENOENT : 0;
}

void tables_trim(struct tables *tables)
{
	while (tables->bytes > tables->max_bytes)
		evict(tables, TAILQ_FIRST(&tables->by_use));
}

void tables_forget_requests(struct tables *tables)
{
	map_for_each(entry, &tables->requests)
		if (!tables_awaits(tables, ((struct request *)entry->value)->image))
			release_request(map_remove(&tables->requests, entry->key, entry->key_size));
}

void tables_free(struct tables *tables)
{
	tables->max_bytes = 0;
	tables_trim(tables);
	map_clear(&tables->by_digest, NULL);
	map_clear(&tables->requests, release_request);
	closep(&tables->code_fd);
}

int tables_read_code(struct tables *tables, const struct image *image, u64 offset, void *to,
		     size_t size)
{
	const struct digest *digest = &image->db.identity.digest;
	ssize_t got;

	if (tables->code_fd < 0 || !digest_equal(digest, &tables->code_digest)) {
		closep(&tables->code_fd);
		tables->code_fd =
			image_cache_open_part(tables->cache, digest, NULL, O_RDONLY, CACHE_PRIVATE);
		tables->code_digest = *digest;
	}
	got = pread(tables->code_fd, to, size, (off_t)offset);
	if (got <= 0)
		return -EFAULT;
	/* As the rest of a file's last page is. */
	memset((u8 *)to + got, 0, size - got);
	return 0;
}
