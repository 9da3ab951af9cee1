// SPDX-License-Identifier: GPL-2.0-or-later
/* What is remembered of an image's offsets is exactly what was said of them. */
#include "libquery/symbol_cache.h"

#include "selftest/unit/unit.h"

#define RANGES 500

static struct profile_symbol symbols[RANGES];

/* Neighbours of any size, up to the last offset there is. Every third is told offset by offset. */
static void no_offset_gets_a_neighbours_symbol(void **state UNUSED)
{
	struct addresses addresses = { 0 };
	u64 seed = 1, end = 0;
	size_t misses = 0;

	for (size_t i = 0; i < RANGES; i++) {
		symbols[i].size = 1 + random_below(&seed, 1 << random_below(&seed, 16));
		symbols[i].offset = end -= symbols[i].size;
	}
	for (int round = 0; round < 100 * RANGES; round++) {
		size_t i = random_below(&seed, RANGES);
		const struct profile_symbol *symbol = &symbols[i];
		u64 edges[] = { 0, symbol->size - 1, random_below(&seed, symbol->size) };
		u64 offset = symbol->offset + edges[round % ARRAY_SIZE(edges)];

		if (!addresses_find(&addresses, offset)) {
			misses += i % 3 != 0;
			assert_int_equal(addresses_add(&addresses, offset,
						       i % 3 ? symbol->offset : offset,
						       i % 3 ? symbol->size : 1, symbol),
					 0);
		}
		assert_ptr_equal(addresses_find(&addresses, offset), symbol);
	}
	assert_null(addresses_find(&addresses, end - 1));
	assert_null(addresses_find(&addresses, 0));
	assert_in_range(misses, RANGES / 2, RANGES);
	addresses_clear(&addresses);
}

static void a_range_leaves_what_is_known_within_it(void **state UNUSED)
{
	struct addresses addresses = { 0 };

	assert_int_equal(addresses_add(&addresses, 50, 50, 1, &symbols[1]), 0);
	assert_int_equal(addresses_add(&addresses, 20, 10, 90, &symbols[0]), 0);
	assert_int_equal(addresses_add(&addresses, 70, 10, 90, &symbols[0]), 0);
	for (u64 offset = 0; offset < 110; offset++)
		assert_ptr_equal(addresses_find(&addresses, offset),
				 offset < 10 || offset >= 100 ? NULL : &symbols[offset == 50]);
	addresses_clear(&addresses);
}

static void a_huge_symbol_takes_little_memory(void **state UNUSED)
{
	struct addresses addresses = { 0 };

	assert_int_equal(addresses_add(&addresses, 1ULL << 40, 0, UINT64_MAX, symbols), 0);
	assert_ptr_equal(addresses_find(&addresses, (1ULL << 40) + 1), symbols);
	assert_int_equal(addresses.used, 1);
	addresses_clear(&addresses);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_offset_gets_a_neighbours_symbol),
		cmocka_unit_test(a_range_leaves_what_is_known_within_it),
		cmocka_unit_test(a_huge_symbol_takes_little_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
