// SPDX-License-Identifier: GPL-2.0-or-later
/* The shared trees of mappings, against arrays with a cell for each address. */
#include "daemon/process/maps.h"
#include "selftest/unit/unit.h"

#define ADDRESSES 200
#define SPACES 6

struct model {
	struct maps *maps;
	u64 bias[ADDRESSES]; /* 0 where nothing is mapped */
};

static void compare(const struct model *model)
{
	for (u64 address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = maps_find(model->maps, address);

		assert_int_equal(found ? found->bias : 0, model->bias[address]);
		/* Each insertion has its own bias, so a mapping must cover just one run of it. */
		if (found && address && model->bias[address - 1] != found->bias)
			assert_int_equal(found->start, address);
	}
}

static void a_change_after_a_fork_shows_only_where_it_was_made(void **state UNUSED)
{
	const struct announced_mapping announced = { .name = "/lib" };
	struct mapped_file *file = mapped_file_create(&announced, 0, 0);
	struct model models[SPACES] = { 0 };
	u64 seed = 1;

	for (u64 step = 1; step < 3000; step++) {
		struct model *model = &models[random_below(&seed, SPACES)];
		struct model other = models[random_below(&seed, SPACES)];
		u64 start = random_below(&seed, ADDRESSES);
		u64 size = 1 + random_below(&seed, step % 16 ? 6 : ADDRESSES);
		const struct mapping mapping = { start, MIN(start + size, ADDRESSES), step,
						 .file = file };

		if (step % 10 == 0) {
			maps_share(other.maps);
			maps_clear(&model->maps);
			*model = other;
		}
		assert_int_equal(maps_insert(&model->maps, &mapping), 0);
		for (u64 address = mapping.start; address < mapping.end; address++)
			model->bias[address] = step;
		for (size_t i = 0; i < SPACES; i++)
			compare(&models[i]);
	}
	for (size_t i = 0; i < SPACES; i++)
		maps_clear(&models[i].maps);
	assert_int_equal(file->references, 1);
	mapped_file_unref(file);
}

/* With a list, or a copy for each fork, this would take hours. */
static void many_mappings_in_order_and_many_forks_stay_cheap(void **state UNUSED)
{
	const u64 count = 50000;
	struct maps *maps = NULL;

	for (u64 i = 0; i < count; i++) {
		CLEANUP(maps_clear) struct maps *child = maps_share(maps);

		assert_int_equal(
			maps_insert(&maps, &(struct mapping){ 2 * i, 2 * i + 1, .bias = i }), 0);
		assert_null(maps_find(child, 2 * i));
	}
	for (u64 i = 0; i < count; i++) {
		assert_int_equal(maps_find(maps, 2 * i)->bias, i);
		assert_null(maps_find(maps, 2 * i + 1));
	}
	maps_clear(&maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_after_a_fork_shows_only_where_it_was_made),
		cmocka_unit_test(many_mappings_in_order_and_many_forks_stay_cheap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
