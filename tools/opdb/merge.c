// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Joins sessions by copying their epochs, in order of time, and the images that those refer to.
 * An epoch describes its own machine and names images by their content, so nothing can clash.
 */
#include "tools/opdb/merge.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>

#include "libdb/canonical.h"
#include "libdb/sealed.h"
#include "libsym/cache/skeleton.h"
#include "libsym/jit/jit.h"
#include "libutil/command.h"
#include "tools/common/format.h"
#include "tools/common/output_dir.h"

struct input {
	char *path; /* of its store */
	struct db_reader *reader;
	struct image_cache *cache;
	size_t next;	    /* the index of its next epoch */
	u64 next_ns;	    /* when that began; 0 if that is not known */
	struct map digests; /* the kind of each image that it refers to, as a pointer */
};

struct merger {
	const char *output;
	VEC(struct input) inputs;
	int store_fd;
	u64 sequence;
	struct image_cache *cache;
	struct map beginnings; /* an epoch's first moment and host -> its input */
	size_t unsaved;
	bool incomplete;
};

bool is_session_dir(const char *path)
{
	AUTO_CLOSE int dirfd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return dirfd >= 0 && !faccessat(dirfd, "samples/", F_OK, 0);
}

static void must_write(const struct merger *merger, int ret)
{
	if (ret)
		die("cannot write to %s: %s", merger->output, strerror(-ret));
}

static bool has_more(const struct input *input)
{
	return input->next < db_reader_epochs(input->reader);
}

static void peek(struct input *input)
{
	u64 last_ns;

	if (has_more(input) &&
	    db_reader_span(input->reader, input->next, &input->next_ns, &last_ns))
		input->next_ns = 0;
}

static char *store_of(const char *path)
{
	char name[PATH_MAX], *store;

	snprintf(name, sizeof(name), "%s%s", path, is_session_dir(path) ? "/samples/current" : "");
	store = realpath(name, NULL);
	if (!store)
		die("cannot find %s: %s", name, strerror(errno));
	return store;
}

static void add_input(struct merger *merger, const char *path)
{
	struct input input = { .path = store_of(path) };
	AUTO_CLOSE int store = open(input.path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int around = openat(store, "../..", O_PATH | O_CLOEXEC);
	struct error error;

	if (db_reader_open(&input.reader, input.path, &error) ||
	    image_cache_open(&input.cache, around, false, &error))
		die("%s", error.text);
	if (!faccessat(store, "{root}", F_OK, 0) || !faccessat(store, "{kern}", F_OK, 0))
		die("%s holds the original OProfile's files, which cannot be merged; a report can read several sessions, as 'session:A,B'",
		    path);
	if (!db_reader_epochs(input.reader))
		die("%s holds no epochs; name a session directory, or a folder in its 'samples'",
		    path);
	vec_for_each(other, &merger->inputs)
		if (!strcmp(other->path, input.path))
			die("%s is named twice", input.path);
	peek(&input);
	must_write(merger, vec_push(&merger->inputs, input));
}

/* No two recordings of one host begin an epoch in the same nanosecond. */
static void refuse_repeat(struct merger *merger, struct input *input, const struct db_epoch *epoch)
{
	const char *host = db_epoch_property(epoch, "host") ?: "";
	const struct {
		u64 first_ns;
		struct digest host;
	} key = { epoch->first_ns, digest_of(host, strlen(host)) };
	struct map_entry *entry = or_die(map_intern(&merger->beginnings, &key, sizeof(key)));
	const struct input *other = TAKE_AND_SET(entry->value, input);

	if (epoch->first_ns && other && other != input)
		die("%s and %s hold the same recording, whose samples would count twice; leave one out",
		    other->path, input->path);
}

static void copy_epoch(struct merger *merger, struct input *input)
{
	CLEANUP(db_epoch_freep) struct db_epoch *epoch = NULL;
	struct error error;

	if (db_reader_load(input->reader, input->next++, &epoch, &error)) {
		complain("%s", error.text);
		merger->incomplete = true;
		return;
	}
	if (!epoch->counts.count && !epoch->tallies.count)
		return;
	refuse_repeat(merger, input, epoch);
	epoch->sequence = ++merger->sequence;
	epoch->absorbed = 0;
	must_write(merger, epoch_make_canonical(epoch) ?: sealed_write(merger->store_fd, epoch));
	vec_for_each(image, &epoch->images)
		if (image->identity.state == DB_IDENTIFIED)
			must_write(merger,
				   map_put(&input->digests, &image->identity.digest,
					   sizeof(struct digest), (void *)(uintptr_t)image->kind));
}

static struct input *earliest(const struct merger *merger)
{
	struct input *found = NULL;

	vec_for_each(input, &merger->inputs)
		if (has_more(input) && (!found || input->next_ns < found->next_ns))
			found = input;
	return found;
}

/* False if neither cache has a sound copy that we may read. */
static bool copy_image(const struct merger *merger, const struct image_cache *from,
		       const struct digest *digest)
{
	AUTO_BLOB struct blob content = { 0 };

	if (image_cache_has(merger->cache, digest))
		return true;
	if (image_cache_get(from, digest, &content)) {
		int ret = skeleton_copy(merger->cache, from, digest);

		must_write(merger, ret == -ENOENT ? 0 : ret);
		return !ret;
	}
	must_write(merger, image_cache_put_part(merger->cache, digest, NULL, content.data,
						content.size, CACHE_PRIVATE));
	return true;
}

/* Hosts that disagree on an image's debug file make it ambiguous, as two recordings would. */
static void copy_debug_file(const struct merger *merger, const struct image_cache *from,
			    const struct digest *digest)
{
	struct digest debug;
	int ret = image_cache_get_debug(from, digest, &debug);

	if (ret == -ENOTUNIQ) {
		must_write(merger, image_cache_distrust_debug(merger->cache, digest));
	} else if (!ret) {
		copy_image(merger, from, &debug);
		ret = image_cache_set_debug(merger->cache, digest, &debug);
		must_write(merger, ret == -ENOTUNIQ ? 0 : ret);
	}
}

static void copy_jit_logs(struct merger *merger, const struct image_cache *from,
			  const struct digest *process)
{
	u64 exec_ns;

	for (size_t i = 0; i < NR_JIT_FORMATS; i++) {
		AUTO_CLOSE int fd = image_cache_open_part(from, process, jit_log_parts[i], O_RDONLY,
							  CACHE_PRIVATE);
		AUTO_CLOSE int earlier = image_cache_open_part(
			merger->cache, process, jit_log_parts[i], O_RDONLY, CACHE_PRIVATE);
		AUTO_BLOB struct blob log = { 0 };
		int ret = fd < 0 ? fd : blob_from_fd(&log, fd, BLOB_STABLE);

		merger->unsaved += ret && ret != -ENOENT;
		/* A log only grows, so of two copies the longer holds the other. */
		if (!ret && (earlier < 0 || lseek(earlier, 0, SEEK_END) < (off_t)log.size))
			must_write(merger,
				   image_cache_put_part(merger->cache, process, jit_log_parts[i],
							log.data, log.size, CACHE_PRIVATE));
	}
	exec_ns = jit_get_exec(from, process);
	if (exec_ns != UINT64_MAX)
		must_write(merger, jit_set_exec(merger->cache, process, exec_ns));
}

/* After the epochs, so that the logs of a process that is still running cover all its samples. */
static void copy_images(struct merger *merger, const struct input *input)
{
	map_for_each(entry, &input->digests) {
		const struct digest *digest = (const struct digest *)entry->key;

		if ((uintptr_t)entry->value == DB_IMAGE_ANON) {
			copy_jit_logs(merger, input->cache, digest);
			continue;
		}
		merger->unsaved += !copy_image(merger, input->cache, digest);
		copy_debug_file(merger, input->cache, digest);
	}
}

/* Each input takes three, and there may be one for each host of a fleet. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

bool merge_sessions(const char *output, const char *const *paths)
{
	static struct merger merger;
	AUTO_CLOSE int top = -1;
	struct error error;

	merger.output = output;
	allow_many_descriptors();
	while (*paths)
		add_input(&merger, *paths++);
	folder_begin(output);
	top = folder_make(".");
	merger.store_fd = folder_make("samples/current");
	close(folder_make("images"));
	if (image_cache_open(&merger.cache, top, true, &error))
		die("%s", error.text);
	for (struct input *input; (input = earliest(&merger)); peek(input))
		copy_epoch(&merger, input);
	vec_for_each(input, &merger.inputs)
		copy_images(&merger, input);
	/* Whoever merges may remove the inputs next. */
	must_write(&merger, syncfs(top) ? -errno : 0);
	folder_keep();
	if (merger.unsaved)
		complain(
			"%zu images had no saved copy that could be read; reports will look for the files themselves",
			merger.unsaved);
	return !merger.incomplete;
}
