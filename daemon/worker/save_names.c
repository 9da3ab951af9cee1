// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves a file's names in place of its copy. A parser says which bytes those are. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/worker/internal.h"
#include "libsym/cache/skeleton.h"
#include "libutil/file.h"

#define PARSER_MEMORY (UINT64_C(256) << 20) /* beyond the file's own size */

/* The exit status of a parser is no use, since a job's children are reaped for it. */
struct verdict {
	s64 code;
	u64 nr_extents; /* that came before it */
};

static void plan_free(skeleton_plan *plan)
{
	vec_free(plan);
}

static int choose(int fd, skeleton_plan *plan)
{
	struct blob content;
	int ret = blob_from_fd(&content, fd, BLOB_STABLE);

	return ret ?: skeleton_choose(plan, &content);
}

static bool choose_confined(int fd, pid_t parent, int out)
{
	skeleton_plan plan = { 0 };
	struct verdict verdict;
	struct stat status;

	verdict.code = fstat(fd, &status) ? -errno : confine(status.st_size + PARSER_MEMORY);
	if (!verdict.code) {
		die_with(parent);
		verdict.code = choose(fd, &plan);
	}
	verdict.nr_extents = plan.count;
	return !write_all(out, plan.items, plan.count * sizeof(*plan.items)) &&
	       !write_all(out, &verdict, sizeof(verdict));
}

static int take_answer(int channel, skeleton_plan *plan)
{
	const size_t each = sizeof(*plan->items);
	AUTO_FREE char *answer = NULL;
	struct verdict verdict;
	size_t size;

	if (read_fd(channel, SKELETON_MAX_EXTENTS * each + sizeof(verdict), &answer, &size) ||
	    size < sizeof(verdict))
		return -ECHILD;
	size -= sizeof(verdict);
	memcpy(&verdict, answer + size, sizeof(verdict));
	if (size % each || verdict.nr_extents != size / each)
		return -ECHILD;
	if (verdict.code)
		return verdict.code == -ENOEXEC ? -ENOEXEC : -EBADMSG;
	plan->items = (void *)TAKE_PTR(answer);
	plan->count = plan->capacity = size / each;
	return 0;
}

static int run_parser(int fd, skeleton_plan *plan)
{
	pid_t self = getpid(), child;
	int ends[2], ret;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	child = fork();
	if (!child) {
		close_all_but((int[]){ fd, ends[1] }, 2);
		_exit(!choose_confined(fd, self, ends[1]));
	}
	close(ends[1]);
	ret = take_answer(ends[0], plan);
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	return ret;
}

static int pack_names(struct blob *packed, const struct digest *digest, int fd, bool trusted)
{
	CLEANUP(plan_free) skeleton_plan plan = { 0 };
	int ret = trusted ? choose(fd, &plan) : run_parser(fd, &plan);

	return ret ?: skeleton_pack(packed, digest, fd, plan.items, plan.count);
}

int save_names_of_copy(struct image_cache *cache, const struct digest *digest, int fd,
		       enum cache_access access)
{
	AUTO_BLOB struct blob packed = { 0 };
	int ret = pack_names(&packed, digest, fd, false);

	if (ret)
		return ret;
	return image_cache_put_part(cache, digest, CACHE_NAMES_PART, packed.data, packed.size,
				    access);
}

int save_names_of_file(struct image_cache *cache, const struct digest *digest,
		       const struct found_file *file, enum cache_access access, bool trusted)
{
	AUTO_BLOB struct blob packed = { 0 };
	struct digest after;
	int ret;

	if (skeleton_is_cached(cache, digest))
		return 0;
	ret = pack_names(&packed, digest, file->fd, trusted);
	/* They are kept under the digest, so they must be of the bytes that were hashed. */
	if (!ret)
		ret = digest_of_fd(file->fd, file->status.st_size, &after);
	if (ret)
		return ret;
	if (!digest_equal(&after, digest))
		return -ESTALE;
	ret = image_cache_put_part(cache, digest, CACHE_NAMES_PART, packed.data, packed.size,
				   access);
	return ret ?: (int)packed.size;
}
