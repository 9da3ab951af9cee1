// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading kallsyms, and telling which module held an address when. */
#include "selftest/unit/unit.h"

#include "daemon/host/kernel_map.h"
#include "libsym/kernel/kallsyms.h"

static const char modules_text[] = "second 65536 0 - Live 0xffffffffc0010000 (OE)\n"
				   "first 20480 1 second, Live 0xffffffffc0000000\n"
				   "hidden 4096 0 - Live 0x0000000000000000\n";

static const char kallsyms_text[] = "0000000000001000 A cpu_number\n"
				    "ffffffff81000000 T _stext\n"
				    "ffffffff81000000 T startup\n"
				    "ffffffff81000100 t helper\n"
				    "ffffffff81000100 T alias\n"
				    "ffffffff81000180 T __sched_text_end\n"
				    "ffffffff81000200 W weak\n"
				    "ffffffff81000300 T _etext\n"
				    "ffffffff82000000 T freed_init\n"
				    "damaged\n"
				    "ffffffffc0000040 t later\t[first]\n"
				    "ffffffffc0000000 t sooner\t[first]\n"
				    "ffffffffc0002000 d data\t[first]\n"
				    "ffffffffc0090000 t init_code\t[first]\n"
				    "ffffffffc0020000 t bpf_prog_1\t[bpf]\n";

static u64 size_of(const struct kernel_text *text, const char *name)
{
	vec_for_each(symbol, &text->list.symbols)
		if (!strcmp(symbol->name, name))
			return symbol->size;
	return 0;
}

static void functions_reach_the_next_symbol_and_no_further(void **state UNUSED)
{
	CLEANUP(kernel_texts_free) struct kernel_texts texts = { 0 };
	AUTO_FREE char *modules = strdup(modules_text);
	AUTO_FREE char *kallsyms = strdup(kallsyms_text);
	AUTO_FCLOSE FILE *file = fmemopen(kallsyms, strlen(kallsyms), "r");
	const struct kernel_text *core, *first;

	assert_int_equal(
		vec_push(&texts.all, (struct kernel_text){ .start = kallsyms_find_start(file) }),
		0);
	assert_int_equal(kallsyms_parse_modules(&texts, modules), 0);
	assert_int_equal(kallsyms_parse_symbols(&texts, kallsyms), 0);
	assert_int_equal(texts.all.count, 3);

	core = &texts.all.items[0];
	assert_int_equal(core->start, 0xffffffff81000000);
	assert_int_equal(core->size, 0x300);
	assert_int_equal(core->list.symbols.count, 4);
	assert_int_equal(size_of(core, "startup"), 0x100);
	assert_int_equal(size_of(core, "helper"), 0x80);
	assert_int_equal(size_of(core, "alias"), 0x80);
	assert_int_equal(size_of(core, "weak"), 0x100);

	/* /proc/modules gives the size of all parts, which on 6.4 and later lie apart. */
	first = &texts.all.items[2];
	assert_int_equal(texts.all.items[1].size, 0);
	assert_int_equal(first->size, 4096);
	assert_int_equal(first->list.symbols.count, 2);
	assert_int_equal(size_of(first, "sooner"), 0x40);
}

static void load(struct kernel_map *map, const char *name, u64 start, u64 size, u64 time_ns)
{
	CLEANUP(image_unrefp)
	struct image *image =
		image_create(&(struct db_image){ .kind = DB_IMAGE_MODULE, .name = name });

	assert_int_equal(kernel_map_load(map, image, start, size, time_ns), 0);
}

#define assert_holder(address, time_ns, expected) \
	assert_string_equal(kernel_map_find(&map, address, time_ns).image->db.name, expected)

#define NOBODY "[unknown kernel code]"

static void an_address_belongs_to_its_tenant_at_that_time(void **state UNUSED)
{
	CLEANUP(kernel_map_free) struct kernel_map map;

	assert_int_equal(kernel_map_init(&map, false), 0);
	load(&map, "old", 0x1000, 0x4000, 10);
	load(&map, "neighbour", 0x5000, 0x1000, 10);
	kernel_map_unload(&map, 0x1000, 0x4000, 20);
	load(&map, "new", 0x2000, 0x1000, 30);

	assert_holder(0x2000, 9, NOBODY);
	assert_holder(0x2000, 19, "old");
	assert_holder(0x4fff, 19, "old");
	assert_holder(0x2000, 25, NOBODY);
	assert_holder(0x2000, 30, "new");
	assert_holder(0x3000, 30, NOBODY);
	assert_holder(0x5000, 30, "neighbour");
	assert_int_equal(kernel_map_find(&map, 0x2010, 30).offset, 0x10);
	assert_int_equal(kernel_map_find(&map, 0x9999, 30).offset, 0);

	kernel_map_forget(&map, 21);
	assert_int_equal(map.modules.count, 2);
	kernel_map_unload(&map, 0, UINT64_MAX, 40);
	assert_holder(0x5000, 39, "neighbour");
	assert_holder(0x5000, 40, NOBODY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_reach_the_next_symbol_and_no_further),
		cmocka_unit_test(an_address_belongs_to_its_tenant_at_that_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
