// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables that the perf source keeps in memory, out of an image cache that has them all. */
#include "daemon/recorder.h"
#include "daemon/stack/unwind_tables.h"
#include "daemon/worker/unwind_cache.h"
#include "selftest/unit/libsym/scratch.h"
#include "selftest/unit/unit.h"

#define NR_IMAGES 8

static struct recorder recorder;
static struct tables tables;
static struct image *images[NR_IMAGES];

/* Each gets the vdso's table. Returns its size. */
static size_t create_images(void)
{
	struct host *host = &recorder.host;
	AUTO_BLOB struct blob table = { 0 };

	assert_int_equal(table_of_vdso(host->cache, host_vdso(host, false), &table), 0);
	for (size_t i = 0; i < NR_IMAGES; i++) {
		const struct db_image image = { .kind = DB_IMAGE_FILE,
						.name = "/file",
						.identity = { DB_IDENTIFIED,
							      digest_of(&i, sizeof(i)) } };

		images[i] = image_create(&image);
		assert_int_equal(image_cache_put_part(host->cache, &image.identity.digest,
						      TABLE_PART, table.data, table.size,
						      CACHE_PRIVATE),
				 0);
	}
	return table.size;
}

static void use(size_t index)
{
	struct unwind_mapping found = { 0 };

	assert_int_equal(tables_find(&tables, images[index], NULL, NULL, &found), 0);
	assert_true(found.table && found.table->magic == OP_UNWIND_MAGIC);
	tables_trim(&tables);
	assert_true(tables.bytes <= tables.max_bytes);
}

static bool is_loaded(size_t index)
{
	return map_get(&tables.by_digest, &images[index]->db.identity.digest,
		       sizeof(struct digest));
}

static void the_table_used_longest_ago_makes_room_and_comes_back(void **state UNUSED)
{
	static const struct settings settings = { .session_dir = "data" };
	struct error error;

	assert_int_equal(recorder_open(&recorder, &settings, &error), 0);
	tables_init(&tables, recorder.host.cache, &recorder.jobs, 3 * (create_images() + 100));
	for (size_t i = 1; i < NR_IMAGES; i++) {
		use(0);
		use(i);
	}
	for (size_t i = 0; i < NR_IMAGES; i++)
		assert_int_equal(is_loaded(i), i == 0 || i >= NR_IMAGES - 2);
	use(1);

	tables_free(&tables);
	for (size_t i = 0; i < NR_IMAGES; i++)
		image_unref(images[i]);
	recorder_close(&recorder, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_used_longest_ago_makes_room_and_comes_back),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
