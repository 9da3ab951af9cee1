// SPDX-License-Identifier: GPL-2.0-or-later
/* One job: learns the digest of the file that was sampled, and saves what reports will need. */
#include <inttypes.h>
#include <stdarg.h>
#include <sys/socket.h>

#include "daemon/host/host.h"
#include "daemon/worker/internal.h"
#include "daemon/worker/unwind_cache.h"
#include "libsym/cache/skeleton.h"
#include "libutil/clock.h"

#define READ_ATTEMPTS 3
#define KEY_BYTES 4096 /* what a stat key counts as, so that keys alone lead to a trim */

struct run {
	const struct worker_setup *setup;
	const struct worker_job *job;
	int reply_fd;
	struct image_cache *cache; /* NULL if it cannot be opened */
	struct found_file image;
	enum cache_access access;
	struct worker_result reply;
};

/* Puts the path, shortened from the left, and then the message in the result. */
PRINTF(2, 3) static void complain_of(struct run *run, const char *format, ...)
{
	char *problem = run->reply.problem;
	size_t room = sizeof(run->reply.problem), length = strlen(run->job->path);
	size_t cut = length > room / 2 ? length - room / 2 : 0;
	int used = snprintf(problem, room, "%s%s: ", cut ? "..." : "", run->job->path + cut);
	va_list args;

	va_start(args, format);
	vsnprintf(problem + used, room - used, format, args);
	va_end(args);
}

static void send_reply(const struct run *run)
{
	send(run->reply_fd, &run->reply, sizeof(run->reply), MSG_NOSIGNAL);
}

static void fail(struct run *run, int code)
{
	enum db_identity_state *state = &run->reply.identity.state;

	if (code == -ESTALE) {
		*state = DB_CHANGED;
		complain_of(run, "it was changed before it could be read");
	} else if (code == -ENOENT) {
		*state = DB_GONE;
		complain_of(run, "the file that was mapped is gone");
	} else {
		*state = DB_UNREADABLE;
		complain_of(run, "cannot read it: %s",
			    code == -ENOEXEC ? "not a regular file" : strerror(-code));
	}
}

static bool is_too_large(const struct run *run, const struct found_file *file)
{
	return (u64)file->status.st_size > run->setup->limits.file_bytes;
}

static bool recall(struct run *run, const struct digest *key)
{
	struct digest *digest = &run->reply.identity.digest;
	const struct found_file *image = &run->image;

	if (!run->cache || !image_cache_recall(run->cache, key, digest))
		return false;
	if (run->job->table_only)
		return table_is_cached(run->cache, digest);
	if (is_too_large(run, image))
		return skeleton_is_cached(run->cache, digest);
	return image_cache_reuse(run->cache, digest, image->status.st_size, run->access);
}

/* Hashes the image, again if its state moved meanwhile but it is still the sampled version. */
static int hash_image(struct run *run)
{
	struct found_file *image = &run->image;

	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		struct stat before = image->status;
		int ret = digest_of_fd(image->fd, before.st_size, &run->reply.identity.digest);

		if (ret)
			return ret;
		if (fstat(image->fd, &image->status))
			return -errno;
		/* The recorder will know whether that was a write. */
		if (run->job->watched && !run->job->table_only)
			return before.st_size == image->status.st_size ? 0 : -ESTALE;
		if (before.st_size != image->status.st_size ||
		    timespec_ns(before.st_mtim) != timespec_ns(image->status.st_mtim))
			break;
		if (timespec_ns(before.st_ctim) == timespec_ns(image->status.st_ctim))
			return 0;
		if (!is_mapped_version(run->job, image))
			break;
	}
	return -ESTALE;
}

/* For a file that there is no room for, as @why says. Returns 0 if its names are kept. */
static int save_names(struct run *run, const struct found_file *file, const struct digest *digest,
		      enum cache_access access, int why)
{
	int added = save_names_of_file(run->cache, digest, file, access, run->job->trusted);

	if (added < 0)
		return why;
	run->reply.saved_bytes += ALIGN_UP((u64)added, CACHE_BLOCK_SIZE);
	return 0;
}

static int save(struct run *run, const struct found_file *file, const struct digest *digest,
		enum cache_access access)
{
	u64 size = file->status.st_size;
	int ret;

	if (is_too_large(run, file))
		return save_names(run, file, digest, access, -EFBIG);
	if (image_cache_reuse(run->cache, digest, size, access))
		return 0;
	ret = image_cache_put_file(run->cache, file->fd, size, digest, access);
	if (ret == -ENOSPC)
		return save_names(run, file, digest, access, ret);
	if (!ret)
		run->reply.saved_bytes += ALIGN_UP(size, CACHE_BLOCK_SIZE);
	return ret;
}

/* Returns false if another attempt could do better. */
static bool save_debug_file(struct run *run)
{
	struct error error;
	AUTO_CLOSE int fd = find_debug_file(run->job, &run->image, &error);
	struct found_file debug = { .fd = fd };
	struct digest digest;
	int ret;

	run->reply.problem[0] = '\0';
	if (fd < 0 && fd != -ENOENT)
		complain_of(run, "%s", error.text);
	if (fd < 0)
		return fd == -ENOENT || fd == -EBADMSG;
	ret = fstat(fd, &debug.status) ? -errno : digest_of_fd(fd, debug.status.st_size, &digest);
	if (!ret)
		ret = save(run, &debug, &digest, run->access & access_for(&debug));
	if (!ret)
		ret = image_cache_set_debug(run->cache, &run->reply.identity.digest, &digest);
	if (ret == -ENOTUNIQ)
		complain_of(run,
			    "two builds of it differ only in their debug files; neither is used");
	else if (ret)
		complain_of(run, "cannot save its debug file: %s", strerror(-ret));
	return !ret || ret == -ENOTUNIQ || ret == -EFBIG;
}

/* The digest is known. Whatever goes wrong from here on, the broker has a result to give. */
static bool save_all(struct run *run)
{
	int ret;

	complain_of(run, "saving a copy did not finish");
	send_reply(run);
	ret = save(run, &run->image, &run->reply.identity.digest, run->access);
	if (ret == -EFBIG && is_too_large(run, &run->image)) {
		complain_of(run, "over %" PRIu64 " MiB, so no copy is saved; reports need the file",
			    run->setup->limits.file_bytes >> 20);
		return true;
	}
	if (ret) {
		complain_of(run, "cannot save a copy, so reports need the file: %s",
			    strerror(-ret));
		return false;
	}
	complain_of(run, "looking for its debug file did not finish");
	send_reply(run);
	return save_debug_file(run);
}

static bool save_table(struct run *run)
{
	const struct digest *digest = &run->reply.identity.digest;
	AUTO_BLOB struct blob table = { 0 };
	struct error error;
	struct stat after;
	int ret;

	if (table_is_cached(run->cache, digest))
		return true;
	ret = compile_table(run->job, &run->image, &table, &error);
	run->reply.no_table = ret == -EBADMSG;
	/* The table is kept under the digest, so it must be of the bytes that were hashed. */
	if (!ret && (fstat(run->image.fd, &after) ||
		     timespec_ns(after.st_mtim) != timespec_ns(run->image.status.st_mtim)))
		ret = error_set(&error, ESTALE, "it was changed meanwhile");
	if (!ret) {
		ret = table_save(run->cache, digest, &table, run->access);
		error_describe(&error, ret, "it cannot be saved");
	}
	if (ret)
		complain_of(run, "stacks will end here, for want of an unwind table: %s",
			    error.text);
	else
		run->reply.saved_bytes += ALIGN_UP(table.size, CACHE_BLOCK_SIZE);
	return !ret;
}

static int identify(struct run *run)
{
	struct worker_result *result = &run->reply;
	struct found_file *image = &run->image;
	struct digest key;
	struct error error;
	bool keyed, known;
	int ret;

	image->fd = find_mapped_file(run->job);
	if (image->fd < 0)
		return image->fd;
	if (fstat(image->fd, &image->status))
		return -errno;
	if (!is_mapped_version(run->job, image))
		return -ESTALE;
	if (image_cache_open(&run->cache, run->setup->session_fd, true, &error))
		complain_of(run, "no copy is saved: %s", error.text);
	run->access = access_for(image);
	keyed = stat_key_of(image, &key);
	known = keyed && recall(run, &key);
	ret = known ? 0 : hash_image(run);
	if (ret)
		return ret;
	result->identity.state = DB_IDENTIFIED;
	result->ctime_ns = timespec_ns(image->status.st_ctim);
	if (!known && run->cache && (run->job->table_only ? save_table(run) : save_all(run)) &&
	    keyed &&
	    !image_cache_remember_file(run->cache, &key, &result->identity.digest, image->fd))
		run->reply.saved_bytes += KEY_BYTES;
	return 0;
}

void job_run(const struct worker_setup *setup, struct worker_job *job, int reply_fd)
{
	struct run run = { .setup = setup, .job = job, .reply_fd = reply_fd, .image.fd = -1 };
	int ret = 0;

	if (job->kernel_symbols)
		host_save_kernel_symbols(setup->session_fd);
	else
		ret = identify(&run);
	if (ret)
		fail(&run, ret);
	/* Whoever sees the result may unmount the file system at once. */
	closep(&run.image.fd);
	closep(&job->fd);
	send_reply(&run);
	image_cache_close(run.cache);
}
