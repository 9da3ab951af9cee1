// SPDX-License-Identifier: GPL-2.0-or-later
/* Uploads unwind tables to the driver. It asks again for those it evicts, so none is kept here. */
#include "daemon/module/unwind_upload.h"

#include <sys/ioctl.h>

#include "daemon/messages.h"
#include "daemon/process/procfs.h"
#include "daemon/worker/unwind_cache.h"

struct request {
	struct uploader *uploader;
	struct op_table_key key;
	char path[];
};

void uploader_free(struct uploader *uploader)
{
	map_clear(&uploader->compiling, NULL);
	map_clear(&uploader->preloaded, NULL);
	map_clear(&uploader->failed, NULL);
}

/* With a NULL @table, tells the driver that there is none. */
static void upload(const struct uploader *uploader, const struct op_table_key *key,
		   const struct blob *table, const char *name)
{
	const struct op_table_upload none = { .key = *key, .use = OP_TABLE_NONE };
	struct op_table_upload request = none;

	if (table) {
		request.use = table->size ? OP_TABLE_RULES : OP_TABLE_CHAIN;
		request.data = (uintptr_t)table->data;
		request.size = table->size;
	}
	if (!ioctl(uploader->buffer_fd, OP_IOC_UPLOAD_TABLE, &request))
		return;
	log_line("%s: the driver refused its unwind table (%s)%s", name, strerror(errno),
		 errno == EFBIG ? "; raise /dev/oprofile/unwind_memory" : "");
	/* Memory may be there when the driver next asks. */
	if (errno != ENOMEM)
		ioctl(uploader->buffer_fd, OP_IOC_UPLOAD_TABLE, &none);
}

static bool upload_cached(const struct uploader *uploader, const struct op_table_key *key,
			  const struct db_identity *identity, const char *name)
{
	AUTO_BLOB struct blob table = { 0 };

	if (identity->state != DB_IDENTIFIED ||
	    table_load(uploader->host->cache, &identity->digest, &table))
		return false;
	upload(uploader, key, &table, name);
	return true;
}

/* The driver goes on asking, which must not make a job each time. */
static void postpone(struct uploader *uploader, const struct op_table_key *key)
{
	if (!uploader->failed.count)
		uploader->retry_ns = clock_ns(CLOCK_MONOTONIC) + IMAGE_RETRY_NS;
	map_put(&uploader->failed, key, sizeof(*key), uploader);
}

static bool is_postponed(struct uploader *uploader, const struct op_table_key *key)
{
	if (clock_ns(CLOCK_MONOTONIC) >= uploader->retry_ns)
		map_clear(&uploader->failed, NULL);
	return map_get(&uploader->failed, key, sizeof(*key));
}

static void on_compiled(void *context, const struct worker_result *result)
{
	AUTO_FREE struct request *request = context;

	if (!result)
		return;
	map_remove(&request->uploader->compiling, &request->key, sizeof(request->key));
	if (result->no_table)
		upload(request->uploader, &request->key, NULL, request->path);
	else if (!upload_cached(request->uploader, &request->key, &result->identity, request->path))
		postpone(request->uploader, &request->key);
}

static void supply_vdso(const struct uploader *uploader, const struct op_table_key *key)
{
	struct host *host = uploader->host;
	AUTO_BLOB struct blob table = { 0 };
	int ret =
		table_of_vdso(host->cache, host_vdso(host, key->kind == OP_COOKIE_VDSO32), &table);

	upload(uploader, key, ret ? NULL : &table, "[vdso]");
}

static void compile(struct uploader *uploader, const struct op_table_key *key,
		    struct worker_job job)
{
	size_t size = strlen(job.path) + 1;
	struct request *request = malloc(sizeof(*request) + size);

	if (!request || is_postponed(uploader, key) ||
	    map_get(&uploader->compiling, key, sizeof(*key)) ||
	    map_put(&uploader->compiling, key, sizeof(*key), request)) {
		closep(&job.fd);
		free(request);
		return;
	}
	*request = (struct request){ uploader, *key };
	memcpy(request->path, job.path, size);
	job.table_only = true;
	jobs_submit(uploader->jobs, &job, on_compiled, request);
}

void uploader_supply(struct uploader *uploader, const struct op_table_key *key,
		     const struct db_identity *identity, struct worker_job job)
{
	if (key->kind != OP_COOKIE_FILE)
		supply_vdso(uploader, key);
	else if (upload_cached(uploader, key, identity, job.path))
		closep(&job.fd);
	else
		compile(uploader, key, job);
}

/* Following map_files to an O_PATH descriptor calls no file system. */
static void preload_mapping(struct uploader *uploader, u32 pid,
			    const struct announced_mapping *mapping)
{
	struct worker_job job = { .pid = pid,
				  .tid = pid,
				  .path = mapping->name,
				  .start = mapping->start,
				  .end = mapping->end };
	struct op_table_key key = { .kind = OP_COOKIE_FILE };
	struct op_file_query query;
	AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	if (mapping->name[0] != '/' || mapping->shared)
		return;
	fd = proc_follow_mapping(pid, pid, job.start, job.end, path);
	query.fd = fd;
	if (fd < 0 || ioctl(uploader->buffer_fd, OP_IOC_FILE_VERSION, &query))
		return;
	key.file = query.file;
	if (map_get(&uploader->preloaded, &key, sizeof(key)) ||
	    map_put(&uploader->preloaded, &key, sizeof(key), uploader))
		return;
	job.fd = TAKE_FD(fd);
	job.size = key.file.size;
	job.mtime_ns = key.file.mtime_ns;
	job.ctime_ns = key.file.ctime_ns;
	compile(uploader, &key, job);
}

void uploader_preload(struct uploader *uploader)
{
	CLEANUP(ids_free) struct ids pids = { 0 };

	supply_vdso(uploader, &(struct op_table_key){ .kind = OP_COOKIE_VDSO });
	proc_list_processes(&pids);
	vec_for_each(pid, &pids.all) {
		CLEANUP(proc_maps_free) struct proc_maps maps = { 0 };

		if (proc_read_maps(*pid, &maps))
			continue;
		vec_for_each(mapping, &maps.executable)
			preload_mapping(uploader, *pid, mapping);
	}
}
