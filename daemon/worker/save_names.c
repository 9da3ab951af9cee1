// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves a file's names in place of its copy. A parser says which bytes those are. */
#include "daemon/worker/internal.h"
#include "libsym/cache/skeleton.h"

#define PARSER_MEMORY (UINT64_C(256) << 20)
#define EXTENT_SIZE sizeof(struct skeleton_extent)

static int choose(struct parser *parser, struct error *problem UNUSED)
{
	skeleton_plan plan = { 0 };
	struct blob content;
	int ret = blob_from_fd(&content, parser->fd, BLOB_STABLE);

	if (ret)
		return ret;
	ret = skeleton_choose(&plan, &content);
	parser->answer = (struct blob){ .data = plan.items, .size = plan.count * EXTENT_SIZE };
	return ret;
}

static int pack_names(struct blob *packed, const struct digest *digest, int fd, bool trusted)
{
	AUTO_PARSER struct parser parser = { choose,
					     fd,
					     -1,
					     PARSER_MEMORY,
					     SKELETON_MAX_EXTENTS * EXTENT_SIZE,
					     .trusted = trusted };
	int ret = parser_run(&parser, NULL);

	if (ret)
		return ret;
	return skeleton_pack(packed, digest, fd, parser.answer.data,
			     parser.answer.size / EXTENT_SIZE);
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
