// SPDX-License-Identifier: GPL-2.0-or-later
/* The image cache's files and its bound. */
#include "selftest/unit/libsym/scratch.h"

#include <time.h>

#include "libsym/cache/skeleton.h"

#define IMAGE_SIZE (8 * CACHE_BLOCK_SIZE)
#define HANDY_BYTES (1 << 20)
#define JIT_LOG "OPJIT1\n\0"

#define DIGEST_OF(text) ((struct digest[]){ digest_of(text, strlen(text)) })

#define put_part(digest, part, literal)                                                          \
	assert_int_equal(image_cache_put_part(cache, digest, part, literal, sizeof(literal) - 1, \
					      CACHE_PRIVATE),                                    \
			 0)

/* Adds an image that was last recorded @days ago. */
static struct digest add_aged(int days)
{
	char hex[DIGEST_HEX_SIZE], content[IMAGE_SIZE] = { (char)days };
	struct digest digest;

	assert_int_equal(image_cache_put(cache, content, sizeof(content), &digest), 0);
	sh("touch -d '%d days ago' images/%s", days, to_hex(hex, &digest, sizeof(digest)));
	return digest;
}

static void a_missing_folder_is_an_empty_cache(void **state UNUSED)
{
	CLEANUP(image_cache_closep) struct image_cache *empty = NULL;
	struct digest digest = add_aged(0);
	struct blob content;

	sh("mv images moved");
	assert_int_equal(image_cache_open(&empty, AT_FDCWD, false, NULL), 0);
	assert_false(image_cache_has(empty, &digest));
	assert_int_equal(image_cache_get(empty, &digest, &content), -ENOENT);
	assert_string_equal(sh("ls"), "moved\n");
}

static void a_file_is_saved_only_under_its_own_digest(void **state UNUSED)
{
	struct digest right = digest_of("text", 4), wrong = digest_of("else", 4);
	AUTO_CLOSE int fd = -1;

	write_text("file", "text");
	fd = open("file", O_RDONLY);
	assert_int_equal(image_cache_put_file(cache, fd, 4, &wrong, CACHE_SHARED), -ESTALE);
	assert_string_equal(sh("ls images"), "");
	assert_int_equal(image_cache_put_file(cache, fd, 4, &right, CACHE_SHARED), 0);
	assert_string_equal(sh("cat images/*"), "text");
}

static void parts_are_replaced_or_grow(void **state UNUSED)
{
	struct digest digest = digest_of("process", 7);
	AUTO_CLOSE int fd = -1;

	assert_int_equal(image_cache_open_part(cache, &digest, "jit-map", O_RDONLY, 0), -ENOENT);
	put_part(&digest, "jit-map", JIT_LOG "x");
	put_part(&digest, "jit-map", JIT_LOG "a");
	fd = image_cache_open_part(cache, &digest, "jit-map", O_WRONLY | O_CREAT | O_APPEND,
				   CACHE_PRIVATE);
	assert_int_equal(write_all(fd, "b", 1), 0);
	assert_string_equal(sh("tail -c 2 images/*; stat -c %%a images/*"), "ab600\n");
}

static int save_names(struct image_cache *into, const struct digest *digest, int fd,
		      enum cache_access access)
{
	AUTO_BLOB struct blob packed = { 0 };

	assert_int_equal(skeleton_pack(&packed, digest, fd, NULL, 0), 0);
	return image_cache_put_part(into, digest, CACHE_NAMES_PART, packed.data, packed.size,
				    access);
}

/* Returns how many copies were evicted. The digests end with NULL. */
static size_t prune(u64 limit, enum cache_worth worth, const struct digest *const *digests)
{
	struct map needed = { 0 };
	struct cache_pruning pruning = { &needed, UINT64_MAX, limit, HANDY_BYTES,
					 .save_names = save_names };

	while (*digests)
		assert_int_equal(image_cache_mark(&needed, *digests++, worth), 0);
	assert_int_equal(image_cache_prune(cache, &pruning), 0);
	assert_int_equal(pruning.bytes, image_cache_size(cache));
	map_clear(&needed, NULL);
	return pruning.evicted;
}

#define DIGESTS(...) ((const struct digest *[]){ __VA_ARGS__, NULL })

static void sweep(void)
{
	prune(UINT64_MAX, CACHE_NEEDED, DIGESTS(NULL));
}

static void the_least_recently_recorded_gives_way_to_its_names(void **state UNUSED)
{
	struct digest reused = add_aged(9), old = add_aged(5), young = add_aged(1);

	assert_true(image_cache_reuse(cache, &reused, IMAGE_SIZE, CACHE_SHARED));
	assert_int_equal(prune(3 * IMAGE_SIZE, CACHE_NEEDED, DIGESTS(&reused, &old, &young)), 0);
	assert_int_equal(prune(3 * IMAGE_SIZE - 1, CACHE_NEEDED, DIGESTS(&reused, &old, &young)),
			 1);
	assert_true(!image_cache_has(cache, &old) && skeleton_is_cached(cache, &old));
	assert_true(image_cache_has(cache, &reused) && image_cache_has(cache, &young));
}

static void needed_names_stay_whatever_the_limit(void **state UNUSED)
{
	struct digest needed = add_aged(9), debug = add_aged(8), process = digest_of("jit", 3);

	add_aged(1);
	assert_int_equal(image_cache_set_debug(cache, &needed, &debug), 0);
	put_part(&process, "jit-map", JIT_LOG);
	put_part(&needed, "unwind-1", "none\0");
	prune(0, CACHE_NEEDED, DIGESTS(&needed, &process));
	assert_string_equal(sh("ls images | cut -c 33- | sort"),
			    ".debug\n.jit-map\n.names\n.names\n");
	sweep();
	assert_string_equal(sh("ls images"), "");
}

static void pruning_leaves_what_is_needed_or_new(void **state UNUSED)
{
	struct digest kernel = add_aged(9), file = add_aged(8), spare = add_aged(7);
	struct digest young = add_aged(1);
	struct map needed = { 0 };
	struct cache_pruning pruning = { &needed, (time(NULL) - 2 * 86400) * UINT64_C(1000000000),
					 .limit = UINT64_MAX, .save_names = save_names };

	assert_int_equal(image_cache_mark(&needed, &kernel, CACHE_IRREPLACEABLE), 0);
	assert_int_equal(image_cache_mark(&needed, &kernel, CACHE_NEEDED), 0);
	assert_int_equal(image_cache_mark(&needed, &file, CACHE_NEEDED), 0);
	assert_int_equal(image_cache_prune(cache, &pruning), 0);
	assert_true(!image_cache_has(cache, &spare) && image_cache_has(cache, &young));
	assert_int_equal(pruning.evicted, 0);
	pruning.limit = IMAGE_SIZE + 2 * CACHE_BLOCK_SIZE;
	assert_int_equal(image_cache_prune(cache, &pruning), 0);
	assert_true(image_cache_has(cache, &kernel) && !image_cache_has(cache, &file));
	map_clear(&needed, NULL);
}

static struct digest add_file(const char *name)
{
	struct digest digest = put_in_cache(name), key = digest_of(name, strlen(name));
	AUTO_CLOSE int fd = open(name, O_RDONLY);

	assert_int_equal(image_cache_remember_file(cache, &key, &digest, fd), 0);
	return digest;
}

static void an_unneeded_copy_stays_while_its_file_is_unchanged(void **state UNUSED)
{
	struct digest same, rebuilt, huge, found;

	sh("echo 1 >same; echo 2 >rebuilt; truncate -s %d huge", HANDY_BYTES + 1);
	same = add_file("same");
	rebuilt = add_file("rebuilt");
	huge = add_file("huge");
	sh("echo 3 >>rebuilt");
	sweep();
	assert_false(image_cache_has(cache, &rebuilt) || image_cache_has(cache, &huge));
	assert_true(image_cache_has(cache, &same));
	assert_true(image_cache_recall(cache, DIGEST_OF("same"), &found));
	assert_true(digest_equal(&found, &same));
	sh("rm same");
	sweep();
	assert_string_equal(sh("find images ! -type d"), "");
}

static void fill_cache(void)
{
	struct digest image = add_file("program"), debug, found;

	assert_int_equal(image_cache_put(cache, "symbols", 7, &debug), 0);
	assert_int_equal(image_cache_set_debug(cache, &image, &debug), 0);
	put_part(&image, "unwind-1", "none\0");
	put_part(&image, "text", "memo");
	put_part(&image, "jit-exec", "time");
	put_part(&image, "jit-dump", JIT_LOG);
	assert_true(image_cache_has(cache, &image) && image_cache_has(cache, &debug));
	assert_true(image_cache_recall(cache, DIGEST_OF("program"), &found));
	assert_int_equal(image_cache_get_debug(cache, &image, &found), 0);
	assert_true(digest_equal(&found, &debug));
}

static void files_of_a_user_are_neither_changed_nor_counted(void **state UNUSED)
{
	static const char list[] = "find images ! -type d -printf '%p %m %T@ %s\\n' | sort";

	sh("echo text >program");
	fill_cache();
	/* As long as the copy of the program. */
	sh("for file in $(find images -type f); do echo mine >$file; done; cd images;"
	   "touch draft.png draft.1.2 keys/notes; ln -s nowhere keys/%032d; mkfifo %032d;"
	   "mkdir %032d; ln -s ../program %032d; touch -d 2020-01-01 draft.*",
	   0, 1, 2, 3);
	sh("%s >before", list);
	assert_int_equal(image_cache_size(cache), 0);
	fill_cache();
	fill_cache();
	prune(0, CACHE_NEEDED, DIGESTS(NULL));
	sh("%s | diff - before >&2", list);
}

static void what_an_earlier_release_left_is_read_and_removed(void **state UNUSED)
{
	struct digest image = add_aged(2), debug = add_aged(1), found;
	char name[DIGEST_HEX_SIZE], path[64];

	to_hex(name, &image, sizeof(image));
	snprintf(path, sizeof(path), "images/%s.debug", name);
	assert_int_equal(replace_file(AT_FDCWD, path, &debug, sizeof(debug), 0640, false), 0);
	sh("cd images; (cat *.debug; head -c 8 /dev/zero) >%032d.text; mkdir keys; ln -s %s keys/%032d;"
	   "printf '\\1\\2\\3\\4\\0\\0\\0\\0' >%032d.jit-exec;"
	   "install -m 600 /bin/sh draft.1.$(date +%%s%%N)",
	   1, name, 2, 3);
	prune(UINT64_MAX, CACHE_NEEDED, DIGESTS(&image));
	assert_int_equal(image_cache_get_debug(cache, &image, &found), 0);
	assert_true(image_cache_has(cache, &found));
	assert_string_equal(sh("find images ! -type d | wc -l"), "3\n");
	sweep();
	assert_string_equal(sh("find images ! -type d"), "");
}

static void a_torn_image_is_saved_again(void **state UNUSED)
{
	AUTO_BLOB struct blob content = { 0 };
	struct digest digest;

	assert_int_equal(image_cache_put(cache, "text", 4, &digest), 0);
	sh("cd images; head -c 4 /dev/zero >$(ls)");
	assert_int_equal(image_cache_get(cache, &digest, &content), -EBADMSG);
	assert_int_equal(image_cache_put(cache, "text", 4, &digest), 0);
	assert_int_equal(image_cache_get(cache, &digest, &content), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_missing_folder_is_an_empty_cache),
		SCRATCH_TEST(a_file_is_saved_only_under_its_own_digest),
		SCRATCH_TEST(parts_are_replaced_or_grow),
		SCRATCH_TEST(the_least_recently_recorded_gives_way_to_its_names),
		SCRATCH_TEST(needed_names_stay_whatever_the_limit),
		SCRATCH_TEST(an_unneeded_copy_stays_while_its_file_is_unchanged),
		SCRATCH_TEST(files_of_a_user_are_neither_changed_nor_counted),
		SCRATCH_TEST(what_an_earlier_release_left_is_read_and_removed),
		SCRATCH_TEST(pruning_leaves_what_is_needed_or_new),
		SCRATCH_TEST(a_torn_image_is_saved_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
